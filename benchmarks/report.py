"""How soon a large report can be used, in Chromium with no GPU.

    python benchmarks/report.py STORE [--repeats 3]

Opening runs from asking for the file until the first frame with the map, the legend and the lists.
The other steps run from the change until the next frame. Each is the median of the repeats.
"""

import argparse
import shutil
import statistics
import tempfile
from pathlib import Path

from harness import figure, row, shown, timed
from playwright.sync_api import sync_playwright

import daskembed as de

FRAME = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"
STEPS = {
    "search all text": "(await import('report/actions')).find('bacter')",
    "show a class alone": "document.querySelector('[role=treeitem]').click()",
    "show all": "(await import('report/actions')).showAll()",
    "zoom": "document.getElementById('zoom-in').click()",
    "open a record": "(await import('report/actions')).openRecord(7)",
}


def time_page(browser, report):
    page = browser.new_context(offline=True, viewport={"width": 1280, "height": 800}).new_page()

    def open_page():
        page.goto(report.as_uri())
        page.wait_for_function("() => document.body.classList.contains('drawn')")
        page.evaluate(FRAME)

    times = {"open": timed(open_page)[0]}
    for step, code in STEPS.items():
        script = f"async () => {{ {code}; await {FRAME}; }}"
        times[step] = timed(lambda script=script: page.evaluate(script))[0]
    page.context.close()
    return times


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("store")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    store = de.open(arguments.store)
    row("Work", "daskembed", "Peer", "Ratio", "Target")
    row(*["---"] * 5)
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        seconds, report = timed(lambda: de.report(store, Path(folder, "report.html")))
        size = f"{report.stat().st_size / 1e6:.1f} MB"
        figure(f"Report of {store.n_records:,} records: write {size}", shown(seconds))
        options = ["--disable-background-networking", "--disable-gpu"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=options)
        rounds = [time_page(browser, report) for _ in range(arguments.repeats)]
    for step in rounds[0]:
        seconds = statistics.median(times[step] for times in rounds)
        figure(f"Report: {step}", shown(seconds), "3 s", met=seconds <= 3)


if __name__ == "__main__":
    main()
