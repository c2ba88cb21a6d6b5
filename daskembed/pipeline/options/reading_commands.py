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
        help="An ID in the store, a file, or a sequence.",
        metavar="QUERY",
        required=True,
    )
    n: int = argument(
        kw_only=False,
        default=10,
        help="How many to list.",
        flags=("-n",),
        metavar="N",
        between=(1, math.inf),
    )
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
