import io

import pandas as pd
import pypdf
import pytest

import daskembed as de

# The elements that are cut off by the page's edge, or are too narrow for a word.
OUT_OF_SIGHT = """all('main :is(td, th, dd, dt, select, .id)').filter((each) => {
    const { width, right } = each.getBoundingClientRect();
    const squeezed = width < 50 && each.textContent.length > 12;
    return width && (right > innerWidth || squeezed || each.scrollWidth > width + 2);
}).map((each) => each.outerHTML)"""
FOCUSED = "document.activeElement.textContent"


def suspects_of(store):
    evidence = store.evidence().join(store.table(["id"]))
    return evidence.query("verdict == 'suspect'").sort_values("score", ascending=False)


def test_suspects_are_whole_sortable_and_searchable(reader, crowd, crowd_report, width):
    suspects, ids = suspects_of(crowd), crowd.table()["id"]
    saved = reader.open(crowd_report).table("#suspects").set_index("id")
    assert set(saved.index) == set(suspects["id"]) and len(saved) > 40
    assert saved["audit_score"].astype(float).is_monotonic_decreasing
    assert saved["own_id"][suspects["id"]].tolist() == ids[suspects["own_record"]].tolist()
    listed = "#suspects td:first-child .id"
    reader.click("#suspects .pager button", "Last")
    assert reader.texts(listed)[-1] == saved.index[-1]
    reader.click("#suspects th button", "Record")
    assert (
        reader.texts(listed)
        == sorted(saved.index, key=lambda name: (name[:3], len(name), name))[:10]
    )
    reader.fill("#suspects input", saved.index[-1])
    assert reader.texts(listed) == [saved.index[-1]]


def test_ids_can_be_selected_and_copied(reader, crowd_report):
    reader.open(crowd_report)
    name, box = reader.texts("#suspects .id")[0], reader.box("#suspects .id")
    reader.browser.drag((box["left"] - 1, box["y"] + 8), (box["right"] + 1, box["y"] + 8))
    assert reader.js("getSelection().toString()").strip() == name
    assert not reader.texts("#panel h3")

    reader.search("seq2 seq1")
    reader.js("addEventListener('copy', (e) => (window.copied = e.clipboardData.getData('text')))")
    reader.click("#panel button", "Copy IDs")
    assert reader.js("window.copied") == "seq1\nseq2" and reader.text("#said") == "Copied 2 IDs."


def test_a_download_keeps_text_as_an_export_does(reader, parts, parts_report, tmp_path):
    reader.open(parts_report).search("status=ok")
    saved, columns = reader.table("#panel"), ["id", "label", "'=note/s"]
    exported = pd.read_csv(de.export(parts, tmp_path / "a.csv"), dtype=str, keep_default_na=False)
    expected = exported.query("status == 'ok'")[columns].reset_index(drop=True)
    pd.testing.assert_frame_equal(saved[columns], expected)


def test_findings_are_whole_and_lead_to_their_own_records(reader, crowd, crowd_report, width):
    findings, ids = crowd.findings(), crowd.table()["id"]
    saved = reader.open(crowd_report).table("#findings")
    assert saved["finding"].tolist() == findings["text"].tolist() and len(saved) > 60
    assert [set(text.split()) for text in saved["ids"]] == [
        set(ids[r]) for r in findings["records"]
    ]
    reader.click("#findings tbody tr:nth-child(7) td")
    assert set(reader.js("view.selectedSet().records", "view")) == set(findings["records"][6])

    reader.fill("#findings select", "conflict")
    reader.click("#findings tbody td", "701 identical")
    assert reader.text("#set-size") == "701 records" and reader.texts("#panel .id")[0] == "copy650"
    assert reader.pixels_of(de.output.label_colors(crowd)["family 1"])


