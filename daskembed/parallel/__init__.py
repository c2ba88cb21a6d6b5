"""Running blocks of work on the scheduler that Dask is configured with."""
