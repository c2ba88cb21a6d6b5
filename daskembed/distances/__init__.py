"""The Distance protocol, a module for each distance, and tiles of the matrix."""
