"""Sequences that evolved along a tree, with the taxonomy that the tree gives."""

import numpy as np
import pandas as pd

from daskembed.errors import InputError

_RANKS = {"p": 0.15, "c": 0.3, "o": 0.45, "f": 0.6, "g": 0.75}  # each one's depth in the tree
_INDEL_SHARE = 0.04


def make_tree_sequences(
    n: int = 600,
    length: int = 250,
    *,
    divergence: float = 0.25,
    mislabelled: float = 0.0,
    letters: str = "ACGT",
    seed: int = 0,
) -> pd.DataFrame:
    """The tips of a random tree, like a marker gene's reference set.

    Lineages split at random until there are `n`, so clades vary widely in size. Some sites change
    far faster than others, and one change in 25 is an insertion or a deletion.

    Parameters
    ----------
    n
        The number of sequences.
    length
        The length of their common ancestor.
    divergence
        The expected changes for each site, from that ancestor to a tip.
    mislabelled
        The share of the records that get the label of a random other family.
    letters
        The alphabet.
    seed
        The same seed gives the same table.

    Returns
    -------
    A table in random order, with the columns `id`, `label`, `family` (the true label), `lineage`
    (the true one, from phylum to genus) and `sequence`.
    """
    if n < 1 or length < 1 or len(letters) < 2:
        raise InputError("n and length must be 1 or more, and there must be 2 letters or more")
    rng = np.random.default_rng(seed)
    alphabet = np.frombuffer(letters.encode("ascii"), np.uint8)
    # Each letter has a slot after it for an insertion; a zero is an empty slot.
    slots = np.zeros((1, length, 2), np.uint8)
    slots[0, :, 0] = rng.choice(alphabet, length)
    rates = rng.gamma(0.7, size=length)
    rates /= rates.sum()

    n_generations = max(8, round(4 * np.log2(n)))
    clades: dict[str, np.ndarray] = {}
    for generation in range(1, n_generations + 1):
        size = round(n ** (generation / n_generations))
        parents = np.append(np.arange(len(slots)), rng.integers(0, len(slots), size - len(slots)))
        slots = slots[parents]
        _mutate(slots, divergence * length / n_generations, rates, alphabet, rng)
        clades = {rank: members[parents] for rank, members in clades.items()}
        for rank, depth in _RANKS.items():
            if generation == max(1, round(depth * n_generations)):
                clades[rank] = np.arange(size)

    order = rng.permutation(n)
    names = {rank: _names(f"{rank}__{rank.upper()}", clades[rank][order]) for rank in _RANKS}
    families, n_families = clades["f"][order], clades["f"].max() + 1
    shifts = rng.integers(1, max(n_families, 2), n) * (rng.random(n) < mislabelled)
    columns = {
        "id": _names("seq", np.arange(n)),
        "label": _names("family ", (families + shifts) % n_families),
        "family": _names("family ", families),
        "lineage": ["; ".join(lineage) for lineage in zip(*names.values(), strict=True)],
        "sequence": [slots[tip].tobytes().translate(None, b"\0").decode() for tip in order],
    }
    return pd.DataFrame(columns)


def _names(prefix: str, numbers: np.ndarray) -> list[str]:
    return [f"{prefix}{number + 1}" for number in numbers.tolist()]


def _mutate(
    slots: np.ndarray,
    changes: float,
    rates: np.ndarray,
    alphabet: np.ndarray,
    rng: np.random.Generator,
) -> None:
    """Make about `changes` changes in each sequence, at sites chosen by their `rates`."""
    rows = np.arange(len(slots)).repeat(rng.poisson(changes, len(slots)))
    sites, kinds = rng.choice(len(rates), len(rows), p=rates), rng.random(len(rows))
    inserted, deleted = kinds < _INDEL_SHARE / 2, kinds > 1 - _INDEL_SHARE / 2
    slots[rows, sites, inserted.astype(int)] = np.where(deleted, 0, rng.choice(alphabet, len(rows)))
