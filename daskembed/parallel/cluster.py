"""Mapping a function over items on a `distributed` cluster."""

import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from itertools import islice
from typing import TYPE_CHECKING, Any, TypeVar

from daskembed import __version__
from daskembed.errors import DaskembedError, InputError

if TYPE_CHECKING:
    from distributed import Client, Future

Item = TypeVar("Item")
Result = TypeVar("Result")

_TASKS_IN_FLIGHT_PER_THREAD = 3
_RECOUNT_SECONDS = 5  # workers come and go


def on_cluster(
    client: "Client",
    function: Callable[[Item], Result],
    items: Sequence[Item],
    finished: Callable[[int], None],
    name: str,
) -> list[Result]:
    """Tasks start in order, and only a few for each thread exist at a time.

    `function` travels to each worker once.
    """
    from distributed import as_completed

    results: list[Any] = [None] * len(items)
    waiting, in_flight = iter(range(len(items))), dict["Future", int]()
    with cluster_faults(client):
        shared = _share(client, function)
        completed = as_completed(with_results=True, loop=client.loop)
        counted, threads = time.monotonic(), threads_of(client)
        try:
            while True:
                if time.monotonic() - counted > _RECOUNT_SECONDS:
                    counted, threads = time.monotonic(), threads_of(client)
                room = _TASKS_IN_FLIGHT_PER_THREAD * threads - len(in_flight)
                if positions := list(islice(waiting, max(room, 0))):
                    futures = client.map(
                        _call,
                        [items[position] for position in positions],
                        key=[(name, position) for position in positions],
                        function=shared,
                        version=__version__,
                        priority=-positions[0],
                    )
                    in_flight.update(zip(futures, positions, strict=True))
                    completed.update(futures)
                if not in_flight:
                    return results
                for future, result in completed.next_batch():
                    if future.cancelled():
                        raise CancelledError
                    position = in_flight.pop(future)
                    results[position] = result
                    finished(position)
        finally:
            if in_flight and client.status == "running":
                client.cancel(list(in_flight))


def threads_of(client: "Client") -> int:
    with cluster_faults(client):
        return max(1, sum(client.nthreads().values()))


@contextmanager
def cluster_faults(client: "Client") -> Iterator[None]:
    """Turn the many ways in which a cluster can fail into one line."""
    from distributed import KilledWorker
    from distributed.comm import CommClosedError

    try:
        yield
    except KilledWorker:
        raise DaskembedError("workers keep dying on one task; give them more memory") from None
    except Exception as error:
        if client.status == "running" and not isinstance(error, CancelledError | CommClosedError):
            raise
        raise DaskembedError(
            "the Dask scheduler is gone, or dropped this job's tasks; run the command again"
        ) from None


def require_version(version: str) -> None:
    """Run on a worker: other code could give other numbers."""
    if version != __version__:
        raise InputError(f"a worker runs daskembed {__version__}, but this is {version}")


def _share(client: "Client", function: Callable[..., Any]) -> "Future":
    """A task, unlike scattered data, survives the death of the worker that holds it."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        return client.submit(_keep, function, pure=False)


def _keep(function: Callable[..., Any]) -> Callable[..., Any]:
    return function


def _call(item: Item, function: Callable[[Item], Result], version: str) -> Result:
    require_version(version)
    return function(item)
