import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from Bio import SeqIO
from Bio.Seq import reverse_complement
from matplotlib.image import imread
from matplotlib.path import Path as Polygon
from qtpy.QtCore import QPoint, Qt
from qtpy.QtGui import QTextDocumentFragment
from qtpy.QtWidgets import QLabel, QToolTip
from rapidfuzz.distance import Levenshtein

import daskembed as de
from daskembed.output.colors import label_colors


def test_labels_are_drawn_in_their_colours_and_the_legend_hides_and_selects(user, sequence_store):
    user.open(sequence_store)
    color, labels = label_colors(sequence_store)["family 2"], de.open(sequence_store).table().label
    legend, item = user.explorer.legend, user.entry("family 2")
    assert user.pixels_of_color(color) > 20
    assert item.text(2) == str((labels == "family 2").sum())

    item.setCheckState(0, Qt.CheckState.Unchecked)
    assert user.pixels_of_color(color) == 0
    user.press("L")
    width, height = user.canvas.width(), user.canvas.height()
    user.drag((1, 1), (width - 1, 1), (width - 1, height - 1), (1, height - 1))
    assert set(labels[user.session.selection]) == set(labels) - {"family 2"}

    legend.show_all()
    place = legend.visualItemRect(user.entry("family 2")).center()
    user.bot.mouseClick(legend.viewport(), Qt.MouseButton.LeftButton, pos=place)
    assert user.session.selection.tolist() == labels.index[labels == "family 2"].tolist()
    assert user.pixels_of_color(color) > 20


def test_colouring_by_a_number_follows_its_order(user, sequence_store):
    user.open(sequence_store).choose(user.explorer.columns, "audit_score")
    layer = user.session.layer
    green = layer.face_color[np.argsort(layer.features["audit_score"]), 1]
    assert (np.diff(green) <= 0).all() and green[0] > green[-1] + 0.5


@pytest.mark.parametrize("dims", [2, 3])
def test_the_lasso_takes_the_points_that_are_drawn_inside_it(user, gene_store, dims):
    de.embed(gene_store, "pcaf", dims=dims)
    user.open(gene_store).explorer.show_map("pcaf")
    assert user.viewer.dims.ndisplay == dims
    user.viewer.scene.camera.zoom *= 1.2
    user.viewer.scene.camera.center = (0, 40, -30)
    drawn = user.drawn_at()
    assert abs(user.session.pointer.pixels(user.session.layer.data).T - drawn).max() < 1

    corners = np.array([(30, 30), (500, 60), (300, 300), (560, 560), (40, 620)])
    user.press("L")
    user.drag(*corners)
    shape = Polygon(np.vstack([corners, corners[:1]]), closed=True)
    sure, maybe = sorted(
        (set(np.flatnonzero(shape.contains_points(drawn, radius=r))) for r in (-4, 4)), key=len
    )
    chosen = user.session.selection
    assert 20 < len(sure) < 280 and sure <= set(chosen) <= maybe
    assert user.table.view.listed.rows.tolist() == chosen.tolist()
    assert user.viewer.scene.camera.center == pytest.approx((0, 40, -30), abs=1e-3)

    user.choose(user.explorer.maps, "pcafo")
    assert [layer.name for layer in user.session.layers() if layer.visible] == ["pcafo"]
    expected = de.open(gene_store).coordinates("pcafo", chosen)
    assert np.array_equal(user.viewer.layers["selection"].data[:, ::-1], expected)
    assert abs(user.session.pointer.pixels(user.session.layer.data).T - user.drawn_at()).max() < 1


def test_clicks_select_and_the_table_sorts_and_narrows(user, gene_store):
    drawn = user.open(gene_store).drawn_at()
    left, right = drawn[:, 0].argmin(), drawn[:, 0].argmax()
    user.drag(drawn[left])
    user.drag(drawn[right], shift=True)
    assert set(user.session.selection) == {left, right}
    user.drag((2, 2))
    view = user.table.view
    assert len(user.session.selection) == 0 and len(view.listed.rows) == len(drawn)
    for _ in range(2):
        view.horizontalHeader().sectionClicked.emit(view.listed.names.index("fit"))
    view.selectRow(0)
    assert user.session.selection.tolist() == [de.open(gene_store).table()["fit"].idxmax()]
    assert len(view.listed.rows) == len(drawn)


