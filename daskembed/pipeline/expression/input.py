"""One input of expression: read, checked before any store is touched, and written in blocks."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from hashlib import blake2b
from typing import Any, NamedTuple, TypeVar

import dask
import numpy as np

from daskembed.clusters.validation import Shapes, content_hashes
from daskembed.distances.costs import Cost, Size
from daskembed.distances.measures import Measure
from daskembed.errors import InputError
from daskembed.parallel.blocks import BLOCK_ROWS, map_rows
from daskembed.parallel.execution import local_threads
from daskembed.pipeline.expression.course import Course, read_matching
from daskembed.pipeline.expression.treatment import Treatment, Wishes
from daskembed.pipeline.inputs import Batch, file_names, fingerprint
from daskembed.pipeline.steps.input import InputStep
from daskembed.profiles.preparation import STATUSES, Preparation, Prepared
from daskembed.readers import read_expression
from daskembed.store import Snapshot
from daskembed.store.draft import ClaimedArray, Draft, chunk_blocks
from daskembed.store.manifest import as_json
from daskembed.wording import counted

Result = TypeVar("Result")

_N_RUNS = 50


@dataclass(frozen=True)
class _Reading:
    """What a task needs to turn a block of the input into profiles."""

    preparation: Preparation
    excluded: np.ndarray  # the sorted rows that the reader left out

    def own(self, rows: slice) -> np.ndarray:
        return (
            self.excluded[slice(*self.excluded.searchsorted([rows.start, rows.stop]))] - rows.start
        )

    def __call__(self, rows: slice, block: np.ndarray, tested: bool = True) -> Prepared:
        own = self.own(rows)
        if len(own):
            block = block.copy()
            block[own] = np.nan
        prepared = self.preparation(block) if tested else self.preparation.profiles(block)
        prepared.status[own] = 0  # that of the record stands
        return prepared


def _finite(block: np.ndarray) -> np.ndarray:
    if not (finite := np.isfinite(block)).all():
        block = np.where(finite, block, np.nan)
    if block.dtype != np.float32 and (abs(block) > np.finfo(np.float32).max).any():
        raise InputError("some values exceed 3e38; scale them down")
    return block


class ProfileBatch(Batch):
    """One input, as read. It is prepared as the user wishes, or like a store's first input."""

    def __init__(self, source: Any, reading: dict[str, Any], like: Wishes | Snapshot) -> None:
        names = file_names(*(source[:1] if isinstance(source, list) else [source]))
        self.name, self.like = names[0] if names else "the matrix", like
        if isinstance(like, Wishes):
            records = read_expression(source, **reading)
            self.course, self.min_variance = Course.of(records, like.control), like.min_variance
        else:
            records, self.course = read_matching(Course.stored(like), self.name, source, reading)
            self.min_variance = like.manifest.settings["min_variance"]
        files = names + file_names(reading.get("metadata"), reading.get("samples"))
        super().__init__(records.table, files, records.notes, reading)
        self.values, self.design = records.values, self.course.design
        if len(self.course.times) < 2:
            raise InputError(f"{self.name}: a time course needs 2 time points or more")

    def __len__(self) -> int:
        return self.values.shape[0]

    @property
    def excluded(self) -> np.ndarray:
        return np.flatnonzero([] if self.table is None else self.table["status"] != "ok")

    @property
    def n_fitted(self) -> int:
        """How many genes tell the kind of values and the size factors: any whole genome does."""
        return min(len(self), int(np.clip(8_000_000 // self.values.shape[1], 70_000, 250_000)))

    def fitted_genes(self) -> tuple[np.ndarray, np.ndarray]:
        """Rows and their values: all, or of a huge input, runs that are spread evenly over it."""
        runs = [slice(0, len(self))]
        if len(self) > self.n_fitted:
            starts = np.arange(_N_RUNS) * len(self) // _N_RUNS
            runs = [slice(start, start + self.n_fitted // _N_RUNS) for start in starts.tolist()]
        rows = np.concatenate([np.arange(run.start, run.stop) for run in runs])
        # A copy, so that a run does not keep its whole chunk in memory.
        values = np.concatenate(dask.compute(*(self.values[run].copy() for run in runs)))
        kept = ~np.isin(rows, self.excluded)
        with self._named():
            return rows[kept], _finite(values[kept])

    @cached_property
    def treatment(self) -> Treatment:
        if isinstance(self.like, Wishes):
            samples = self.fitted_genes()[1]
            with self._named():
                return Treatment.fit(samples, self.course, self.like)
        stored = Treatment.stored(self.like)
        return stored.carried_over(self.fitted_genes()[1], self.course, Course.stored(self.like))

    @property
    def read(self) -> _Reading:
        return _Reading(self.treatment.preparation(self.course, self.min_variance), self.excluded)

    def contents(self) -> np.ndarray:
        return np.concatenate(self.map(_hashes, "Checking"))

    def keep(self, rows: np.ndarray) -> None:
        super().keep(rows)
        self.values = self.values[rows]

    def n_bytes(self) -> float:
        working = 40 * self.n_fitted * self.values.shape[1]
        if isinstance(self.values, np.ndarray):
            return working + self.values.nbytes
        return working + local_threads() * 16 * int(np.prod(self.values.chunksize))

    def map(self, function: Callable[[slice, np.ndarray], Result], step: str) -> list[Result]:
        """Call `function(rows, block)` on each block. Infinite values are missing."""
        with self._named():
            return map_rows(partial(_on_finite, function), self.values, step)

    @contextmanager
    def _named(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise InputError(f"{self.name}: {error}") from None

    def survey(self, measure: Measure) -> None:
        """One pass that writes nothing, for the fingerprint and for what would stop the job."""
        blocks = self.map(partial(_survey, self.read, measure), "Checking")
        self.shapes = Shapes.joined([block.shapes for block in blocks])
        self.totals = np.sum([block.totals for block in blocks], axis=0)
        contents = np.frombuffer(b"".join(block.digest for block in blocks), np.uint8)
        self.fingerprint = fingerprint("values", contents, self.table)
        self.fingerprint["time points"] = self.course.digest()
        if isinstance(self.like, Wishes):
            self.tell(*self.treatment.notes(self.course.samples, self.totals))
        if interpolated := sum(block.n_interpolated for block in blocks):
            self.tell(f"Interpolated the gaps of {counted(interpolated, 'gene')}.")
        statuses = np.sum([block.statuses for block in blocks], axis=0).tolist()
        for why, count in zip(STATUSES[1:], statuses[1:], strict=True):
            if count:
                self.tell(f"Left out {counted(count, 'gene')}: {why}.")


class _Survey(NamedTuple):
    digest: bytes
    shapes: Shapes
    totals: np.ndarray
    statuses: np.ndarray
    n_interpolated: int


def _survey(read: _Reading, measure: Measure, rows: slice, block: np.ndarray) -> _Survey:
    prepared = read(rows, block, tested=False)
    counted_cells = ~np.isnan(block)
    counted_cells[read.own(rows)] = False
    return _Survey(
        blake2b(content_hashes(block).data, digest_size=16).digest(),
        Shapes.of(prepared.values, measure),
        block.sum(axis=0, dtype=np.float64, where=counted_cells),
        np.bincount(prepared.status, minlength=len(STATUSES)),
        int(prepared.interpolated.sum()),
    )


def _on_finite(function: Callable[..., Result], rows: slice, block: np.ndarray) -> Result:
    return function(rows, _finite(block))


def _hashes(_rows: slice, block: np.ndarray) -> np.ndarray:
    return content_hashes(block)


@dataclass(frozen=True, kw_only=True)
class ProfilesStep(InputStep):
    tag = "profiles"
    settings = ("normalize", "log", "min_variance", "control")

    def cost(self, size: Size) -> Cost:
        block = 32 * size.n_times * min(size.n_items, BLOCK_ROWS)
        return Cost(local_threads() * block, disk=size.n_items * (4 * size.n_times + 20))

    def write(self, batch: ProfileBatch, draft: Draft) -> None:
        store, read = draft.store, batch.read
        batch.write_records(draft, len(batch), len(batch), "content")
        content = store.root.create(f"records/{batch.number}/content", (len(batch),), np.int64)
        if not draft.in_place:
            draft.summary |= as_json(batch.course) | as_json(batch.treatment)
            counts = batch.treatment.scale == "counts" or batch.treatment.size_factors
            draft.summary["library_sizes"] = batch.totals.tolist() if counts else None
        arrays = _arrays(draft, read.preparation)
        if len(store.inputs) == 1:
            hashes = draft.claimed(content.path)
            batch.map(partial(_write, read, arrays, hashes, 0), "Writing profiles")
            return
        # Inputs share chunks, so this one goes in from here, a block at a time.
        first = store.items_before(batch.number)
        blocks = [chunk_blocks(a.stored, slice(first, first + len(batch))) for a in arrays.values()]
        for rows in blocks[0]:
            own = slice(rows.start - first, rows.stop - first)
            _write(read, arrays, content, first, own, _finite(np.asarray(batch.values[own])))


def _arrays(draft: Draft, preparation: Preparation) -> dict[str, ClaimedArray]:
    """The first input decides whether there are `p` and `halves`."""
    n, n_points = draft.store.n_items, len(preparation.design.times)
    has_p = preparation.are_counts or preparation.prior is not None
    has_halves = preparation.design.halves() is not None
    if draft.in_place:
        has_p, has_halves = (f"profiles/{name}" in draft.result.arrays for name in ("p", "halves"))
    arrays = {
        "values": draft.items_array("values", (n, n_points), np.float32),
        "status": draft.items_array("status", (n,), np.int16, categories=STATUSES),
        "interpolated": draft.items_array("interpolated", (n,), bool),
    }
    if has_p:
        arrays["p"] = draft.items_array("p", (n,), np.float64)
    if has_halves:
        arrays["halves"] = draft.items_array("halves", (n, 2 * n_points), np.float32)
    draft.column("status", "status")
    draft.column("interpolated", "interpolated")
    return arrays


def _write(
    read: _Reading,
    arrays: dict[str, ClaimedArray],
    hashes: Any,
    first: int,
    rows: slice,
    block: np.ndarray,
) -> None:
    prepared, hashes[rows] = read(rows, block), content_hashes(block)
    for name, array in arrays.items():
        part = getattr(prepared, name)
        if part is None:  # these genes lack the replicates that the first ones had
            part = np.full((len(block), *array.stored.shape[1:]), np.nan, array.stored.dtype)
        array[first + rows.start : first + rows.stop] = part


def read_like(store: Snapshot, source: Any, **reading: Any) -> tuple[np.ndarray, np.ndarray]:
    """The IDs and profiles of an input's usable genes, prepared as the store's were."""
    if isinstance(source, list | tuple | np.ndarray) and np.asarray(source[:1]).dtype.kind in "fiu":
        source = np.atleast_2d(source)
    batch = ProfileBatch(source, reading, store)
    blocks = batch.map(partial(batch.read, tested=False), "Reading profiles")
    profiles = np.concatenate([block.values for block in blocks])
    if not (usable := ~np.isnan(profiles[:, 0])).any():
        raise InputError(f"{batch.name} has no usable profile")
    ids = np.arange(len(batch)).astype(str) if batch.table is None else batch.table["id"]
    return np.asarray(ids, object)[usable], profiles[usable]
