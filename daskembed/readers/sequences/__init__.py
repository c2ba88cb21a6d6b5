"""Collections of sequences."""
