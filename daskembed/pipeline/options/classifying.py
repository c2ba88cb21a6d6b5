"""The options of `classify`."""

from typing import Any

from daskembed import defaults
from daskembed.pipeline.options.commands import OnStore
from daskembed.pipeline.options.declaring import argument, option


class Classify(OnStore):
    source: Any = argument(
        kw_only=False, help="Files or folders; in Python, also the sequences.", metavar="FILE..."
    )
    min_confidence: float = option(
        defaults.CONFIDENCE,
        help="Leave a rank blank if its confidence is less than this.",
        metavar="P",
        between=(0, 1),
    )
    label_rank: str | None = option(
        help="The rank that `label` shows; by default, the store's.", metavar="RANK"
    )
    id_column: str | None = option(help="The column of IDs.")
    sequence_column: str | None = option(help="The column of sequences.")
    sheet: str | int | None = option(help="The worksheet to read.")