def test_search_by_ids_text_and_sequence(user, sequence_store, parts):
    user.open(sequence_store)
    for text, rows in {"SEQ1": [0], "seq12, seq3": [2, 11], "g promo": [7, 47, 87, 127]}.items():
        user.search(text)
        assert user.session.selection.tolist() == rows
    user.search("seq2 absent")
    assert user.session.selection.tolist() == [1] and "'absent'" in user.explorer.message.text()
    user.search("length > 80")
    assert user.session.selection.tolist() == parts.index[parts.sequence.str.len() > 80].tolist()
    user.search("nothing like it")
    assert "No record matches" in user.explorer.message.text()

    sequence = parts.sequence[20][:-2]
    user.search(f">pasted 1\n{sequence[:30].lower()}\n{sequence[30:].replace('T', 'U')}\n")
    user.wait(lambda: user.session.query)
    assert user.session.selection[0] == 20
    assert "2 edits" in user.inspector.alignment.toPlainText()

    user.search("seq6")
    assert "status: empty sequence" in user.facts()


def test_the_inspector_lists_joins_and_aligns_the_true_neighbours(user, sequence_store, parts):
    shutil.rmtree(Path(sequence_store, "distances"))  # the matrix is never needed
    user.open(sequence_store).search("seq31")
    own, hits = parts.sequence[30], user.neighbors()
    true = parts.sequence.drop(30).map(lambda other: Levenshtein.normalized_distance(own, other))
    assert hits["distance"].tolist() == pytest.approx(true.nsmallest(10).tolist())
    lines = user.viewer.layers["neighbours"].data
    ends = de.open(sequence_store).coordinates("isomap", hits["row"].to_numpy())
    assert np.allclose(lines.sum(axis=1)[:, ::-1], ends, atol=1e-6)

    user.inspector.neighbors.selectRow(4)
    edits = Levenshtein.distance(own, parts.sequence[hits["row"][4]])
    title = user.inspector.alignment.toPlainText().splitlines()[0]
    assert hits["id"][4] in title and title.endswith(f": {edits} edits")


def test_a_neighbour_on_the_other_strand_is_aligned_on_that_strand(user, parts, tmp_path):
    sequences = [*parts.sequence[10:30], reverse_complement(parts.sequence[10])]
    store = de.map_sequences(sequences, tmp_path / "s.zarr", maps="isomap", both_strands=True)
    user.open(store.path).session.select([0])
    assert user.neighbors().loc[0, ["row", "strand"]].tolist() == [20, "-"]
    title = user.inspector.alignment.toPlainText().splitlines()[0]
    assert "reverse complement" in title and title.endswith(": 0 edits")


def test_genes_show_their_curves_and_the_neighbour_map(user, gene_store):
    store = de.open(gene_store)
    table, profiles = store.table(), store.profiles()
    user.open(gene_store).session.select([12])
    curves = user.inspector.genes.curves
    f_points = de.f_points(profiles)
    assert np.allclose(curves.f_points.collections[0].get_segments()[0][:, 1], f_points[12])
    members = table["cluster"] == table["cluster"][12]
    assert np.allclose(curves.f_points.lines[0].get_ydata(), f_points[members].mean(axis=0))
    scores = (profiles - profiles.mean(axis=1, keepdims=True)) / profiles.std(axis=1, keepdims=True)
    assert np.allclose(curves.profiles.collections[0].get_segments()[0][:, 1], scores[12])
    assert np.allclose(curves.profiles.lines[0].get_ydata(), scores[members].mean(0), atol=1e-4)

    user.explorer.neighbor_map.click()
    layer, points = user.viewer.layers["neighbour map"], user.session.layer.data
    nearest = np.argsort(-np.corrcoef(f_points), axis=1)
    red = layer.edge_color[:, 0] > layer.edge_color[:, 2]
    for lines, rank in (layer.data[red], 1), (layer.data[~red], 2):
        assert np.allclose(lines.sum(axis=1), points[nearest[:, rank]], atol=1e-6)
    user.explorer.neighbor_map.click()
    assert "neighbour map" not in user.viewer.layers


