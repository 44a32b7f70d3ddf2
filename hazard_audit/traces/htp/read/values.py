"""Bounded number types, and decoding that accepts numbers written as strings."""

from collections.abc import Collection
from typing import Annotated, Any, TypeVar

import msgspec

from hazard_audit.common.errors import UserError
from hazard_audit.traces.chrome import Event
from hazard_audit.traces.jsonfile import WrongShapeError, decode_json

T = TypeVar("T")

MAX_STAMP = 2**60
MAX_CYCLES = 2**40
"""About ten minutes. Sums of millions of such values still fit 64 bits."""
MAX_THREADS = 1024

Stamp = Annotated[int, msgspec.Meta(ge=0, le=MAX_STAMP)]
Cycles = Annotated[int, msgspec.Meta(ge=0, le=MAX_CYCLES)]
Index = Annotated[int, msgspec.Meta(ge=0, le=2**32)]
Amount = Annotated[float, msgspec.Meta(ge=0, le=float(MAX_STAMP))]


class LenientEvent(Event, gc=False):
    ts: int | float | str | None = None  # type: ignore[assignment]
    dur: int | float | str | None = None  # type: ignore[assignment]


def decode(data: bytes | msgspec.Raw, shape: type[T], name: object, what: str) -> T:
    try:
        return decode_json(data, shape, name, what)
    except WrongShapeError:
        return convert(decode_json(data, Any, name, what), shape, name, what)


def convert(value: object, shape: type[T], name: object, what: str) -> T:
    try:
        return msgspec.convert(value, shape, strict=False)
    except msgspec.ValidationError as error:
        raise WrongShapeError(name, what, str(error)) from error


def limit_threads(threads: Collection[object], name: object) -> None:
    if len(threads) > MAX_THREADS:
        raise UserError(f"{name}: {len(threads):,} threads, more than the limit of {MAX_THREADS:,}")
