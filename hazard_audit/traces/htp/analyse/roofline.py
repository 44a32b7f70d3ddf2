"""The lower bound on the graph wall when P producer threads feed one matrix consumer."""

from dataclasses import dataclass

FEED = "feed"
CONSUMER = "consumer"


@dataclass(frozen=True)
class Roofline:
    feed_per_producer: float
    consumer: float
    floor: float
    bound_by: str


def roofline(feed: float | None, producers: int | None, consumer: float | None) -> Roofline | None:
    """`feed` is `cycles_used` summed over the producers, without their spinning."""
    if feed is None or consumer is None or not producers:
        return None
    share = feed / producers
    return Roofline(share, consumer, max(share, consumer), FEED if share > consumer else CONSUMER)
