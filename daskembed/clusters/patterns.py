"""Telling genes that follow a shared pattern from noise, without replicates.

Noise points in any direction, whereas genes that are regulated together point the same way. So a
gene is scored by how crowded its direction is, and that score is ranked among those of noise.
"""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from daskembed.clusters.kmeans import Points, kmeans
from daskembed.clusters.validation import content_hashes, n_distinct
from daskembed.distances.measures import MEASURES
from daskembed.profiles.design import Design

_MIN_GENES = 40  # fewer cannot show which directions are crowded
_MIN_POINTS = 3  # with two, there are only two directions
_N_FITTED = 4000
_MAX_PATTERNS, _GENES_PER_PATTERN = 24, 12
_MIN_ODDS = 1 / 3  # to lose a real gene is taken as three times worse than to keep a flat one
_SHIFTS = np.array([0.5, 1.5, 2.5, 3.5])  # how far real genes score above noise, in its deviations
_PEARSON = MEASURES["pcc"]


@dataclass(frozen=True)
class _Density:
    """A mixture of von Mises-Fisher bumps on the sphere of standardized profiles."""

    slopes: np.ndarray  # patterns x time points
    offsets: np.ndarray

    @classmethod
    def fit(cls, profiles: np.ndarray, seed: int) -> "_Density":
        k = int(np.clip(len(profiles) // _GENES_PER_PATTERN, 2, _MAX_PATTERNS))
        found = kmeans(Points(profiles, _PEARSON), k, n_init=1, max_iter=20, seed=seed)
        misfits = 1 - np.einsum("it,it->i", _PEARSON.points(profiles), found.centres[found.labels])
        # Three more genes of average misfit keep a pattern of few genes from looking sharp.
        sums = np.bincount(found.labels, misfits, k) + 3 * max(misfits.mean(), 1e-3)
        half_df = profiles.shape[1] / 2 - 1
        sharpness = half_df * (found.sizes + 3) / sums.clip(1e-3)
        offsets = np.log(found.sizes + 1e-9) + half_df * np.log(sharpness) - sharpness
        slopes = found.centres * sharpness[:, None]
        return cls(slopes.astype(np.float32), offsets.astype(np.float32))

    def __call__(self, points: np.ndarray) -> np.ndarray:
        """The log height of the highest bump, up to a constant."""
        return (self.slopes @ points.T + self.offsets[:, None]).max(axis=0)


@dataclass(frozen=True)
class _Crowding:
    """Genes are split in two by a hash, and each is scored by the other half, never by itself."""

    densities: list[_Density]
    null_scores: list[np.ndarray]  # sorted

    @classmethod
    def fit(cls, profiles: np.ndarray, noise: np.ndarray, seed: int) -> "_Crowding | None":
        halves = [profiles[_halves(profiles) != half] for half in (0, 1)]
        if min(map(len, halves)) < 2:  # they are copies of a few profiles
            return None
        densities = [_Density.fit(half, seed) for half in halves]
        return cls(densities, [np.sort(density(_PEARSON.points(noise))) for density in densities])

    def p_values(self, profiles: np.ndarray) -> np.ndarray:
        """The share of noise that scores higher. Ties count half."""
        points, halves, p = _PEARSON.points(profiles), _halves(profiles), np.empty(len(profiles))
        for half, (density, null) in enumerate(zip(self.densities, self.null_scores, strict=True)):
            scores = density(points[halves == half])
            below = null.searchsorted(scores, "left") + null.searchsorted(scores, "right")
            p[halves == half] = 1 - (below + 1) / (2 * len(null) + 2)
        return p


def _halves(profiles: np.ndarray) -> np.ndarray:
    return content_hashes(profiles) >> 40 & 1


def _crowdings(profiles: np.ndarray, noise: np.ndarray, seed: int) -> list[_Crowding]:
    """Where most genes are flat, the stronger half shows the patterns better than all do."""
    amplitudes = _amplitudes(profiles)
    teachers = profiles, profiles[amplitudes >= np.median(amplitudes)]
    return list(filter(None, (_Crowding.fit(genes, noise, seed) for genes in teachers)))


def structure_score(profiles: np.ndarray, design: Design, seed: int) -> float | None:
    """How much more the genes share patterns than they do with each one's time points shuffled.

    It is in standard errors, so near 0 for noise of any distribution. `profiles` vary, and are in
    a random order. None if there are too few genes or points to tell.
    """
    if not _can_tell(profiles, design):
        return None
    profiles, rng = profiles[:_N_FITTED], np.random.default_rng(seed)
    shuffled = np.resize(profiles, _null_shape(profiles))
    shuffled[:, design.free] = rng.permuted(shuffled[:, design.free], axis=1)
    if design.control is not None:  # noise is as often below the control as above it
        shuffled *= rng.choice([-1, 1], (len(shuffled), 1))
    # For noise, -log p has mean 1 and variance 1. Each half scores the other, which doubles that.
    error = np.sqrt(2 / len(profiles) + 1 / len(shuffled))
    crowdings = _crowdings(profiles, shuffled, seed)
    surprises = [-np.log(crowding.p_values(profiles)).mean() for crowding in crowdings]
    return float((max(surprises) - 1) / error) if surprises else None


def _null_shape(profiles: np.ndarray) -> tuple[int, int]:
    """On a very long course, fewer draws of noise do, and spare memory."""
    n_points = profiles.shape[1]
    return int(np.clip(2_000_000 // n_points, 500, _N_FITTED)), n_points


def _can_tell(profiles: np.ndarray, design: Design) -> bool:
    """Copies count once: they fall in the same half, and so cannot vouch for each other."""
    n_genes = n_distinct(profiles, MEASURES["plain"])
    return n_genes >= _MIN_GENES and int(design.free.sum()) >= _MIN_POINTS


@dataclass(frozen=True)
class PatternRule:
    """A two-group model (Efron et al. 2001): a gene is either noise or real.

    The z scores of noise are standard normal, and those of real genes are shifted by `_SHIFTS`, in
    the given `shares`. The log odds of being real are linear in the log of a gene's standard
    deviation. All of that is fitted, so where no genes are noise, hardly any are lost.
    """

    crowding: _Crowding
    shares: np.ndarray
    intercept: float
    slope: float
    log_likelihood: float

    @classmethod
    def fit(cls, profiles: np.ndarray, design: Design, seed: int) -> "PatternRule | None":
        """For profiles that vary, in a random order. None if there are too few to tell."""
        if not _can_tell(profiles, design):
            return None
        profiles = profiles[:_N_FITTED]
        # Shuffled genes would not do as noise here: on a short course, they land on real patterns.
        noise = np.random.default_rng(seed).normal(size=_null_shape(profiles))
        crowdings = _crowdings(profiles, design.less_control(noise), seed)
        amplitudes = _amplitudes(profiles)
        rules = [cls._maximized(each, each.p_values(profiles), amplitudes) for each in crowdings]
        return max(rules, key=lambda rule: rule.log_likelihood, default=None)

    @classmethod
    def _maximized(
        cls, crowding: _Crowding, p: np.ndarray, amplitudes: np.ndarray
    ) -> "PatternRule":
        """By expectation and maximization, with one Newton step of logistic regression in each."""
        centre, spread = np.median(amplitudes), max(amplitudes.std(), 0.1)
        terms = np.column_stack([np.ones(len(p)), (amplitudes - centre) / spread])
        ratios, shares = _likelihood_ratios(p), np.full(len(_SHIFTS), 1 / len(_SHIFTS))
        weights, ridge = np.zeros(2), 0.02
        for _ in range(100):
            prior, mixed = 0.5 + 0.5 * np.tanh(terms @ weights / 2), ratios @ shares
            likelihoods = prior * mixed + 1 - prior
            real = prior * mixed / likelihoods
            shares = shares * ((prior / likelihoods) @ ratios) / real.sum()
            curvature = terms.T * (prior * (1 - prior)) @ terms + ridge * np.eye(2)
            weights += np.linalg.solve(curvature, terms.T @ (real - prior) - ridge * weights)
        slope = weights[1] / spread
        return cls(crowding, shares, weights[0] - slope * centre, slope, np.log(likelihoods).sum())

    def __call__(self, profiles: np.ndarray) -> np.ndarray:
        """Whether each gene, which must vary, is real."""
        evidence = np.log(_likelihood_ratios(self.crowding.p_values(profiles)) @ self.shares)
        return self.intercept + self.slope * _amplitudes(profiles) + evidence > np.log(_MIN_ODDS)


def _likelihood_ratios(p: np.ndarray) -> np.ndarray:
    """Of each shift against noise, for each p value."""
    grid = np.linspace(-4, 4, 161)  # a table spares the import of SciPy
    z = np.interp(1 - p, [NormalDist().cdf(each) for each in grid], grid)
    return np.exp(np.outer(z, _SHIFTS) - _SHIFTS**2 / 2)


def _amplitudes(profiles: np.ndarray) -> np.ndarray:
    return np.log(profiles.std(axis=1, dtype=np.float64))
