"""Data with a known answer."""

from itertools import product

import numpy as np
import pandas as pd

from daskembed.errors import InputError


def make_sequences(
    n: int = 600,
    length: int = 250,
    n_families: int = 6,
    *,
    divergence: float = 0.12,
    mislabelled: float = 0.0,
    letters: str = "ACGT",
    seed: int = 0,
) -> pd.DataFrame:
    """Mutants of `n_families` random ancestors whose lengths lie within 10% of `length`.

    Each has up to `divergence` of its letters replaced, inserted or deleted. `family` is the
    truth; `label` is wrong for the share `mislabelled`.
    """
    rng = np.random.default_rng(seed)
    alphabet = np.frombuffer(letters.encode("ascii"), np.uint8)
    family = rng.integers(0, n_families, n)
    sequences = np.empty(n, object)
    for number in range(n_families):
        ancestor = rng.choice(alphabet, round(length * rng.uniform(0.9, 1.1)))
        members = np.flatnonzero(family == number)
        for batch in np.array_split(members, 1 + len(members) // 10_000):
            sequences[batch] = _mutants(ancestor, len(batch), divergence, alphabet, rng)
    shifts = rng.integers(1, max(n_families, 2), n) * (rng.random(n) < mislabelled)
    names = np.array([f"family {number + 1}" for number in range(n_families)], object)
    columns = {"label": names[(family + shifts) % n_families], "family": names[family]}
    return pd.DataFrame({"id": [f"seq{i + 1}" for i in range(n)], **columns, "sequence": sequences})


def _mutants(
    ancestor: np.ndarray, n: int, divergence: float, alphabet: np.ndarray, rng: np.random.Generator
) -> list[str]:
    # Each letter has a slot after it for an insertion; a zero is an empty slot.
    slots = np.zeros((n, len(ancestor), 2), np.uint8)
    slots[:, :, 0] = ancestor
    hit = rng.random(slots.shape[:2], np.float32) < rng.uniform(divergence / 6, divergence, (n, 1))
    rows, places = np.nonzero(hit)
    kinds = rng.random(len(rows))
    inserted, deleted = kinds < 0.15, kinds > 0.85
    slots[rows, places, inserted.astype(int)] = rng.choice(alphabet, len(rows)) * ~deleted
    return [row.tobytes().translate(None, b"\0").decode() for row in slots]


def make_profiles(seed: int = 0) -> pd.DataFrame:
    """Simulated set 1 of Jia et al. 2017: 1,500 genes in 14 patterns of four low or high values."""
    rng = np.random.default_rng(seed)
    patterns = ["".join(levels) for levels in product("LH", repeat=4)]
    sizes = {"LLLL": 0, "LHHH": 0, "HHHL": 200}
    labels = np.repeat(patterns, [sizes.get(pattern, 100) for pattern in patterns])
    scale = np.array([[2 if level == "H" else 1 for level in label] for label in labels])
    table = pd.DataFrame(rng.normal(10 * scale, scale), columns=["t1", "t2", "t3", "t4"])
    table.insert(0, "id", [f"gene{i + 1}" for i in range(len(table))])
    table.insert(1, "label", labels)
    return table


def make_time_course(
    n_genes: int = 2000,
    n_groups: int = 6,
    n_times: int = 8,
    *,
    shapes: str = "pulses",
    replicates: int = 1,
    unchanged: float = 0.0,
    noise: float = 0.3,
    imbalance: float = 1.0,
    counts: bool = False,
    seed: int = 0,
) -> pd.DataFrame:
    """A time course with planted groups of genes. The column `label` is the truth.

    Parameters
    ----------
    n_genes, n_groups, n_times
        The numbers of rows, of groups among them, and of time points.
    shapes
        What the groups do: "pulses", "trends", "oscillations" or "random".
    replicates
        The samples at each time point.
    unchanged
        The share of genes that do not change. Their label is "flat".
    noise
        The standard deviation of a sample, in log2 units. That of a gene's shape is about 1.
    imbalance
        How many times larger the largest group is than the smallest.
    counts
        Give read counts, from libraries whose depths differ up to fourfold, instead of logs.
    seed
        The same seed gives the same table.
    """
    if shapes not in _SHAPES:
        raise InputError(f"shapes is one of {', '.join(_SHAPES)}, not {shapes!r}")
    rng = np.random.default_rng(seed)
    templates = _unlike(_SHAPES[shapes](rng, np.linspace(0, 1, n_times)), n_groups)
    shares = np.geomspace(1, imbalance, n_groups)
    group = rng.choice(n_groups, n_genes, p=rng.permutation(shares / shares.sum()))
    flat = rng.random(n_genes) < unchanged
    amplitudes = np.where(flat, 0, rng.lognormal(0, 0.3, n_genes))
    levels = rng.normal(8, 1.5, (n_genes, 1)) + amplitudes[:, None] * templates[group]
    levels = np.repeat(levels, replicates, axis=1)
    values = rng.normal(levels, noise * rng.lognormal(0, 0.2, (n_genes, 1)))
    if counts:
        means = 2 ** (values + rng.uniform(-1, 1, values.shape[1]))
        values = np.asarray(rng.poisson(means))
    names = [f"{hour}h" for hour in range(n_times)]
    if replicates > 1:
        names = [f"{name}_r{number + 1}" for name in names for number in range(replicates)]
    table = pd.DataFrame(values, columns=names)
    table.insert(0, "id", [f"gene{i + 1}" for i in range(n_genes)])
    table.insert(1, "label", np.where(flat, "flat", np.char.add("group ", (group + 1).astype(str))))
    return table


_N_CANDIDATES = 200


def _pulses(rng: np.random.Generator, time: np.ndarray) -> np.ndarray:
    peaks, widths = rng.random((_N_CANDIDATES, 1)), rng.uniform(0.1, 0.3, (_N_CANDIDATES, 1))
    return rng.choice([-1, 1], peaks.shape) * np.exp(-0.5 * ((time - peaks) / widths) ** 2)


def _trends(rng: np.random.Generator, time: np.ndarray) -> np.ndarray:
    weights = rng.normal(size=(_N_CANDIDATES, 4)) * [0, 1, 0.8, 0.6]
    return weights @ np.polynomial.chebyshev.chebvander(2 * time - 1, 3).T


def _oscillations(rng: np.random.Generator, time: np.ndarray) -> np.ndarray:
    cycles = rng.choice([1, 2, 3], (_N_CANDIDATES, 1)) * (1 - 1 / len(time))
    return np.sin(2 * np.pi * (cycles * time + rng.random(cycles.shape)))


def _random(rng: np.random.Generator, time: np.ndarray) -> np.ndarray:
    return rng.normal(size=(_N_CANDIDATES, len(time)))


_SHAPES = {"pulses": _pulses, "trends": _trends, "oscillations": _oscillations, "random": _random}


def _unlike(candidates: np.ndarray, n: int) -> np.ndarray:
    """The first n standardized candidates that correlate under 0.8, or as little as they can."""
    shapes = candidates - candidates.mean(axis=1, keepdims=True)
    shapes /= shapes.std(axis=1, keepdims=True)
    correlations, chosen = np.corrcoef(shapes), [0]
    while len(chosen) < n:
        chosen.append(int(correlations[chosen].max(axis=0).clip(min=0.8).argmin()))
    return shapes[chosen]