def test_the_evidence_is_the_same_however_a_record_is_reached(reader, crowd, crowd_report, width):
    table, evidence = crowd.table(), crowd.evidence()
    reader.open(crowd_report).click("#suspects tbody tr:nth-child(2) .description")
    name, shown = reader.text("#panel h3 .id"), reader.text("#panel")
    (row,) = table.index[table["id"] == name]
    for side, text in zip(["own", "suggested"], reader.texts(".witnesses li"), strict=True):
        other = evidence.at[row, f"{side}_record"]
        assert side in text and f"{table['id'][other]} {table['label'][other]}" in text
    nearest = de.search(crowd, rows=[row]).iloc[0]
    first = reader.text(".neighbors li:first-child")
    assert first.startswith(nearest["id"]) and table["description"][nearest["row"]] in first
    identity = float(first.split("identity ≈")[1].split("%")[0]) / 100
    assert identity == pytest.approx(nearest.get("identity", 1 - nearest["distance"]), abs=0.02)
    assert reader.js(OUT_OF_SIGHT) == []
    assert reader.js("document.documentElement.scrollWidth") <= width

    reader.click("#panel button", "Clear")
    reader.search(name)
    assert reader.text("#panel") == shown


def test_no_menu_covers_a_heading_and_the_terms_are_explained(reader, crowd_report, width):
    reader.open(crowd_report, "map=laplacian")
    for section in "Methods", "Suspects":
        reader.click("nav a", section)
        heading = f"all('#{section.lower()} h2')[0]"
        box = reader.js(f"{heading}.getBoundingClientRect().toJSON()")
        assert reader.js(f"document.elementFromPoint({box['x'] + 5}, {box['y'] + 5}) === {heading}")
    assert reader.js("location.hash") == "#map=laplacian"
    assert {"confidence", "identity", "coverage"} <= set(reader.texts("#terms dt"))
    assert all(reader.texts(".verdicts dd")) and "family (" not in reader.text("#findings select")


def test_everything_works_by_keyboard(reader, crowd_report, width):
    reader.open(crowd_report)
    stops = "all('a, button, input, select, [tabindex]').filter((each) => each.tabIndex >= 0)"
    assert reader.js(f"{stops}.length") < 70
    reader.focus("#classes [tabindex='0']")
    reader.press("ArrowDown Enter")
    name = reader.text("#isolation b")
    assert reader.js(FOCUSED).startswith(name)
    reader.press("Enter")
    assert reader.js(FOCUSED).startswith(name) and not reader.texts("#isolation b")

    second, third = reader.texts("#suspects td:first-child .id")[1:3]
    reader.focus("#suspects tbody tr")
    reader.press("ArrowDown Enter")
    assert reader.js("document.activeElement.id") == "panel"
    assert 0 <= reader.js("panel.getBoundingClientRect().top") < 600
    reader.press("Tab Tab Enter")
    assert reader.text("#panel h3 .id") == third and reader.js(FOCUSED) == "Next"
    reader.back()
    reader.back()
    assert reader.js(FOCUSED).startswith(second)

    reader.focus("#canvas")
    reader.press("+ ArrowRight")
    assert reader.js("camera.camera()", "camera") == {"x": 0.55, "y": 0.5, "zoom": 2}


def test_print_keeps_every_suspect_and_its_evidence(reader, crowd, crowd_report):
    pages = pypdf.PdfReader(io.BytesIO(reader.open(crowd_report).browser.pdf())).pages
    printed = "".join("".join(page.extract_text().split()) for page in pages)
    suspects, ids = suspects_of(crowd), crowd.table()["id"]
    assert all(f"suggested:{name}," in printed for name in ids[suspects["suggested_record"]])


def test_neighbours_under_another_distance_are_aligned(reader, tmp_path):
    table = de.datasets.make_tree_sequences(30, 60, letters="ACDEFGHIKLMNPQRSTVWY")
    path = tmp_path / "proteins.zarr"
    store = de.map_sequences(table[["id", "sequence"]], path, metric="local", maps="isomap")
    reader.open(de.report(store, tmp_path / "r.html"), "record=17")
    hit = de.search(store, rows=[17]).iloc[2]
    figures = f"identity {hit['identity']:.1%}, coverage {hit['coverage']:.0%}"
    assert figures in reader.text(".neighbors li:nth-child(3)")
