"""The sequence job, and the steps that are its own."""
