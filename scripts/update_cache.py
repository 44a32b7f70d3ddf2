"""Regenerate cache/: the tag list from a clone of tenstorrent/sfpi, and tables from sfpi-gcc source trees."""

import argparse
import sys
from pathlib import Path

from sfpi_clone import release_tags, tree_entries

from hazard_audit.common.errors import UserError
from hazard_audit.common.locations import shipped_data
from hazard_audit.compiler.derive import derive_table
from hazard_audit.compiler.source_tree import SourceTree
from hazard_audit.compiler.store import RuleStore


def update_tags(store: RuleStore, clone: Path) -> None:
    tags = {tag: commit for tag in release_tags(clone) for commit in tree_entries(clone, tag, "gcc")}
    store.save_tags(tags, "the gcc submodule at each release tag of tenstorrent/sfpi")
    print(f"{len(tags)} tags")


def update_table(store: RuleStore, version: str, folder: Path, remark: str | None) -> None:
    if not (commit := store.tags().get(version)):
        raise UserError(f"{version} is not in the tag list; update that with --sfpi-clone")
    tree = SourceTree(folder)
    if tree.commit() != commit and not remark:
        raise UserError(f"{folder} is no clean checkout of {commit}; say with --remark where its files came from")
    derived_from = f"tenstorrent/sfpi-gcc at {commit} (sfpi {version})" + (f"; {remark}" if remark else "")
    store.save_table(commit, derive_table(tree.read, commit, derived_from))
    print(f"{version}: {commit}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sfpi-clone", type=Path, metavar="DIR")
    parser.add_argument("--table", nargs=2, action="append", default=[], metavar=("VERSION", "GCC_SRC"))
    parser.add_argument("--remark", help="where the files came from, if not from a git checkout")
    options = parser.parse_args()
    store = RuleStore(shipped_data("cache"))
    try:
        if options.sfpi_clone:
            update_tags(store, options.sfpi_clone)
        for version, folder in options.table:
            update_table(store, version, Path(folder), options.remark)
    except UserError as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
