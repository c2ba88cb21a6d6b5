"""The data that the report's scripts draw from: every record, up to what a browser can take."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from daskembed.output import coloring
from daskembed.output.colors import label_colors
from daskembed.output.columns import (
    JUDGEMENTS,
    MEANINGS,
    default_column,
    describing_column,
    descriptive_columns,
)
from daskembed.output.islands import name_places
from daskembed.output.report.audit import audit_data, cited_rows
from daskembed.output.report.genes import gene_data, typical_rows
from daskembed.output.report.neighbors import aligned_pairs, edits_per, neighbor_data
from daskembed.output.report.packing import coded, narrowed
from daskembed.output.selection import best_map, cluster_column, covering_sample, sample
from daskembed.store import Store

MAX_RECORDS = 1_200_000
SAMPLE_SIZE = 100_000  # of a store that has more
_MAX_LETTERS = 200_000_000  # of all columns together
_SEQUENCE = r"[A-Za-z*.-]{60,}|[ACGTUNacgtun.-]{30,}"


@dataclass(frozen=True)
class Held:
    """The records and columns that the page holds."""

    table: pd.DataFrame
    omitted: list[str]  # columns

    @property
    def rows(self) -> np.ndarray:
        return self.table.index.to_numpy()


def read_held(store: Store) -> Held:
    rows = np.arange(min(store.n_records, MAX_RECORDS))
    if store.n_records > MAX_RECORDS:
        named = np.concatenate([cited_rows(store, SAMPLE_SIZE), typical_rows(store)])
        rows = np.union1d(covering_sample(store, SAMPLE_SIZE), named)
    table = store.table(descriptive_columns(store), rows)
    omitted = _too_bulky(table.loc[sample(rows, 500)].drop(columns=["id", "label"]), len(rows))
    return Held(table.drop(columns=omitted), omitted)


def _too_bulky(some: pd.DataFrame, n_records: int) -> list[str]:
    """Columns of sequences, and the longest others if the page cannot take them all."""
    omitted, letters = [], {}
    for name, values in some.select_dtypes("object").items():
        texts = values[values != ""].astype(str)
        if texts.str.fullmatch(_SEQUENCE).mean() > 0.5:
            omitted.append(str(name))
        elif texts.nunique() > len(some) / 2:
            letters[str(name)] = texts.str.len().sum() * n_records / len(some)
    while sum(letters.values()) > _MAX_LETTERS:
        omitted.append(max(letters, key=letters.__getitem__))
        del letters[omitted[-1]]
    return omitted


def page_data(store: Store, held: Held) -> dict[str, Any]:
    table, rows, ranks = held.table, held.rows, list(store.ranks)
    colors = label_colors(store)
    linked = len(rows) == store.n_records and "neighbors" in store.results
    colorings = {
        name: coloring.color_column(table[name], colors)
        for name in table
        if name in ranks or _suits_colors(table[name])
    }
    named = {
        name: each for name, each in colorings.items() if not (each.ends or name in JUDGEMENTS)
    }
    return {
        "count": len(rows),
        "noun": "gene" if store.kind == "expression" else "record",
        "columns": [_column(table[name], colorings.get(name)) for name in table],
        "ranks": ranks,
        "description": describing_column(store, table),
        "maps": [_map(store, name, held, named) for name in store.maps],
        "firstMap": best_map(store) if store.maps else None,
        "firstColor": default_column(table, ranks, None),
        "neighbors": neighbor_data(store) if linked else None,
        "editsPer": edits_per(store),
        "aligned": aligned_pairs(store, _most_suspect_first(table)) if linked else [],
        "audit": audit_data(store, rows) if "audit" in store.results else None,
        "genes": gene_data(store, rows) if store.kind == "expression" else None,
    }


def _most_suspect_first(table: pd.DataFrame) -> np.ndarray:
    mapped = table[table["status"] == "ok"]
    if "audit_score" in mapped:
        mapped = mapped.sort_values("audit_score", ascending=False, kind="stable")
    return mapped.index.to_numpy()


def _suits_colors(values: pd.Series) -> bool:
    """All but free text, in which most records differ."""
    if values.name in ("id", "status", "lineage", "original_lineage", "suggested_lineage"):
        return False
    if values.name in coloring.LABEL_COLUMNS or values.dtype.kind in "iufb":
        return True
    return values.nunique() <= len(values) / 2 or coloring.quantity(values) is not None


def _column(values: pd.Series, colored: coloring.Coloring | None) -> dict[str, Any]:
    column = coded(values) | {
        "name": values.name,
        "meaning": MEANINGS.get(str(values.name), ""),
        "isNumber": values.dtype.kind in "iuf" or bool(colored and colored.ends),
        "isJudgement": values.name in JUDGEMENTS,
    }
    if colored is not None:
        column["coloring"] = {
            "shades": narrowed(colored.shades),
            "palette": colored.palette,
            "classOfShade": narrowed(colored.class_of_shade),
            "names": colored.names,
            "colors": colored.class_colors,
        }
    return column


def _map(
    store: Store, name: str, held: Held, named: dict[str, coloring.Coloring]
) -> dict[str, Any]:
    points = store.coordinates(name, held.rows)[:, :3].astype(np.float32)
    places = {
        column: name_places(points, colored.codes, len(colored.names) - 1).astype(np.int32)
        for column, colored in named.items()
    }
    return {
        "name": name,
        "title": store.summary(f"maps/{name}")["title"],
        "axes": list(points.T),
        "axisTitles": coloring.axis_titles(name, store.summary(f"maps/{name}"), points.shape[1]),
        "clusters": cluster_column(store, name),
        "namePlaces": list(places.items()),
    }