def test_markup_in_a_label_stays_text(user, sequence_store, parts):
    markup = next(label for label in parts.label if label.startswith("<script>"))
    user.open(sequence_store).session.hide((parts.label != markup).to_numpy())
    place = np.flatnonzero(user.session.layer.shown)[0]
    user.bot.mouseMove(user.canvas, QPoint(*map(round, user.drawn_at()[place])))
    user.wait(QToolTip.isVisible)
    assert QTextDocumentFragment.fromHtml(QToolTip.text()).toPlainText().endswith(markup)
    user.session.select([user.session.rows[place]])
    assert markup in user.facts()
    assert user.table.view.listed.index(0, 1).data() == markup
    assert user.entry(markup)
    labels = user.canvas.window().statusBar().findChildren(QLabel)
    assert {label.textFormat() for label in labels} == {Qt.TextFormat.PlainText}


def test_the_selection_and_the_view_are_exported(user, sequence_store, parts, tmp_path):
    user.open(sequence_store).search("promoter")
    for name in "chosen.fasta", "chosen.csv":
        user.explorer.export(str(tmp_path / name))
    chosen = parts[parts.note != ""]
    records = SeqIO.parse(tmp_path / "chosen.fasta", "fasta")
    assert [str(record.seq) for record in records] == chosen.sequence.tolist()
    assert pd.read_csv(tmp_path / "chosen.csv")["id"].tolist() == chosen.id.tolist()

    user.search("")
    user.explorer.save_picture(str(tmp_path / "view.png"))
    picture, shown = imread(tmp_path / "view.png"), user.viewer.screenshot(flash=False)
    same = np.isclose(picture[:, : shown.shape[1], :3] * 255, shown[..., :3], atol=1)
    assert 0.98 < same.mean() < 1  # but for the names
    assert picture[:, shown.shape[1] :, :3].min() < 0.1  # the legend
    user.explorer.save_picture(str(tmp_path / "absent" / "view.png"))
    assert "cannot write" in user.explorer.message.text()


def test_damage_met_later_is_told(user, sequence_store):
    Path(sequence_store, "neighbors/indices/c/0/0").write_bytes(b"cut")
    user.open(sequence_store).search("seq1")
    user.wait(lambda: "neighbors/indices/c/0/0" in user.explorer.message.text())


def test_naparis_own_controls_switch_select_and_cannot_spoil_a_map(user, sequence_store):
    layers = user.open(sequence_store).viewer.layers
    layers["laplacian"].visible = True
    assert user.explorer.maps.currentText() == "laplacian" and not layers["isomap"].visible
    layers["laplacian"].selected_data = {4, 5}
    user.wait(lambda: user.session.selection.tolist() == [4, 6])  # record 5 has no point

    layers["laplacian"].remove([0])
    user.wait(lambda: len(user.session.layer.data) == 159)
    assert sorted(layer.name for layer in user.session.layers()) == ["isomap", "laplacian"]
    layers.remove("laplacian")
    user.wait(lambda: user.session.layer is layers["isomap"])


def test_two_stores_share_a_window(user, sequence_store, gene_store):
    user.open(sequence_store).search("seq160")
    user.open(gene_store)
    assert len(user.session.selection) == 0 and user.explorer.columns.currentText() == "cluster"
    user.viewer.layers["isomap"].visible = True
    assert len(user.table.view.listed.rows) == 160
    assert [layer.name for layer in user.session.layers() if layer.visible] == ["isomap"]


def test_genes_show_conditions_a_heatmap_and_enriched_sets(user, conditions):
    panes = user.open(conditions.path).inspector.genes
    user.search("gene7")
    assert [text.get_text() for text in panes.curves.profiles.get_legend().texts] == ["wt", "mut"]
    assert len(panes.curves.profiles.collections[1].get_segments()[0]) == 4

    user.press("G")
    panes.setCurrentWidget(panes.heatmap)
    drawn = panes.heatmap.axes.images[0].get_array()
    assert drawn.shape == (50, 8) and (drawn[:, 3] > drawn[:, 0]).all()
    panes.setCurrentWidget(panes.sets)
    assert panes.sets.listed.index(0, 1).data() == "<rising>"
    panes.sets.doubleClicked.emit(panes.sets.listed.index(0, 1))
    assert user.session.selection.tolist() == list(range(30))
    panes.setCurrentWidget(panes.curves)
