"""The options of the commands that only read a store."""

import math
from collections.abc import Sequence
from typing import Any

from daskembed.pipeline.options import groups
from daskembed.pipeline.options.commands import OnStore
from daskembed.pipeline.options.declaring import argument, option


class Search(OnStore, groups.ExpressionReading, groups.SequenceReading, groups.Reading):
    query: Any = argument(
        kw_only=False,
        default=None,
        help="IDs or gene symbols in the store, files, or sequences.",
        metavar="QUERY...",
        required=True,
    )
    n: int | None = argument(
        kw_only=False,
        default=None,
        help="How many to list for each query: 10, or with --contains, all exact hits and 50 more.",
        flags=("-n",),
        metavar="N",
        between=(1, math.inf),
    )
    contains: bool = option(False, help="Find the records that hold the query, on either strand.")
    mismatches: int | None = option(
        help="With --contains, list every hit within this many edits; by default, as many edits "
        "as chance cannot explain, up to a quarter of the query.",
        metavar="N",
        between=(0, math.inf),
    )
    details: bool = option(True, help="Align and describe each hit.", python_only=True)
    alignments: bool = option(False, help="Add the column `alignment`.", python_only=True)
    rows: Any = option(help="Stored records to search for, in place of a query.", python_only=True)


class Compare(groups.Computing, groups.Preparing, groups.ExpressionReading, groups.Reading):
    store_or_source: Any = argument(
        kw_only=False, help="An expression store, or a file.", metavar="STORE"
    )
    measures: str | Sequence[str] | None = argument(
        kw_only=False,
        default=None,
        help="Separated by commas; all by default.",
        metavar="NAMES",
        parse=groups.names,
    )
    k: int | None = argument(
        kw_only=False,
        default=None,
        help=groups.K.help,
        flags=groups.K.flags,
        metavar="N",
        between=groups.K.between,
    )
    seed: int = argument(
        kw_only=False, default=0, help="For k-means.", metavar="N", between=groups.SEEDS
    )
