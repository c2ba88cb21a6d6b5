import json
import logging
import shutil
from pathlib import Path

import dask.array as da
import numpy as np
import pandas as pd
import pytest
import zarr
from distributed import Client
from scipy.stats import zscore
from sklearn.manifold import trustworthiness
from sklearn.metrics import adjusted_rand_score

import daskembed as de

CLUSTERS = "clusters/profiles"
ALL_MAPS = ["pca", "pcaf", "pcafo", "pcap", "pcan", "tsnef", "tsnen"]
QUICK = {"k": 4, "audit": False}


@pytest.fixture(scope="module")
def made(course, tmp_path_factory):
    return de.map_expression(course(), tmp_path_factory.mktemp("genes") / "made.zarr", **QUICK)


@pytest.fixture
def store(made, tmp_path):
    return de.open(shutil.copytree(made.path, tmp_path / "copy.zarr"))


def assert_same(first, second):
    pd.testing.assert_frame_equal(first.table(), second.table(), check_like=True)
    assert {name: first.summary(name) for name in first.results} == {
        name: second.summary(name) for name in second.results
    }


def test_results_follow_their_definitions(made, course, formulas):
    table, summary, X = made.table(), made.summary(CLUSTERS), course().iloc[:, 2:].to_numpy()
    json.dumps(made.info(), allow_nan=False)
    np.testing.assert_allclose(zarr.open(made.path)["points/f"], formulas.points(X, "F"), atol=1e-6)
    np.testing.assert_allclose(made.coordinates("pcaf"), de.PCAF().fit_transform(X), atol=1e-6)
    assert adjusted_rand_score(table["label"], table["cluster"]) == summary["label_agreement"] == 1
    assert summary["s1"] == pytest.approx(de.silhouette_score(X, table["cluster"], "pcc"), abs=1e-5)
    assert summary["sizes"] == table["cluster"].value_counts().tolist()
    assert summary["sampled"] == made.summary("validation")["sampled"] == []
    for cluster, genes in table.groupby("cluster"):
        shapes = zscore(X[genes.index], axis=1)
        np.testing.assert_allclose(made.array(CLUSTERS, "means")[:][cluster], shapes.mean(0), 1e-3)
        np.testing.assert_allclose(made.array(CLUSTERS, "spreads")[:][cluster], shapes.std(0), 1e-3)
        np.testing.assert_allclose(genes["fit"], np.corrcoef(shapes.mean(0), shapes)[0, 1:], 1e-5)
        best = made.array(CLUSTERS, "representatives")[:][cluster]
        assert best.tolist() == genes["fit"].nlargest(5).index.tolist()
    memberships = made.array(CLUSTERS, "memberships")[:]
    np.testing.assert_allclose(memberships.sum(axis=1), 1, 1e-5)
    np.testing.assert_array_equal(memberships.argmax(axis=1), table["cluster"])


def test_k_is_chosen_with_evidence(store):
    for measure, most in ("pcc", 24), ("pccf", 20):
        store = de.cluster(store, measure=measure)
        summary = store.summary(CLUSTERS)
        assert summary["k"] == 4 and summary["k_from"] != "given"
        assert [tried["k"] for tried in summary["evidence"]] == list(range(2, most + 1))


def test_every_map_in_three_dimensions_and_added_copies_join_their_twins(course, tmp_path):
    table = course(60)
    table.iloc[0, 2:] = 0
    store = de.map_expression(table, tmp_path / "s", maps=ALL_MAPS, dims=3, **QUICK)
    grown = de.add(store, table.assign(id=table["id"] + "'"))
    X = table.iloc[1:, 2:].to_numpy()
    for name in ALL_MAPS:
        points = store.coordinates(name)
        true = de.n_points(X) if name.endswith("n") else de.f_points(X)
        true = zscore(X, axis=1) if name == "pca" else true
        assert points.shape == (60, 3) and np.isnan(points[0]).all()
        assert trustworthiness(true, points[1:]) > 0.9
        np.testing.assert_allclose(grown.coordinates(name), np.vstack([points] * 2), atol=1e-6)


