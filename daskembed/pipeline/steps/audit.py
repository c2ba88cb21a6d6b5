"""The audit of the labels as they now stand."""

from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from daskembed import defaults, progress
from daskembed.distances.costs import Cost, Size
from daskembed.distances.landmarks import N_NEIGHBORS
from daskembed.labels.terms import FLAT, join_columns
from daskembed.neighbors.exact import Neighbors, nearest_in_matrix
from daskembed.parallel.execution import spans
from daskembed.pipeline.space import SequenceSpace, Space
from daskembed.pipeline.step import Step
from daskembed.pipeline.work import Work
from daskembed.store.draft import Draft

if TYPE_CHECKING:
    from daskembed.labels import entries


@dataclass(frozen=True, kw_only=True)
class AuditStep(Step):
    tag = "audit"
    needs = ("neighbors", "changes")

    seed: int = defaults.SEED  # recorded as it was given; the audit draws no random numbers

    def depends_on(self, work: Work) -> str:
        return work.names_digest

    def cost(self, size: Size) -> Cost:
        return Cost(memory=1500 * size.n_items, local_seconds=5e-5 * size.n_items)

    def make(self, work: Work, draft: Draft) -> None:
        from daskembed.labels.audit import audit

        space = audited_space(work.space())
        progress.report("Auditing labels", 0)
        result = audit(work.names, space)
        judged = work.names[FLAT] if FLAT in work.names else join_columns(work.names)
        rows = [" ".join(map(str, records.tolist())) for records in result.findings["records"]]
        draft.write("records", result.records.assign(label=judged))
        draft.write("findings", result.findings.assign(records=rows))
        draft.summary |= result.summary()


def audited_space(space: Space) -> "entries.Space":
    """A store's items, as the audit sees them."""
    from daskembed.labels.flanks import same_cores
    from daskembed.labels.inputs import measured_space

    neighbors = space.neighbors(N_NEIGHBORS)
    audited = measured_space(_judged_index(space), neighbors, space.items, space.distance)
    audited = replace(audited, between=space.between)
    if not isinstance(space, SequenceSpace):
        return audited
    if space.exact:
        audited = replace(audited, search=partial(_search_stored, space))
    if space.distance.free_ends:
        audited = replace(audited, lengths=space.lengths)
    if space.distance.bounded:  # the others compare receptors' chains, or the user's own scores
        nucleotide = space.store.manifest.settings["alphabet"] == "nucleotide"
        audited = replace(audited, same_cores=partial(same_cores, space.items, nucleotide))
    return audited


def _judged_index(space: Space) -> np.ndarray:
    """The shape of a gene that does not change is noise, and says nothing of its label."""
    if "changes" in space.store.results:
        changing = space.store.array("changes", "changes")[: space.n_items]
        if changing.any():
            return np.where(changing, space.index, -1)
    return space.index


def _search_stored(space: Space, queries: np.ndarray, references: np.ndarray, k: int) -> Neighbors:
    blocks = (space.between(queries[rows], references) for rows in spans(len(queries), 2048))
    found = [nearest_in_matrix(block, k) for block in blocks]
    return Neighbors(*map(np.vstack, zip(*found, strict=True)))
