"""How far a job has come. Work reports here, and an interface listens."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

Listener = Callable[[str, float], None]
"""Called with a step's name and the share of it that is done. It may raise `Cancelled`."""

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """Send the progress of the work done inside this block, on this thread, to `listener`."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def report(step: str, share: float) -> None:
    if listener := _listener.get():
        listener(step, min(share, 1.0))


@contextmanager
def shown(in_logs: bool = False) -> Iterator[None]:
    """Draw progress in a terminal or notebook, unless someone listens already.

    Where stderr is a file, as in a batch job, `in_logs` asks for a line now and then.
    """
    interactive = "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())
    if _listener.get() or not (interactive or in_logs):
        yield
        return
    display = _Bar() if interactive else _Lines()
    try:
        with listening(display):
            yield
    finally:
        display.close()


class _Lines:
    """Progress as occasional lines on stderr. Steps that end quickly show nothing."""

    interval = 15.0

    def __init__(self) -> None:
        self.step, self.started, self.drawn = "", 0.0, 0.0

    def __call__(self, step: str, share: float) -> None:
        now = time.monotonic()
        if step != self.step or share == 0:
            self.step, self.started, self.drawn = step, now, now
        elif now - self.drawn >= self.interval:
            self.drawn = now
            left = duration((now - self.started) * (1 - share) / share)
            print(f"{step}: {share:.0%}, about {left} left", file=sys.stderr, flush=True)

    def close(self) -> None:
        pass


class _Bar:
    """One line that is rewritten, in a terminal or a notebook."""

    def __init__(self) -> None:
        self.step = ""
        self.bar: Any = None

    def __call__(self, step: str, share: float) -> None:
        from tqdm import tqdm

        if self.bar is None or step != self.step:
            self.close()
            layout = "{desc} [{bar:24}] {percentage:.0f}%, about {remaining} left"
            self.step = step
            self.bar = tqdm(desc=step, total=1, bar_format=layout, leave=False, delay=0.2)
        self.bar.update(share - self.bar.n)

    def close(self) -> None:
        if self.bar is not None:
            self.bar.close()


def duration(seconds: float) -> str:
    if seconds < 100:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"
