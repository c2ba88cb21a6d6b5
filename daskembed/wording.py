"""Pieces of notes and messages, which stay short and on one line whatever the input holds."""

from collections.abc import Sequence


def shown(text: object) -> str:
    """Quote a user's text, cut short and with control characters escaped."""
    text = str(text)
    return repr(text if len(text) <= 40 else text[:37] + "...")


def listed(items: Sequence[object], most: int = 6) -> str:
    """Quote the first few items and the last."""
    if len(items) <= most:
        return ", ".join(map(shown, items))
    return ", ".join([*map(shown, items[: most - 1]), "...", shown(items[-1])])


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
