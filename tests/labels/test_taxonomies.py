"""The audit of lineages, and what makes any audit trustworthy."""

import re
import runpy
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics import average_precision_score

import daskembed as de
from daskembed.labels.audit import audit
from daskembed.labels.inputs import matrix_space, rank_columns

RANKS = ["domain", "phylum", "family", "genus"]
BENCHMARKS = Path(__file__).parents[2] / "benchmarks"


@pytest.fixture(scope="module")
def matrix(tree):
    return de.pairwise_distances(tree["sequence"]).compute()


def audited(matrix, labels):
    return audit(rank_columns(labels), matrix_space(np.arange(len(matrix)), matrix))


def suspects(records):
    return np.flatnonzero(records["verdict"] == "suspect").tolist()


def with_mistakes(tree):
    given = tree[RANKS].copy()
    given.loc[0] = tree.loc[100, RANKS]  # another phylum
    given.loc[60] = tree.loc[80, RANKS]  # another family of its phylum
    given.loc[20] = tree.loc[30, RANKS]  # another genus of its family
    given.loc[162, "phylum"] = "Aota"  # the one gene of its genus
    return given


def test_the_highest_wrong_rank_is_named_and_the_true_lineage_suggested(tree, matrix):
    assert not suspects(audited(matrix, tree[RANKS]).records)
    records = audited(matrix, with_mistakes(tree)).records
    found = records[records["verdict"] == "suspect"]
    assert found["suspect_rank"].to_dict() == {
        0: "phylum",
        20: "genus",
        60: "family",
        162: "phylum",
    }
    truth = tree[RANKS].agg(";".join, axis=1)
    assert found["suggested_lineage"][[0, 20, 60]].equals(truth[[0, 20, 60]])
    assert found["suggested_lineage"][162] in ("Bacteria;Cota", "Bacteria;Cota;Cfaceae")  # no genus


def test_lineages_as_text_are_audited_as_ranks(tree, matrix):
    given = with_mistakes(tree)
    texts = given.agg(lambda names: "d__{}; p__{}; f__{}; g__{}".format(*names), axis=1)
    by_text = de.audit_labels(matrix, texts, metric="precomputed", label_rank="family")
    by_table = de.audit_labels(matrix, given, metric="precomputed")
    assert by_text["score"].equals(by_table["score"])
    assert [by_text["suggested_label"][0], by_table["suggested_label"][0]] == ["Adaceae", "Adxus"]


def test_every_figure_in_a_reason_is_true(tree, matrix):
    given = with_mistakes(tree)
    records = audited(matrix, given).records
    others = matrix + np.diag(np.full(len(matrix), np.inf))
    for row in suspects(records):
        reason, names = records["reason"][row], given[records["suspect_rank"][row]]
        distance, rival = re.match(r"It lies (\S+) from a record of '(\w+)'", reason).groups()
        assert float(distance) == pytest.approx(others[row, names == rival].min(), rel=0.01)
        to_own = others[row, names == names[row]].min()
        assert records["own_distance"][row] == pytest.approx(to_own)
        if stated := re.search(r"but (\S+) from the nearest", reason):
            assert float(stated[1]) == pytest.approx(to_own, rel=0.01)
        else:
            assert "none of its 64 nearest" in reason and np.sum(others[row] < to_own) >= 64


def test_unlabelled_records_change_no_verdict():
    rng = np.random.default_rng(0)
    truth = rng.integers(0, 4, 1200)
    points = rng.normal(size=(4, 6))[truth] + rng.normal(0, 0.7, (1200, 6))
    labels = np.where(np.arange(1200) < 300, truth.astype(str), "")
    labels[:9] = "0"
    matrix = cdist(points, points).astype(np.float32)
    alone = audited(matrix[:300, :300], labels[:300]).records
    assert suspects(alone)
    pd.testing.assert_frame_equal(audited(matrix, labels).records[:300], alone)


def test_confidence_is_the_share_of_held_out_records_that_are_right():
    rng = np.random.default_rng(0)
    truth = rng.integers(0, 6, 5000)
    points = rng.normal(size=(6, 4))[truth] + rng.normal(0, 0.8, (5000, 4))
    labels = np.where(np.arange(5000) < 2500, truth.astype(object), "")
    held_out = de.audit_labels(points, labels, metric="plain")[2500:]
    held_out["right"] = held_out["suggested_label"] == truth[2500:]
    bands = held_out.groupby(pd.qcut(held_out["confidence"], 4), observed=True)
    means = bands[["confidence", "right"]].mean()
    assert means["confidence"].min() < 0.55 and means["confidence"].max() > 0.9
    np.testing.assert_allclose(means["confidence"], means["right"], atol=0.07)


