import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rapidfuzz import distance, process
from scipy.spatial.distance import cdist

import daskembed as de
from daskembed.labels import inputs as audit_inputs
from daskembed.labels.audit import audit
from daskembed.labels.terms import evidence_at


def mutants(ancestor, count, rate, rng):
    letters = np.tile(list(ancestor), (count, 1))
    hit = rng.random(letters.shape) < rate
    letters[hit] = rng.choice(list("ACGT"), hit.sum())
    return ["".join(row) for row in letters]


def collection(seed=0, **sizes):
    """Unrelated classes, each of mutants of one ancestor."""
    rng, sequences, labels = np.random.default_rng(seed), [], []
    for label, size in sizes.items():
        sequences += mutants(rng.choice(list("ACGT"), 120), size, 0.12, rng)
        labels += [label] * size
    return sequences, labels


def matrix_of(sequences):
    return process.cdist(sequences, sequences, scorer=distance.Levenshtein.normalized_distance)


def full_audit(x, labels, metric=None):
    result = audit(audit_inputs.rank_columns(labels), audit_inputs.space_of(x, metric))
    return evidence_at(result.records, "label"), result.findings


def suspects(records):
    return np.flatnonzero(records["verdict"] == "suspect").tolist()


def found(findings, kind):
    return [records.tolist() for records in findings.query("kind == @kind")["records"]]


def test_clean_labels_raise_nothing():
    sequences, labels = collection(a=50, b=50, c=12)
    records, findings = full_audit(sequences, labels)
    assert set(records["verdict"]) == {"ok"}
    assert records["suggested_label"].tolist() == labels
    assert findings.empty


def test_flipped_labels_come_with_their_true_nearest_records():
    sequences, truth = collection(a=150, b=150, c=20)  # too many for the neighbours to hold both
    labels = np.array(truth)
    labels[[3, 200, 310]] = "b", "c", "a"
    records = de.audit_labels(sequences, labels)
    assert suspects(records) == [3, 200, 310]
    assert records["suggested_label"].tolist() == truth
    matrix = matrix_of(sequences) + np.diag(np.full(len(labels), np.inf))
    for row in suspects(records):
        for side, label in ("own", labels[row]), ("suggested", truth[row]):
            other = records[f"{side}_record"][row]
            assert labels[other] == label
            assert matrix[row, other] == matrix[row, labels == label].min()
            assert records[f"{side}_distance"][row] == pytest.approx(matrix[row, other])


def with_wrong_family(size):
    sequences, labels = collection(a=80, b=80, c=80)
    sequences += mutants(sequences[0], size + 1, 0.04, np.random.default_rng(1))[1:]
    return sequences, labels + ["b"] * size


@pytest.mark.parametrize("size", [3, 12, 20])
def test_a_family_under_one_wrong_label_is_one_finding(size):
    records, findings = full_audit(*with_wrong_family(size))
    family = list(range(240, 240 + size))
    assert suspects(records) == family
    assert found(findings, "family") == [family]
    assert findings.loc[0, ["label", "other_label"]].tolist() == ["b", "a"]


def test_a_class_may_hold_unrelated_families():
    sequences, labels = collection(a=60, b=60, stray=12, other_stray=5)
    assert not suspects(de.audit_labels(sequences, labels[:120] + ["a"] * 12 + ["b"] * 5))


def test_copies_do_not_vouch_for_each_other():
    sequences, labels = collection(a=40, b=40)
    labels[0] = "b"
    alone = de.audit_labels(sequences, labels)
    records, findings = full_audit(sequences + sequences[:1] * 5000, labels + ["b"] * 5000)
    assert records["score"][:80].equals(alone["score"])
    assert found(findings, "family") == [suspects(records)] == [[0, *range(80, 5080)]]


def test_one_sequence_under_two_labels_is_a_conflict():
    sequences, labels = collection(a=40, b=40)
    records, findings = full_audit([*sequences, sequences[5]], [*labels, "b"])
    assert found(findings, "conflict") == [[5, 80]]
    assert records["verdict"][[5, 80]].tolist() == ["conflict", "suspect"]
    assert records.loc[80, ["suggested_record", "suggested_distance"]].tolist() == [5, 0]


