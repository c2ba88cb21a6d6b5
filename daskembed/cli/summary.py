"""What a command says about a store when it ends."""

from typing import Any

import daskembed as de
from daskembed.cli.curation import describe_audit
from daskembed.cli.enrichment import describe_enrichment
from daskembed.cli.genes import describe_genes
from daskembed.cli.grouping import describe_groups
from daskembed.cli.terminal import aligned

_QUALITY = {
    "trustworthiness": "trustworthiness",
    "clustering_accuracy": "k-means accuracy",
    "classification_accuracy": "kNN accuracy",
}


def describe(store: "de.Store") -> list[str]:
    items = store.info()["items"]
    distinct = f", {items:,} distinct sequences" if store.kind == "sequences" else ""
    lines = ["", f"{store.n_records:,} records{distinct}."]
    if not store.finished:
        whole = ", ".join(store.results) or "nothing"
        return [*lines, f"UNFINISHED: run the command that made it again. Whole so far: {whole}."]
    clusters = describe_genes(store) if "clusters/profiles" in store.results else []
    return [
        *lines,
        *clusters,
        *describe_enrichment(store),
        *_graph(store),
        *_maps(store),
        *describe_groups(store),
        *describe_audit(store),
        *_edits(store),
    ]


def _summary(store: "de.Store", result: str) -> dict[str, Any]:
    return store.summary(result) if result in store.results else {}


def _graph(store: "de.Store") -> list[str]:
    lines = []
    if recall := _summary(store, "neighbors").get("recall"):
        lines.append(
            f"Approximate neighbours: {recall['near']:.1%} of the 10 nearest were found, and "
            f"{recall['overall']:.1%} of the {recall['k']} nearest (from a sample)."
        )
    if count := _summary(store, "communities").get("k"):
        lines.append(f"Clusters, as communities of the neighbour graph: {count:,}.")
    return lines


def _maps(store: "de.Store") -> list[str]:
    quality, validation = _summary(store, "quality"), _summary(store, "validation")
    rows = []
    for name in store.maps:
        figures = quality.get(name, {})
        row = {"map": name, "clusters": _summary(store, f"clusters/{name}").get("k")}
        row["variance"] = (store.summary(f"maps/{name}").get("cumulative_variance") or [None])[-1]
        row["S2"] = validation.get(name, {}).get("s2")
        row |= {title: figures.get(key) for key, title in _QUALITY.items()}
        row["axis 1 is length"] = (figures.get("length_share") or [None])[0]
        rows.append(row)
    titles = [
        title for title in (rows[0] if rows else []) if any(row[title] is not None for row in rows)
    ]
    lines = ["", *aligned([titles, *([row[title] for title in titles] for row in rows)])]
    first: dict[str, Any] = next(iter(quality.values()), {})
    if first.get("length_accuracy") is not None:
        lines.append(
            f"k-means on length alone would reach an accuracy of {first['length_accuracy']:.3f}."
        )
    for name in store.maps:
        lines += [f"Caution: {name} {text}" for text in quality.get(name, {}).get("cautions", [])]
    if sampled := sorted({*first.get("sampled", []), *validation.get("sampled", [])}):
        lines.append(f"From a sample: {', '.join(sampled).replace('_', ' ')}.")
    if (components := _summary(store, "maps/isomap").get("components", 1)) > 1:
        lines.append(f"Isomap joined {components} separate components through their closest pairs.")
    return lines


def _edits(store: "de.Store") -> list[str]:
    edited, unmatched = len(store.edits.current()), len(store.edits.unmatched())
    kept = f" {unmatched:,} more edits match no record now, and are kept." if unmatched else ""
    return ["", f"{edited:,} records have edited labels.{kept}"] if edited or unmatched else []
