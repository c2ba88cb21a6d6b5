"""What to tell a reader, in plain words, about a map that should not be trusted."""

from collections.abc import Mapping
from typing import Any

_CHANCE_TRUSTWORTHINESS = 0.6  # a random map scores about 0.5
_MOSTLY_LENGTH = 0.8  # of the first axis's variance
_NOTABLE = 0.03  # a smaller gain in accuracy is none


def cautions(figures: Mapping[str, Any]) -> list[str]:
    """Sentences that follow a map's name, from its `map_quality`. Any figure may be missing."""
    found = (check(figures) for check in (_loses_neighbours, _misses_labels, _shows_length))
    return [sentence for sentence in found if sentence]


def _loses_neighbours(figures: Mapping[str, Any]) -> str | None:
    trustworthiness = figures.get("trustworthiness")
    if trustworthiness is None or trustworthiness >= _CHANCE_TRUSTWORTHINESS:
        return None
    verdict = "worse than" if trustworthiness < 0.5 else "hardly better than"
    return (
        f"is {verdict} chance: points that lie together on it are not true neighbours "
        f"(trustworthiness {trustworthiness:.2f}; a random map has 0.5)."
    )


def _misses_labels(figures: Mapping[str, Any]) -> str | None:
    accuracy, chance = figures.get("classification_accuracy"), figures.get("chance_accuracy")
    if accuracy is None or chance is None or accuracy >= chance + _NOTABLE * (1 - chance):
        return None
    verdict = "worse than" if accuracy < chance else "no better than"
    return (
        f"is {verdict} chance at showing the labels: a point's neighbours give its label for "
        f"{accuracy:.0%} of records, and always guessing the commonest would for {chance:.0%}."
    )


def _shows_length(figures: Mapping[str, Any]) -> str | None:
    shares = figures.get("length_share")
    if not shares or shares[0] < _MOSTLY_LENGTH:
        return None
    accuracy, by_length = figures.get("clustering_accuracy"), figures.get("length_accuracy")
    explained = f"length explains {shares[0]:.0%} of its first axis"
    if accuracy is None or by_length is None or accuracy >= by_length + _NOTABLE:
        return f"mostly shows how long the sequences are: {explained}."
    return (
        f"shows little but length: {explained}, and its clusters match the labels no better "
        "than length alone does."
    )