@pytest.mark.parametrize(
    ("measure", "flat"), [("pccf", "ok"), ("pcc", "flat, so no Pearson correlation")]
)
def test_no_gene_is_dropped_without_a_status(tmp_path, measure, flat):
    rows = {
        "zero,0,0,0,0": "flat at zero or below",
        "level,5,5,5,5": flat,
        "below,-2,-2,-2,-2": "flat at zero or below",
        "gaps,1,N/A,,4": "ok",
        "one,1,,,": "too many missing values",
        "none,,,,": "no values",
        **{f"g{i},{i},3,{i % 4},{9 - i}": "ok" for i in range(9)},
        "Total,9,8,9,9": "a row of totals",
    }
    (tmp_path / "g.csv").write_text("\n".join(["gene,0h,1h,2h,6h", *rows]))
    store = de.map_expression(tmp_path / "g.csv", tmp_path / "s", measure=measure, k=2)
    table = store.table()
    assert table["status"].tolist() == list(rows.values())
    assert ((table["cluster"] >= 0) == (table["status"] == "ok")).all()
    assert np.isfinite(table.query("status == 'ok'")[["pcaf_1", "pcafo_2", "fit"]]).all(axis=None)
    assert table.query("interpolated")["id"].tolist() == ["gaps"]
    assert store.profiles(3).tolist() == [[1, 1.5, 2, 4]]
    assert set(de.search(store, "gaps", 20)["id"]) == set(table.query("cluster >= 0")["id"]) - {
        "gaps"
    }
    json.dumps(store.info(), allow_nan=False)


def test_log_comes_before_the_mean_and_the_variance_filter_after(tmp_path):
    columns = ["S10_R1", "S9_R1", "S9_R2"]
    genes = pd.DataFrame(
        [[7, 0, 3], [1, 15, np.nan], [1000, 1001, 999], [3, 0, 0]], columns=columns
    )
    store = de.map_expression(genes, tmp_path / "s", k=2, log=True, min_variance=0.1)
    np.testing.assert_allclose(store.profiles(), [[1, 3], [4, 1], [np.nan] * 2, [0, 2]], 1e-6)
    assert store.table()["status"][2] == "low variance"


def test_genes_that_do_not_change_are_never_suspects(tmp_path):
    table = de.map_expression(de.datasets.make_profiles(), tmp_path / "s", maps="pca").table()
    assert (table["label"][~table["changes"]] == "HHHH").sum() > 90
    assert set(table["verdict"][~table["changes"]]) == {"left out"}
    assert (table["verdict"] == "suspect").mean() < 0.01  # all are right, but classes overlap


def test_noise_can_be_left_unassigned(course, tmp_path):
    table = course(600)
    table.iloc[300:, 2:] = np.random.default_rng(0).normal(20, 3, (300, 8))
    store = de.map_expression(table, tmp_path / "s", measure="pcc", min_fit=0.9, **QUICK)
    genes, summary = store.table(), store.summary(CLUSTERS)
    assert ((genes["cluster"] < 0) == (genes["fit"] < 0.9)).all()
    assert (genes["cluster"][:300] >= 0).all() and (genes["cluster"][300:] < 0).mean() > 0.95
    assert summary["unassigned"] == 600 - sum(summary["sizes"]) == (genes["cluster"] < 0).sum()


