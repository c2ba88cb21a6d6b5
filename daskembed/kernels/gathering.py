"""Moving entries from tiles, where items are sorted, to the order of the records."""

import numpy as np

from daskembed.kernels.jit import kernel

_BAND = 32  # rows read together when mirroring, so that writes fill whole cache lines


@kernel
def take_from_tile(
    tile: np.ndarray,
    first_row: int,
    first_column: int,
    mirrored: bool,
    rows: np.ndarray,
    columns: np.ndarray,
    out: np.ndarray,
) -> None:
    """Copy what a tile, or its mirror image, holds of some sorted `rows` and `columns` of items.

    Past the diagonal a tile holds NaN, so mirror images must come last.
    """
    down, across = (columns, rows) if mirrored else (rows, columns)
    top, bottom = _span(down, first_row, tile.shape[0])
    left, right = _span(across, first_column, tile.shape[1])
    places = np.empty(right - left, np.uint32)
    for j in range(len(places)):
        places[j] = across[left + j] - first_column
    if not mirrored:
        for i in range(top, bottom):
            source, target = tile[down[i] - first_row], out[i, left:right]
            if len(places) == tile.shape[1]:
                for j in range(len(places)):
                    target[j] = source[j]
            else:
                for j in range(len(places)):
                    target[j] = source[places[j]]
        return
    entries, starts = tile.reshape(-1), np.empty(_BAND, np.uint64)
    for band in range(top, bottom, _BAND):
        count = min(_BAND, bottom - band)
        for i in range(count):
            starts[i] = (down[band + i] - first_row) * tile.shape[1]
        for j in range(len(places)):
            target, place = out[left + j, band : band + count], places[j]
            below = count == _BAND and down[band] >= across[left + j]
            for i in range(_BAND if below else 0):
                target[i] = entries[starts[i] + place]
            for i in range(0 if below else count):
                if down[band + i] >= across[left + j]:
                    target[i] = entries[starts[i] + place]


@kernel
def _span(items: np.ndarray, first: int, count: int) -> tuple[int, int]:
    before = through = 0
    for item in items:
        before += item < first
        through += item < first + count
    return before, through


@kernel
def expand(
    ordered: np.ndarray, rows: np.ndarray, columns: np.ndarray, out: np.ndarray, top: int, left: int
) -> None:
    """Write `ordered[rows][:, columns]` into `out`, from the entry (top, left) on."""
    for i in range(len(rows)):
        source, target = ordered[rows[i]], out[top + i, left:]
        for j in range(len(columns)):
            target[j] = source[columns[j]]
