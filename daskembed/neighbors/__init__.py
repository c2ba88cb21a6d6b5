"""Each item's nearest items, without holding the matrix."""