def test_streamed_zarr_and_dask_equal_numpy(course, small_blocks, monkeypatch, tmp_path):
    monkeypatch.setattr("daskembed.pipeline.expression.clusters.MAX_SETTLED", 1000)
    monkeypatch.setattr("daskembed.clusters.kmeans._SAMPLE", 200)
    monkeypatch.setattr("daskembed.clusters.validation.SAMPLE", 300)
    monkeypatch.setattr("daskembed.pipeline.expression.job.MAX_NEIGHBORS_GENES", 1000)
    monkeypatch.setattr("daskembed.pipeline.expression.job.MAX_QUALITY_GENES", 1000)
    X = course(2500).iloc[:, 2:].to_numpy(copy=True)
    X[5, 2], X[2000], X[2400, 1] = np.nan, 0, np.inf
    gathered = de.map_expression(X, tmp_path / "numpy", k=4)
    zarr.save_array(tmp_path / "x.zarr", X)
    monkeypatch.setattr("daskembed.clusters.kmeans._GATHERED_BYTES", 0)
    for name, lazy in {"zarr": tmp_path / "x.zarr", "dask": da.from_array(X, (700, 3))}.items():
        assert de.map_expression(lazy, tmp_path / name, dry_run=True).route == "streamed"
        assert_same(de.map_expression(lazy, tmp_path / name, k=4), gathered)
    assert not gathered.info()["inputs"][0]["has_table"] and "neighbors" not in gathered.results
    assert gathered.summary("validation")["sampled"] == ["d1", "d2", "s2"]
    exact = de.silhouette_score(gathered.profiles(), gathered.table()["cluster"], "pcc")
    assert gathered.summary(CLUSTERS)["s1"] == pytest.approx(exact)


def test_a_dask_client_gives_the_same_store(course, tmp_path):
    X = da.from_array(course(100).iloc[:, 2:].to_numpy(), 40)
    loopback = {"dashboard_address": "127.0.0.1:0", "worker_dashboard_address": "127.0.0.1:0"}
    with Client(processes=False, host="127.0.0.1", protocol="tcp", **loopback):
        remote = de.map_expression(X, tmp_path / "remote", k=4)
    assert_same(remote, de.map_expression(X, tmp_path / "local", k=4))


def test_a_huge_job_is_planned_without_reading_it(tmp_path):
    X = da.zeros((50_000_000, 36), dtype=np.float32, chunks=(100_000, 36))
    with de.computing(memory_limit="4GB"):
        plan = de.map_expression(X, "memory://planned", k=30, dry_run=True)
        assert (plan.route, plan.maps) == ("streamed", ["pca", "pcaf"])
        assert "neighbors" not in plan.steps
        assert "PCA-FO" in str(plan) and "neighbour graph" in str(plan)
        with pytest.raises(de.InputError, match="leave tsnef out of --maps"):
            de.map_expression(X, tmp_path / "s", maps="pcaf,tsnef")


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (None, {"k": 500}, "too few genes for -k 500"),
        (None, {"k": 0}, "-k must be"),
        (None, {"dims": 4}, "--dims"),
        (None, {"maps": "isomap"}, "--maps"),
        (None, {"measure": "plain"}, "--measure is one of"),
        (None, {"min_fit": 2}, "--min-fit"),
        (None, {"min_variance": -1}, "--min-variance"),
        (None, {"min_variance": 1e9}, "too few genes for a map: 0"),
        (None, {"coarse": True, "k": 3}, "--coarse"),
        (None, {"all_genes": True, "fdr": 0.1}, "--all-genes"),
        (None, {"control": "wt"}, "two conditions"),
        (np.negative, {"normalize": True}, "--normalize is for counts"),
        (None, {"seed": -1}, "--seed"),
        (np.negative, {"log": True}, "--log needs"),
        (np.negative, {"measure": "poissonc"}, "negative"),
        (np.ones_like, {}, "too few genes for a map: 1"),
        (lambda X: pd.DataFrame(X[:, :2], columns=["1h_R1", "1h_R2"]), {}, "time"),
        (lambda X: X * 1e300, {}, "scale them down"),
    ],
)
def test_bad_input_touches_no_store(store, made, profiles, change, options, message):
    with pytest.raises(de.InputError, match=message):
        de.map_expression(
            change(profiles) if change else profiles, store.path, overwrite=True, **options
        )
    assert de.open(store.path).info() == made.info() | {"path": store.path}


