"""Every distance and every map, by name. A line here offers one in each interface.

Classes are given as text, so that the command line can list them without importing them.
"""

from pkgutil import resolve_name
from typing import Any

from daskembed.errors import InputError

DISTANCES = {
    "normalized_levenshtein": "daskembed.distances.edit:EditDistance",
    "infix": "daskembed.distances.infix:InfixDistance",
    "local": "daskembed.distances.local:LocalDistance",
    "tcrdist": "daskembed.distances.tcrdist:TCRdist",
    "normalized_indel": "daskembed.distances.edit:EditDistance",
    "normalized_hamming": "daskembed.distances.edit:EditDistance",
    "normalized_osa": "daskembed.distances.edit:EditDistance",
    "levenshtein": "daskembed.distances.edit:EditDistance",
    "indel": "daskembed.distances.edit:EditDistance",
    "hamming": "daskembed.distances.edit:EditDistance",
    "osa": "daskembed.distances.edit:EditDistance",
    "jaro_winkler": "daskembed.distances.edit:EditDistance",
}


def registered(table: dict[str, str], name: str, option: str) -> Any:
    """The class of that name."""
    if name not in table:
        raise InputError(f"unknown {option} {name!r}; choose from {', '.join(table)}")
    return resolve_name(table[name])
