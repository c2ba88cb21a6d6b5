"""Dask graphs and blockwise algorithms. They know nothing of paths or formats."""
