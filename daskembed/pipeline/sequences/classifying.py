"""Naming new sequences from a store, which stays as it is."""

from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np
import pandas as pd

from daskembed import progress
from daskembed.distances.collection import Collection, reverse_complements, take
from daskembed.distances.infix import InfixDistance
from daskembed.distances.landmarks import N_NEIGHBORS
from daskembed.distances.markers import turned
from daskembed.errors import InputError
from daskembed.labels import lineages
from daskembed.labels.classification import Classified, Classifier
from daskembed.labels.entries import N_WITNESSES, Roster, make_entries
from daskembed.labels.naming import Calibration, calibrate
from daskembed.labels.taxonomy import Taxonomy
from daskembed.labels.terms import FLAT, join_columns
from daskembed.neighbors.exact import Neighbors
from daskembed.neighbors.search import find_nearest
from daskembed.parallel.execution import spans
from daskembed.pipeline import jobs
from daskembed.pipeline.options.classifying import Classify
from daskembed.pipeline.options.declaring import taking
from daskembed.pipeline.sequences.choosing import reversed_for
from daskembed.pipeline.space import SequenceSpace
from daskembed.pipeline.steps.audit import audited_space
from daskembed.readers import SequenceRecords, read_sequence_batches
from daskembed.store import Store, open, snapshot_of
from daskembed.store.strands import turns_records

_QUERIES_AT_ONCE = 32_768
_FEW_QUERIES = 8  # are compared with everything sooner than its words are indexed
_STALE = 0.05  # the share of edited labels from which the audit's calibration is made again


@taking(Classify)
def classify(options: Classify) -> pd.DataFrame:
    """Name sequences by their nearest labelled records in a store, which is only read.

    Returns a row for each, in input order: id, label, confidence, nearest, distance, strand and
    status. Lineages add `lineage`, and a name and a confidence for each rank. A name is "" where
    it is unsure; its confidence is then that of the best guess.
    """
    return pd.concat(_batches(options), ignore_index=True)


@taking(Classify)
def classify_batches(options: Classify) -> Iterator[pd.DataFrame]:
    """The rows of `classify`, a batch at a time, for files that do not fit in memory."""
    return _batches(options)


def _batches(options: Classify) -> Iterator[pd.DataFrame]:
    store = options.store if isinstance(options.store, Store) else open(options.store)
    if store.kind != "sequences":
        raise InputError(f"{store.path} holds expression; only sequences can be classified")
    if options.label_rank and not store.ranks:
        raise InputError(f"--label-rank does not apply: {store.path} has no lineages")
    rank = store.label_rank or FLAT
    rank = lineages.label_rank(store.ranks, options.label_rank) if options.label_rank else rank
    with jobs.running(options):
        reference = _Reference(store)
    reading = {name: getattr(options, name) for name in ("id_column", "sequence_column", "sheet")}
    alphabet = store.settings["alphabet"]
    for records in read_sequence_batches(options.source, alphabet=alphabet, **reading):
        with jobs.running(options):
            table = reference.classified(records, rank, options.min_confidence)
        yield table


