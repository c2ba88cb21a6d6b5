"""One input of expression: read, checked before any store is touched, and written in blocks."""

import json
import logging
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from hashlib import blake2b
from typing import Any

import numpy as np

from daskembed.clusters.validation import content_hashes, shape_hashes
from daskembed.distances.measures import Measure
from daskembed.errors import DamagedStoreError, InputError, StoreError
from daskembed.parallel.blocks import BLOCK_ROWS, map_rows
from daskembed.parallel.execution import spans
from daskembed.profiles.preparation import STATUSES, Preparation, Prepared
from daskembed.readers import ExpressionRecords, read_expression
from daskembed.readers.expression.times import parse_times
from daskembed.store import Store, StoreWriter
from daskembed.store.arrays import create_array
from daskembed.wording import counted, listed
from daskembed.workflows import provenance

log = logging.getLogger(__name__)

MOST_CLUSTERS = 1000


@dataclass(frozen=True)
class _Reading:
    """What a task needs to turn a block of the input into profiles."""

    preparation: Preparation
    excluded: np.ndarray  # the sorted rows that the reader left out

    def __call__(self, rows: slice, block: np.ndarray) -> tuple[Prepared, np.ndarray]:
        """The genes' profiles, and hashes of their values as they came."""
        if not (finite := np.isfinite(block)).all():
            block = np.where(finite, block, np.nan)
        if block.dtype != np.float32 and (abs(block) > np.finfo(np.float32).max).any():
            raise InputError("some values exceed 3e38; scale them down")
        own = (
            self.excluded[slice(*self.excluded.searchsorted([rows.start, rows.stop]))] - rows.start
        )
        prepared = self.preparation(block)
        prepared.values[own], prepared.status[own], prepared.interpolated[own] = np.nan, 0, False
        return prepared, content_hashes(block)


class Batch:
    """One input, as read. `like` is a store whose time course it must share."""

    def __init__(
        self, source: Any, reading: dict[str, Any], like: Store | None = None, **filters: Any
    ) -> None:
        names = provenance.file_names(*(source[:1] if isinstance(source, list) else [source]))
        self.name = names[0] if names else "the matrix"
        self.files = names + provenance.file_names(reading.get("metadata"), reading.get("samples"))
        if like is None:
            records = read_expression(source, **reading)
            self.course = _course_of(records)
        else:
            records, self.course = _read_for(like.summary("profiles"), self.name, source, reading)
            filters = {name: like.settings[name] for name in ("log", "min_variance")}
        self.values, self.table, self.notes = records.values, records.table, list(records.notes)
        for note in self.notes:
            log.info("%s", note)
        if len(self.course["times"]) < 2:
            raise InputError(f"{self.name}: a time course needs 2 time points or more")
        excluded = np.flatnonzero([] if self.table is None else self.table["status"] != "ok")
        preparation = Preparation(self.course["groups"], self.course["times"], **filters)
        self.read = _Reading(preparation, excluded)

    def __len__(self) -> int:
        return self.values.shape[0]

    def map(self, function: Any, step: str) -> list[Any]:
        """Call `function(rows, prepared, hashes)` on each block."""
        try:
            return map_rows(partial(_on_block, self.read, function), self.values, step)
        except InputError as error:
            raise InputError(f"{self.name}: {error}") from None

    def profiles(self) -> Any:
        """A Dask array, if the input was lazy."""
        if isinstance(self.values, np.ndarray):
            return np.concatenate(self.map(_values, "Reading profiles"))
        values = self.values.rechunk({1: -1})
        chunks = values.chunks[0], (len(self.course["times"]),)
        meta = np.empty((0, 0), np.float32)
        return values.map_blocks(partial(_located, self.read), chunks=chunks, meta=meta)

    def survey(self, measure: Measure) -> None:
        """One pass that writes nothing, for the fingerprint and for what would stop the job."""
        digests, shapes, counts = zip(*self.map(partial(_survey, measure), "Checking"), strict=True)
        self.n_shapes = len(np.unique(np.concatenate(shapes)))
        contents = np.frombuffer(b"".join(digests), np.uint8)
        self.fingerprint = provenance.fingerprint("values", contents, self.table)
        course = json.dumps([self.course[part] for part in ("time_points", "times", "groups")])
        self.fingerprint["time points"] = blake2b(course.encode(), digest_size=16).hexdigest()
        *statuses, interpolated = np.sum(counts, axis=0).tolist()
        notes = [f"Interpolated the gaps of {counted(interpolated, 'gene')}."] * bool(interpolated)
        left_out = zip(STATUSES[1:], statuses[1:], strict=True)
        notes += [f"Left out {counted(n, 'gene')}: {why}." for why, n in left_out if n]
        for note in notes:
            log.info("%s", note)
        self.notes += notes

    def write(self, store: StoreWriter, number: int, alone: bool = False) -> dict[str, Any]:
        """Write the records and their profiles, and return the entry for `inputs`.

        Unless it is `alone`, an input shares chunks with others, and goes in block by block.
        """
        entry = store.write_batch(
            number, self.table, {}, records=len(self), items=len(self), files=self.files,
            has_ids=provenance.has_ids(self.table), fingerprint=self.fingerprint, notes=self.notes,
        )  # fmt: skip
        content = create_array(store.root, f"records/{number}/content", (len(self),), np.int64)
        entry["arrays"].append(content.path)
        if alone:
            arrays = [
                store.create("profiles/values", (len(self), len(self.course["times"])), np.float32),
                store.create("profiles/status", (len(self),), np.int16, categories=STATUSES),
                store.create("profiles/interpolated", (len(self),), bool),
                content,
            ]
            self.map(partial(_write, arrays), "Writing profiles")
            return entry
        first = sum(earlier["items"] for earlier in store.inputs[:number])
        for name in Prepared._fields if number == len(store.inputs) else ():
            store.extend(f"profiles/{name}", first + len(self))
        height = store.array("profiles", "values").chunks[0]
        step = BLOCK_ROWS // height * height  # whole chunks, so a damaged one is replaced
        for span in spans(len(self), step, -(first % step)):
            rows = slice(max(span.start, 0), span.stop)
            prepared, content[rows] = self.read(rows, np.asarray(self.values[rows]))
            for name, part in prepared._asdict().items():
                store.overwrite(f"profiles/{name}", first + rows.start, part)
        return entry

    def mend(self, store: StoreWriter, number: int) -> None:
        """Write this input again, among others, should any chunk be damaged."""
        if store.holds_batch(number) and store.holds("profiles", {}):
            return
        try:
            self.write(store, number)
        except DamagedStoreError as error:
            cause = str(error).rpartition(";")[0]
            raise StoreError(
                f"{cause}, and held genes of several inputs; start again with --overwrite, "
                "which keeps label edits, and add the others again"
            ) from None