@pytest.mark.parametrize("shape", [(2, 2), (3, 3), (5, 2)])
def test_tiny_inputs_give_finite_maps(profiles, tmp_path, shape):
    X = profiles[: shape[0], : shape[1]]
    store = de.map_expression(X, tmp_path / "s", dims=3, maps="pcafo,tsnef")
    assert np.isfinite(store.table().select_dtypes("number")).all(axis=None)
    json.dumps(store.info(), allow_nan=False)


def test_a_rerun_that_differs_is_refused(store, course):
    table = course()
    for source, options, difference in [
        (table, {"k": 3}, "k 4"),
        (table, {"dims": 3}, "dims 2"),
        (table, {"measure": "pccf"}, "measure pcc"),
        (table, {"log": True}, "log False"),
        (course(seed=1), {}, "other values"),
        (table.rename(columns={"7h": "9h"}), {}, "other time points"),
    ]:
        with pytest.raises(de.StoreError, match=difference):
            de.map_expression(source, store.path, **QUICK | options)


def test_a_store_is_not_overwritten_from_its_own_arrays(store):
    with pytest.raises(de.InputError, match="inside the store"):
        de.map_expression(f"{store.path}/profiles/values", store.path, overwrite=True)


def chunk_times(store):
    return {path: path.stat().st_mtime_ns for path in Path(store.path).rglob("0") if path.is_file()}


@pytest.mark.parametrize("result", ["profiles", "points", "maps/pcafo", CLUSTERS])
def test_a_rerun_repairs_only_what_is_damaged(store, made, course, result):
    before = chunk_times(store)
    min(path for path in before if path.is_relative_to(Path(store.path, result))).write_bytes(b"x")
    assert_same(de.map_expression(course(), store.path, **QUICK), made)
    written = [path for path, time in chunk_times(store).items() if time != before[path]]
    homes = [Path(store.path, name) for name in (result, "records")]
    assert written and all(any(map(path.is_relative_to, homes)) for path in written)


@pytest.mark.parametrize("step", ["Writing profiles", "Assigning genes", "Placing on pcafo"])
def test_a_cancelled_job_resumes(made, course, tmp_path, step):
    def cancel(name, share):
        if (name, share) == (step, 1):
            raise de.Cancelled

    with pytest.raises(de.Cancelled), de.progress.listening(cancel):
        de.map_expression(course(), tmp_path / "s", **QUICK)
    assert_same(de.map_expression(course(), tmp_path / "s", **QUICK), made)


def test_single_steps_equal_a_fresh_job(store, course, tmp_path):
    de.cluster(store, 3, measure="pccf", min_fit=0.5)
    redone = de.embed(store, dims=3)
    options = {"k": 3, "measure": "pccf", "min_fit": 0.5, "dims": 3, "audit": False}
    fresh = de.map_expression(course(), tmp_path / "fresh", maps=store.maps, **options)
    assert_same(redone, fresh)
    assert redone.settings == fresh.settings
    assert (redone.neighbor_graph() != fresh.neighbor_graph()).nnz == 0
    with pytest.raises(de.InputError, match="--sigma does not apply"):
        de.embed(store, sigma=0.2)


def test_added_genes_move_nothing(store, made, course, caplog):
    more = course(50, seed=1, prefix="new")
    grown = de.add(store, more[more.columns[::-1]])
    table, X = grown.table(), course().iloc[:, 2:].to_numpy()
    pd.testing.assert_frame_equal(table[:200], made.table())
    for name, spread in {"pcaf": False, "pcafo": True}.items():
        expected = de.PCAF(spread=spread).fit(X).transform(more.iloc[:, 2:].to_numpy())
        np.testing.assert_allclose(grown.coordinates(name)[200:], expected, atol=1e-4)
    assert adjusted_rand_score(table["label"], table["cluster"]) == 1
    assert grown.summary(CLUSTERS)["sizes"] == np.bincount(table["cluster"]).tolist()
    assert grown.neighbor_graph().shape == (250, 250)
    fresh = de.kneighbors_graph(np.vstack([X, more.iloc[:, 2:]]), 15, metric="pcc")
    np.testing.assert_allclose(grown.neighbor_graph().data, fresh.data, atol=1e-6)
    with caplog.at_level(logging.INFO):
        assert_same(de.add(store, more[more.columns[::-1]]), grown)
    assert "in the store already" in caplog.text
    for lost in ("maps/pcafo/coordinates/c/0/0", f"{CLUSTERS}/labels/c/0"):
        Path(store.path, lost).unlink()
    assert_same(de.map_expression(course(), store.path, **QUICK), grown)


