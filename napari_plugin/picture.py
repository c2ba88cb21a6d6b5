"""The view as a picture, with its legend beside it."""

import numpy as np
from qtpy.QtCore import Qt
from qtpy.QtGui import QColor, QFont, QImage, QPainter

import daskembed as de

from .session import Session

_LINE, _LEGEND_WIDTH = 20, 240


def save_picture(session: Session, path: str) -> None:
    pixels = np.ascontiguousarray(session.viewer.screenshot(canvas_only=True, flash=False))
    height, width = pixels.shape[:2]
    ratio = session.pointer.devicePixelRatioF()
    picture = QImage(width + round(_LEGEND_WIDTH * ratio), height, QImage.Format.Format_RGB32)
    picture.fill(QColor("white"))
    painter = QPainter(picture)
    painter.drawImage(0, 0, QImage(pixels.tobytes(), width, height, QImage.Format.Format_RGBX8888))
    painter.scale(ratio, ratio)
    session.names.draw(painter)
    painter.translate(width / ratio, 0)
    _draw_legend(painter, session, room=int(height / ratio) // _LINE - 3)
    painter.end()
    if not picture.save(path):
        raise de.InputError(f"cannot write {path}; give a .png or .jpg in a folder that exists")


def _draw_legend(painter: QPainter, session: Session, room: int) -> None:
    coloring, font = session.coloring, QFont()
    sizes = np.bincount(coloring.codes[~session.hidden], minlength=len(coloring.names))
    entries = zip(coloring.names, coloring.class_colors, sizes, strict=True)
    classes = [entry for entry in entries if entry[2]]
    font.setPixelSize(13)
    painter.setFont(font)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)

    def write(line: int, left: int, text: str) -> None:
        fitted = painter.fontMetrics().elidedText(
            text, Qt.TextElideMode.ElideMiddle, _LEGEND_WIDTH - left
        )
        painter.setPen(QColor("black"))
        painter.drawText(left, line * _LINE, fitted)

    title = session.records.store.summary(f"maps/{session.layer.metadata['map']}")["title"]
    write(1, 8, f"{title}, by {session.column}")
    for line, (name, color, size) in enumerate(classes[:room], 2):
        painter.fillRect(8, line * _LINE - 11, 12, 12, QColor(color))
        write(line, 26, f"{name} ({size:,})")
    if len(classes) > room:
        write(room + 2, 26, f"and {len(classes) - room:,} more")
