"""Lineages, such as 'Bacteria; Bacillota; Bacilli', as named ranks."""

from daskembed.labels.lineages.names import RANKS, is_placeholder, label_rank, rank_name
from daskembed.labels.lineages.notation import find
from daskembed.labels.lineages.parsing import (
    are_lineages,
    at_position,
    from_columns,
    join,
    parse,
    split,
)
from daskembed.labels.lineages.rewriting import Rewriter

__all__ = [
    "RANKS",
    "Rewriter",
    "are_lineages",
    "at_position",
    "find",
    "from_columns",
    "is_placeholder",
    "join",
    "label_rank",
    "parse",
    "rank_name",
    "split",
]
