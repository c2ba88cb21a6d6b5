import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of real data sets, which are not part of this repository."""
    folder = os.environ.get("DASKEMBED_DATA")
    if not folder:
        pytest.skip("DASKEMBED_DATA is not set")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def families():
    """Makes DNA sequences that descend from a few ancestors."""
    from daskembed.datasets import make_sequences

    def make(n, length, n_families=6, seed=0):
        return make_sequences(n, length, n_families, seed=seed)["sequence"].tolist()

    return make


def pytest_make_parametrize_id(val, argname):
    """A file's bytes make an unreadable name, and a gzip's differ from one worker to the next."""
    return argname if isinstance(val, bytes) else None


@pytest.fixture(scope="session")
def reference(tmp_path_factory):
    """A FASTA file with lineages, and its table: 2 phyla of 2 families of 2 genera of 20 records.

    Rows 5 and 90 are filed in the wrong phylum, and so are four near-copies, rows 40 to 43.
    """
    rng = np.random.default_rng(0)

    def changed(letters, share):
        return np.where(rng.random(200) < share, rng.choice(list("ACGT"), 200), letters)

    records = []
    for phylum in "Alpha", "Beta":
        stem = changed("A", 1)
        for family in "Rod", "Cocc":
            branch = changed(stem, 0.2)
            for genus in "ella", "ibacter":
                name, twig = f"{phylum}{family.lower()}", changed(branch, 0.1)
                ranks = f"p__{phylum}ota; f__{name}aceae; g__{name}{genus}"
                records += [(ranks, "".join(changed(twig, 0.03))) for _ in range(20)]
    table = pd.DataFrame(records, columns=["true", "sequence"])
    table["id"], table["lineage"] = [f"AB{row}" for row in table.index], table["true"]
    table.loc[40:43, "sequence"] = [table["sequence"][40][:-1] + letter for letter in "ACGT"]
    table.loc[[5, 90], "lineage"] = table["true"][[150, 30]].tolist()
    table.loc[40:43, "lineage"] = table["true"][100]
    path = tmp_path_factory.mktemp("reference") / "reference.fasta"
    path.write_text("".join(f">{r.id} {r.lineage}\n{r.sequence}\n" for r in table.itertuples()))
    return path, table


@pytest.fixture(scope="session")
def taxonomy(reference):
    """The store of that reference, with groups. Copy it before an edit."""
    import daskembed as de

    store = de.map_sequences(reference[0], reference[0].with_suffix(".zarr"), maps="isomap,tsne")
    return de.group(store, identity=0.92)


@pytest.fixture(scope="session")
def conditions(tmp_path_factory):
    """50 rising and 50 falling genes in two strains. A gene set holds the first 30."""
    import daskembed as de

    folder = tmp_path_factory.mktemp("conditions")
    shapes = np.array([[1, 3, 6, 9, 1, 2, 3, 4], [9, 6, 3, 1, 8, 7, 6, 5]]).repeat(50, axis=0)
    values = shapes + np.random.default_rng(0).normal(0, 0.3, shapes.shape)
    ids = pd.Index([f"gene{row}" for row in range(100)], name="id")
    samples = [f"{strain}_{hour}h" for strain in ("wt", "mut") for hour in (0, 1, 2, 4)]
    store = de.map_expression(pd.DataFrame(values, ids, samples), folder / "genes.zarr", k=2)
    sets = {"<rising>": ids[:30], "either": ids[35:65]}
    lines = ("\t".join([name, "", *genes]) + "\n" for name, genes in sets.items())
    (folder / "sets.gmt").write_text("".join(lines))
    de.enrich(store, folder / "sets.gmt")
    return de.open(store.path)
