"""The measures side by side, on one time course."""

import logging
import os
from dataclasses import dataclass

import numpy as np
import pandas as pd

from daskembed import progress
from daskembed.clusters import validation
from daskembed.clusters.choice import choose_k
from daskembed.clusters.prediction import HeldOut, n_predicted
from daskembed.clusters.silhouette import silhouette
from daskembed.clusters.validation import Sample
from daskembed.distances.measures import MEASURES, Measure, stored_measure
from daskembed.errors import InputError
from daskembed.maps.pca import fit_pca
from daskembed.pipeline import jobs
from daskembed.pipeline.expression.changes import ChangesStep
from daskembed.pipeline.expression.clusters import ProfileClustersStep, clustered_genes
from daskembed.pipeline.expression.input import ProfileBatch
from daskembed.pipeline.expression.judging import stored_halves
from daskembed.pipeline.expression.treatment import Wishes
from daskembed.pipeline.options import groups
from daskembed.pipeline.options.declaring import taking
from daskembed.pipeline.options.reading_commands import Compare
from daskembed.profiles.significance import FalseDiscoveries
from daskembed.store import Store, location, open
from daskembed.store.manifest import Json, read_manifest
from daskembed.store.store import snapshot_of
from daskembed.wording import counted

log = logging.getLogger(__name__)

FIGURES = ["prediction", "s1", "s2", "stability", "pearson_agreement", "label_agreement"]


@dataclass(frozen=True)
class _Genes:
    """A sample of the genes that a store clusters, or that a job would."""

    name: str
    sample: Sample
    halves: np.ndarray | None
    labels: pd.Series | None
    settings: Json
    k: int | None = None


@taking(Compare)
def compare(options: Compare) -> pd.DataFrame:
    """Cluster a store's or an input's genes under each measure, and rank them. Nothing is written.

    `prediction` is the share of the variance of held-out replicates or time points that the
    clusters predict, and `rank` follows it. The other columns are `measure`, `k`, `s1`, `s2` (on
    the PCA map of the measure's own points), mean `stability`, the adjusted Rand indices
    `pearson_agreement` and `label_agreement`, and a `note` on what was sampled or skipped.

    The best measure comes first, unless `measures` gives an order. Without `k`, it is the store's,
    or else Pearson's choice, or else the first measure's.
    """
    names = [name.strip().lower() for name in options.measures or groups.MEASURES]
    if unknown := set(names) - set(groups.MEASURES):
        raise InputError(f"a measure is one of {', '.join(groups.MEASURES)}, not {min(unknown)!r}")
    leader, seed = MEASURES["pcc" if "pcc" in names else names[0]].between_genes, options.seed
    with jobs.running(options):
        genes = _of_store(options) if _is_store(options) else _of_input(options, leader)
        wanted = [stored_measure(genes.settings, name) for name in dict.fromkeys(names)]
        profiles, k = genes.sample.profiles, genes.k if options.k is None else options.k
        if k is None:
            k = choose_k(profiles, leader, seed)[0].k
            log.info("Chose k = %d under %s; -k sets another.", k, leader.name)
        if k == 0:
            raise InputError(f"{genes.name} has no clusters to compare; -k makes some regardless")
        validation.Shapes.of(profiles, MEASURES["euclidean"]).require(genes.name, "euclidean", k)
        pearson, rows = validation.pearson_clusters(profiles, k, seed), []
        held_out = HeldOut.of(profiles, genes.halves, k)
        for done, measure in enumerate(wanted):
            progress.report("Comparing measures", done / len(wanted))
            try:
                figures = _judged(measure, genes, held_out, pearson, k, seed)
            except InputError as error:
                figures = {"note": f"skipped: {error}"}
            rows.append({"measure": measure.name, "k": k, **figures})
    log.info("Ranked by how well the clusters predict held-out %s.", held_out.what)
    table = pd.DataFrame(rows, columns=["measure", "k", *FIGURES, "note"])
    table = table.astype(dict.fromkeys(FIGURES, float))
    table.insert(2, "rank", table["prediction"].rank(method="min", ascending=False).astype("Int64"))
    if options.measures:
        return table
    return table.sort_values("rank", kind="stable", ignore_index=True)