def _on_block(read: _Reading, function: Any, rows: slice, block: np.ndarray) -> Any:
    return function(rows, *read(rows, block))


def _values(_rows: slice, prepared: Prepared, _hashes: np.ndarray) -> np.ndarray:
    return prepared.values


def _located(read: _Reading, block: np.ndarray, block_info: Any = None) -> np.ndarray:
    return read(slice(*block_info[0]["array-location"][0]), block)[0].values


def _survey(measure: Measure, _rows: slice, prepared: Prepared, hashes: np.ndarray) -> Any:
    shapes = shape_hashes(prepared.values, measure)[:MOST_CLUSTERS].copy()
    counts = [*np.bincount(prepared.status, minlength=len(STATUSES)), prepared.interpolated.sum()]
    return blake2b(hashes.data, digest_size=16).digest(), shapes, counts


def _write(arrays: list[Any], rows: slice, prepared: Prepared, hashes: np.ndarray) -> None:
    for array, part in zip(arrays, (*prepared, hashes), strict=True):
        array[rows] = part


def ensure_profiles(store: StoreWriter, batch: Batch) -> None:
    if len(store.inputs) > 1:
        batch.mend(store, 0)
    elif not (store.holds_batch(0) and store.holds("profiles", {})):
        store.withdraw("profiles")
        store.inputs[:] = [batch.write(store, 0, alone=True)]
        paths = [f"profiles/{name}" for name in Prepared._fields]
        columns = {"status": "status", "interpolated": "interpolated"}
        store.publish("profiles", {}, paths, batch.course, columns)


def _course_of(records: ExpressionRecords) -> dict[str, Any]:
    return {
        "time_points": list(records.time_points),
        "times": np.asarray(records.times, float).tolist(),
        "samples": list(records.samples),
        "groups": [[int(sample) for sample in group] for group in records.groups],
    }


def _read_for(
    stored: dict[str, Any], name: str, source: Any, reading: dict[str, Any]
) -> tuple[ExpressionRecords, dict[str, Any]]:
    """An input that has the store's samples needs no sample sheet or choice of columns again."""
    try:
        records = read_expression(source, **reading)
        in_order = bool(reading.get("keep_order")) and not any(parse_times(records.samples))
        return records, _matched(name, _course_of(records), stored, in_order)
    except InputError:
        with suppress(InputError):
            records = read_expression(
                source, **{"columns": stored["samples"], "keep_order": True} | reading
            )
            return records, _matched(name, _course_of(records), stored)
        raise


def _matched(
    name: str, new: dict[str, Any], stored: dict[str, Any], in_order: bool = False
) -> dict[str, Any]:
    """The stored time course, with the new input's samples. `in_order` disregards their names."""

    def nameless(course: dict[str, Any]) -> bool:
        return course["samples"] == [str(i + 1) for i in range(len(course["samples"]))]

    def moments(course: dict[str, Any]) -> list[Any]:
        names = course["time_points"]
        times = zip(names, parse_times(names), strict=True)
        return [text.casefold() if time is None else round(time.value, 6) for text, time in times]

    if new["samples"] == stored["samples"]:
        return stored
    if sorted(set(new["samples"])) == sorted(stored["samples"]):
        places = [new["samples"].index(sample) for sample in stored["samples"]]
        return stored | {"groups": [[places[i] for i in group] for group in stored["groups"]]}
    in_order |= nameless(new)
    as_many = len(new["times"]) == len(stored["times"])
    if moments(new) == moments(stored) or (as_many and (in_order or nameless(stored))):
        return stored | {"samples": new["samples"], "groups": new["groups"]}
    if in_order and len(new["samples"]) == len(stored["samples"]):
        return stored
    raise InputError(
        f"{name} has the time points {listed(new['time_points'], 8)}, but the store has "
        f"{listed(stored['time_points'], 8)}; match them with --columns or --samples"
    )


def read_like(store: Store, source: Any, **reading: Any) -> tuple[np.ndarray, np.ndarray]:
    """The IDs and profiles of an input's usable genes, prepared as the store's were."""
    if isinstance(source, list | tuple | np.ndarray) and np.asarray(source[:1]).dtype.kind in "fiu":
        source = np.atleast_2d(source)
    batch = Batch(source, reading, store)
    profiles = np.asarray(batch.profiles())
    if not (usable := ~np.isnan(profiles[:, 0])).any():
        raise InputError(f"{batch.name} has no usable profile")
    ids = np.arange(len(batch)).astype(str) if batch.table is None else batch.table["id"]
    return np.asarray(ids, object)[usable], profiles[usable]
