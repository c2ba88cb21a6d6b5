import shutil

import numpy as np
import pytest

import daskembed as de
from daskembed.output import label_colors
from daskembed.output.report import data as report_data

# The trace that holds the most markers is the map itself.
POINTS = "$('plot').data.filter(t => t.marker).sort((a, b) => b.x.length - a.x.length)[0]"
NO_WEBGL = """
const original = HTMLCanvasElement.prototype.getContext;
HTMLCanvasElement.prototype.getContext = function (kind, ...rest) {
  return kind.includes("webgl") ? null : original.call(this, kind, ...rest);
};"""


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=chromium, args=["--enable-unsafe-swiftshader"]
        )


@pytest.fixture
def show(browser, tmp_path):
    """Opens a store's report offline. Any request, dialog or error on the page fails the test."""
    context, faults = browser.new_context(offline=True), []

    def open_report(store, script=""):
        url, page = de.report(store, tmp_path / "report.html").as_uri(), context.new_page()
        page.on("request", lambda request: request.url == url or faults.append(request.url))
        page.on("console", lambda message: message.type != "error" or faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.add_init_script(script)
        page.goto(url)
        page.wait_for_selector("body.drawn")
        return page

    yield open_report
    context.close()
    assert not faults


def test_the_map_of_sequences(parts, show):
    page, table, colors = show(parts), parts.table(), label_colors(parts)
    page.select_option("#map-choice", label="Laplacian Eigenmaps")
    points = page.evaluate(POINTS)
    rows = points["customdata"]
    assert sorted(rows) == np.flatnonzero(table["status"] == "ok").tolist()
    np.testing.assert_array_equal(
        np.c_[points["x"], points["y"]], parts.coordinates("laplacian", rows)
    )
    assert points["marker"]["color"] == [colors[label] for label in table["label"][rows]]

    names = page.locator("#legend .name").all_text_contents()
    assert set(names) == {label or "no label" for label in table["label"]}
    assert page.locator("main img").count() == 0
    page.locator("#legend .entry", has_text="=1+1").click()
    assert set(table["label"][page.evaluate(POINTS)["customdata"]]) == {"=1+1"}
    page.select_option("#color-choice", "shift")
    points = page.evaluate(POINTS)
    assert points["marker"]["color"] == [row / 4 - 10 for row in points["customdata"]]

    page.locator("#plot .point").last.hover(force=True)
    assert page.locator("#tip b").text_content() in set(table["id"])
    page.fill("#search", "<B>TWO")
    assert page.locator("#selection h3").text_content() == "<b>two words"


def test_suspects_sort_and_lead_to_their_evidence(parts, show):
    page, ids, evidence = show(parts), parts.table()["id"], parts.evidence()
    suspects = evidence.query("verdict == 'suspect'").sort_values(
        "score", ascending=False, kind="stable"
    )
    assert {20, 40, 60} <= set(suspects.index)
    listed = page.locator("#suspects td:nth-child(2) button")
    assert listed.all_text_contents() == ids[suspects.index].tolist()
    for _ in range(2):
        page.get_by_role("button", name="Rank").click()
    assert listed.all_text_contents() == ids[suspects.index[::-1]].tolist()

    listed.first.click()
    witnesses = suspects.iloc[-1][["own_record", "suggested_record"]].tolist()
    assert page.locator("#selection .name").all_text_contents() == ids[witnesses].tolist()
    trust = parts.summary("quality")["isomap"]["trustworthiness"]
    assert f"{trust:.3f}" in page.locator("#quality").text_content()


def test_genes_without_webgl(genes, show):
    page = show(genes, NO_WEBGL)
    assert page.locator("#plot .point").count() == 149
    page.select_option("#view-choice", "02")
    points = page.evaluate(POINTS)
    np.testing.assert_array_equal(
        points["y"], genes.coordinates("pcaf", points["customdata"])[:, 2]
    )

    page.check("#show-links")
    lines = np.reshape(page.evaluate("$('plot').data[1].customdata"), (-1, 3))
    true = genes.distances(range(149), range(149)).compute() + 9 * np.eye(149)
    np.testing.assert_allclose(true[lines[:, 0], lines[:, 1]], true.min(1)[lines[:, 0]], atol=1e-6)
    assert len(lines) == 149

    summary = genes.summary("clusters/profiles")
    assert page.locator(".card .profile .main-svg .cartesianlayer").count() == summary["k"]
    silhouettes = [tried["silhouette"] for tried in summary["evidence"]]
    assert page.evaluate("$('evidence').data[0].y") == silhouettes
    d1 = genes.summary("validation")["pcaf"]["d1"]
    assert page.evaluate("$('d1').data[0].y") == pytest.approx(d1, abs=1e-4)
    page.locator(".card .record").first.click()
    page.wait_for_selector("#selection .profile .main-svg")


def test_genes_in_three_dimensions(genes, show):
    page = show(genes)
    if not page.evaluate("hasWebGL"):
        pytest.skip("this Chromium has no WebGL")
    points = page.evaluate(POINTS)
    np.testing.assert_array_equal(
        points["z"], genes.coordinates("pcaf", points["customdata"])[:, 2]
    )
    assert page.locator("#plot canvas").count()


def test_a_sample_keeps_the_suspects_and_says_so(editable, show, monkeypatch):
    monkeypatch.setattr(report_data, "MOST_POINTS", 10)
    editable.edits.set_label(20, "<i>mended")
    page = show(editable)
    rows = page.evaluate("data.rows")
    assert set(editable.evidence().query("verdict == 'suspect'").index) <= set(rows)
    assert f"{len(rows)} of the 200 records" in page.locator("#sampled").text_content()
    assert "<i>mended was" in page.locator("#suspects tr[data-rows='20']").text_content()


def test_a_store_with_nothing_but_a_map(families, tmp_path, show):
    store = de.map_sequences(families(4, 30, 2), tmp_path / "bare.zarr", maps="isomap")
    page = show(store)
    assert len(page.evaluate(POINTS)["x"]) == 4 and not page.locator("#suspects").count()
    with pytest.raises(de.InputError, match=r"\.html"):
        de.report(store, tmp_path / "report.pdf")
