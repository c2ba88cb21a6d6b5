"""The report's data as one compressed block. scripts/unpack.js is the other end."""

import json
import zlib
from base64 import b64encode
from typing import Any

import numpy as np
import pandas as pd

_ALIGNMENT = 8  # bytes; a browser views an array in place only if it starts at a multiple
_DIGITS = 4


def packed(data: dict[str, Any]) -> str:
    """The length of a JSON text, that text, and then the arrays that it points to."""
    arrays = bytearray()

    def pointer(array: np.ndarray) -> dict[str, Any]:
        start = len(arrays)
        arrays.extend(array.astype(array.dtype.newbyteorder("<")).tobytes())
        arrays.extend(bytes(-len(arrays) % _ALIGNMENT))
        return {"dtype": array.dtype.name, "start": start, "length": array.size}

    text = json.dumps(data, separators=(",", ":"), allow_nan=False, default=pointer).encode()
    text += b" " * (-len(text) % _ALIGNMENT)
    return b64encode(zlib.compress(len(text).to_bytes(8, "little") + text + arrays, 1)).decode()


def coded(values: pd.Series) -> dict[str, Any]:
    """Each distinct value once, as text, and each record's code unless all are distinct."""
    if values.dtype == np.float32:  # computed, and shown to a few digits
        values = pd.Series(rounded(values.to_numpy()))
    codes, distinct = pd.factorize(values, use_na_sentinel=False)
    texts = distinct.astype(str).where(distinct.notna(), "").tolist()
    return {"values": texts, "codes": None if len(texts) == len(values) else narrowed(codes)}


def narrowed(codes: np.ndarray) -> np.ndarray:
    return codes.astype(np.min_scalar_type(codes.max(initial=0)))


def rounded(values: np.ndarray) -> np.ndarray:
    """To a few significant digits, but never to less than a whole number."""
    values = np.asarray(values, float)
    with np.errstate(all="ignore"):
        scale = 10 ** (_DIGITS - 1 - np.floor(np.log10(np.abs(values)))).clip(0, 60)
        return np.where(np.isfinite(values), np.round(values * scale) / scale, values)


def numbers(values: Any) -> list[Any]:
    """Fit for JSON, which has no NaN."""
    values = rounded(values)
    fit = values.astype(object)
    fit[~np.isfinite(values)] = None
    return fit.tolist()
