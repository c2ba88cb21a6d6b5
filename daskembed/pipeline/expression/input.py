"""One input of expression: read, checked before any store is touched, and written in blocks."""

import json
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from hashlib import blake2b
from typing import Any

import numpy as np

from daskembed.clusters.validation import content_hashes, shape_hashes
from daskembed.distances.costs import Cost, Size
from daskembed.distances.measures import Measure
from daskembed.errors import InputError
from daskembed.parallel.blocks import BLOCK_ROWS, map_rows
from daskembed.parallel.execution import local_threads
from daskembed.pipeline.inputs import Batch, file_names, fingerprint
from daskembed.pipeline.steps.input import InputStep
from daskembed.profiles.preparation import STATUSES, Preparation, Prepared
from daskembed.readers import ExpressionRecords, read_expression
from daskembed.readers.expression.times import parse_times
from daskembed.store import Snapshot
from daskembed.store.draft import Draft, chunk_blocks
from daskembed.wording import counted, listed

MAX_CLUSTERS = 1000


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


class ProfileBatch(Batch):
    """One input, as read. `like` is a store whose time course it must share."""

    def __init__(
        self, source: Any, reading: dict[str, Any], like: Snapshot | None = None, **filters: Any
    ) -> None:
        names = file_names(*(source[:1] if isinstance(source, list) else [source]))
        self.name = names[0] if names else "the matrix"
        if like is None:
            records = read_expression(source, **reading)
            self.course = _course_of(records)
        else:
            records, self.course = _read_for(like.summary("profiles"), self.name, source, reading)
            filters = {name: like.manifest.settings[name] for name in ("log", "min_variance")}
        files = names + file_names(reading.get("metadata"), reading.get("samples"))
        super().__init__(records.table, files, records.notes, reading)
        self.values = records.values
        if len(self.course["times"]) < 2:
            raise InputError(f"{self.name}: a time course needs 2 time points or more")
        self.preparation = Preparation(self.course["groups"], self.course["times"], **filters)

    @property
    def read(self) -> _Reading:
        excluded = np.flatnonzero([] if self.table is None else self.table["status"] != "ok")
        return _Reading(self.preparation, excluded)

    def contents(self) -> np.ndarray:
        return np.concatenate(self.map(_hashes, "Checking"))

    def keep(self, rows: np.ndarray) -> None:
        super().keep(rows)
        self.values = self.values[rows]

    def n_bytes(self) -> float:
        if isinstance(self.values, np.ndarray):
            return self.values.nbytes
        return local_threads() * 16 * int(np.prod(self.values.chunksize))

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
        self.fingerprint = fingerprint("values", contents, self.table)
        course = json.dumps([self.course[part] for part in ("time_points", "times", "groups")])
        self.fingerprint["time points"] = blake2b(course.encode(), digest_size=16).hexdigest()
        *statuses, interpolated = np.sum(counts, axis=0).tolist()
        if interpolated:
            self.tell(f"Interpolated the gaps of {counted(interpolated, 'gene')}.")
        for why, count in zip(STATUSES[1:], statuses[1:], strict=True):
            if count:
                self.tell(f"Left out {counted(count, 'gene')}: {why}.")


@dataclass(frozen=True, kw_only=True)
class ProfilesStep(InputStep):
    tag = "profiles"
    settings = ("log", "min_variance")

    def cost(self, size: Size) -> Cost:
        block = 32 * size.n_times * min(size.n_items, BLOCK_ROWS)
        return Cost(local_threads() * block, disk=size.n_items * (4 * size.n_times + 12))

    def write(self, batch: ProfileBatch, draft: Draft) -> None:
        store, n_times = draft.store, len(batch.course["times"])
        batch.write_records(draft, len(batch), len(batch), "content")
        content = store.root.create(f"records/{batch.number}/content", (len(batch),), np.int64)
        arrays = [
            draft.items_array("values", (store.n_items, n_times), np.float32),
            draft.items_array("status", (store.n_items,), np.int16, categories=STATUSES),
            draft.items_array("interpolated", (store.n_items,), bool),
        ]
        draft.column("status", "status")
        draft.column("interpolated", "interpolated")
        if batch.number == 0:
            draft.summary |= batch.course
        if len(store.inputs) == 1:
            hashes = draft.claimed(content.path)
            batch.map(partial(_write, [*arrays, hashes]), "Writing profiles")
            return
        # Inputs share chunks, so this one goes in from here, a block at a time.
        first, read = store.items_before(batch.number), batch.read
        blocks = [chunk_blocks(array.stored, slice(first, first + len(batch))) for array in arrays]
        for rows in blocks[0]:
            own = slice(rows.start - first, rows.stop - first)
            prepared, content[own] = read(own, np.asarray(batch.values[own]))
            for array, part in zip(arrays, prepared, strict=True):
                array[rows] = part


def _on_block(read: _Reading, function: Any, rows: slice, block: np.ndarray) -> Any:
    return function(rows, *read(rows, block))


def _values(_rows: slice, prepared: Prepared, _hashes: np.ndarray) -> np.ndarray:
    return prepared.values


def _hashes(_rows: slice, _prepared: Prepared, hashes: np.ndarray) -> np.ndarray:
    return hashes


def _located(read: _Reading, block: np.ndarray, block_info: Any = None) -> np.ndarray:
    return read(slice(*block_info[0]["array-location"][0]), block)[0].values


def _survey(measure: Measure, _rows: slice, prepared: Prepared, hashes: np.ndarray) -> Any:
    shapes = shape_hashes(prepared.values, measure)[:MAX_CLUSTERS].copy()
    counts = [*np.bincount(prepared.status, minlength=len(STATUSES)), prepared.interpolated.sum()]
    return blake2b(hashes.data, digest_size=16).digest(), shapes, counts


def _write(arrays: list[Any], rows: slice, prepared: Prepared, hashes: np.ndarray) -> None:
    for array, part in zip(arrays, (*prepared, hashes), strict=True):
        array[rows] = part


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


def read_like(store: Snapshot, source: Any, **reading: Any) -> tuple[np.ndarray, np.ndarray]:
    """The IDs and profiles of an input's usable genes, prepared as the store's were."""
    if isinstance(source, list | tuple | np.ndarray) and np.asarray(source[:1]).dtype.kind in "fiu":
        source = np.atleast_2d(source)
    batch = ProfileBatch(source, reading, store)
    profiles = np.asarray(batch.profiles())
    if not (usable := ~np.isnan(profiles[:, 0])).any():
        raise InputError(f"{batch.name} has no usable profile")
    ids = np.arange(len(batch)).astype(str) if batch.table is None else batch.table["id"]
    return np.asarray(ids, object)[usable], profiles[usable]
