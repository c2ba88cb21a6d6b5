"""Time courses of expression."""
