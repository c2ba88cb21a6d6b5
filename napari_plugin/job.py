"""A daskembed job on a thread of its own, so that the window stays alive."""

import logging
import threading
from collections.abc import Callable

from qtpy.QtCore import QObject, Signal

import daskembed as de

log = logging.getLogger(__name__)


class Job(QObject):
    progressed = Signal(str, float)
    said = Signal(str)
    ended = Signal(str)  # with the store's path, or "" if the job did not get to its end

    def __init__(self, work: Callable[[], "de.Store"]) -> None:
        super().__init__()
        self._work = work
        self._cancelled = threading.Event()
        # Closing napari may cut a job off: a store outlives that, and a rerun resumes it.
        self._thread = threading.Thread(target=self._run, daemon=True)

    def start(self) -> None:
        self._thread.start()

    def cancel(self) -> None:
        self._cancelled.set()

    def _run(self) -> None:
        library, relay, path = logging.getLogger("daskembed"), _Relay(self.said.emit), ""
        level = library.level
        library.setLevel(min(library.getEffectiveLevel(), logging.INFO))
        library.addHandler(relay)
        try:
            with de.progress.listening(self._report):
                path = self._work().path
        except (de.DaskembedError, OSError) as error:
            self.said.emit(str(error))
        except Exception as error:
            log.exception("The job failed.")
            self.said.emit(f"The job failed: {error!r}")
        finally:
            library.removeHandler(relay)
            library.setLevel(level)
            self.ended.emit(path)

    def _report(self, step: str, share: float) -> None:
        if self._cancelled.is_set():
            raise de.Cancelled("Cancelled. Running it again resumes it.")
        self.progressed.emit(step, share)


class _Relay(logging.Handler):
    def __init__(self, say: Callable[[str], None]) -> None:
        super().__init__(logging.INFO)
        self._say = say

    def emit(self, record: logging.LogRecord) -> None:
        self._say(record.getMessage())
