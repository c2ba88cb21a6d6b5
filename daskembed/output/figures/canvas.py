"""What all figures share. Layouts are fixed in inches, which is much quicker than fitting them."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib.style
from matplotlib.artist import Artist
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.legend import Legend

MUTED = "#555555"
_STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # users' text may hold dollar signs
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "axes.titley": 1.0,  # left unset, it is found by measuring every tick
    "legend.frameon": False,
    "svg.fonttype": "none",  # text stays editable, as journals ask
    "pdf.fonttype": 42,
}


@contextmanager
def styled() -> Iterator[None]:
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


def save(figure: Figure, path: Path, dpi: int) -> None:
    if path.suffix == ".png":
        figure.set_dpi(dpi)
        FigureCanvasAgg(figure).print_png(path, pil_kwargs={"compress_level": 1})
    else:
        figure.savefig(path, dpi=dpi)


def box(
    figure: Figure, left: float, bottom: float, width: float, height: float
) -> tuple[float, float, float, float]:
    """A rectangle in inches, as shares of the figure."""
    across, up = figure.get_size_inches()
    return left / across, bottom / up, width / across, height / up


def write(figure: Figure, left: float, bottom: float, text: str, **style: Any) -> None:
    """Text at a place in inches."""
    figure.text(left, bottom, text, transform=figure.dpi_scale_trans, **style)


def add_legend(
    figure: Figure, left: float, top: float, keys: list[tuple[Artist, str]], **style: Any
) -> Legend:
    legend = figure.legend(
        [handle for handle, _ in keys],
        [""] * len(keys),  # set below, as a legend may drop a text with a leading underscore
        loc="upper left",
        bbox_to_anchor=(left, top),
        bbox_transform=figure.dpi_scale_trans,
        fontsize=8,
        **style,
    )
    for artist, (_, text) in zip(legend.get_texts(), keys, strict=True):
        artist.set_text(text)
    return legend
