"""Choosing where a job runs."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

import dask.config
from dask.utils import parse_bytes

from daskembed.errors import InputError

if TYPE_CHECKING:
    from distributed import LocalCluster


@contextmanager
def computing(
    workers: int | None = None, scheduler: str | None = None, memory_limit: str | int | None = None
) -> Iterator[None]:
    """Run the jobs in this block on local processes, or on the Dask scheduler at an address.

    With neither, they use the active Client, or else Dask's configured scheduler.

    Parameters
    ----------
    workers
        How many local processes to start.
    scheduler
        The address of a running Dask scheduler.
    memory_limit
        What jobs plan to use in this process, such as "4GB".
    """
    if workers is not None and (scheduler or workers < 1):
        raise InputError("give either --workers, 1 or more, or --scheduler")
    with ExitStack() as stack:
        if memory_limit is not None:
            stack.enter_context(dask.config.set({"daskembed.memory-limit": _size(memory_limit)}))
        if workers or scheduler:
            from distributed import Client

            try:
                cluster = scheduler or stack.enter_context(_local_cluster(workers))
                stack.enter_context(Client(cluster, timeout=10))
            except (OSError, ValueError, TypeError) as error:  # the last: TLS with no certificate
                raise InputError(f"cannot reach a Dask scheduler: {error}") from None
        yield


def _size(limit: str | int) -> int:
    try:
        if (size := parse_bytes(limit)) > 1 and any(map(str.isdigit, str(limit))):
            return size
    except ValueError:
        pass
    raise InputError(f"--memory-limit is a size such as 4GB, not {limit!r}")


def _local_cluster(workers: int | None) -> "LocalCluster":
    from distributed import LocalCluster

    return LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        memory_limit=0,  # tasks are small and return little, so there is nothing to spill
        silence_logs=logging.CRITICAL,
        # Dask would open its dashboards to the whole network.
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        worker_dashboard_address="127.0.0.1:0",
    )
