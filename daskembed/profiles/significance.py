"""Tests of whether a gene changes: against its replicates, and against the noise of counting."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from daskembed.profiles.design import Design

_GENES_PER_KNOT, _MAX_KNOTS = 200, 20
_MAX_PRIOR_DF = 1e4


class _Anova(NamedTuple):
    """Each gene's mean, and its sums of squares and degrees of freedom."""

    level: np.ndarray
    between: np.ndarray
    between_df: np.ndarray
    within: np.ndarray
    within_df: np.ndarray

    @classmethod
    def of(cls, samples: np.ndarray, design: Design) -> "_Anova":
        sizes = design.totals(~np.isnan(samples))
        level = design.totals(samples).sum(axis=1) / np.maximum(sizes.sum(axis=1), 1)
        centred = samples - level[:, None]
        totals = design.totals(centred)
        means = totals / np.maximum(sizes, 1)
        expected = design.pooled(totals) / np.maximum(design.pooled(sizes), 1)
        squares = design.totals(centred**2).sum(axis=1)
        within = squares - (totals * means).sum(axis=1)
        within[within <= 1e-12 * squares] = 0  # identical replicates, but for rounding
        between = (sizes * (means - expected) ** 2).sum(axis=1)
        within_df = (sizes - 1).clip(0).sum(axis=1)
        return cls(level, between, _contrasts(sizes > 0, design), within, within_df)


def _contrasts(measured: np.ndarray, design: Design) -> np.ndarray:
    """Each gene's measured points, less one for each pool of them that should be equal."""
    pools = (measured / np.maximum(design.pooled(measured), 1)).sum(axis=1)
    return measured.sum(axis=1) - pools.round()


@dataclass(frozen=True)
class VariancePrior:
    """What all genes say about the variance of one gene's replicates, at each level of expression.

    This is the empirical Bayes model of Smyth 2004, with the trend of Law et al. 2014.
    """

    levels: list[float]
    log_variances: list[float]
    df: float

    @classmethod
    def fit(cls, samples: np.ndarray, design: Design) -> "VariancePrior | None":
        """From the moments of the log variances. None if no replicates differ."""
        from scipy.special import digamma, polygamma

        anova = _Anova.of(samples, design)
        varied = np.flatnonzero(anova.within > 0)
        if len(varied) < 2:
            return None
        varied = varied[np.argsort(anova.level[varied], kind="stable")]
        level, half_df = anova.level[varied], anova.within_df[varied] / 2
        logs = np.log(anova.within[varied] / 2) - digamma(half_df)
        n_knots = int(np.clip(len(varied) // _GENES_PER_KNOT, 1, _MAX_KNOTS))
        knots, trend = (
            np.array([part.mean() for part in np.array_split(values, n_knots)])
            for values in (level, logs)
        )
        spread = np.var(logs - np.interp(level, knots, trend), ddof=n_knots)
        # What sampling does not explain of that spread is the trigamma of half the prior's df.
        grid = np.geomspace(min(half_df.sum(), _MAX_PRIOR_DF / 2), 0.01, 500)
        half = np.interp(spread - polygamma(1, half_df).mean(), polygamma(1, grid), grid)
        return cls(knots.tolist(), (trend + digamma(half) - np.log(half)).tolist(), float(2 * half))


def moderated_f_test(samples: np.ndarray, design: Design, prior: VariancePrior) -> np.ndarray:
    """Each gene's p value: do its points differ by more than its replicates do?"""
    from scipy.special import fdtrc

    anova = _Anova.of(samples, design)
    expected = np.exp(np.interp(anova.level, prior.levels, prior.log_variances))
    df = anova.within_df + prior.df
    variance = (anova.within + prior.df * expected) / df
    between_df = np.maximum(anova.between_df, 1)
    return fdtrc(between_df, df, anova.between / between_df / variance)


def poisson_test(counts: np.ndarray, design: Design, size_factors: np.ndarray) -> np.ndarray:
    """Each gene's p value, by the G-test: do its points differ by more than counting explains?"""
    from scipy.special import chdtrc

    depths = design.totals(np.where(np.isnan(counts), np.nan, size_factors))
    observed = design.totals(counts)
    expected = depths * design.pooled(observed) / np.maximum(design.pooled(depths), 1e-300)
    ratios = np.divide(observed, expected, where=observed > 0, out=np.ones(observed.shape))
    deviance = 2 * (observed * np.log(ratios)).sum(axis=1)
    return chdtrc(np.maximum(_contrasts(depths > 0, design), 1), deviance.clip(0))


@dataclass(frozen=True)
class FalseDiscoveries:
    """Takes p values to the q values of Benjamini and Hochberg.

    They are exact for the genes that it was fitted to, and interpolated for others.
    """

    p: np.ndarray
    q: np.ndarray

    @classmethod
    def fit(cls, p: np.ndarray) -> "FalseDiscoveries":
        ordered = np.sort(p[~np.isnan(p)]).astype(np.float64)
        ratios = ordered * len(ordered) / np.arange(1, len(ordered) + 1)
        q = np.minimum.accumulate(ratios[::-1])[::-1]
        return cls(np.concatenate([[0], ordered, [1]]), np.concatenate([[0], q, [1]]))

    def __call__(self, p: np.ndarray) -> np.ndarray:
        return np.interp(p, self.p, self.q)
