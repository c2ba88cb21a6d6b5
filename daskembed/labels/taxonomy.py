"""Labels as a tree of numbered taxa. A flat label is a lineage of one rank."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from daskembed.labels.lineages import label_rank
from daskembed.labels.terms import FLAT

BLANK = -1  # the code of a label that is missing


def encode_labels(labels: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Each label's code, BLANK if it is empty or missing, and the sorted names."""
    codes, names = pd.factorize(np.asarray(labels, dtype=object))
    kept = [code for code in np.argsort(list(map(str, names))) if str(names[code]).strip()]
    recoded = np.full(len(names) + 1, BLANK)
    recoded[kept] = np.arange(len(kept))
    return recoded[codes], names[kept]


@dataclass(frozen=True)
class Taxonomy:
    """The distinct lineages of a collection, sorted, so that no number depends on input order.

    A taxon is a name together with all the names above it: "uncultured" in two families is two
    taxa. Taxa are numbered within each rank.
    """

    ranks: tuple[str, ...]
    names: np.ndarray  # for each lineage and rank; "" where it gives none
    paths: np.ndarray  # the same as numbers, in which a missing name counts as a name
    of_record: np.ndarray  # each record's lineage

    @classmethod
    def of(cls, labels: pd.DataFrame) -> "Taxonomy":
        """From a column of names for each rank, the highest first."""
        encoded = [encode_labels(labels[rank]) for rank in labels]
        of_record = np.zeros(len(labels), np.int64)
        paths = []
        for codes, names in encoded:
            keys = of_record * (len(names) + 1) + codes + 1
            _, first, of_record = np.unique(keys, return_index=True, return_inverse=True)
            paths.append(of_record)
        return cls(
            ranks=tuple(labels.columns),
            names=np.column_stack([np.append(names, "")[codes[first]] for codes, names in encoded]),
            paths=np.column_stack([path[first] for path in paths]).astype(np.int32),
            of_record=of_record,
        )

    @property
    def flat(self) -> bool:
        return self.ranks == (FLAT,)

    @cached_property
    def taxa(self) -> np.ndarray:
        """For each lineage and rank, its taxon, or BLANK."""
        return np.where(self.names == "", BLANK, self.paths).astype(np.int32)

    @cached_property
    def labelled(self) -> np.ndarray:
        """Whether each lineage names any rank."""
        return (self.taxa != BLANK).any(axis=1)

    @cached_property
    def usual_rank(self) -> int:
        """The rank that stands for a lineage where only one name is given."""
        return 0 if self.flat else self.ranks.index(label_rank(self.ranks))

    def rank_shown(self, rank: int) -> str:
        return "" if self.flat else self.ranks[rank]
