"""Lineages, and the audit of labels."""
