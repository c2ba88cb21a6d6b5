"""Setting one name in a lineage, so that the whole agrees with the rest of the taxonomy."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import pandas as pd

from daskembed.errors import InputError
from daskembed.labels.lineages import join
from daskembed.wording import listed, shown

Path = tuple[str, ...]


class KnownTaxa:
    """Where the names of some records stand. It takes a column for each rank, highest first."""

    def __init__(self, names: pd.DataFrame) -> None:
        self.ranks = list(names.columns)
        # For each rank and name, the records under each list of parents.
        self._parents = [defaultdict[str, Counter[Path]](Counter) for _ in self.ranks]
        lineages = Counter(zip(*(names[rank].tolist() for rank in self.ranks), strict=True))
        for lineage, count in lineages.items():
            for level, name in enumerate(lineage):
                if name:
                    self._parents[level][name][lineage[:level]] += count

    def rank_of(self, name: str, preferred: str) -> str:
        """The preferred rank, unless the name is known only at others: then the lowest of those."""
        ranks = [
            rank for rank, known in zip(self.ranks, self._parents, strict=True) if name in known
        ]
        return preferred if preferred in ranks or not ranks else ranks[-1]

    def lineage_of(self, name: str, preferred: str) -> list[str]:
        """Down to this name. Its parents are blank if it is unknown, or stands in two places."""
        level = self.ranks.index(self.rank_of(name, preferred))
        parents = self._usual_parents(level, name) or [""] * level
        return [*parents, name, *[""] * (len(self.ranks) - level - 1)]

    def mended(self, lineage: Sequence[str], rank: str, name: str) -> list[str]:
        """The lineage with this name at this rank.

        A known taxon brings its parents, and ends any lower name that belongs elsewhere. A new
        one changes only its own rank. A blank ends the lineage there.
        """
        level, mended = self.ranks.index(rank), list(lineage)
        mended[level] = name
        if not name:
            return mended[:level] + [""] * (len(mended) - level)
        if name not in self._parents[level]:
            return mended
        mended[:level] = self._parents_for(lineage, level, name)
        for lower in range(level + 1, len(mended)):
            if mended[:lower] != list(lineage[:lower]) and self._is_stranded(
                mended, lineage, lower
            ):
                return mended[:lower] + [""] * (len(mended) - lower)
        return mended

    def _parents_for(self, lineage: Sequence[str], level: int, name: str) -> Path:
        places, own = self._parents[level][name], tuple(lineage[:level])
        if own in places:
            return own
        if (usual := self._usual_parents(level, name)) is None:
            homes = listed([join([*parents, name][-3:]) for parents, _ in places.most_common()])
            raise InputError(
                f"{shown(name)} stands in several places ({homes}); give its whole lineage"
            )
        return usual

    def _usual_parents(self, level: int, name: str) -> Path | None:
        """Those of more than two thirds of its records: a few strays make no second home."""
        places = self._parents[level].get(name, Counter())
        return next(
            (path for path, count in places.items() if 3 * count > 2 * places.total()), None
        )

    def _is_stranded(self, mended: list[str], old: Sequence[str], level: int) -> bool:
        """Whether other records have this name under other parents, or it repeats the old genus."""
        name, places = mended[level], self._parents[level].get(mended[level])
        if places:
            return tuple(mended[:level]) not in places
        return old[level - 1] != mended[level - 1] and name.startswith(f"{old[level - 1]} ")
