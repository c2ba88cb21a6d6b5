"""Choosing a store's distance, and putting a marker's records on one strand."""

import logging
from collections.abc import Sequence

import numpy as np

from daskembed.distances.automatic import choose_metric
from daskembed.distances.collection import lengths_of, sort_sequences
from daskembed.distances.fragments import full_length, is_fragment
from daskembed.distances.markers import marker_sample, reversed_against, reversed_in_collection
from daskembed.distances.protocol import Distance
from daskembed.errors import InputError
from daskembed.pipeline.options.commands import SequenceJob
from daskembed.pipeline.sequences.input import SequenceBatch
from daskembed.readers.sequences.letters import NUCLEOTIDE
from daskembed.registry import DISTANCES, registered
from daskembed.store import Snapshot
from daskembed.store.manifest import Json
from daskembed.store.strands import turns_records
from daskembed.wording import counted

log = logging.getLogger(__name__)

_STRAND_REFERENCES = 1024


def choose_distance(
    job: SequenceJob, batch: SequenceBatch, recorded: Json
) -> tuple[Distance, Json]:
    """The distance, and the store's settings for it. The batch's reversed records are turned."""
    nucleotide = batch.alphabet == NUCLEOTIDE
    distinct, marker = [], []
    if nucleotide and job.metric in ("auto", "infix"):
        distinct = sort_sequences(set(batch.sequences) - {""})
        marker = marker_sample(distinct)
    name = _metric(job, batch, bool(marker), recorded)
    distance = registered(DISTANCES, name, "metric").named(name, job.costs, job.both_strands)
    distance.require_mappable()
    if nucleotide and distance.amino_acids_only:
        raise InputError(
            f"{name} compares amino acids, and these are nucleotides; "
            "choose another --metric or --sequence-column, or pass --alphabet protein"
        )
    assert batch.table is not None
    distance = distance.for_records(batch.sequences, batch.table)

    settings, reverse = distance.settings(), np.zeros(len(batch.sequences), bool)
    if marker and name == "infix":
        settings["marker_length"] = full_length(lengths_of(distinct))
        _tell_fragments(batch, settings["marker_length"])
        if not job.both_strands:
            reverse = reversed_in_collection(batch.sequences, marker)
    if nucleotide:
        batch.turn(reverse)
    return distance, settings


def _metric(job: SequenceJob, batch: SequenceBatch, marker: bool, recorded: Json) -> str:
    if job.metric != "auto":
        return job.metric
    assert batch.table is not None
    choice = choose_metric(
        batch.sequences,
        batch.table,
        nucleotide=batch.alphabet == NUCLEOTIDE,
        marker=marker,
        weighted=job.costs is not None,
    )
    if recorded.get("metric", choice.metric) != choice.metric:
        log.info("Distance: %s, which this store was made with.", recorded["metric"])
        return recorded["metric"]
    batch.tell(str(choice))
    return choice.metric


def _tell_fragments(batch: SequenceBatch, marker_length: int) -> None:
    lengths = lengths_of(batch.sequences)
    if count := int(is_fragment(lengths[lengths > 0], marker_length).sum()):
        batch.tell(
            f"Found {counted(count, 'fragment')} of a gene of about {marker_length:,} letters. "
            "A fragment is placed by the records nearest to it, and does not move them."
        )


def orient_added(store: Snapshot, batch: SequenceBatch) -> None:
    """Give added records a `strand`, if the store's own have one."""
    if batch.number == 0 and turns_records(store):  # a repair must turn the very same records
        marker = marker_sample(sort_sequences(set(batch.sequences) - {""}))
        batch.turn(reversed_in_collection(batch.sequences, marker))
    elif store.inputs[0].attrs.get("strands"):
        batch.turn(reversed_for(store, batch.sequences))


def reversed_for(store: Snapshot, sequences: Sequence[str]) -> np.ndarray:
    """Which sequences must be turned round to lie on the strand of a store's records."""
    if not turns_records(store):
        return np.zeros(len(sequences), bool)
    # The last landmarks are the longest, and lie in few chunks.
    end = store.manifest.settings["landmarks"] or store.items_before(1)
    longest = slice(max(end - _STRAND_REFERENCES, 0), end)
    return reversed_against(sequences, store.array("sequences", "text").window(longest))
