"""Clustering, and judging clusters."""
