"""The default distance of the sequence job, and what it does for a marker's records."""

import logging

import numpy as np
import pandas as pd
import pytest
from Bio.Seq import reverse_complement

import daskembed as de

N_GENES = 90
QUICK = {"maps": "laplacian", "audit": False}


@pytest.fixture(scope="module")
def marker():
    """Three genera with a conserved middle; then reads of the first genes. Some are reversed."""
    rng = np.random.default_rng(0)

    def mutated(letters, share):
        changed = rng.random(len(letters)) < share
        changed[180:240] = False
        return np.where(changed, rng.choice(list("ACGT"), len(letters)), letters)

    root = rng.choice(list("ACGT"), 420)
    genera = [mutated(root, 0.15) for _ in range(3)]
    genes = ["".join(mutated(genera[i % 3], 0.04)[rng.integers(25) :]) for i in range(N_GENES)]
    reads = [gene[-150:] for gene in genes[:12]] + ["".join(root[180:240])]
    labels = [f"genus {i % 3}" for i in range(N_GENES + 12)] + [""]
    table = pd.DataFrame({"forward": genes + reads, "label": labels})
    table["id"] = [f"r{i}" for i in table.index]
    table["reversed"] = table.index % 10 == 3
    table["sequence"] = table["forward"].mask(
        table["reversed"], table["forward"].map(reverse_complement)
    )
    return table


def given(table):
    return table[["id", "label", "sequence"]]


@pytest.mark.parametrize("route", [{}, {"landmarks": 40}])
def test_a_marker_with_reads_and_reversed_records(marker, tmp_path, caplog, route):
    with caplog.at_level(logging.INFO, "daskembed"):
        store = de.map_sequences(given(marker), tmp_path / "s", maps="isomap,laplacian", **route)
    assert "Distance: infix, as these are copies of one gene" in caplog.text
    assert "Turned 10 reversed records" in caplog.text and "13 fragments" in caplog.text
    table = store.table()
    assert ((table["strand"] == "-") == marker["reversed"]).all()
    assert store.sequences() == marker["forward"].tolist()
    assert store.distances([3], [N_GENES + 3]).compute() == 0
    assert (store.evidence()["verdict"] != "suspect").all()

    graph = store.neighbor_graph(5)
    assert (graph[:N_GENES].indices < N_GENES).all()
    assert graph[N_GENES + 3].indices[0] == 3
    for name in store.maps:
        points = store.coordinates(name)
        apart = np.linalg.norm(points[N_GENES:-1] - points[:12], axis=1)
        assert apart.max() < 0.25 * np.linalg.norm(points[0] - points[1])


def test_input_order_changes_nothing(marker, tmp_path):
    first = de.map_sequences(given(marker), tmp_path / "a", **QUICK).table()
    second = de.map_sequences(given(marker)[::-1], tmp_path / "b", **QUICK).table()
    pd.testing.assert_frame_equal(first, second[::-1].reset_index(drop=True))


def test_added_records_are_turned_and_placed(marker, tmp_path):
    store = de.map_sequences(given(marker)[:N_GENES], tmp_path / "s", **QUICK)
    store = de.add(store, given(marker)[N_GENES:])
    assert ((store.table()["strand"] == "-") == marker["reversed"]).all()
    points = store.coordinates("laplacian")
    apart = np.linalg.norm(points[N_GENES:-1] - points[:12], axis=1)
    assert apart.max() < 0.05 * np.linalg.norm(points[0] - points[1])
    assert (store.neighbor_graph(5)[:N_GENES].indices < N_GENES).all()


def test_a_store_keeps_its_distance(marker, tmp_path):
    de.map_sequences(given(marker), tmp_path / "s", metric="normalized_levenshtein", **QUICK)
    store = de.map_sequences(given(marker), tmp_path / "s", **QUICK)
    assert store.info()["settings"]["metric"] == "normalized_levenshtein"
    assert store.sequences() == marker["sequence"].tolist()


def letters(alphabet, lengths):
    rng = np.random.default_rng(0)
    return ["".join(rng.choice(list(alphabet), length)) for length in lengths]


AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"
RECEPTORS = pd.DataFrame(
    {
        "cdr3.beta": [f"CASS{middle}EQYF" for middle in letters(AMINO_ACIDS, [5] * 12)],
        "v.beta": "TRBV5-1",
    }
)


@pytest.mark.parametrize(
    ("source", "options", "metric"),
    [
        (letters("ACGT", range(20, 900, 40)), {}, "normalized_levenshtein"),
        (letters(AMINO_ACIDS, range(50, 70)), {}, "local"),
        (letters(AMINO_ACIDS, range(50, 70)), {"costs": (1, 1, 2)}, "normalized_levenshtein"),
        (RECEPTORS, {}, "tcrdist"),
    ],
)
def test_other_collections(tmp_path, caplog, source, options, metric):
    with caplog.at_level(logging.INFO, "daskembed"):
        de.map_sequences(source, tmp_path / "s", dry_run=True, **options)
    assert f"Distance: {metric}, as" in caplog.text


def test_adding_the_first_input_again_repairs_its_turned_records(marker, tmp_path):
    de.map_sequences(given(marker), tmp_path / "s", **QUICK)
    (chunk,) = (path for path in (tmp_path / "s/sequences/text").rglob("0") if path.is_file())
    chunk.unlink()
    assert de.add(tmp_path / "s", given(marker)).sequences() == marker["forward"].tolist()
