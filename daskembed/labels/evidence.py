"""What a person can check a verdict against: the nearest records, and a reason in words."""

import numpy as np
import pandas as pd

from daskembed.labels.entries import Entries, Space, blocks
from daskembed.labels.taxonomy import BLANK
from daskembed.neighbors.exact import Neighbors
from daskembed.parallel.execution import spans
from daskembed.wording import counted

_MAX_SEARCHED = 4096  # members of a taxon, so that the search stays linear
_CIRCLES = (3, 5, 10, 20, 40)  # the numbers of neighbours that a reason may count


def nearest_in_taxon(entries: Entries, rank: np.ndarray, taxon: np.ndarray) -> Neighbors:
    """Each entry's nearest neighbour in `taxon[entry]` at `rank[entry]`; or -1 and NaN."""
    found = Neighbors(np.full(len(entries), -1), np.full(len(entries), np.nan, np.float32))
    for block in blocks(len(entries)):
        near = entries.neighbors[block]
        hits = (entries.taxa[rank[block, None], near] == taxon[block, None]) & (near >= 0)
        rows = np.flatnonzero(hits.any(axis=1) & (taxon[block] != BLANK))
        places = (block.start + rows, hits[rows].argmax(axis=1))
        found.indices[places[0]] = entries.neighbors[places]
        found.distances[places[0]] = entries.distances[places]
    return found


def search_own_taxon(
    entries: Entries, space: Space, rank: int, rows: np.ndarray, found: Neighbors
) -> None:
    """Fill in `found` for these entries, whose neighbours hold none of their own taxon."""
    if not len(rows):
        return
    taxon = entries.taxa[rank]
    witnesses = np.flatnonzero(entries.witness & np.isin(taxon, taxon[rows]))
    members = pd.Series(witnesses).groupby(taxon[witnesses]).indices
    for number, places in pd.Series(rows).groupby(taxon[rows]).indices.items():
        searched = witnesses[members.get(number, [])]
        searched = searched[:: (len(searched) - 1) // _MAX_SEARCHED + 1 or 1]
        for block in spans(len(places), 1024):
            asking = rows[places[block]]
            table = np.asarray(space.between(entries.item[asking], entries.item[searched]))
            table = np.where(asking[:, None] == searched, np.inf, table)
            known = np.isfinite(table).any(axis=1)
            found.indices[asking[known]] = searched[table[known].argmin(axis=1)]
            found.distances[asking[known]] = table[known].min(axis=1)


def case_against(entries: Entries, entry: int, rank: int, rival: int, doubted: np.ndarray) -> str:
    """A fact about the entry's neighbours that favours the rival entry's taxon; "" if none does."""
    filled = entries.neighbors[entry] >= 0
    near, distances = entries.neighbors[entry, filled], entries.distances[entry, filled]
    taxon = entries.taxa[rank]
    is_own, is_rival = taxon[near] == taxon[entry], taxon[near] == taxon[rival]
    own, other = f"'{entries.name(entry, rank)}'", f"'{entries.name(rival, rank)}'"
    to_rival = distances[is_rival][0]
    lies = (
        f"is identical to a record of {other}"
        if entries.item[near[is_rival][0]] == entries.item[entry]
        else f"lies {to_rival:.3g} from a record of {other}"
    )

    if not is_own.any():
        return f"It {lies}, and none of its {len(near)} nearest labelled records is of {own}"
    if _visibly_less(to_rival, to_own := distances[is_own][0]):
        return f"It {lies}, but {to_own:.3g} from the nearest of {own}"

    # Its nearest of its own taxon may share its mistake.
    trusted = np.flatnonzero(is_own & ~doubted[near])
    if not len(trusted):
        fellows = counted(is_own.sum(), "similar record")
        return (
            f"It {lies}, and apart from {fellows} also in doubt, "
            f"none of its {len(near)} nearest labelled records is of {own}"
        )
    if _visibly_less(to_rival, to_own := distances[trusted[0]]):
        fellows = counted(is_own[: trusted[0]].sum(), "similar record")
        return (
            f"It {lies}, and apart from {fellows} also in doubt, "
            f"the nearest of {own} is {to_own:.3g} away"
        )

    circles = [min(size, len(near)) for size in _CIRCLES]
    size = max(circles, key=lambda size: (is_rival[:size].sum() - is_own[:size].sum()) / (size + 4))
    n_rival, n_own = is_rival[:size].sum(), is_own[:size].sum()
    if n_rival <= n_own:
        return ""
    return f"Its {size} nearest labelled records hold {n_rival} of {other} and {n_own} of {own}"


def _visibly_less(a: float, b: float) -> bool:
    return float(f"{a:.3g}") < float(f"{b:.3g}")
