"""Data with a known answer."""

from itertools import product

import numpy as np
import pandas as pd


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
