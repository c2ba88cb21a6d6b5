"""The expression job, and the steps that are its own."""
