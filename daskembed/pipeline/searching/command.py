"""`search`."""

import logging

import numpy as np
import pandas as pd

from daskembed.distances.alignment import Alignment
from daskembed.errors import InputError
from daskembed.neighbors.containing import Pattern, holders
from daskembed.neighbors.exact import Neighbors
from daskembed.pipeline import jobs
from daskembed.pipeline.options import groups
from daskembed.pipeline.options.declaring import taking
from daskembed.pipeline.options.reading_commands import Search
from daskembed.pipeline.searching.hits import alignment_columns, records_of
from daskembed.pipeline.searching.queries import Queries, resolve, stored_queries
from daskembed.pipeline.space import Space, space_of
from daskembed.store import Snapshot, Store, open, snapshot_of
from daskembed.store.descriptions import descriptions
from daskembed.store.manifest import Json
from daskembed.wording import counted

log = logging.getLogger(__name__)

_N_NEAREST, _N_VARIANTS = 10, 50


@taking(Search)
def search(options: Search) -> pd.DataFrame:
    """The records that are nearest to each query, or with `contains`, that hold it; best first.

    A stored record is not its own neighbour. Columns: query, rank, row, id, label, distance; for
    sequences, identity, coverage (of the query), start and end (in the record, from 1) and strand;
    and description.
    """
    opened = options.store if isinstance(options.store, Store) else open(options.store)
    store = snapshot_of(opened)
    reading = _checked_reading(options, store)
    space = space_of(store)
    with jobs.running(options):
        if options.rows is None:
            queries = resolve(space, options.query, reading, bare=options.contains)
        else:
            queries = stored_queries(space, store.row_numbers(options.rows), bare=options.contains)
        if options.contains:
            hits = _holding(space, queries, options.n, options.mismatches)
        else:
            hits = _nearest(space, queries, options.n or _N_NEAREST)
        hits = hits.reset_index(drop=True)
        rows = hits["row"].to_numpy()
        table = opened.table(["id", "label"], rows).reset_index(drop=True)
        table.insert(0, "query", queries.names[hits["query"]])
        table.insert(1, "rank", hits.groupby("query").cumcount() + 1)
        table.insert(2, "row", rows)
        table["distance"] = hits["distance"]
        if not options.details:
            return table
        alignments = _alignments(space, queries, hits, options.contains)
    if alignments is not None:
        table = table.join(alignment_columns(store, queries, hits, alignments))
    table["description"] = descriptions(store, rows)
    if options.alignments and alignments is not None:
        table["alignment"] = pd.Series(alignments, dtype=object)
    return table


def _checked_reading(options: Search, store: Snapshot) -> Json:
    if (options.query is None) == (options.rows is None):
        raise InputError("give either a query or rows")
    if options.mismatches is not None and not options.contains:
        raise InputError("--mismatches applies to --contains")
    reading = options.given(groups.Reading)
    if store.kind == "sequences":
        options.refuse(groups.ExpressionReading, "a store of sequences")
        return reading | options.given(groups.SequenceReading)
    options.refuse(groups.SequenceReading, "a store of expression")
    if options.contains:
        raise InputError("--contains does not apply to a store of expression")
    return reading | options.given(groups.ExpressionReading)


def _nearest(space: Space, queries: Queries, n: int) -> pd.DataFrame:
    found = _from_graph(space.store, queries.rows, n) or space.nearest_to(
        queries.items, min(n + 1, space.n_items)
    )
    numbers = np.arange(len(queries)).repeat(found.indices.shape[1])
    hits = pd.DataFrame(
        {"query": numbers, "item": found.indices.ravel(), "distance": found.distances.ravel()}
    )
    hits = records_of(space.store, hits[hits["item"] >= 0], n + 1)
    return hits[hits["row"] != queries.rows[hits["query"]]].groupby("query").head(n)


def _from_graph(store: Snapshot, rows: np.ndarray, n: int) -> Neighbors | None:
    """From the store's neighbour graph, where that reaches. An item leads its own list."""
    if (rows < 0).any() or "neighbors" not in store.results:
        return None
    if n > store.array("neighbors", "indices").shape[1]:
        return None
    items = store.index(rows)
    indices, distances = (store.array("neighbors", name)[items, :n] for name in Neighbors._fields)
    return Neighbors(np.column_stack([items, indices]), np.pad(distances, ((0, 0), (1, 0))))


def _holds_sequences(space: Space) -> bool:
    """A store of genes does not, nor one that was made from distances alone."""
    return space.lengths is not None and any(space.distance.sequences_of(list(space.items[:1])))


def _patterns(space: Space, queries: Queries) -> list[Pattern]:
    nucleotide = space.store.manifest.settings["alphabet"] == "nucleotide"
    if not _holds_sequences(space):
        raise InputError("--contains needs sequences, and this store was made from distances alone")
    return [Pattern.of(sequence, nucleotide) for sequence in queries.items]


def _holding(space: Space, queries: Queries, n: int | None, mismatches: int | None) -> pd.DataFrame:
    """Unless a number is given, every exact holder and the first few variants."""
    assert space.lengths is not None
    patterns, n_letters = _patterns(space, queries), int(space.lengths.sum())
    allowed = [
        p.edits_beyond_chance(n_letters) if mismatches is None else mismatches for p in patterns
    ]
    parts = []
    for number, held in enumerate(holders(patterns, allowed, space.items, space.distance)):
        distances = (held.edits / len(patterns[number])).astype(np.float32)
        found = {"query": number, "item": held.items, "distance": distances, "form": held.forms}
        parts.append(pd.DataFrame(found))
    hits = records_of(space.store, pd.concat(parts), None)

    exact = hits["distance"] == 0
    if n is not None:
        listed = hits.groupby("query").cumcount() < n
    elif mismatches is None:
        listed = (~exact).groupby(hits["query"]).cumsum() <= _N_VARIANTS
    else:
        listed = pd.Series(True, hits.index)
    told = f"Found the query exactly in {counted(int(exact.sum()), 'record')}"
    if any(allowed):
        within = counted(allowed[0], "edit") if len(set(allowed)) == 1 else "a few edits"
        told += f", and within {within} in {(~exact).sum():,} more"
    if not listed.all():
        told += f". {listed.sum():,} are listed; -n gives more"
    log.info("%s.", told)
    return hits[listed]


def _alignments(
    space: Space, queries: Queries, hits: pd.DataFrame, contains: bool
) -> list[Alignment] | None:
    """One for each hit, unless the store holds no sequences."""
    if not _holds_sequences(space):
        return None
    targets = list(space.items[hits["item"].to_numpy()]) if len(hits) else []
    if contains:
        patterns = _patterns(space, queries)
        found = zip(hits["query"], hits["form"], space.distance.sequences_of(targets), strict=True)
        return [patterns[query].alignment(form, target) for query, form, target in found]
    sizes = space.distance.sizes(queries.items)[hits["query"]] + space.distance.sizes(targets)
    distance = space.distance.for_job(sizes, np.ones(1, int))  # a job of one pair for each hit
    pairs = zip(hits["query"], targets, strict=True)
    return [distance.alignment(queries.items[query], target) for query, target in pairs]
