import shutil

import numpy as np
import pytest
from Bio.Seq import reverse_complement
from matplotlib.image import imread
from qtpy.QtCore import Qt, QTimer
from qtpy.QtWidgets import QApplication

import daskembed as de

RANKS = ["phylum", "family", "genus"]


@pytest.fixture
def path(taxonomy, tmp_path):
    return str(shutil.copytree(taxonomy.path, tmp_path / "reference.zarr"))


def lineage(path, row):
    return de.open(path).table(RANKS, [row]).iloc[0].tolist()


def names_written(user):
    user.bot.wait(5)
    return {name.text for name in user.session.names.written}


def test_it_opens_on_the_best_map_with_names_on_the_islands(user, path, taxonomy, tmp_path):
    quality, genera = taxonomy.summary("quality"), taxonomy.table()["genus"]
    user.open(path)
    assert user.explorer.maps.currentText() == max(
        quality, key=lambda m: quality[m]["trustworthiness"]
    )
    user.choose(user.explorer.maps, "tsne")
    assert user.session.column == "genus" and names_written(user) == set(genera)
    drawn = user.drawn_at()
    for name in user.session.names.written:
        gaps = np.hypot(*(drawn - (name.box.center().x(), name.box.bottom())).T)
        assert genera[np.argsort(gaps)[:5]].mode()[0] == name.text

    user.explorer.save_picture(str(tmp_path / "named.png"))
    user.explorer.names.click()
    user.explorer.save_picture(str(tmp_path / "bare.png"))
    assert not names_written(user)
    assert (imread(tmp_path / "named.png") != imread(tmp_path / "bare.png")).any()
    user.explorer.names.click()


def test_the_legend_unfolds_and_hides_at_any_rank(user, path, taxonomy):
    table = taxonomy.table()
    user.open(path).choose(user.explorer.maps, "tsne")
    user.choose(user.explorer.columns, "phylum")
    user.entry("Alphaota").setExpanded(True)
    user.entry("Alpharodaceae").setExpanded(True)
    assert user.entry("Alpharodella").text(2) == str((table["genus"] == "Alpharodella").sum())
    user.entry("Alpharodella").setCheckState(0, Qt.CheckState.Unchecked)
    assert user.session.layer.shown.tolist() == (table["genus"] != "Alpharodella").tolist()
    assert user.entry("Alphaota").checkState(0) == Qt.CheckState.PartiallyChecked

    user.search("phylum=betaota")
    user.explorer.legend.show_only_chosen()
    assert names_written(user) == {"Betarodaceae", "Betacoccaceae"}
    user.choose(user.explorer.maps, "isomap")
    assert user.session.layer.shown.tolist() == (table["phylum"] == "Betaota").tolist()


def test_a_lineage_is_edited_at_any_rank_with_completion(user, path):
    editor = user.open(path).inspector.curation.editor
    user.search("AB5")
    assert editor.ranks.currentText() == "phylum" and "Suspect phylum" in user.facts()
    user.press("PgDown PgDown E")
    user.bot.keyClicks(editor.name, "alpharod")
    offered = editor.name.completer().popup()
    assert offered.isVisible() and offered.model().rowCount() == 2
    for key in Qt.Key.Key_Down, Qt.Key.Key_Return:
        user.bot.keyClick(offered, key)
    assert lineage(path, 5) == ["Alphaota", "Alpharodaceae", "Alpharodella"]
    assert "Alphaota > Alpharodaceae > Alpharodella" in user.inspector.curation.message.text()
    assert editor.name.text() == "" and len(de.open(path).edits.history()) == 1

    user.search("AB6")
    user.press("PgUp")
    user.type_name("Alpharod")  # a new name, which an old one begins with
    assert lineage(path, 6)[:2] == ["Alphaota", "Alpharod"]
    user.press("Ctrl+Z")
    assert user.session.records.table.loc[6, RANKS].tolist() == lineage(path, 7)


def test_a_new_selection_clears_messages_and_typed_names(user, path):
    curation = user.open(path).inspector.curation
    user.press("N A E")
    user.bot.keyClicks(curation.editor.name, "half a na")
    assert curation.message.text().startswith("Accepted AB")
    user.drag(user.drawn_at()[120])
    assert curation.message.text() == curation.editor.name.text() == ""
    assert user.explorer.message.text().startswith("Selected 1 of")


def test_one_key_reviews_a_whole_finding(user, path):
    user.open(path).search("AB41")
    assert "Shift+A" in user.inspector.curation.finding.text()
    user.press("Shift+A")
    assert [lineage(path, row) for row in range(40, 44)] == [lineage(path, 45)] * 4
    user.press("Ctrl+Z")
    user.choose(user.inspector.curation.queues, "Suspects that share a mistake")
    assert user.session.selection.tolist() == [40, 41, 42, 43]
    user.press("R")
    assert de.open(path).edits.current()["review"].to_dict() == dict.fromkeys(
        range(40, 44), "rejected"
    )


def test_a_pasted_sequence_is_classified(user, path, reference):
    user.open(path).search(reverse_complement(reference[1]["sequence"][130]))
    user.wait(lambda: user.session.query)
    assert "genus: Betacoccella (" in user.facts() and "phylum: Betaota (" in user.facts()
    nearest = user.neighbors().iloc[0]
    assert nearest[["id", "identity", "coverage"]].tolist() == ["AB130", "100.0%", "100.0%"]
    assert "reverse complement" in user.inspector.alignment.toPlainText()
    user.search("Escherichia")
    assert "No record matches" in user.explorer.message.text()


def test_a_key_selects_a_records_group(user, path, taxonomy):
    groups = taxonomy.table()["group"]
    user.open(path).search("AB41")
    user.press("G")
    assert user.session.selection.tolist() == groups.index[groups == groups[41]].tolist()


def test_the_corrected_reference_is_exported_whole(user, path, reference, tmp_path):
    source, table = reference
    user.open(path).search("AB90")
    user.press("A")

    def answer():
        dialog = QApplication.activeModalWidget()
        dialog.selectFile(str(tmp_path / "corrected"))
        dialog.accept()

    QTimer.singleShot(0, answer)
    user.explorer.reference.click()
    expected = source.read_text().replace(f"AB90 {table.lineage[90]}", f"AB90 {table.true[90]}")
    assert (tmp_path / "corrected.fasta").read_text() == expected
    assert user.explorer.message.text().endswith("with 1 corrected.")
