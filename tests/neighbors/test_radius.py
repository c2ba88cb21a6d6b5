import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

import daskembed as de
from daskembed.neighbors import few_edits


def mutants(n, length, seed, letters="ACGT", ancestors=3):
    """Sequences that are up to three edits from one of a few ancestors."""
    rng = np.random.default_rng(seed)
    roots = ["".join(rng.choice(list(letters), length)) for _ in range(ancestors)]
    sequences = []
    for root, n_edits in rng.integers([ancestors, 4], size=(n, 2)):
        text = roots[root]
        for place, removed, added, letter in rng.integers(
            [length + 1, 2, 2, len(letters)], size=(n_edits, 4)
        ):
            text = text[:place] + letters[letter][:added] + text[place + removed :]
        sequences.append(text)
    return sequences


def assert_pairs(x, y, max_edits):
    queries = pa.array(x, pa.large_string())
    references = queries if y is None else pa.array(y, pa.large_string())
    graph = few_edits.graph_within_edits(queries, references, max_edits)
    assert_graph(graph, cdist(x, y or x, scorer=Levenshtein.distance), max_edits, y is None)


def assert_graph(graph, true, radius, drop_self):
    near, found = true <= radius, graph.tocoo()
    if drop_self:
        np.fill_diagonal(near, False)
    assert graph.nnz == len(set(zip(*found.coords, strict=True))) == near.sum()
    assert near[found.coords].all()
    np.testing.assert_array_equal(found.data, true[found.coords])
    assert (np.diff(found.data)[np.diff(found.row) == 0] >= 0).all()


short = st.lists(st.text("AB", max_size=7), min_size=1, max_size=40)


@given(short, st.none() | short, st.integers(0, 2))
def test_pairs_among_the_shortest_sequences(x, y, max_edits):
    assert_pairs(x, y, max_edits)


@pytest.mark.parametrize("length", [9, 15, 120])
@pytest.mark.parametrize("max_edits", [1, 2])
def test_pairs_when_there_are_many_blocks(length, max_edits, monkeypatch):
    monkeypatch.setattr(few_edits, "_TASK", 300)
    x = mutants(2500 if length < 100 else 1200, length, seed=length, ancestors=60)
    assert_pairs(x, None, max_edits)
    assert_pairs(x[::9], x, max_edits)


@pytest.mark.parametrize(
    ("metric", "radius", "scorer"),
    [
        ("levenshtein", 2, Levenshtein.distance),
        ("normalized_levenshtein", 0.125, Levenshtein.normalized_distance),
    ],
)
@pytest.mark.parametrize("across", [False, True])
def test_graph_of_many_records_with_copies(metric, radius, scorer, across):
    x = [*mutants(3200, 15, seed=1, ancestors=150), "", ""]
    y = x[:99:-1] if across else None
    graph = de.radius_neighbors_graph(x, radius, y=y, metric=metric)
    assert_graph(graph, cdist(x, y or x, scorer=scorer, dtype=np.float32), radius, not across)
