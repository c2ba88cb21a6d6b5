"""The largest inputs that the readers take. Zarr and Dask arrays stay lazy and have no limit."""

from daskembed.errors import InputError

SEQUENCE_LETTERS = 10_000_000
RECORDS = 50_000_000
FILE_BYTES = 8 * 2**30  # of one file, decompressed
EXPANSION = 500  # decompressed size over size on disk ...
EXPANSION_FREE_BYTES = 256 * 2**20  # ... once a file has grown past this
SHEET_CELLS = 50_000_000
MATRIX_CELLS = 1_000_000_000  # of an expression matrix held in memory


def check(name: str, count: int, limit: int, what: str) -> None:
    if count > limit:
        raise InputError(f"{name}: {count:,} {what} is over the limit of {limit:,}")


def decompressed_bytes(size_on_disk: int) -> int:
    """How far a file may grow, so that a decompression bomb is refused before it fills memory."""
    return min(FILE_BYTES, max(EXPANSION_FREE_BYTES, EXPANSION * size_on_disk))
