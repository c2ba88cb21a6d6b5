import sys
import time

import pytest

from daskembed import progress


@pytest.mark.parametrize(
    ("notebook", "in_logs", "expected"),
    [
        (True, False, "Distances [######..................] 25%, about 60 s left"),
        (False, True, "Distances: 25%, about 60 s left"),
        (False, False, ""),
    ],
)
def test_progress_says_what_time_remains(monkeypatch, capsys, notebook, in_logs, expected):
    now = [0.0]
    with monkeypatch.context() as patch:
        patch.setattr(time, "monotonic", lambda: now[0])
        patch.setitem(sys.modules, "ipykernel", None)
        if not notebook:
            patch.delitem(sys.modules, "ipykernel")
        with progress.shown(in_logs):
            progress.report("Distances", 0)
            now[0] = 20
            progress.report("Distances", 0.25)
    assert capsys.readouterr().err.strip() == expected
