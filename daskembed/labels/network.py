"""The two small neural networks that turn clues into doubt: of an entry alone, and of a group.

`benchmarks/fit_audit.py` fits them to planted mistakes, and writes `networks.json`.
"""

import json
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np

from daskembed.labels.clues import Case, Clues


@dataclass(frozen=True)
class Network:
    """One hidden layer of rectified linear units."""

    weights: dict[str, list[float]]  # from each clue to the hidden units
    limits: dict[str, list[float]]  # each clue's range in the fit, past which it counts no more
    biases: list[float]
    output_weights: list[float]
    output_bias: float

    def log_odds(self, clues: Clues) -> np.ndarray:
        columns = [clues[name].clip(low, high) for name, (low, high) in self.limits.items()]
        hidden = np.array(columns, np.float32).T @ np.array([*self.weights.values()], np.float32)
        hidden += self.biases
        return hidden.clip(0) @ np.array(self.output_weights, np.float32) + self.output_bias


@dataclass(frozen=True)
class Networks:
    alone: Network
    together: Network

    def judge(self, case: Case) -> np.ndarray:
        return (self.together if case.together else self.alone).log_odds(case.clues)


@cache
def fitted_networks() -> Networks:
    stored = json.loads(files("daskembed.labels").joinpath("networks.json").read_text("utf-8"))
    return Networks(Network(**stored["alone"]), Network(**stored["together"]))
