import re
import sys
import time

import pytest

from daskembed import progress


@pytest.mark.parametrize(
    ("in_logs", "expected"),
    [
        (True, "Distances: 25%, about 60 s left"),
        (False, ""),
    ],
)
def test_progress_says_what_time_remains(monkeypatch, capsys, in_logs, expected):
    now = [0.0]
    with monkeypatch.context() as patch:
        patch.setattr(time, "monotonic", lambda: now[0])
        patch.delitem(sys.modules, "ipykernel", raising=False)
        with progress.shown(in_logs):
            progress.report("Distances", 0)
            now[0] = 20
            progress.report("Distances", 0.25)
    assert capsys.readouterr().err.strip() == expected


def test_a_notebook_gets_a_bar(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "ipykernel", None)
    with progress.shown():
        progress.report("Distances", 0)
        time.sleep(0.25)  # a step that ends sooner shows nothing
        progress.report("Distances", 0.25)
    assert re.search(r"Distances \[.{24}\] 25%, about \d\d:\d\d left", capsys.readouterr().err)
