"""A real napari window, on an X server of its own where there is no display."""

import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

import daskembed as de

MARKUP = "<script>alert(1)</script><b>x</b>"


@pytest.fixture(scope="session")
def qapp(tmp_path_factory):
    os.environ["NAPARI_CONFIG"] = str(tmp_path_factory.mktemp("napari") / "settings.yaml")
    if sys.platform == "linux" and not os.environ.get("DISPLAY"):
        if not shutil.which("Xvfb"):
            pytest.fail("these tests need Xvfb; docs/viewer.md lists the system packages")
        # The server picks a free display, and ends when this process lets go of it.
        options = "-displayfd 1 -screen 0 1600x1000x24 -nolisten tcp -terminate"
        server = subprocess.Popen(
            ["Xvfb", *options.split()], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        )
        os.environ.update(DISPLAY=f":{int(server.stdout.readline())}", QT_QPA_PLATFORM="xcb")
    from napari.qt import get_qapp

    yield get_qapp()


@pytest.fixture(scope="session")
def parts():
    """Four families with a few wrong labels, one empty record, and a label that is markup."""
    table = de.datasets.make_sequences(160, 80, 4, mislabelled=0.04, seed=3)
    table = table.replace("family 4", MARKUP)
    table.loc[5, "sequence"] = ""
    table["note"] = np.where(table.index % 40 == 7, "Strong Promoter", "")
    return table


@pytest.fixture(scope="session")
def _sequence_store(parts, tmp_path_factory):
    path = tmp_path_factory.mktemp("stores") / "parts.zarr"
    return de.map_sequences(parts, path, maps="isomap,laplacian", label_column="label").path


@pytest.fixture(scope="session")
def _gene_store(tmp_path_factory):
    path = tmp_path_factory.mktemp("stores") / "genes.zarr"
    genes = de.datasets.make_profiles()[::5].drop(columns="label")
    return de.map_expression(genes, path, k=4, measure="pccf").path


@pytest.fixture
def sequence_store(_sequence_store, tmp_path):
    return str(shutil.copytree(_sequence_store, tmp_path / "parts.zarr"))


@pytest.fixture
def gene_store(_gene_store, tmp_path):
    return str(shutil.copytree(_gene_store, tmp_path / "genes.zarr"))


@pytest.fixture(scope="session")
def _viewer(qapp):
    import napari

    viewer = napari.Viewer()
    yield viewer
    viewer.close()


@pytest.fixture
def user(_viewer, qtbot):
    """Tests share one window, as it is slow to make."""
    yield User(_viewer, qtbot)
    _viewer.layers.clear()
    qtbot.wait(1)


class User:
    """Works the window with the mouse and the keyboard."""

    def __init__(self, viewer, qtbot):
        self.viewer, self.bot = viewer, qtbot

    def open(self, path):
        layers = self.viewer.open(path, plugin="daskembed")
        self.find_docks(layers)
        return self

    def find_docks(self, layers):
        from napari_daskembed import window

        docks = self.viewer.window.dock_widgets
        self.wait(lambda: "Inspector (daskembed)" in docks)
        self.explorer, self.inspector, self.table, self.run = (
            docks[f"{name} (daskembed)"] for name in ("Explorer", "Inspector", "Table", "Run")
        )
        self.session, self.canvas = self.explorer.session, window.canvas(self.viewer)
        self.wait(lambda: self.session.layer in layers and self.canvas.updatesEnabled())
        self.canvas.window().activateWindow()
        self.wait(self.canvas.isActiveWindow)
        self.canvas.setFocus()
        self.explorer.lasso.setChecked(False)

    def wait(self, condition):
        self.bot.waitUntil(lambda: bool(condition()), timeout=60_000)

    def press(self, keys):
        from qtpy.QtGui import QKeySequence
        from qtpy.QtTest import QTest

        for key in keys.split():
            QTest.keySequence(self.canvas.window().focusWidget(), QKeySequence(key))

    def choose(self, box, text):
        from qtpy.QtCore import Qt

        box.showPopup()
        box.view().setCurrentIndex(box.model().index(box.findText(text), 0))
        self.bot.keyClick(box.view(), Qt.Key.Key_Return)
        assert box.currentText() == text

    def search(self, text):
        from qtpy.QtCore import Qt

        self.explorer.query.setText(text)
        self.bot.keyClick(self.explorer.query, Qt.Key.Key_Return)

    def drag(self, *pixels, shift=False):
        from qtpy.QtCore import QPoint, Qt

        left, keys = Qt.MouseButton.LeftButton, Qt.KeyboardModifier
        held = keys.ShiftModifier if shift else keys.NoModifier
        points = [QPoint(round(x), round(y)) for x, y in pixels]
        self.bot.mousePress(self.canvas, left, held, points[0])
        for point in points[1:]:
            self.bot.mouseMove(self.canvas, point)
        self.bot.mouseRelease(self.canvas, left, held, points[-1])

    def drawn_at(self):
        """Each point's pixel, by the transforms that the GPU is given."""
        self.viewer.screenshot(flash=False)
        layer = self.session.layer
        node = self.viewer.window._qt_viewer.layer_to_visual[layer].node
        mapped = node.get_transform("visual", "canvas").map(layer.data[:, ::-1].astype(float))
        return mapped[:, :2] / mapped[:, 3:]

    def pixels_of_color(self, color):
        picture = self.viewer.screenshot(flash=False)[..., :3].astype(int)
        return int((abs(picture - list(bytes.fromhex(color[1:]))).max(axis=2) <= 2).sum())

    def type_name(self, name):
        from qtpy.QtCore import Qt

        self.press("E")
        field = self.canvas.window().focusWidget()
        self.bot.keyClicks(field, name)
        self.bot.keyClick(field, Qt.Key.Key_Return)

    def entry(self, name):
        return next(entry for entry in self.explorer.legend.entries() if entry.name == name)

    def facts(self):
        return self.inspector.facts.toPlainText()

    def neighbors(self):
        self.wait(lambda: len(self.inspector.neighbors.listed.table))
        return self.inspector.neighbors.listed.table

    def finish_job(self):
        self.wait(lambda: self.run.job is None and self.canvas.updatesEnabled())
        return self.run.log.toPlainText()
