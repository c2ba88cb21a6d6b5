"""The options of `enrich`."""

import math
import os
from collections.abc import Iterable, Mapping, Sequence

from daskembed.pipeline.options.commands import OnStore
from daskembed.pipeline.options.declaring import argument, option

MIN_SET_SIZE = 3


class Enrich(OnStore):
    sets: str | os.PathLike | Sequence[str | os.PathLike] | Mapping[str, Iterable[str]] = argument(
        kw_only=False,
        help="GMT files, or GAF files and their OBO ontology; in Python, also a dict of lists.",
        metavar="SETS...",
    )
    background: str = option(
        "usable",
        help="The genes that a cluster is compared with: all that could have been clustered, "
        "those of them that are in some set, or those in a cluster.",
        choices=("usable", "annotated", "clustered"),
    )
    min_size: int = option(
        MIN_SET_SIZE,
        help="Test only the sets with this many genes in the background.",
        metavar="N",
        between=(1, math.inf),
    )
