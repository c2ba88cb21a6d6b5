"""What kind of values a table holds, and the size factors of counts."""

from typing import Literal

import numpy as np

Scale = Literal["counts", "intensities", "logs", "log-ratios", "unknown"]

MIN_GENES = 30  # in fewer, a library's depth cannot be told from the genes' own changes
_MAX_VALUES = 1_000_000
_MAX_LOG = 40  # log2 of a million million


def recognize(samples: np.ndarray) -> Scale:
    """The kind of values in genes x samples. Intensities, such as TPM, span orders of magnitude."""
    some = samples[:: 1 + samples.size // _MAX_VALUES]
    values = some[~np.isnan(some)]
    if len(samples) < MIN_GENES or not values.any():
        return "unknown"
    narrow = abs(values).max() <= _MAX_LOG
    if (negative := np.mean(values < 0)) > 0:
        if not narrow:
            return "unknown"
        return "log-ratios" if negative > 0.1 else "logs"
    positive = values[values > 0]
    whole = np.mean(positive == np.round(positive))
    if whole == 1:
        return "counts"
    if narrow:
        return "logs"
    # Salmon and RSEM share reads out among genes, yet leave many counts whole. Rounding to one
    # decimal leaves a tenth whole.
    if whole > 0.2:
        return "counts"
    median, top = np.quantile(positive, [0.5, 0.99])
    return "intensities" if top > 8 * median else "unknown"


def look_logged(samples: np.ndarray) -> bool:
    """Whether values that should be counts are logs. Even one gene shows that."""
    values = samples[~np.isnan(samples)]
    return bool((values != np.round(values)).any() and abs(values).max() <= _MAX_LOG)


def size_factors(counts: np.ndarray) -> np.ndarray:
    """Each sample's median ratio to the genes' geometric means (Anders and Huber 2010).

    As in DESeq2, only genes that are above 0 in every sample vote. Where those are few, each gene
    votes in the samples that have it. A sample with no counts at all gets NaN.

    >>> size_factors(np.array([[1.0, 4.0], [10.0, 40.0], [7.0, 7.0]]))
    array([0.5, 2. ])
    """
    factors = np.full(counts.shape[1], np.nan)
    filled = (counts > 0).any(axis=0)
    if not filled.any():
        return factors
    counts = counts[:, filled].astype(np.float64)
    logs = np.log(counts, where=counts > 0, out=np.full(counts.shape, np.nan))
    absent = np.isnan(logs)
    voters = ~absent.any(axis=1)
    if voters.sum() < min(MIN_GENES, len(counts)):
        voters = ~absent.all(axis=1)
    ratios = logs[voters] - np.nanmean(logs[voters], axis=1, keepdims=True)
    factors[filled] = np.exp(np.nanmedian(ratios, axis=0))
    return factors