def test_a_copy_under_a_misspelt_label_accuses_nobody():
    sequences, labels = collection(a=40, b=40)
    records, findings = full_audit([*sequences, sequences[5]], [*labels, "aa"])
    assert found(findings, "conflict") == [[5, 80]]
    assert records["verdict"][[5, 80]].tolist() == ["conflict", "too few to judge"]
    assert records["suggested_label"][5] == "a"


def test_a_lone_record_is_not_judged_and_blanks_are_not_blamed():
    sequences, truth = collection(a=50, b=50, c=1)
    labels, blanks = list(truth), [0, 1, 50, 51, 52]
    for row, blank in zip(blanks, ["", None, np.nan, " ", pd.NA], strict=True):
        labels[row] = blank
    records, findings = full_audit(sequences, labels)
    assert records["verdict"][100] == "too few to judge"
    assert set(records["verdict"][blanks]) == {"unlabelled"}
    assert np.flatnonzero(records["score"].isna()).tolist() == [*blanks, 100]
    assert records["suggested_label"][:100].tolist() == truth[:100]
    assert records["confidence"][blanks].min() > 0.9
    assert found(findings, "small_class") == [[100]]
    assert found(findings, "unlabelled") == [[50, 51, 52], [0, 1]]


def test_a_few_labels_spread_to_many_blanks():
    sequences, truth = collection(a=300, b=300)
    labels = [label if row % 100 == 0 else "" for row, label in enumerate(truth)]
    assert de.audit_labels(sequences, labels)["suggested_label"].tolist() == truth


def test_an_unlabelled_copy_takes_the_label_of_its_twin():
    sequences, labels = collection(a=20, b=20, c=1)
    records, findings = full_audit([*sequences, sequences[40]], [*labels, ""])
    assert records["suggested_label"][41] == "c"
    assert not found(findings, "conflict")


def test_outliers_near_duplicates_and_confusable_classes():
    sequences, labels = collection(a=100, c=50, lone=1)
    labels[:100:2], labels[150] = ["b"] * 50, "c"
    nearly = sequences[120][:-1]
    _, findings = full_audit([*sequences, nearly, nearly], [*labels, "c", "c"])
    assert found(findings, "outlier") == [[150]]
    assert found(findings, "near_duplicates") == [[120, 151, 152]]
    pairs = findings.query("kind == 'confusable_classes'")[["label", "other_label"]]
    assert pairs.to_numpy().tolist() == [["a", "b"]]


def test_labels_unrelated_to_the_data_give_low_confidence_and_few_suspects():
    rng = np.random.default_rng(0)
    records = de.audit_labels(rng.normal(size=(900, 8)), rng.integers(0, 3, 900), metric="plain")
    assert records["confidence"].mean() == pytest.approx(1 / 3, abs=0.06)
    assert len(suspects(records)) < 18


@pytest.mark.parametrize("form", ["sequences", "profiles", "precomputed"])
def test_input_order_does_not_matter(form):
    sequences, labels = collection(a=40, b=40, c=40)
    rng = np.random.default_rng(0)
    labels, order = np.array(labels), rng.permutation(120)
    labels[:9] = "b"
    x = {"sequences": np.array(sequences), "profiles": rng.random((120, 6))}.get(form)
    metric, shuffled = None, x[order] if x is not None else None
    if form == "precomputed":
        metric, x = form, matrix_of(sequences)
        shuffled = x[np.ix_(order, order)]
    columns = ["score", "suggested_label", "confidence", "verdict"]
    expected = de.audit_labels(x, labels, metric=metric)[columns].iloc[order]
    result = de.audit_labels(shuffled, labels[order], metric=metric)[columns]
    pd.testing.assert_frame_equal(result, expected.reset_index(drop=True))


