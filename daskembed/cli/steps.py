"""The commands that change a store."""

import daskembed as de
from daskembed.cli.ending import Showing, finish
from daskembed.pipeline.options.commands import Add, Audit, Cluster, Embed


def embed(options: Embed, showing: Showing) -> None:
    """Make or replace maps, from what is stored.

    \b
    Example:
      daskembed embed parts.zarr --maps isomap --n-neighbors 15 --dims 3
    """
    finish(de.embed(**vars(options)), str(options.store), showing)


def cluster(options: Cluster, showing: Showing) -> None:
    """Cluster again, from what is stored.

    \b
    Example:
      daskembed cluster genes.zarr -k 8 --measure pcc
    """
    finish(de.cluster(**vars(options)), str(options.store), showing)


def audit(options: Audit, showing: Showing) -> None:
    """Find the labels that are probably wrong, edits included.

    \b
    Example:
      daskembed audit parts.zarr
    """
    finish(de.audit(**vars(options)), str(options.store), showing)


def add(options: Add, showing: Showing) -> None:
    """Add records to a store. Only new pairs are computed, and old points stay put.

    \b
    Example:
      daskembed add parts.zarr new_parts.fasta
    """
    finish(de.add(**vars(options)), str(options.store), showing)
