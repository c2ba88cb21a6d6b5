"""The viewer against bare napari, on the same points.

    xvfb-run -a -s "-screen 0 1600x1000x24" python benchmarks/viewer.py
        [--size 1000000] [--kind sequences|expression] [--store PATH] [--repeats 3]

A store of generated data is made at PATH unless one is there. Each figure is the median of the
repeats, each in a new window. Opening includes the first frame. The other steps, napari's too,
leave out the frame that follows, as its cost is the graphics driver's and the same for both.
"""

import argparse
import gc
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import napari
import numpy as np
import pandas as pd
from napari_daskembed import window
from napari_daskembed.layers import map_layers
from napari_daskembed.session import Session
from qtpy.QtCore import QPoint, Qt
from qtpy.QtTest import QTest
from qtpy.QtWidgets import QApplication

import daskembed as de

WINDOW = 1560, 960


def make_store(path: Path, kind: str, size: int) -> None:
    if kind == "sequences":
        table = de.datasets.make_sequences(size, 60, 20, divergence=0.3)
        options = {"maps": "isomap,laplacian", "landmarks": 300, "audit": False}
        de.map_sequences(table, path, label_column="label", **options)
        return
    rng = np.random.default_rng(0)
    groups = rng.integers(0, 20, size)
    profiles = rng.uniform(5, 20, (20, 12))[groups] + rng.normal(0, 1, (size, 12))
    names = {"ids": [f"gene{n}" for n in range(size)], "labels": [f"family {g}" for g in groups]}
    de.map_expression(profiles.astype(np.float32), path, k=20, audit=False, **names)


def seconds(step: Callable[[], Any]) -> float:
    gc.collect()
    start = time.perf_counter()
    step()
    return time.perf_counter() - start


def wait(condition: Callable[[], Any]) -> None:
    QApplication.processEvents()
    while not condition():
        time.sleep(0.002)
        QApplication.processEvents()


def new_window() -> tuple[Any, Any, list[int]]:
    """With its canvas, and a list that grows at each frame."""
    viewer, frames = napari.Viewer(), []
    viewer.window.resize(*WINDOW)
    QTest.qWait(300)
    canvas = window.canvas(viewer)
    canvas.frameSwapped.connect(lambda: frames.append(1))
    return viewer, canvas, frames


def time_napari(path: str) -> dict[str, float]:
    points, options, _ = map_layers(path)[-1]
    viewer, canvas, frames = new_window()

    def add() -> None:
        viewer.add_points(points, size=options["size"])
        wait(lambda: frames)

    times = {"add_points": seconds(add)}
    canvas.setUpdatesEnabled(False)
    layer = viewer.layers[0]
    layer.features = options["features"][["label"]]
    times["face_color"] = seconds(lambda: setattr(layer, "face_color", "label"))
    viewer.close()
    return times


def time_plugin(path: str) -> dict[str, float]:
    viewer, canvas, frames = new_window()

    def open_store() -> None:
        viewer.open(path, plugin="daskembed")
        wait(lambda: Session.of(viewer).layer is not None and canvas.updatesEnabled())
        frames.clear()
        canvas.update()
        wait(lambda: frames)

    times = {"open": seconds(open_store)}
    canvas.setUpdatesEnabled(False)
    session, docks = Session.of(viewer), viewer.window.dock_widgets
    explorer, inspector = docks["Explorer (daskembed)"], docks["Inspector (daskembed)"]
    table = session.records.table

    def search(text: str) -> None:
        explorer.query.setText(text)
        explorer.search()

    def neighbors_listed() -> None:
        wait(lambda: len(inspector.neighbors.listed.rows))

    # Neither column has been shown before, so nothing of it is cached.
    times["recolour by a number"] = seconds(
        lambda: session.color_by(table.select_dtypes("float").columns[0])
    )
    times["recolour by a label"] = seconds(lambda: session.color_by("original_label"))
    times["search by text"] = seconds(lambda: search("family 17"))
    outline = lasso_of_a_tenth(session)
    explorer.lasso.setChecked(True)
    times["lasso of a tenth"] = seconds(lambda: drag(canvas, outline))
    share = len(session.selection) / len(session.rows)
    if not 0.09 < share < 0.2:
        raise SystemExit(f"the lasso took {share:.0%} of the points")
    x, y = session.pointer.pixels(session.layer.data[:1])[:, 0]
    times["inspect"] = seconds(lambda: drag(canvas, [(x, y)]))
    start = time.perf_counter()
    neighbors_listed()
    times["inspect, and its exact neighbours"] = times["inspect"] + time.perf_counter() - start
    times["search by ID"] = seconds(lambda: search(table["id"].iloc[session.rows[-1]]))
    neighbors_listed()
    if session.records.store.kind == "sequences":
        sequence = session.records.store.sequences(session.rows[:1])[0][1:]
        times["search by sequence"] = seconds(
            lambda: (search(sequence), wait(lambda: session.query))
        )
    viewer.close()
    return times


def lasso_of_a_tenth(session: Session) -> np.ndarray:
    """A circle of 200 steps."""
    pixels = session.pointer.pixels(session.layer.data).T
    centre = pixels[np.hypot(*(pixels - np.median(pixels, axis=0)).T).argmin()]
    radius, turns = np.quantile(np.hypot(*(pixels - centre).T), 0.1), np.linspace(0, 2 * np.pi, 200)
    return centre + (radius + 1) * np.column_stack([np.cos(turns), np.sin(turns)])


def drag(canvas: Any, pixels: Any) -> None:
    points = [QPoint(round(x), round(y)) for x, y in pixels]
    QTest.mousePress(canvas, Qt.MouseButton.LeftButton, pos=points[0])
    for point in points[1:]:
        QTest.mouseMove(canvas, point)
    QTest.mouseRelease(canvas, Qt.MouseButton.LeftButton, pos=points[-1])


def report(times: pd.Series) -> None:
    print("| Step | Seconds | napari's | Seconds | Ratio | Target | Met |\n" + "|---" * 7 + "|")
    for step, own in times.drop(["add_points", "face_color"]).items():
        peer = "add_points" if step == "open" else "face_color"
        target = 1.5 if step == "open" else 0.5 if step.startswith("recolour") else 1
        ratio = own / times[peer]
        cells = f"{step} | {own:.2f} | `{peer}` | {times[peer]:.2f} | {ratio:.2f} | ≤ {target}"
        print(f"| {cells} | {'yes' if ratio <= target else 'no'} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--size", type=int, default=1_000_000)
    parser.add_argument("--kind", choices=["sequences", "expression"], default="sequences")
    parser.add_argument("--store", type=Path)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        path = arguments.store or Path(folder, "viewer.zarr")
        if not path.exists():
            make_store(path, arguments.kind, arguments.size)
        # The first round, which pays for imports and compiling, is dropped.
        rounds = [
            time_napari(str(path)) | time_plugin(str(path)) for _ in range(arguments.repeats + 1)
        ]
        store = de.open(path)
        print(f"{store.n_records:,} records ({store.kind}), maps: {', '.join(store.maps)}\n")
    report(pd.DataFrame(rounds[1:]).median())


if __name__ == "__main__":
    main()