def _is_store(options: Compare) -> bool:
    source = options.store_or_source
    if isinstance(source, str | os.PathLike):
        return read_manifest(location.resolved(source)) is not None
    return isinstance(source, Store)


def _of_store(options: Compare) -> _Genes:
    store = open(options.store_or_source)
    if store.kind != "expression":
        raise InputError(f"{store.path} holds sequences, and compare is for expression")
    for group in groups.Reading, groups.ExpressionReading, groups.Preparing:
        options.refuse(group, "a store, only to a file")
    snapshot, k = snapshot_of(store), store.summary(ProfileClustersStep.name)["k"]
    genes = clustered_genes(snapshot) if k else store.array("profiles", "values")
    sample = Sample.of(genes, options.seed)
    halves = stored_halves(snapshot, sample.rows[: n_predicted(options.k or k)])
    labels = store.table(["label"], sample.rows)["label"]
    return _Genes(store.path, sample, halves, labels, store.settings, k)


def _of_input(options: Compare, leader: Measure) -> _Genes:
    """Prepared and selected as the job would do under the `leader`."""
    reading = options.given(groups.Reading) | options.given(groups.ExpressionReading)
    automatic = leader.name == "pcc"
    wishes = Wishes(automatic, **options.given(groups.Preparing))
    batch = ProfileBatch(options.store_or_source, reading, wishes)
    rows, samples = batch.fitted_genes()
    prepared = batch.read.preparation(samples)
    sample, k = Sample.of(prepared.values, options.seed), None
    if automatic:
        p, step = prepared.p, ChangesStep(seed=options.seed)
        q = None if p is None else FalseDiscoveries.fit(p)(p)
        own_q = None if q is None else q[sample.rows]
        selection = step.select(sample.profiles, own_q, batch.course, batch.treatment)
        if selection.structure.found:
            changes = selection.rule(prepared.values, q)
            sample = Sample.of(np.where(changes[:, None], prepared.values, np.nan), options.seed)
        else:
            k = 0
    halves = None if prepared.halves is None else prepared.halves[sample.rows]
    labels = None if batch.table is None else batch.table["label"].iloc[rows[sample.rows]]
    return _Genes(batch.name, sample, halves, labels, batch.treatment.settings(wishes), k)


def _judged(
    measure: Measure,
    genes: _Genes,
    held_out: HeldOut,
    pearson: np.ndarray | None,
    k: int,
    seed: int,
) -> dict[str, object]:
    sample, profiles, labels = genes.sample, genes.sample.profiles, genes.labels
    clusters = validation.clustered(profiles, measure, k, seed)
    values = measure.values(profiles)
    space = "Z" if measure.name == "pcc" else measure.between_genes.space
    projection = fit_pca(values, space, 2)[0]
    s1 = silhouette(profiles, clusters, measure)
    notes = [f"from a sample of {counted(len(profiles), 'gene')}"] if sample.partial else []
    if s1 and s1.sampled:
        notes.append(f"S1 and S2 from a sample of {s1.sampled:,}")
    if sample.total > n_predicted(k):
        notes.append("prediction and stability from samples")
    if measure.geometry == "counts":
        notes.append("S1 and S2 under euclidean")
    return {
        "prediction": held_out.score(measure, k, seed),
        "s1": s1,
        "s2": validation.s2(profiles, projection(values), measure, k, seed),
        "stability": validation.stability(profiles, clusters, measure, k, seed).mean(),
        "pearson_agreement": None if pearson is None else validation.agreement(clusters, pearson),
        "label_agreement": None if labels is None else validation.label_agreement(labels, clusters),
        "note": "; ".join(notes),
    }
