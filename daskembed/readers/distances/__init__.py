"""Read distances or scores that the user brings."""
