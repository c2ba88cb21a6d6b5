import numpy as np
import pytest
from distributed import LocalCluster

import daskembed as de


def fill(user, kind, **texts):
    user.run.kind.setCurrentText(kind)
    for name, text in texts.items():
        user.run.fields[name].setText(str(text))


@pytest.fixture
def user(user, gene_store):
    yield user.open(gene_store)
    fill(user, "sequences", source="", store="", maps="", scheduler="", label_column="")
    user.run.fields["k"].setValue(0)
    user.run.fields["dims"].setCurrentIndex(0)


def test_a_job_is_cancelled_resumed_and_opened(user, parts, tmp_path):
    parts.to_csv(tmp_path / "new.csv", index=False)
    path = tmp_path / "new.zarr"
    fill(user, "sequences", source=tmp_path / "new.csv", store=path, maps="isomap")
    user.run.run.click()
    user.run.cancel.click()
    assert "Cancelled" in user.finish_job()
    assert not de.open(path, unfinished=True).finished

    user.run.run.click()
    assert not user.run.run.isEnabled()
    assert "Read 160" in user.finish_job()
    assert user.session.records.store.path == str(path)
    assert user.session.layer.features["id"].tolist() == parts.id.drop(5).tolist()


def test_a_job_runs_on_a_scheduler(user, tmp_path):
    de.datasets.make_profiles()[::10].to_csv(tmp_path / "new.csv", index=False)
    local = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None}
    with LocalCluster(n_workers=1, processes=False, **local) as cluster:
        fill(user, "expression", source=tmp_path / "new.csv", store=tmp_path / "new.zarr")
        fill(user, "expression", scheduler=cluster.scheduler_address)
        user.run.fields["k"].setValue(5)
        user.run.run.click()
        user.finish_job()
        assert any("add-client" in str(event) for event in cluster.scheduler.get_events("all"))
    assert sorted(set(user.session.layer.features["cluster"])) == [0, 1, 2, 3, 4]


def test_a_fault_is_told_in_the_dock(user, tmp_path):
    fill(user, "sequences", source=tmp_path / "absent.fa", store=tmp_path / "new.zarr")
    user.run.run.click()
    told = user.finish_job()
    assert "absent.fa" in told and "Traceback" not in told and user.run.run.isEnabled()


def test_reclustering_and_remapping_keep_the_selection_and_the_edits(user):
    user.session.select([3, 4])
    user.session.set_label(user.session.selection, "kept")
    user.run.fields["k"].setValue(6)
    user.run.recluster.click()
    user.finish_job()
    assert user.session.layer.features["cluster"].nunique() == 6
    user.run.fields["dims"].setCurrentText("3")
    user.run.remap.click()
    user.finish_job()
    assert [layer.ndim for layer in user.session.layers()] == [3, 3]
    assert user.session.selection.tolist() == [3, 4]
    assert np.flatnonzero(user.session.layer.features["label"] == "kept").tolist() == [3, 4]


@pytest.mark.parametrize(("sample", "size"), [("sequences", 600), ("expression", 1500)])
def test_samples_open_with_the_docks(user, sample, size, tmp_path, monkeypatch):
    monkeypatch.setattr("pooch.os_cache", lambda name: tmp_path / name)
    user.find_docks(user.viewer.open_sample("daskembed", sample))
    assert len(user.table.view.listed.rows) == size