def test_the_unit_of_distance_does_not_matter():
    points = np.random.default_rng(0).normal(size=(150, 4))
    matrix, labels = cdist(points, points), (points[:, 0] > 0).astype(int)
    small, large = (
        de.audit_labels(matrix * unit, labels, metric="precomputed") for unit in (2.0**-30, 2.0**20)
    )
    np.testing.assert_allclose(small["score"], large["score"], rtol=1e-6)
    assert set(small["suggested_label"]) == {0, 1}


def test_a_search_gives_what_the_matrix_gives(monkeypatch):
    sequences, labels = collection(a=120, b=120)
    labels[0] = "b"
    expected = de.audit_labels(sequences, labels)
    monkeypatch.setattr(audit_inputs, "_MOST_IN_A_MATRIX", 0)
    pd.testing.assert_frame_equal(de.audit_labels(sequences, labels), expected)


def test_profiles_with_no_points_are_left_out():
    rng = np.random.default_rng(0)
    profiles = np.repeat([[1, 2, 4, 8], [8, 4, 2, 1]], 40, axis=0) + rng.normal(0, 0.2, (80, 4))
    profiles[1] = 0
    labels = ["down"] + ["up"] * 39 + ["down"] * 40
    matrix = de.pairwise_distances(profiles, metric="pccf")
    for x, metric in (profiles, None), (pd.DataFrame(profiles), None), (matrix, "precomputed"):
        records = de.audit_labels(x, labels, metric=metric)
        assert suspects(records) == [0]
        assert records.loc[1, ["verdict", "own_record"]].tolist() == ["left out", -1]


def test_items_with_no_distances_change_nothing():
    sequences, labels = collection(a=30, b=30, lone=1)
    matrix = matrix_of(sequences)
    expected = de.audit_labels(matrix, labels, metric="precomputed")
    padded = np.pad(matrix, (0, 1), constant_values=np.nan)
    records, findings = full_audit(padded, [*labels, "a"], "precomputed")
    pd.testing.assert_frame_equal(records[:-1], expected)
    assert found(findings, "outlier") == [[60]]


def test_many_classes():
    rng = np.random.default_rng(0)
    truth = np.arange(600).repeat(6)
    points = rng.normal(size=(600, 10))[truth] + rng.normal(0, 0.15, (3600, 10))
    labels = truth.copy()
    labels[::90] = (labels[::90] + 7) % 600
    records = de.audit_labels(points, labels, metric="plain")
    assert suspects(records) == list(range(0, 3600, 90))
    assert records["suggested_label"].tolist() == truth.tolist()


@settings(max_examples=12)
@given(st.lists(st.tuples(st.text("AC", max_size=3), st.sampled_from(["", *"aab"])), min_size=1))
@pytest.mark.filterwarnings("error")
def test_any_tiny_input_gets_a_coherent_answer(pairs):
    sequences, labels = map(list, zip(*pairs, strict=True))
    records, findings = full_audit(sequences, labels)
    assert len(records) == len(pairs)
    unjudged = records["verdict"].isin(["unlabelled", "too few to judge"])
    assert records["score"].between(0, 1).equals(~unjudged)
    assert set(records["suggested_label"]) <= {"", *labels}
    labelled = pd.DataFrame(pairs).loc[lambda table: table[1] != ""]
    assert len(found(findings, "conflict")) == (labelled.groupby(0)[1].nunique() > 1).sum()


@pytest.mark.parametrize(
    ("x", "labels", "metric", "message"),
    [
        (["A", "C"], ["a"], None, "each of 2 records"),
        ([], [], None, "no usable records"),
        (np.zeros((2, 4)), ["a", "b"], None, "no usable records"),
        (np.ones((2, 3)), ["a", "b"], "precomputed", "square"),
        (np.eye(2), ["a", "b"], "precomputed", "similarities"),
        ([[0, np.inf], [np.inf, 0]], ["a", "b"], "precomputed", "finite"),
        (["A", "C"], ["a", "b"], "precomputed", "dense matrix"),
        (["A", "C"], ["a", "b"], "nearness", "unknown metric"),
    ],
)
def test_bad_input_is_named(x, labels, metric, message):
    with pytest.raises(de.InputError, match=message):
        de.audit_labels(x, labels, metric=metric)