class _Reference:
    """A store's labelled records, as edited. Suspects do not vote until they are reviewed."""

    def __init__(self, store: Store) -> None:
        self._store, self._snapshot = store, snapshot_of(store)
        self._space = space = SequenceSpace(self._snapshot, len(self._snapshot.inputs))
        lengths = space.lengths if space.distance.free_ends else None
        roster = Roster.of(Taxonomy.of(store.edits.names()), space.index, lengths)
        if not roster.witness.any():
            raise InputError(f"{store.path} has no labels to classify by")
        score = np.zeros(len(roster))
        if "audit" in store.results:
            audited = store.table(["audit_score", "verdict"]).iloc[roster.first_record]
            score = np.where(audited["verdict"] == "suspect", audited["audit_score"], 0)
        heard = roster.witness & (score == 0)
        self._voting_items = np.unique(roster.item[heard])
        self._classifier = Classifier(
            roster,
            heard,
            self._calibration(roster, score),
            self._search,
            space.n_items,
            may_shuffle=space.distance.bounded,
        )

    def classified(self, records: SequenceRecords, rank: str, least: float) -> pd.DataFrame:
        sequences, reverse = records.sequences, self._reversed(records.sequences)
        items = self._space.distance.queries_of(turned(sequences, reverse), records.table)
        distinct = Collection.of(items, ["", *sorted(set(items) - {""})])
        found = self._classify_distinct(distinct.items[1:])
        names, confidence, nearest, distance = (column[distinct.index] for column in found)

        ranks = self._classifier.roster.taxonomy.ranks
        sure = pd.DataFrame(np.where(confidence >= least, names, ""), columns=ranks, dtype=object)
        nearest_ids = np.full(len(items), "", object)
        nearest_ids[nearest >= 0] = self._snapshot.records(["id"], nearest[nearest >= 0])["id"]
        table = {
            "id": records.table["id"].to_numpy(object),
            "label": sure[rank],
            "confidence": confidence[:, ranks.index(rank)],
            "nearest": nearest_ids,
            "distance": distance,
            "strand": np.select([nearest < 0, reverse], ["", "-"], "+").astype(object),
            "status": records.table["status"].to_numpy(object),
        }
        if rank != FLAT:
            table["lineage"] = join_columns(sure)
            table |= {name: sure[name] for name in ranks}
            table |= {f"{name}_confidence": confidence[:, i] for i, name in enumerate(ranks)}
        return pd.DataFrame(table)

    def _classify_distinct(self, items: list[str]) -> Classified:
        """With a first row that stands for the records that cannot be compared."""
        shape = 1, len(self._classifier.roster.taxonomy.ranks)
        unknown = np.full(shape, np.nan, np.float32)
        parts = [Classified(np.full(shape, "", object), unknown, np.array([-1]), unknown[0, :1])]
        for rows in spans(len(items), _QUERIES_AT_ONCE):
            progress.report("Classifying", rows.start / len(items))
            parts.append(self._classifier.classify(items[rows]))
        return Classified(*map(np.concatenate, zip(*parts, strict=True)))

    def _reversed(self, sequences: list[str]) -> np.ndarray:
        """A marker's words tell the strand. Other DNA is tried both ways round."""
        settings = self._store.settings
        is_dna = settings["alphabet"] == "nucleotide" and self._space.distance.bounded
        if turns_records(self._snapshot) or not is_dna or settings["both_strands"]:
            return reversed_for(self._snapshot, sequences)
        distinct = Collection.of(sequences)
        forward, backward = (
            self._space.nearest_to(items, 1).distances[:, 0]
            for items in (distinct.items, reverse_complements(distinct.items))
        )
        return (backward < forward)[distinct.index]

    def _calibration(self, roster: Roster, score: np.ndarray) -> Calibration:
        store = self._store
        stored = self._snapshot.summary("audit") if "audit" in store.results else {}
        if "calibration" in stored and len(store.edits.current()) <= _STALE * roster.witness.sum():
            return Calibration(**stored["calibration"])
        return calibrate(make_entries(roster.taxonomy, audited_space(self._space)), score)

    def _search(self, queries: list[str]) -> Neighbors:
        """The nearest items, of which enough are voters."""
        space, voting = self._space, self._voting_items
        k = min(N_WITNESSES, len(voting))
        if len(queries) > _FEW_QUERIES and self._shortlists is not None:
            places, distances = self._shortlists(queries, k)
        elif len(queries) > _FEW_QUERIES and len(voting) > 0.9 * space.n_items:
            return space.nearest_to(queries, min(N_NEIGHBORS, space.n_items))  # by the stored index
        else:
            places, distances = find_nearest(queries, self._references, k, space.distance)[0]
        return Neighbors(np.append(voting, -1)[places], distances)

    @cached_property
    def _references(self) -> list[str]:
        return take(self._space.items[:], self._voting_items)

    @cached_property
    def _shortlists(self) -> Callable[[list[str], int], Neighbors] | None:
        from daskembed.neighbors.shortlist import Shortlists

        if turns_records(self._snapshot) and isinstance(self._space.distance, InfixDistance):
            return Shortlists(self._references, self._space.distance).nearest
        return None
