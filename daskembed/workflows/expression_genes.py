"""A store's profiles, and writing what follows from each gene alone."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from daskembed.clusters.validation import Sample
from daskembed.distances.measures import MEASURES, Measure
from daskembed.parallel.blocks import BLOCK_ROWS, map_rows
from daskembed.parallel.execution import spans
from daskembed.profiles.points import block_points
from daskembed.store import Store, StoreWriter
from daskembed.store.arrays import StoredArray, open_array

Rule = Callable[[np.ndarray], dict[str, np.ndarray]]
"""From a block of profiles to its rows in each of a result's arrays."""


class Genes:
    """A result is fitted to the genes of the first `batches` inputs. Later ones are placed."""

    def __init__(self, store: StoreWriter) -> None:
        self.store, self._samples = store, dict[tuple[int, int], Sample]()

    @property
    def measure(self) -> Measure:
        return MEASURES[self.store.settings["measure"]]

    def fitted(self, batches: int) -> StoredArray:
        n = sum(batch["items"] for batch in self.store.inputs[:batches])
        return StoredArray(open_array(self.store.root, "profiles/values"), n)

    def sample(self, batches: int, seed: int) -> Sample:
        if (batches, seed) not in self._samples:
            self._samples[batches, seed] = Sample.of(self.fitted(batches), seed)
        return self._samples[batches, seed]

    def create(self, result: str, rule: Rule, n: int) -> dict[str, Any]:
        """An empty array of n rows for each part that the rule makes."""
        parts = rule(np.arange(self.fitted(1).shape[1], dtype=np.float32)[None])
        return {
            name: self.store.create(f"{result}/{name}", (n, *part.shape[1:]), part.dtype)
            for name, part in parts.items()
        }

    def fill(self, result: str, rule: Rule, step: str) -> list[str]:
        """Write every gene's rows, with a task for each chunk, and return the arrays' paths."""
        arrays = self.create(result, rule, self.store.n_items)
        map_rows(partial(_follow, rule, arrays), self.fitted(len(self.store.inputs)), step)
        return [array.path for array in arrays.values()]

    def append(self, result: str, rule: Rule, first: int) -> None:
        """Write the rows of the genes from `first` on, after those that are there."""
        profiles = self.fitted(len(self.store.inputs))
        for rows in spans(len(profiles), BLOCK_ROWS, first):
            for name, part in rule(profiles[rows]).items():
                self.store.append(f"{result}/{name}", rows.start, part)


def _follow(rule: Rule, arrays: dict[str, Any], rows: slice, profiles: np.ndarray) -> None:
    for name, part in rule(profiles).items():
        arrays[name][rows] = part


def stored_parameters(store: Store, result: str) -> dict[str, Any]:
    return store.results.get(result, {}).get("parameters", {})


def stored_batches(store: Store, result: str) -> int:
    """How many inputs a result was fitted to, or for a new one, how many there are."""
    return store.summary(result)["batches"] if result in store.results else len(store.inputs)


def f_point_rule(profiles: np.ndarray) -> dict[str, np.ndarray]:
    return {"f": block_points(profiles, cumulative=True, widening=2)}


def ensure_points(genes: Genes) -> None:
    if not genes.store.holds("points", {}):
        genes.store.withdraw("points")
        genes.store.publish("points", {}, genes.fill("points", f_point_rule, "F-points"))
