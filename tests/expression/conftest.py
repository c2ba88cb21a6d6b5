"""The paper's formulas in plain NumPy, and profiles with a known answer."""

import sys
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist


class Formulas:
    @staticmethod
    def points(X, space):
        raised = X - np.minimum(0, X.min(axis=1, keepdims=True))
        shares = raised / raised.sum(axis=1, keepdims=True)
        forward, backward = (w.cumsum(axis=1) - w / 2 for w in (shares, shares[:, ::-1]))
        return {"N": shares, "P": forward, "F": np.hstack([forward, backward])}[space]

    @classmethod
    def points_of(cls, X, measure):
        return cls.points(X, {"f": "F", "p": "P"}.get(measure[-1], "N"))

    @classmethod
    def distances(cls, X, measure):
        points = cls.points_of(X, measure)
        found = cdist(points, points, "correlation" if measure.startswith("pcc") else "euclidean")
        np.fill_diagonal(found, 0)
        return found.clip(0)

    @classmethod
    def cost(cls, X, members, measure):
        """Of each row of X, in the cluster of these members."""
        if measure in ("poissonc", "transchisq"):
            expected = np.outer(X.sum(axis=1), members.sum(axis=0) / members.sum())
            if measure == "poissonc":
                return ((X - expected) ** 2 / expected).sum(axis=1)
            return sum(
                (X[:, s] - X[:, t] - expected[:, s] + expected[:, t]) ** 2
                / (expected[:, s] + expected[:, t])
                for s, t in combinations(range(X.shape[1]), 2)
            )
        points, inside = cls.points_of(X, measure), cls.points_of(members, measure)
        if not measure.startswith("pcc"):
            return ((points - inside.mean(axis=0)) ** 2).sum(axis=1)
        centre = (inside / inside.std(axis=1, keepdims=True)).mean(axis=0, keepdims=True)
        return cdist(points, centre, "correlation")[:, 0]


@pytest.fixture(scope="session")
def formulas():
    return Formulas


@pytest.fixture(scope="session")
def course():
    """Makes a table of genes that rise, fall, peak or dip, labelled with their shape."""

    def make(n=200, seed=0, noise=0.5, prefix="g"):
        rng, time = np.random.default_rng(seed), np.linspace(0, 1, 8)
        peak = np.exp(-20 * (time - 0.5) ** 2)
        shapes = np.array([time, 1 - time, peak, 1 - peak]) * 10 + 4
        kind = rng.integers(0, 4, n)
        values = abs(rng.normal(shapes[kind], noise)) * rng.uniform(1, 5, (n, 1))
        table = pd.DataFrame(values, columns=[f"{hour}h" for hour in range(8)])
        table.insert(0, "id", [f"{prefix}{i}" for i in range(n)])
        table.insert(1, "label", np.array(["rise", "fall", "peak", "dip"])[kind])
        return table

    return make


@pytest.fixture(scope="session")
def profiles(course):
    return course(300, noise=2).iloc[:, 2:].to_numpy()


@pytest.fixture
def small_blocks(monkeypatch):
    """Blocks and chunks of 1,024 rows, so that a few thousand genes take several."""
    import daskembed.pipeline.expression.job  # noqa: F401
    from daskembed.parallel.blocks import BLOCK_ROWS

    for name, module in list(sys.modules.items()):
        if name.startswith("daskembed.") and vars(module).get("BLOCK_ROWS") == BLOCK_ROWS:
            monkeypatch.setattr(module, "BLOCK_ROWS", 1024)
