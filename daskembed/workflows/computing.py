"""Choosing where a job runs, and checking that its workers can do it."""

import logging
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import dask.config
from dask.utils import parse_bytes

from daskembed import __version__
from daskembed.errors import InputError, StoreError
from daskembed.parallel.execution import active_client, require_version
from daskembed.store import Store, location

log = logging.getLogger(__name__)


@contextmanager
def computing(
    workers: int | None = None, scheduler: str | None = None, memory_limit: str | int | None = None
) -> Iterator[None]:
    """Run the jobs in this block on local processes, or on the Dask scheduler at an address.

    With neither, they use the active Client, or else local threads. `memory_limit`, such as
    "4GB", is what jobs plan to use in this process.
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
            except (OSError, ValueError) as error:
                raise InputError(f"cannot reach a Dask scheduler: {error}") from None
        yield


def _size(limit: str | int) -> int:
    try:
        if (size := parse_bytes(limit)) > 1 and any(map(str.isdigit, str(limit))):
            return size
    except ValueError:
        pass
    raise InputError(f"--memory-limit is a size such as 4GB, not {limit!r}")


def _local_cluster(workers: int | None) -> Any:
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


def check_workers(store: Store) -> None:
    """Fail now, and clearly, if a worker runs other code or cannot see the store."""
    if not (client := active_client()):
        return
    if not client.nthreads():
        log.info("Waiting for a worker to join the scheduler.")
        client.wait_for_workers(1)
    answers = client.run(_probe, store.path, store.manifest["id"], __version__, on_error="return")
    for worker, answer in answers.items():
        if isinstance(answer, Exception):
            raise StoreError(f"worker {worker} cannot do this job: {answer}")


def _probe(path: str, identity: str, version: str) -> None:
    require_version(version)
    if (location.read_manifest(path) or {}).get("id") != identity:
        raise StoreError(f"it cannot see {path}; put the store on a shared file system or S3")
    if location.is_local(path) and not os.access(path, os.W_OK):
        raise StoreError(f"it may not write to {path}")
