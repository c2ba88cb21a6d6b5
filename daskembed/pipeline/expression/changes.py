"""Which genes of an expression store change."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from daskembed import defaults, progress
from daskembed.clusters.changes import ChangeRule, Selection
from daskembed.clusters.validation import Sample
from daskembed.distances.costs import Cost, Size
from daskembed.parallel.blocks import BLOCK_ROWS, map_rows
from daskembed.parallel.execution import local_threads, run
from daskembed.pipeline.expression.course import Course
from daskembed.pipeline.expression.treatment import Treatment
from daskembed.pipeline.space import ProfileSpace
from daskembed.pipeline.step import GrowingStep
from daskembed.pipeline.work import Work
from daskembed.profiles.significance import FalseDiscoveries
from daskembed.store import Snapshot
from daskembed.store.arrays import StoredArray
from daskembed.store.draft import ClaimedArray, Draft, chunk_blocks

MAX_RANKED = 2_000_000  # past so many genes, q values are interpolated among as many
_TWOFOLD = 1.0


@dataclass(frozen=True, kw_only=True)
class ChangesStep(GrowingStep):
    """Later genes are judged by the rule of the fitted ones."""

    tag = "changes"
    needs = ("profiles",)

    fdr: float = defaults.FDR
    min_change: float | None = None
    seed: int = defaults.SEED

    def cost(self, size: Size) -> Cost:
        block = min(size.n_items, BLOCK_ROWS) * (24 * size.n_times + 200)
        noise = 100 * max(500 * size.n_times, min(4000 * size.n_times, 2e6))
        return Cost(
            memory=local_threads() * block + noise + 40 * min(size.n_items, MAX_RANKED),
            disk=17 * size.n_items,
            local_seconds=0.3,
            shared_seconds=3e-8 * size.n_items * size.n_times,
        )

    def select(
        self, profiles: np.ndarray, q: np.ndarray | None, course: Course, treatment: Treatment
    ) -> Selection:
        """From usable profiles in a random order."""
        min_change = self.min_change
        if min_change is None:
            # Deep counts make even a slight change significant, and its shape is mostly noise.
            min_change = _TWOFOLD if treatment.scale == "counts" and treatment.logged else 0.0
        rule, replicated = ChangeRule(self.fdr, min_change), treatment.variance_prior is not None
        return Selection.fit(profiles, q, rule, course.design, replicated, self.seed)

    def make(self, work: Work, draft: Draft) -> None:
        progress.report("Finding the genes that change", 0)
        judge, sample = self._judge(work.store)
        rule, structure = judge.selection.rule, judge.selection.structure
        tests = {
            "replicates": judge.replicated,
            "counting noise": Treatment.stored(work.store).scale == "counts",
            "shared patterns": not judge.replicated and structure.score is not None,
        }
        draft.summary |= {
            "tests": [name for name, made in tests.items() if made],
            "fdr": self.fdr,
            "min_change": rule.min_range if rule.min_range < np.inf else None,
            "structure": structure.found,
            "structure_score": structure.score,
            "usable": 0,
            "changing": 0,
            "sampled": ["q"] if judge.replicated and sample.total > MAX_RANKED else [],
        }
        judge.write(draft, slice(0, draft.new_items.stop))

    def extend(self, work: Work, draft: Draft) -> None:
        self._judge(work.store)[0].write(draft, draft.new_items)

    def _judge(self, store: Snapshot) -> tuple["_Judge", Sample]:
        fitted = ProfileSpace(store, self.n_fitted).profiles()
        sample, treatment = Sample.of(fitted, self.seed), Treatment.stored(store)
        p = discoveries = q = None
        if "profiles/p" in store.result("profiles").arrays:
            p, step = store.array("profiles", "p"), 1 + len(fitted) // MAX_RANKED
            ranked = map_rows(partial(_every, step), p.window(slice(len(fitted))))
            discoveries = FalseDiscoveries.fit(np.concatenate(ranked))
            q = discoveries(p[sample.rows])
        selection = self.select(sample.profiles, q, Course.stored(store), treatment)
        replicated = treatment.variance_prior is not None
        return _Judge(
            selection, store.array("profiles", "values"), p, discoveries, replicated
        ), sample


def _every(step: int, _rows: slice, block: np.ndarray) -> np.ndarray:
    return block[::step].copy()


@dataclass(frozen=True)
class _Judge:
    selection: Selection
    profiles: StoredArray
    p: StoredArray | None
    discoveries: FalseDiscoveries | None
    replicated: bool  # counting noise alone overstates significance, so its p values stay unseen

    def write(self, draft: Draft, rows: slice) -> None:
        types = {"changes": bool} | (dict.fromkeys("pq", np.float64) if self.replicated else {})
        arrays = {name: draft.items_array(name, (rows.stop,), kind) for name, kind in types.items()}
        blocks = chunk_blocks(arrays["changes"].stored, rows)
        for usable, changing in run(partial(self._write_block, arrays), blocks, "Testing genes"):
            draft.summary["usable"] += usable
            draft.summary["changing"] += changing
        for name in arrays:
            draft.column(name, name)

    def _write_block(self, arrays: dict[str, ClaimedArray], rows: slice) -> tuple[int, int]:
        profiles, found = self.profiles[rows], {}
        if self.p is not None and self.discoveries is not None:
            found["p"] = self.p[rows]
            found["q"] = self.discoveries(found["p"])
        found["changes"] = self.selection.rule(profiles, found.get("q"))
        for name, array in arrays.items():
            array[rows] = found[name]
        return int(np.count_nonzero(~np.isnan(profiles[:, 0]))), int(found["changes"].sum())


@dataclass(frozen=True)
class ClusteredGenes:
    """Stored profiles, in which the genes that take no part in the clusters are NaN."""

    profiles: StoredArray
    changes: StoredArray | None = None  # None if all take part

    def __len__(self) -> int:
        return len(self.profiles)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.profiles.shape

    def taking_part(self, rows: slice) -> np.ndarray | None:
        return None if self.changes is None else self.changes[rows]

    def __getitem__(self, rows: slice) -> np.ndarray:
        values = self.profiles[rows]
        if self.changes is not None:
            values[~self.changes[rows]] = np.nan
        return values
