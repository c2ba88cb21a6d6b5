"""What is handed over of a time course with conditions, symbols and gene sets."""

from xml.etree import ElementTree

import anndata
import numpy as np
import pandas as pd
import pytest
from PIL import Image
from typer.testing import CliRunner

import daskembed as de
from daskembed.cli import app
from daskembed.output.profiles import heatmap
from daskembed.readers.gene_sets import read_gene_sets

MINUTES = [0, 15, 60, 180]
POINTS = [f"{strain}_{time}min" for strain in ("wt", "ko") for time in MINUTES]
PEAKS = np.repeat([3, 1, 2], [50, 30, 20])  # the largest cluster peaks last


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    folder = tmp_path_factory.mktemp("strains")
    values = np.tile(np.eye(4)[PEAKS], 2) * 4 + np.random.default_rng(0).normal(5, 0.2, (100, 8))
    table = pd.DataFrame(values, columns=POINTS).assign(id=[f"g{row}" for row in range(100)])
    table["Gene Symbol"] = [f"Sym{row}" for row in range(99)] + [""]
    de.map_expression(table, folder / "s.zarr", k=3, measure="pcc", maps="pcaf")
    (folder / "sets.gmt").write_text("\t".join(["$late$ response", "", *table["id"][:40]]))
    arguments = ["enrich", folder / "s.zarr", folder / "sets.gmt", "-o", folder / "tests.csv"]
    result = CliRunner().invoke(app, [*map(str, arguments), "--no-report"])
    assert result.exit_code == 0 and "$late$ response  40 of 40" in result.stdout, result.output
    assert pd.read_csv(folder / "tests.csv")["overlap"].tolist() == [40, 0, 0]
    return de.open(folder / "s.zarr")


def texts(path):
    return [text.text for text in ElementTree.parse(path).findall(".//{*}text")]


def test_profiles_show_conditions_times_symbols_and_sets(store, tmp_path):
    found = texts(de.export(store, tmp_path / "a.svg", map="profiles"))
    assert {"wt", "ko", "time (min)", "60", "180", "$late$ response"} <= set(found)
    assert sum(text.startswith("Sym") for text in found) == 3


def test_the_heatmap_runs_from_early_peaks_to_late(store, tmp_path):
    rows = heatmap(store, range(100), 1000).rows
    assert sorted(rows) == list(range(100)) and (np.diff(PEAKS[rows]) >= 0).all()
    found = texts(de.export(store, tmp_path / "a.svg", map="heatmap", cluster=[0]))
    assert {"wt", "ko", "time (min)", "Sym0", "Sym49", "$late$ response"} <= set(found)


def test_the_heatmaps_rows_lie_beside_their_clusters(store, tmp_path, monkeypatch):
    monkeypatch.setattr("daskembed.output.figures.heatmap._MAX_STRIPS", 70)
    picture = Image.open(de.export(store, tmp_path / "a.png", map="heatmap")).convert("RGB")
    pixels = np.asarray(picture).astype(int)
    last_point = pixels[:, int(300 * 4.0)]  # 4 inches across, at 300 dots each
    red = np.flatnonzero(last_point[:, 0] - last_point[:, 2] > 50)
    color = list(bytes.fromhex(de.output.cluster_colors(1)[0][1:]))
    bar = np.flatnonzero((pixels[:, int(300 * 4.23)] == color).all(axis=1))
    np.testing.assert_allclose(red[[0, -1]], bar[[0, -1]], atol=15)


def test_lists_and_sets(store, tmp_path):
    listed = de.export(store, tmp_path / "a.txt", cluster=2, symbols=True).read_text()
    assert listed.split("\n") == [*(f"Sym{row}" for row in range(80, 99)), ""]
    sets = read_gene_sets(de.export(store, tmp_path / "a.gmt"))
    genes = store.table().groupby("cluster")["id"].agg(set)
    assert sets.members == {f"cluster_{number}": ids for number, ids in genes.items()}
    assert sets.descriptions["cluster_0"] == "$late$ response"


def test_values_and_memberships(store, tmp_path):
    table = pd.read_csv(de.export(store, tmp_path / "a.csv", table="profiles"))
    np.testing.assert_allclose(table[POINTS], store.profiles(), rtol=1e-6)
    shares = table.filter(like="membership_").to_numpy()
    np.testing.assert_allclose(shares.sum(axis=1), 1, rtol=1e-5)
    assert shares.argmax(axis=1).tolist() == table["cluster"].tolist()
    data = anndata.read_h5ad(de.export(store, tmp_path / "a.h5ad", cluster=1))
    assert (data.var_names.tolist(), data.var["time"].tolist()) == (POINTS, MINUTES * 2)
    assert data.var["condition"].tolist() == ["wt"] * 4 + ["ko"] * 4
    np.testing.assert_allclose(data.obsm["memberships"], shares[50:80], rtol=1e-6)


def test_sequences_have_none_of_these(parts, tmp_path):
    for name, options in [
        ("a.gmt", {}),
        ("a.csv", {"table": "profiles"}),
        ("a.png", {"map": "heatmap"}),
    ]:
        with pytest.raises(de.InputError, match="holds"):
            de.export(parts, tmp_path / name, **options)
    with pytest.raises(de.InputError, match="holds sequences"):
        de.enrich(parts, {"a": ["b"]})
