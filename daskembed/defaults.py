"""Defaults that the options, the maps and the estimators share."""

DIMS = 2
ISOMAP_NEIGHBORS = 0.3  # of the records, as in Yang et al. 2017
SIGMA = 0.3
PERPLEXITY = 30.0
RESOLUTION = 1.0  # of Leiden communities
SEED = 0
