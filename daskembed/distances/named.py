"""From a distance's name and options to the distance."""

from collections.abc import Sequence

from daskembed.distances.measures import MEASURES
from daskembed.distances.protocol import Distance
from daskembed.registry import DISTANCES, registered

DEFAULT_METRIC = "normalized_levenshtein"


def distance_named(
    metric: str, costs: Sequence[float] | None = None, both_strands: bool = False
) -> Distance:
    """A distance between sequences, or an expression measure."""
    if metric in MEASURES:
        return MEASURES[metric]
    return registered(DISTANCES, metric, "metric").named(metric, costs, both_strands)
