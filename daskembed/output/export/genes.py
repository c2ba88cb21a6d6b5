"""Genes for other programs: lists, clusters as gene sets, and the values that were clustered."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from daskembed.errors import InputError
from daskembed.output.profiles import cluster_sets, has_clusters
from daskembed.output.selection import Selection, blocks
from daskembed.store import Store
from daskembed.store.views import point_names

_CELLS = 2**22  # in a block of values


def write_list(store: Store, rows: Selection, path: Path, symbols: bool) -> None:
    """A name on each line, as enrichment tools take them."""
    with path.open("w", encoding="utf-8", newline="\n") as file:
        for block in blocks(rows):
            file.writelines(f"{name}\n" for name in _names(store, block, symbols) if name)


def write_gmt(store: Store, rows: Selection, path: Path, symbols: bool) -> None:
    """A line for each cluster: its name, the set that it is most enriched in, and its genes."""
    if not has_clusters(store):
        raise InputError(f"{store.path} holds no clusters of genes to write as sets")
    clusters = np.concatenate([store.table(["cluster"], each)["cluster"] for each in blocks(rows)])
    if (clusters < 0).all():
        raise InputError("none of the selected genes is in a cluster")
    with path.open("w", encoding="utf-8", newline="\n") as file:
        for number, sets in enumerate(cluster_sets(store)):
            places = np.flatnonzero(clusters == number)
            own = places + rows.start if isinstance(rows, range) else rows[places]
            genes = dict.fromkeys(n for each in blocks(own) for n in _names(store, each, symbols))
            if genes:
                cells = [f"cluster_{number}", _one_field(sets[0]) if sets else "na", *genes]
                file.write("\t".join(filter(None, cells)) + "\n")


def _names(store: Store, rows: np.ndarray, symbols: bool) -> list[str]:
    if symbols and "symbol" not in store.columns:
        raise InputError(f"{store.path} holds no symbols; give them to the job with --metadata")
    column = "symbol" if symbols else "id"
    return [_one_field(name) for name in store.table([column], rows)[column].fillna("")]


def _one_field(text: str) -> str:
    return re.sub(r"\s+", " ", text)


def profile_blocks(store: Store, rows: Selection) -> Iterator[pd.DataFrame]:
    """Each gene's values as they were clustered, and its membership of each cluster."""
    columns = [name for name in ("id", "symbol", "cluster", "fit") if name in store.columns]
    points = point_names(store.summary("profiles"))
    points = [f"{name}_value" if name in columns else name for name in points]
    for block in blocks(rows, _CELLS // len(points) + 1):
        parts = [store.table(columns, block), pd.DataFrame(store.profiles(block), block, points)]
        if (memberships := store.memberships(block)) is not None:
            parts.append(pd.DataFrame(memberships, block).add_prefix("membership_"))
        yield pd.concat(parts, axis=1)
