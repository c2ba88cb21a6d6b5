"""A forest on the distances to the landmarks, which sees what lies past the neighbours.

A tree does not answer with a class but with a witness: another entry in the same leaf. So its
size does not grow with the classes, and a witness can later be struck out as kin or as a suspect.
"""

from typing import Any

import numpy as np

from daskembed.labels.entries import BLANK, Entries, blocks
from daskembed.parallel.execution import in_threads

TREES = 240
FAMILY_TREES = 80  # the first trees leave out whole families, and the rest single items
_BAG_SHARE = 0.5
_LARGEST_BAG = 2500
_BUCKETS = 32


def find_witnesses(entries: Entries, landmark_distances: np.ndarray, seed: int) -> np.ndarray:
    """A labelled entry for each tree and entry, or -1 where the tree was grown on that entry."""
    from sklearn.tree import ExtraTreeClassifier

    labelled = np.flatnonzero(entries.label != BLANK)
    features = _features(landmark_distances, entries.item)
    share = min(_BAG_SHARE, _LARGEST_BAG / len(labelled))
    families = entries.families[1]  # the middle size
    seen = np.empty((TREES, len(entries)), bool)
    table = np.empty((TREES, len(entries)), np.int32)  # leaves at first, and then witnesses

    def grow(number: int) -> Any:
        rng = np.random.default_rng([seed, number, 0])
        groups = families if number < FAMILY_TREES else entries.item
        chosen = rng.random(groups.max() + 1) < share
        chosen[groups[rng.choice(labelled)]] = True  # never an empty bag
        seen[number] = chosen[groups]
        bag = labelled[seen[number, labelled]]
        # A split's cost grows with the classes, so each tree merges them into its own buckets.
        buckets = rng.permutation(len(entries.names)) % np.clip(len(bag) // 2, 10, _BUCKETS)
        tree = ExtraTreeClassifier(
            max_features=24, min_samples_leaf=1 + (len(bag) > 100), random_state=rng.integers(2**31)
        )
        return tree.fit(features[bag], buckets[entries.label[bag]], check_input=False).tree_

    def descend(block: slice) -> None:
        table[:, block] = [tree.apply(features[block]) for tree in trees]

    def draw(number: int) -> None:
        rng = np.random.default_rng([seed, number, 1])
        table[number] = np.where(seen[number], -1, _leaf_mates(table[number], labelled, rng))

    trees = in_threads(grow, range(TREES))
    in_threads(descend, blocks(len(entries)))
    in_threads(draw, range(TREES))
    return table


def _features(landmark_distances: np.ndarray, items: np.ndarray) -> np.ndarray:
    """Mostly differences between similar landmarks, which cancel what both share, like length."""
    sample = landmark_distances[items[:: len(items) // 2000 + 1]].astype(float)
    products = sample.T @ sample
    apart = products.diagonal() - 2 * products
    apart[np.triu_indices(len(apart))] = np.inf  # only earlier partners, so no pair comes twice
    partners, contrasted = apart.argmin(axis=1), np.arange(len(apart)) % 4 > 0
    scale = float(sample.max()) or 1.0  # trees take values closer than 1e-7 to be equal
    features = np.empty((len(items), len(apart)), np.float32)
    for block in blocks(len(items)):
        distances = landmark_distances[items[block]] / scale
        features[block] = distances - distances[:, partners] * contrasted
    return features


def _leaf_mates(leaves: np.ndarray, labelled: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """For each entry, a random labelled entry in its leaf."""
    counts = np.bincount(leaves[labelled])
    by_leaf = labelled[np.argsort(leaves[labelled].astype(np.uint16), kind="stable")]
    offsets = (rng.random(len(leaves)) * counts[leaves]).astype(int)
    return by_leaf[(counts.cumsum() - counts)[leaves] + offsets]
