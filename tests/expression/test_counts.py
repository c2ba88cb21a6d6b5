"""Recognizing values, size factors, and the tests of change."""

import numpy as np
import pytest
from scipy import stats

from daskembed.errors import InputError
from daskembed.profiles.design import Design
from daskembed.profiles.scaling import recognize, size_factors
from daskembed.profiles.significance import (
    FalseDiscoveries,
    VariancePrior,
    moderated_f_test,
    poisson_test,
)

TRIPLES = Design([[0, 1, 2], [3, 4, 5], [6, 7, 8], [9, 10, 11]], [0, 1, 2, 3])
TWO_ARMS = Design(TRIPLES.groups, [0, 1, 0, 1], ["a", "a", "b", "b"], control="a")


@pytest.fixture(scope="module")
def counts():
    rng = np.random.default_rng(0)
    return rng.poisson(rng.lognormal(3, 2, (3000, 1)) * np.geomspace(0.5, 4, 12)).astype(float)


@pytest.mark.parametrize(
    ("change", "scale"),
    [
        (lambda X: X, "counts"),
        (lambda X: np.minimum(X, 9), "counts"),
        (lambda X: X + 0.37 * (X % 2), "counts"),
        (lambda X: X / X.sum(axis=0) * 1e6, "intensities"),
        (lambda X: (X / X.sum(axis=0) * 1e6).round(1), "intensities"),
        (lambda X: np.log2(1 + X), "logs"),
        (lambda X: np.log2(1 + X // 50), "logs"),  # mostly 0, 1 and 2
        (lambda X: np.log2(0.5 + X), "logs"),
        (lambda X: np.log2((1 + X) / (1 + X[:, 5:6])), "log-ratios"),
        (lambda X: X - 20, "unknown"),
        (lambda X: X[:8], "unknown"),
        (lambda X: X * np.nan, "unknown"),
    ],
)
def test_kinds_of_values_are_recognized(counts, change, scale):
    assert recognize(change(counts)) == scale


def test_size_factors_equal_pydeseq2s():
    counts = np.arange(1.0, 401).reshape(100, 4) ** 2 % 97 * [1, 2, 3, 7]
    expected = [0.4471348122, 0.915054265, 1.4088033358, 3.2291890365]  # by PyDESeq2 0.5.4
    np.testing.assert_allclose(size_factors(counts), expected, 1e-9)


def test_size_factors_survive_sparse_counts_and_an_empty_library():
    counts = np.outer(np.arange(1.0, 91), [1, 2, 4, 0])
    counts[np.arange(90), np.arange(90) % 3] = 0  # no gene is in every library
    factors = size_factors(counts)
    assert factors[0] < factors[1] < factors[2] and np.isnan(factors[3])


def test_without_moderation_the_test_is_anova():
    X = np.random.default_rng(0).normal(size=(20, 12))
    X[0, 1] = X[1, 3:6] = np.nan
    found = moderated_f_test(X, TRIPLES, VariancePrior([0], [0], df=0))
    for gene, p in zip(X, found, strict=True):
        points = [point[~np.isnan(point)] for point in gene.reshape(4, 3)]
        assert p == pytest.approx(stats.f_oneway(*filter(len, points)).pvalue)


def test_the_prior_is_recovered_and_p_values_are_uniform():
    rng, n = np.random.default_rng(0), 8000
    level = rng.uniform(4, 12, (n, 1))
    X = rng.normal(level, np.sqrt(np.exp(-level / 3) * 6 / rng.chisquare(6, (n, 1))), (n, 12))
    prior = VariancePrior.fit(X, TRIPLES)
    assert prior.df == pytest.approx(6, rel=0.1)
    np.testing.assert_allclose(prior.log_variances, -np.array(prior.levels) / 3, atol=0.15)
    assert stats.kstest(moderated_f_test(X, TRIPLES, prior), "uniform").pvalue > 0.01
    assert VariancePrior.fit(np.repeat(X[:, :4], 3, axis=1), TRIPLES) is None


def test_with_a_control_only_differences_from_it_count():
    X = np.random.default_rng(0).normal(size=(2000, 12)) + np.repeat([0, 9, 0, 9], 3)
    X[:100, 9:] += 9
    p = moderated_f_test(X, TWO_ARMS, VariancePrior.fit(X, TWO_ARMS))
    assert p[:100].max() < 1e-6 and stats.kstest(p[100:], "uniform").pvalue > 0.01


def test_the_poisson_test_is_the_g_test(counts):
    counts, depths = counts[counts.min(axis=1) > 0][:20], np.geomspace(0.5, 4, 12)
    for gene, p in zip(counts, poisson_test(counts, TRIPLES, depths), strict=True):
        observed, shares = (x.reshape(4, 3).sum(axis=1) for x in (gene, depths / depths.sum()))
        expected = stats.power_divergence(observed, shares * gene.sum(), lambda_=0)
        assert p == pytest.approx(expected.pvalue)


def test_q_values_equal_scipys():
    p = np.random.default_rng(0).beta(0.3, 1, 500).round(3)
    found = FalseDiscoveries.fit(np.append(p, np.nan))(p)
    np.testing.assert_allclose(found, stats.false_discovery_control(p))


@pytest.mark.parametrize(
    ("conditions", "times", "message"),
    [
        ([], [0, 1], "needs two conditions"),
        ("bc", [0, 0], "one of"),
        ("abb", [0, 0, 1], "at time 1"),
    ],
)
def test_a_control_must_match(conditions, times, message):
    with pytest.raises(InputError, match=message):
        Design([[0]] * len(times), times, list(conditions), control="a")
