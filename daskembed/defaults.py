"""Defaults that the options, the maps and the estimators share."""

DIMS = 2
ISOMAP_NEIGHBORS = 0.3  # of the records, as in Yang et al. 2017
SIGMA = 0.3
PERPLEXITY = 30.0
RESOLUTION = 1.0  # of Leiden communities
SEED = 0
CONFIDENCE = 0.8  # from which a rank is named

FDR = 0.05  # the false discovery rate at which a gene changes

# The rule for k, which the summary prints.
MIN_DROP = 2.0
MIN_FIRST_DROP = 3.0  # the first split parts opposites, and so gains double even in noise
MAX_LIKENESS = 0.85  # profiles that correlate more look the same in a plot
