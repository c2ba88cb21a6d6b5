"""The audit of the labels as they now stand."""

from dataclasses import dataclass

from daskembed import defaults, progress
from daskembed.distances.costs import Cost, Size
from daskembed.distances.landmarks import N_NEIGHBORS
from daskembed.pipeline.step import Step
from daskembed.pipeline.work import Work
from daskembed.store.draft import Draft


@dataclass(frozen=True, kw_only=True)
class AuditStep(Step):
    tag = "audit"
    needs = ("neighbors",)

    seed: int = defaults.SEED

    def depends_on(self, work: Work) -> str:
        return work.labels_digest

    def cost(self, size: Size) -> Cost:
        return Cost(memory=6000 * size.n_items, local_seconds=7e-4 * size.n_items)

    def make(self, work: Work, draft: Draft) -> None:
        from daskembed.labels.audit import audit

        space = work.space()
        neighbors, features = space.neighbors(N_NEIGHBORS), space.features
        progress.report("Auditing labels", 0)
        records, findings = audit(
            work.labels, space.index, *neighbors, features, between=space.between, seed=self.seed
        )
        findings["records"] = [" ".join(map(str, rows)) for rows in findings["records"]]
        draft.write("records", records.assign(label=work.labels))
        draft.write("findings", findings)
        draft.column("audit_score", "records/score")
        draft.column("suggested_label", "records/suggested_label")
        draft.summary["verdicts"] = records["verdict"].value_counts().to_dict()
        draft.summary["findings"] = findings["kind"].value_counts().to_dict()
