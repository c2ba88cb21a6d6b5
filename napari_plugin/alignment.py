"""Two sequences, one over the other, with the fewest edits between them."""

import html
import re

from Bio.Seq import reverse_complement
from qtpy.QtGui import QFontDatabase
from qtpy.QtWidgets import QTextEdit
from rapidfuzz.distance import Levenshtein

_MOST_SHOWN = 6000  # columns; Qt is slow to lay out more


def align(first: str, second: str) -> tuple[str, str]:
    """Both, with "-" for gaps."""
    top, bottom = [], []
    for step in Levenshtein.opcodes(first, second):
        above, below = first[step.src_start : step.src_end], second[step.dest_start : step.dest_end]
        top.append(above.ljust(len(below), "-"))
        bottom.append(below.ljust(len(above), "-"))
    return "".join(top), "".join(bottom)


class Alignment(QTextEdit):
    def __init__(self) -> None:
        super().__init__(readOnly=True, placeholderText="Finding the nearest neighbours…")
        self._family = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont).family()

    def compare(self, names: tuple[str, str], first: str, second: str, reverse: bool) -> None:
        second = reverse_complement(second) if reverse else second
        top, bottom = align(first, second)
        title = (
            f"{names[0]} ({len(first):,}) over {names[1]} ({len(second):,}"
            f"{', reverse complement' * reverse}): {Levenshtein.distance(first, second):,} edits"
        )
        if len(top) > _MOST_SHOWN:
            title += f"; the first {_MOST_SHOWN:,} columns"
        blocks = "\n\n".join(_blocks(top[:_MOST_SHOWN], bottom[:_MOST_SHOWN], self._columns()))
        style = f"font-family: {self._family}, monospace; font-size: 11px"
        self.setHtml(f"<p>{html.escape(title)}</p><pre style='{style}'>{blocks}</pre>")

    def _columns(self) -> int:
        """As many tens as fit, at 7 pixels a letter, beside the position."""
        return max((self.width() - 24) // 7 - 6, 20) // 10 * 10


def _blocks(top: str, bottom: str, width: int) -> list[str]:
    blocks, places = [], [1, 1]
    for start in range(0, len(top), width):
        pair = top[start : start + width], bottom[start : start + width]
        same = "".join("=" if a == b else "x" for a, b in zip(*pair, strict=True))
        lines = []
        for side, letters in enumerate(pair):
            lines.append(f"{places[side]:>5} {_marked(letters, same)}")
            places[side] += len(letters) - letters.count("-")
        blocks.append("\n".join(lines))
    return blocks


def _marked(letters: str, same: str) -> str:
    runs = (
        (run[0], html.escape(letters[slice(*run.span())])) for run in re.finditer("=+|x+", same)
    )
    mark = "<span style='background: #f4b183; color: black'>{}</span>"
    return "".join(text if run[0] == "=" else mark.format(text) for run, text in runs)
