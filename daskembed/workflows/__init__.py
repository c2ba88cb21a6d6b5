"""Whole jobs: planning, resuming and provenance."""