def with_island(tree, matrix):
    """Twelve more records, close to each other and far from all the rest."""
    rng, n = np.random.default_rng(0), len(matrix)
    wider = np.pad(matrix, (0, 12)) + np.pad(np.zeros((n, n)), (0, 12), constant_values=0.4)
    wider[n:, n:] = 0.02
    noise = np.triu(rng.uniform(0, 0.02, wider.shape), 1)
    noise[:n, :n] = 0
    np.fill_diagonal(wider, 0)
    return (wider + noise + noise.T).astype(np.float32)


def test_an_island_under_labels_from_elsewhere_is_one_finding(tree, matrix):
    given = tree.loc[[*tree.index, *[0] * 6, *[60] * 4, *[120] * 2], RANKS]
    records, findings, *_ = audited(with_island(tree, matrix), given)
    island = list(range(163, 175))
    assert suspects(records) == island
    assert set(records["suggested_lineage"][island]) == {"Bacteria"}
    groups = findings[findings["kind"].isin(["unnamed_group", "family"])]
    assert groups[["kind", "rank"]].to_numpy().tolist() == [["unnamed_group", "phylum"]]
    assert groups["records"].iloc[0].tolist() == island


def test_a_whole_genus_in_the_wrong_family_is_a_finding_about_the_taxon(tree, matrix):
    given = tree[RANKS].copy()
    given.loc[0:5, ["phylum", "family"]] = "Bota", "Bdaceae"
    records, findings, *_ = audited(matrix, given)
    split = findings[findings["kind"] == "split_taxon"]
    assert split[["rank", "label", "other_label"]].to_numpy().tolist() == [
        ["phylum", "Bota", "Aota"]
    ]
    assert split["records"].iloc[0].tolist() == list(range(6))
    assert not suspects(records)


def test_fragments_are_judged_but_accuse_nobody(tree, matrix):
    """Under free ends, a read of a conserved stretch matches every gene to the letter."""
    n, given = len(matrix), tree.loc[[*tree.index, *[100] * 20], RANKS]
    wider = np.pad(matrix, (0, 20))
    wider[n, :n] = wider[:n, n] = matrix[0]
    space = matrix_space(np.arange(n + 20), wider)
    lengths = np.array([400] * n + [200] + [30] * 19)
    records = audit(given, replace(space, lengths=lengths)).records
    assert suspects(records) == [n]
    pd.testing.assert_frame_equal(records[:n], audited(matrix, tree[RANKS]).records)


@pytest.mark.parametrize(
    ("labels", "caveat"),
    [
        (np.arange(163), "Only 0 of 163"),
        (["a"] * 163, "one label"),
        (np.random.default_rng(0).integers(0, 3, 163), "too loosely"),
        (np.arange(163) // 54 % 3, "^$"),
    ],
)
def test_data_that_cannot_support_an_audit_say_so(matrix, labels, caveat):
    assert re.search(caveat, de.audit_labels(matrix, labels, metric="precomputed").attrs["caveat"])


def test_a_label_that_overlaps_all_others_does_not_fill_the_list():
    rng = np.random.default_rng(0)
    truth = np.arange(900) % 6
    points = 3 * rng.normal(size=(6, 8))[truth] + rng.normal(size=(900, 8))
    labels = np.where(rng.random(900) < 0.3, "composite", truth.astype(str))
    labels[:6] = ["1", "2", "3", "4", "5", "0"]
    score = de.audit_labels(points, labels, metric="plain")["score"]
    assert set(score.nlargest(6).index) == set(range(6))
    assert np.sum(score[labels == "composite"] > 0.5) <= 3


def test_accuracy_on_the_four_types_of_part(data):
    cases = SimpleNamespace(**runpy.run_path(str(BENCHMARKS / "label_cases.py")))
    parts, precisions = cases.four_types(), []
    for seed in range(2000, 2005):
        given = cases.at_random(0.02, parts, np.random.default_rng(seed))
        score = audit(parts.frame(given), parts.space).records["score"]
        precisions.append(average_precision_score(given != parts.labels, score))
    assert np.mean(precisions) >= 0.75
