"""Where work runs: on Dask's local threads, or on the active Client."""

import sys
import time
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from itertools import islice
from typing import Any, TypeVar

import dask.config
import dask.system
import dask.threaded
from dask.utils import parse_bytes
from threadpoolctl import ThreadpoolController

from daskembed import __version__, progress
from daskembed.errors import DaskembedError, InputError

Item = TypeVar("Item")
Result = TypeVar("Result")

_TASKS_IN_A_LOCAL_GRAPH = 4096
_TASKS_IN_FLIGHT_PER_THREAD = 3


def active_client() -> Any:
    """The current `distributed` Client, if any. Without one, that library is never imported."""
    if "distributed" not in sys.modules:
        return None
    try:
        return sys.modules["distributed"].default_client()
    except ValueError:
        return None


def local_threads() -> int:
    return int(dask.config.get("num_workers", None) or dask.system.CPU_COUNT)


def total_threads() -> int:
    client = active_client()
    return max(1, sum(client.nthreads().values())) if client else local_threads()


def stated_memory_limit() -> int | None:
    """The bytes that this process may use, from Dask's setting `daskembed.memory-limit`."""
    limit = dask.config.get("daskembed.memory-limit", None)
    return parse_bytes(limit) if limit else None


def spans(size: int, step: int, start: int = 0) -> list[slice]:
    return [slice(first, min(first + step, size)) for first in range(start, size, step)]


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


@contextmanager
def serial_blas() -> Iterator[None]:
    """BLAS's own threads would fight Dask's, and make sums depend on the number of cores."""
    with _thread_pools().limit(limits=1, user_api="blas"):
        yield


def in_threads(
    function: Callable[[Item], Result], items: Iterable[Item], step: str | None = None
) -> list[Result]:
    """Map over items on this machine's threads: for work on arrays that are gathered here."""
    items = list(items)
    # With no progress to show, items are brief, and a task for each would cost as much again.
    return _in_threads(function, items, _tracker(step, [1] * len(items)), 1 if step else 32)


def run(
    function: Callable[[Item], Result],
    items: Sequence[Item],
    step: str | None = None,
    work: Sequence[float] | None = None,
) -> list[Result]:
    """Map over items on the active Client, or else on local threads.

    Tasks start in order, and only a few for each thread exist at a time. `function` travels to
    each worker once. `step` and `work` name and weigh the progress.
    """
    finished = _tracker(step, work or [1] * len(items))
    if client := active_client():
        return _on_cluster(client, function, items, finished)
    return _in_threads(function, items, finished)


def _tracker(step: str | None, work: Sequence[float]) -> Callable[[int], None]:
    total, done = sum(work) or 1, 0.0

    def finished(position: int) -> None:
        nonlocal done
        done += work[position]
        if step:
            progress.report(step, done / total)

    if step:
        progress.report(step, 0)
    return finished


def _in_threads(
    function: Callable[[Item], Result],
    items: Sequence[Item],
    finished: Callable[[int], None],
    batch: int = 1,
) -> list[Result]:
    """Each of Dask's tasks does up to `batch` items. It starts them in any order, so each takes
    whichever items are next."""
    results: list[Any] = [None] * len(items)
    positions = iter(range(len(items)))

    def do_next() -> list[int]:
        done = []
        for position in islice(positions, batch):
            results[position] = function(items[position])
            done.append(position)
        return done

    def report(_key: Any, done: list[int], *_: Any) -> None:
        for position in done:
            finished(position)

    if min(len(items), local_threads()) <= 1:
        with serial_blas():
            while done := do_next():
                report(None, done)
        return results
    # Leaving the pool waits for running tasks, so none outlives a failed or cancelled job.
    with serial_blas(), ThreadPoolExecutor(local_threads()) as pool:
        n_tasks = min(len(items), len(items) // batch + local_threads())
        for tasks in spans(n_tasks, _TASKS_IN_A_LOCAL_GRAPH):
            graph = {("task", i): (do_next,) for i in range(tasks.start, tasks.stop)}
            callbacks = [(None, None, None, report, None)]
            dask.threaded.get(graph, list(graph), pool=pool, callbacks=callbacks)
    return results


def require_version(version: str) -> None:
    """Run on a worker: other code could give other numbers."""
    if version != __version__:
        raise InputError(f"a worker runs daskembed {__version__}, but this is {version}")


def _call(item: Item, function: Callable[[Item], Result], version: str) -> Result:
    require_version(version)
    return function(item)


def _keep(function: Any) -> Any:
    return function


def _on_cluster(
    client: Any,
    function: Callable[[Item], Result],
    items: Sequence[Item],
    finished: Callable[[int], None],
) -> list[Result]:
    from distributed import KilledWorker, as_completed

    results: list[Any] = [None] * len(items)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        # A task, unlike scattered data, survives the death of the worker that holds it.
        shared = client.submit(_keep, function, pure=False)
    waiting, in_flight = iter(range(len(items))), dict[Any, int]()
    completed = as_completed(with_results=True, loop=client.loop)
    counted = threads = 0.0
    try:
        while True:
            if not threads or time.monotonic() - counted > 5:  # workers come and go
                counted, threads = time.monotonic(), total_threads()
            room = int(_TASKS_IN_FLIGHT_PER_THREAD * threads) - len(in_flight)
            if positions := list(islice(waiting, max(room, 0))):
                batch = [items[position] for position in positions]
                futures = client.map(
                    _call,
                    batch,
                    function=shared,
                    version=__version__,
                    pure=False,
                    priority=-positions[0],
                )
                in_flight.update(zip(futures, positions, strict=True))
                completed.update(futures)
            if not in_flight:
                return results
            for future, result in completed.next_batch():
                if future.cancelled():
                    raise ConnectionError("the Dask scheduler dropped this job's tasks")
                position = in_flight.pop(future)
                results[position] = result
                finished(position)
    except KilledWorker:
        raise DaskembedError("workers keep dying on one task; give them more memory") from None
    finally:
        if in_flight and client.status == "running":
            client.cancel(list(in_flight))
