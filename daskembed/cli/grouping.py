"""The command `group`, and its lines in a store's summary."""

import shlex

import daskembed as de
from daskembed.cli.terminal import Printing, plain, print_json
from daskembed.pipeline.options.grouping import Group
from daskembed.wording import counted

_PROPOSALS = {
    "valley": "That threshold is the valley in the distances to the nearest record.",
    "median": "The distances to the nearest record have no valley, so that threshold is only their "
    "median. Choose one with --identity or --max-distance.",
}


def group(options: Group, printing: Printing) -> None:
    """Put records within a threshold into groups: copies, OTUs or clones.

    With no threshold, one is proposed from each record's distance to its nearest.

    \b
    Examples:
      daskembed group 16S.zarr --identity 0.97
      daskembed group bcr.zarr --linkage single --within v_call,j_call,length
    """
    store, name = de.group(**vars(options)), plain(shlex.quote(str(options.store)))
    if printing.json:
        print_json(store.info())
    elif not printing.quiet:
        print(*describe_groups(store), "", "Next:", sep="\n")
        print(f"  daskembed export {name} -o groups.csv")
        print(f"  daskembed export {name} -o representatives.fasta --representatives")


def describe_groups(store: "de.Store") -> list[str]:
    if "groups" not in store.results:
        return []
    found = store.summary("groups")
    lines = [
        "",
        f"{counted(found['groups'], 'group')} by {found['linkage']} linkage, within "
        f"{found['max_distance']:g} by {found['metric']}. The largest has a size of "
        f"{found['largest']:,}, and {found['singletons']:,} have a size of 1.",
    ]
    if found["max_distance_from"] in _PROPOSALS:
        lines.append(_PROPOSALS[found["max_distance_from"]])
    return lines
