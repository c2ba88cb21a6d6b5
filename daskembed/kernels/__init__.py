"""Single-threaded Numba kernels over plain arrays. They release the GIL, so Dask can run many."""
