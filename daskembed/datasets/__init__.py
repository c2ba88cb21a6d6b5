"""Generated data, and the BioBricks of Yang et al. 2017."""

from daskembed.datasets.biobricks import fetch_biobricks
from daskembed.datasets.evolved import make_tree_sequences
from daskembed.datasets.generated import make_profiles, make_sequences, make_time_course

__all__ = [
    "fetch_biobricks",
    "make_profiles",
    "make_sequences",
    "make_time_course",
    "make_tree_sequences",
]
