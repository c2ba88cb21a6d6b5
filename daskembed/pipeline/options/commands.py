"""The options of each command that makes or changes a store."""

import math
import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from daskembed.pipeline.options import groups
from daskembed.pipeline.options.declaring import argument, option
from daskembed.registry import DISTANCES

if TYPE_CHECKING:
    from daskembed.store import Store

_MAPPABLE = [name for name in DISTANCES if f"normalized_{name}" not in DISTANCES]


class OnStore(groups.Computing):
    store: "str | os.PathLike | Store" = argument(
        kw_only=False, help="A store's path or fsspec URL.", metavar="STORE"
    )


class Starting(groups.Computing, groups.Seeded):
    overwrite: bool = option(False, help="Start afresh. Label edits are kept.")


class Job(Starting, groups.MapParameters, groups.MapChoice, groups.Reading):
    source: Any = argument(
        kw_only=False,
        help="Files or folders; in Python, also the data.",
        title="Files",
        metavar="FILE...",
    )
    store: str | os.PathLike = argument(
        kw_only=False,
        help="The store to write: a path or URL.",
        metavar="STORE",
        flags=("--output", "-o"),
    )
    k: int | None = option(**vars(groups.K))
    audit: bool | None = option(help="Audit the labels; by default, if there are any.")
    exact_neighbors: bool = option(
        False, help="Compare all pairs for the neighbour graph, however long that takes."
    )
    drop_added: bool = option(False, help="Let --overwrite discard records that `add` brought.")
    dry_run: bool = option(False, help="Only plan the job, and write nothing.")


class SequenceJob(Job, groups.Communities, groups.SequenceMapParameters, groups.SequenceReading):
    source: Any = argument(
        help="Files or folders; in Python, also the data. With --distances there need be none.",
        title="Files",
        metavar="FILE...",
        omissible=True,
        kw_only=False,
    )
    distances: Any = option(
        help="Your own distances or scores: a square matrix, or pairs as BLAST writes them.",
        metavar="FILE",
    )
    metric: str = option(
        "auto",
        help=f"One of {', '.join(_MAPPABLE)}; auto suits it to the data, or keeps a store's own.",
        parse=groups.lower_case,
    )
    costs: str | Sequence[float] | None = option(
        help="Of an insertion, a deletion and a substitution.",
        metavar="I,D,S",
        parse=groups.numbers,
    )
    both_strands: bool = option(False, help="Compare reverse complements too.")
    route: str = option(
        "auto",
        help="Whether to compare all pairs; by default, as size and memory allow.",
        choices=("auto", "exact", "landmark"),
    )
    landmarks: int | None = option(
        help="Take the landmark route with this many.", metavar="N", between=(4, math.inf)
    )


class ExpressionJob(Job, groups.ProfileClustering, groups.Preparing, groups.ExpressionReading):
    pass


class Embed(OnStore, groups.MapParameters, groups.SequenceMapParameters):
    maps: str | Sequence[str] | None = argument(
        kw_only=False,
        default=None,
        help="The maps to make, separated by commas; by default, those that the store has.",
        metavar="NAMES",
        parse=groups.names,
    )
    seed: int | None = option(
        help="For the maps that draw at random.", metavar="N", between=groups.SEEDS
    )


class Cluster(
    OnStore, groups.Seeded, groups.Communities, groups.ProfileClustering, groups.MapChoice
):
    k: int | None = argument(
        kw_only=False,
        default=None,
        help=groups.K.help,
        flags=groups.K.flags,
        metavar="N",
        between=groups.K.between,
    )


class Audit(OnStore, groups.Seeded):
    pass


class Add(OnStore, groups.ExpressionReading, groups.SequenceReading, groups.Reading):
    source: Any = argument(
        kw_only=False, help="Files or folders; in Python, also the data.", metavar="FILE..."
    )