def test_added_chunks_are_repaired_by_adding_again(course, small_blocks, monkeypatch, tmp_path):
    monkeypatch.setattr("daskembed.pipeline.expression.job.MAX_NEIGHBORS_GENES", 1000)
    first, more = course(100), course(2500, seed=1).iloc[:, 2:].to_numpy()
    grown = de.add(de.map_expression(first, tmp_path / "s", measure="pcc", **QUICK), more)
    assert "neighbors" not in grown.results and (grown.table()["status"] == "ok").all()
    (tmp_path / "s/profiles/values/c/1/0").unlink()
    np.testing.assert_allclose(de.add(grown, more).profiles()[100:], more, 1e-6)
    (tmp_path / "s/profiles/values/c/0/0").unlink()
    with pytest.raises(de.StoreError, match="--overwrite"):
        de.add(grown, more)


def test_new_genes_need_the_same_times(store, course):
    more = course(5, seed=1)
    with pytest.raises(de.InputError, match="but the store has '0h'"):
        de.add(store, more.rename(columns=lambda name: name.replace("h", "d")))
    in_minutes = more.rename(columns={f"{hour}h": f"{60 * hour}min" for hour in range(8)})
    nearest = de.search(store, in_minutes, 1)
    assert nearest["label"].tolist() == more["label"].tolist()
    untimed = more.set_axis(["id", "label", *"abcdefgh"], axis=1)
    pd.testing.assert_frame_equal(de.search(store, untimed, 1, keep_order=True), nearest)
    assert de.search(store, store.profiles(7)[0], 1)["id"].tolist() == ["g7"]


def test_added_genes_need_no_sample_sheet_again(course, tmp_path):
    samples = ["ash", "elm", "oak", "yew", "fir", "box", "bay", "fig"]
    table = course(30).set_axis(["id", "label", *samples], axis=1)
    sheet = pd.DataFrame({"sample": samples, "time": [3, 3, 2, 2, 1, 1, 0, 0]})
    store = de.map_expression(table, tmp_path / "s", samples=sheet, **QUICK)
    grown = de.add(store, table[table.columns[::-1]].assign(id=table["id"] + "'"))
    np.testing.assert_array_equal(grown.profiles()[30:], store.profiles())
    np.testing.assert_allclose(store.profiles()[:, 0], table[["bay", "fig"]].mean(axis=1), 1e-6)


def test_compare_reads_a_store_or_a_table(made, course):
    table = de.compare(made).set_index("measure")
    assert len(table) == 8 and (table["k"] == 4).all() and (table["label_agreement"] > 0.9).all()
    assert table["s1"]["pcc"] == pytest.approx(made.summary(CLUSTERS)["s1"])
    assert table["s2"]["pcc"] == pytest.approx(made.summary("validation")["pca"]["s2"])
    assert table["prediction"].is_monotonic_decreasing and table["rank"].iloc[0] == 1
    for measure, score in made.summary(CLUSTERS)["prediction"].items():
        assert table["prediction"][measure] == score
    signed = da.from_array(course().iloc[:, 2:].to_numpy() - 20, 90)
    table = de.compare(signed, "pcc,poissonc", k=4)
    assert table["s1"].notna().tolist() == [True, False]
    assert table["note"][1].startswith("skipped") and table["label_agreement"].isna().all()
