"""The options of `group`."""

import math
from collections.abc import Sequence

from daskembed.pipeline.options import groups
from daskembed.pipeline.options.commands import OnStore
from daskembed.pipeline.options.declaring import option


class Group(OnStore):
    identity: float | None = option(
        help="The least share of letters that match, such as 0.97.", metavar="SHARE", between=(0, 1)
    )
    max_distance: float | None = option(
        help="The threshold, in the units of the store's distance.",
        metavar="D",
        between=(0, math.inf),
    )
    linkage: str = option(
        "greedy",
        help="Join records to centroids, the most abundant first; or join every chain of pairs.",
        choices=("greedy", "single"),
    )
    within: str | Sequence[str] | None = option(
        help="Keep apart the records that differ in these columns, separated by commas.",
        metavar="COLUMNS",
        parse=groups.names,
    )
