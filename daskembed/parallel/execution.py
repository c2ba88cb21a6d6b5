"""Mapping a function over items on the scheduler that Dask is configured with."""

import sys
import threading
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache, partial
from itertools import islice
from typing import TYPE_CHECKING, Any, TypeVar

import dask.base
import dask.config
import dask.local
import dask.system
import dask.threaded
from dask.callbacks import Callback
from dask.utils import parse_bytes
from threadpoolctl import ThreadpoolController

from daskembed import progress
from daskembed.parallel.cluster import on_cluster, threads_of

if TYPE_CHECKING:
    from distributed import Client

Item = TypeVar("Item")
Result = TypeVar("Result")
Scheduler = Callable[..., Any]

_MAX_TASKS_IN_A_GRAPH = 4096
_BRIEF_ITEMS_IN_A_TASK = 32
_this_thread = threading.local()


def scheduler() -> Scheduler:
    """The `get` function that `compute` would use for a Dask array."""
    # Dask would import `distributed` to look for a Client, which takes half a second.
    if dask.config.get("scheduler", None) is None and "distributed" not in sys.modules:
        return dask.threaded.get
    return dask.base.get_scheduler() or dask.threaded.get


def active_client() -> "Client | None":
    """The `distributed` Client, if that is the scheduler."""
    owner = getattr(scheduler(), "__self__", None)
    if "distributed" in sys.modules and isinstance(owner, sys.modules["distributed"].Client):
        return owner
    return None


def local_threads() -> int:
    if scheduler() is dask.local.get_sync:
        return 1
    return int(dask.config.get("num_workers", None) or dask.system.CPU_COUNT)


def total_threads() -> int:
    client = active_client()
    return threads_of(client) if client else local_threads()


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


def run(
    function: Callable[[Item], Result],
    items: Sequence[Item],
    step: str | None = None,
    work: Sequence[float] | None = None,
) -> list[Result]:
    """Map over items on Dask's scheduler, where its diagnostics see a task for each.

    `function` may travel to other processes, so it must be small and pickle. `step` and `work`
    name and weigh the progress.
    """
    if _in_a_task():
        return [function(item) for item in items]
    finished = _tracker(step, work or [1] * len(items))
    name = _task_name(step)
    if client := active_client():
        return on_cluster(client, function, items, finished, name)
    if shares_memory():
        return _in_order(function, items, finished, name)
    graph = {(name, i): (partial(function, item),) for i, item in enumerate(items)}
    return list(compute(graph, list(graph), lambda key, _: finished(key[1])))


def in_threads(
    function: Callable[[Item], Result], items: Iterable[Item], step: str | None = None
) -> list[Result]:
    """Map over items in this process: for work on arrays that are gathered here."""
    items = list(items)
    if _in_a_task():  # the other threads are busy already
        return [function(item) for item in items]
    finished = _tracker(step, [1] * len(items))
    if step is None and min(len(items), local_threads()) <= 1:
        with serial_blas():
            return [function(item) for item in items]
    return _in_order(function, items, finished, _task_name(step), brief=step is None)


def shares_memory() -> bool:
    """Whether the scheduler's tasks run in this process."""
    return scheduler() in (dask.threaded.get, dask.local.get_sync)


def compute(
    graph: Any,
    keys: list[Any],
    done: Callable[[Any, Any], None],
    here: bool = False,
    diagnosed: bool = True,
) -> Any:
    """Compute keys on the scheduler, or `here` in this process, and call `done(key, result)`."""
    get = scheduler()
    if here and get is not dask.local.get_sync:
        get = dask.threaded.get
    callbacks: list[Any] = [(None, None, None, lambda key, result, *_: done(key, result), None)]
    if diagnosed:
        callbacks += Callback.active
    with serial_blas():
        if get is not dask.threaded.get or dask.config.get("pool", None):
            return get(graph, keys, callbacks=callbacks)
        # Leaving the pool waits for running tasks, so none outlives a failed or cancelled job.
        with ThreadPoolExecutor(local_threads()) as pool:
            return get(graph, keys, callbacks=callbacks, pool=pool)


def _in_order(
    function: Callable[[Item], Result],
    items: Sequence[Item],
    finished: Callable[[int], None],
    name: str,
    brief: bool = False,
) -> list[Result]:
    """Dask starts tasks in any order, so each task takes whichever item is next.

    `brief` items share tasks, which would otherwise cost as much again, and are not diagnosed.
    """
    results: list[Any] = [None] * len(items)
    positions = iter(range(len(items)))
    batch = _BRIEF_ITEMS_IN_A_TASK if brief else 1

    def do_next() -> list[int]:
        done, _this_thread.in_a_task = [], True
        try:
            for position in islice(positions, batch):
                results[position] = function(items[position])
                done.append(position)
        finally:
            _this_thread.in_a_task = False
        return done

    def report(_key: object, done: list[int]) -> None:
        for position in done:
            finished(position)

    n_tasks = min(len(items), len(items) // batch + local_threads())
    for tasks in spans(n_tasks, _MAX_TASKS_IN_A_GRAPH):
        graph = {(name, i): (do_next,) for i in range(tasks.start, tasks.stop)}
        compute(graph, list(graph), report, here=True, diagnosed=not brief)
    return results


def _in_a_task() -> bool:
    return getattr(_this_thread, "in_a_task", False)


def _task_name(step: str | None) -> str:
    """These tasks write, so unlike those of a lazy array, no two calls may share a name."""
    return f"{(step or 'block').lower().replace(' ', '_')}-{uuid.uuid4().hex}"


def _tracker(step: str | None, work: Sequence[float]) -> Callable[[int], None]:
    total, done = sum(work) or 1, 0.0

    def finished(position: int) -> None:
        nonlocal done
        done += work[position]
        if step:
            progress.report(step, done / total)

    if step and work:
        progress.report(step, 0)
    return finished
