"""An alignment of two sequences, one over the other."""

import html
import re
from typing import Any

from qtpy.QtGui import QFontDatabase
from qtpy.QtWidgets import QTextEdit

from daskembed.wording import counted

_MOST_SHOWN = 6000  # columns; Qt is slow to lay out more


class AlignmentView(QTextEdit):
    def __init__(self) -> None:
        super().__init__(readOnly=True, placeholderText="Finding the nearest neighbours…")
        self._family = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont).family()

    def compare(self, query: str, target: str, strand: str, alignment: Any) -> None:
        """`alignment` is one that `daskembed.search` gives, of the records with these IDs."""
        turned = ", reverse complement" if strand == "-" else ""
        title = (
            f"{query} ({alignment.query_length:,}{turned}) over {target} "
            f"({alignment.target_length:,}): {counted(alignment.edits, 'edit')}"
        )
        if len(alignment.query) > _MOST_SHOWN:
            title += f"; the first {_MOST_SHOWN:,} columns"
        top, bottom = alignment.query[:_MOST_SHOWN], alignment.target[:_MOST_SHOWN]
        places = [alignment.query_start + 1, alignment.target_start + 1]
        blocks = "\n\n".join(_blocks(top, bottom, places, self._columns()))
        style = f"font-family: {self._family}, monospace; font-size: 11px"
        self.setHtml(f"<p>{html.escape(title)}</p><pre style='{style}'>{blocks}</pre>")

    def _columns(self) -> int:
        """As many tens as fit, at 7 pixels a letter, beside the position."""
        return max((self.width() - 24) // 7 - 6, 20) // 10 * 10


def _blocks(top: str, bottom: str, places: list[int], width: int) -> list[str]:
    blocks = []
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
