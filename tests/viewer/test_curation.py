import os

import napari
import napari_daskembed

import daskembed as de


def suspects(path):
    evidence = de.open(path).evidence().query("verdict == 'suspect'")
    return evidence.sort_values("score", ascending=False).index.tolist()


def test_a_curation_from_the_keyboard_outlives_the_window(user, sequence_store, parts, monkeypatch):
    first, second, third, fourth = suspects(sequence_store)[:4]
    windows = []
    monkeypatch.setattr(napari, "run", lambda: windows.append(napari.current_viewer()))
    napari_daskembed.view(sequence_store)
    earlier = type(user)(windows[0], user.bot)
    earlier.find_docks(list(windows[0].layers))

    earlier.press("N")
    assert earlier.session.selection.tolist() == [first]
    earlier.press("A R")
    earlier.type_name("a new brand")  # has the letters of every shortcut but one
    assert earlier.session.selection.tolist() == [fourth]
    earlier.press("A Ctrl+Z")
    assert earlier.session.selection.tolist() == [fourth]

    expected = parts.label.copy()
    expected[[first, third]] = parts.family[first], "a new brand"
    saved = de.open(sequence_store).table()
    assert saved.label.tolist() == expected.tolist()
    assert saved.original_label.tolist() == parts.label.tolist()
    assert saved.review[[first, second, third, fourth]].tolist() == [
        "accepted",
        "rejected",
        "set",
        "",
    ]
    for layer in earlier.session.layers():
        assert layer.features["label"].tolist() == expected.drop(5).tolist()
    assert earlier.entry("a new brand").rows.tolist() == [third]
    earlier.viewer.close()

    user.open(sequence_store).press("N")
    assert user.session.selection.tolist() == [fourth]
    assert "undone" in user.facts()
    user.choose(user.inspector.curation.queues, "Reviewed")
    user.press("N N")
    assert user.facts().startswith(f"{parts.id[third]}: a new brand")
    user.press("Ctrl+Z Ctrl+Z Ctrl+Z")
    assert de.open(sequence_store).table().label.tolist() == parts.label.tolist()
    assert user.session.layer.features["label"].tolist() == parts.label.drop(5).tolist()
    assert not user.inspector.curation.undo.isEnabled()


def test_a_selection_is_relabelled_in_one_step(user, gene_store):
    user.open(gene_store).session.select(range(40, 90))
    user.session.color_by("label")
    user.type_name("early")
    assert de.open(gene_store).table().query("label == 'early'").index.tolist() == [*range(40, 90)]
    colors = user.session.layer.face_color
    assert (colors[40:90] == colors[40]).all() and (colors[39] != colors[40]).any()
    user.press("Ctrl+Z")
    assert set(de.open(gene_store).table().label) == {""}


def test_accepted_labels_are_seen_by_the_next_audit(user, sequence_store, parts):
    wrong = suspects(sequence_store)
    assert set(wrong) == set(parts.index[parts.label != parts.family]) - {5}
    user.open(sequence_store).session.select(range(len(parts)))
    user.press("A")
    user.run.audit.click()
    user.finish_job()
    assert user.inspector.curation.progress.text() == "The audit has 0 suspects to review."
    for queue in "Suspects", "Unlabelled":
        user.choose(user.inspector.curation.queues, queue)
        assert user.inspector.curation.progress.text() == "0 of 0 left to review."


def test_a_read_only_store_opens_and_says_so(user, sequence_store, monkeypatch):
    # Permissions would not bind root, as which CI may run.
    access = os.access
    monkeypatch.setattr(
        os, "access", lambda path, mode: mode != os.W_OK and access(path, mode), raising=True
    )
    user.open(sequence_store).press("N A R")
    assert "read-only" in user.inspector.curation.message.text()
    assert len(user.session.selection) == 1 and not user.run.recluster.isEnabled()
    assert de.open(sequence_store).edits.history().empty


def test_a_sweep_leaves_earlier_decisions_alone(user, sequence_store, parts):
    first = suspects(sequence_store)[0]
    user.open(sequence_store).press("N R")
    user.session.select(range(len(parts)))
    user.press("A")
    labels = de.open(sequence_store).table().label.drop(5)
    assert labels.index[labels != parts.family.drop(5)].tolist() == [first]


def test_no_edit_goes_to_a_store_that_was_overwritten(user, sequence_store, parts):
    user.open(sequence_store).press("N")
    de.map_sequences(parts[::-1], sequence_store, maps="isomap", audit=False, overwrite=True)
    user.press("A")
    assert "has changed since it was opened" in user.inspector.curation.message.text()
    assert de.open(sequence_store).edits.history().empty


def test_a_key_acts_once_after_its_dock_was_closed_and_opened_again(user, sequence_store):
    closed, first = user.open(sequence_store).inspector, suspects(sequence_store)[0]
    user.viewer.window.remove_dock_widget(closed)
    user.open(sequence_store).press("N A")
    assert user.inspector is not closed
    assert de.open(sequence_store).edits.history()["row"].tolist() == [first]
