"""The measures side by side, on one time course."""

import logging
import os
from typing import Any

import numpy as np
import pandas as pd

from daskembed import progress
from daskembed.clusters import validation
from daskembed.clusters.silhouette import silhouette
from daskembed.distances.measures import MEASURES, Measure
from daskembed.errors import InputError
from daskembed.maps.pca import fit_pca
from daskembed.pipeline import jobs
from daskembed.pipeline.expression.clusters import ProfileClustersStep, require_shapes
from daskembed.pipeline.expression.input import ProfileBatch
from daskembed.pipeline.options import groups
from daskembed.pipeline.options.declaring import taking
from daskembed.pipeline.options.reading_commands import Compare
from daskembed.store import Store, location, open
from daskembed.store.manifest import read_manifest
from daskembed.wording import counted

log = logging.getLogger(__name__)

FIGURES = ["s1", "s2", "stability", "pearson_agreement", "label_agreement"]


@taking(Compare)
def compare(options: Compare) -> pd.DataFrame:
    """Cluster a store's or an input's genes under each measure. Nothing is written.

    The columns are `measure`, `k`, `s1`, `s2` (on the PCA map of the measure's own points), mean
    `stability`, the adjusted Rand indices `pearson_agreement` and `label_agreement`, and a `note`
    on what was sampled or skipped. Without `k`, it is the store's, or the first measure's choice.
    """
    names = [name.strip().lower() for name in options.measures or groups.MEASURES]
    if unknown := set(names) - set(groups.MEASURES):
        raise InputError(f"a measure is one of {', '.join(groups.MEASURES)}, not {min(unknown)!r}")
    wanted, seed = [MEASURES[name] for name in dict.fromkeys(names)], options.seed
    with jobs.running(options):
        name, sample, labels, stored_k = _sampled(options)
        k, lenient = options.k or stored_k, MEASURES["euclidean"]
        require_shapes(name, validation.n_distinct(sample.profiles, lenient), lenient, k)
        if k is None:
            chooser = wanted[0].between_genes
            k = validation.choose_k(sample.profiles, chooser, seed)["k"]
            log.info("Chose k = %d under %s; -k sets another.", k, chooser.name)
        pearson = validation.pearson_clusters(sample.profiles, k, seed)
        rows = []
        for done, measure in enumerate(wanted):
            progress.report("Comparing measures", done / len(wanted))
            try:
                figures = _judged(measure, sample, labels, pearson, k, seed)
            except InputError as error:
                figures = {"note": f"skipped: {error}"}
            rows.append({"measure": measure.name, "k": k, **figures})
    table = pd.DataFrame(rows, columns=["measure", "k", *FIGURES, "note"])
    return table.astype(dict.fromkeys(FIGURES, float))


def _sampled(options: Compare) -> tuple[str, validation.Sample, pd.Series | None, int | None]:
    """A name for messages, a sample of the genes, its labels, and any k that is stored."""
    source, seed = options.store_or_source, options.seed
    named = isinstance(source, str | os.PathLike)
    if not (isinstance(source, Store) or (named and read_manifest(location.resolved(source)))):
        reading = options.given(groups.Reading) | options.given(groups.ExpressionReading)
        batch = ProfileBatch(source, reading, None, **options.given(groups.Preparing))
        sample = validation.Sample.of(batch.profiles(), seed)
        labels = None if batch.table is None else batch.table["label"].iloc[sample.rows]
        return batch.name, sample, labels, None
    store = open(source)
    if store.kind != "expression":
        raise InputError(f"{store.path} holds sequences, and compare is for expression")
    for group in groups.Reading, groups.ExpressionReading, groups.Preparing:
        options.refuse(group, "a store, only to a file")
    sample = validation.Sample.of(store.array("profiles", "values"), seed)
    k = store.summary(ProfileClustersStep.name)["k"]
    return store.path, sample, store.table(["label"], sample.rows)["label"], k


def _judged(
    measure: Measure,
    sample: validation.Sample,
    labels: pd.Series | None,
    pearson: np.ndarray | None,
    k: int,
    seed: int,
) -> dict[str, Any]:
    profiles = sample.profiles
    clusters = validation.clustered(profiles, measure, k, seed)
    projection = fit_pca(profiles, measure.between_genes.space, 2)[0]
    s1 = silhouette(profiles, clusters, measure)
    notes = [f"from a sample of {counted(len(profiles), 'gene')}"] if sample.partial else []
    if s1 and s1.sampled:
        notes.append(f"S1 and S2 from a sample of {s1.sampled:,}")
    if sample.total > validation.resampled_size(k):
        notes.append(f"stability from a sample of {validation.resampled_size(k):,}")
    if measure.geometry == "counts":
        notes.append("S1 and S2 under euclidean")
    return {
        "s1": s1,
        "s2": validation.s2(profiles, projection(profiles), measure, k, seed),
        "stability": validation.stability(profiles, clusters, measure, k, seed).mean(),
        "pearson_agreement": None if pearson is None else validation.agreement(clusters, pearson),
        "label_agreement": None if labels is None else validation.label_agreement(labels, clusters),
        "note": "; ".join(notes),
    }
