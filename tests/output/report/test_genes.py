import numpy as np
import pytest

import daskembed as de


def test_a_cluster_lists_all_its_genes(reader, genes, genes_report, width):
    table = genes.table()
    reader.open(genes_report).click(".card:nth-child(2) button")
    assert reader.table("#panel")["id"].tolist() == table["id"][table["cluster"] == 1].tolist()
    saved = reader.table("#clusters", "every cluster")
    assert (
        saved["id"].tolist()
        == table.query("cluster >= 0").sort_values("cluster", kind="stable")["id"].tolist()
    )
    assert len(reader.texts(".card .chart")) == genes.summary("clusters/profiles")["k"]
    assert "fit" in reader.texts("#terms dt")
    assert reader.js("document.documentElement.scrollWidth") <= width


def test_a_gene_shows_its_profile_and_neighbours(reader, genes, genes_report):
    reader.open(genes_report).search("gene7")
    curve = reader.js("all('#panel polyline').at(-1).getAttribute('points')")
    heights = [float(point.split(",")[1]) for point in curve.split()]
    assert np.corrcoef(heights, genes.profiles([7])[0])[0, 1] == pytest.approx(-1, abs=0.002)
    distances = genes.distances([7], range(149)).compute()[0]
    assert reader.texts(".neighbors .id")[0] == f"gene{np.argsort(distances)[1]}"


def test_a_solid_map_turns_and_shows_any_two_axes(reader, genes, genes_report):
    reader.open(genes_report, "map=pcaf").focus("#canvas")
    before = reader.pixel(7)
    reader.press("ArrowLeft")
    assert reader.pixel(7) != before and reader.js("camera.camera().zoom", "camera") == 1
    reader.fill("#axes-choice", "13")
    heights = reader.js("[...camera.places().ys].slice(0, 149)", "camera")
    assert np.corrcoef(heights, genes.coordinates("pcaf")[:149, 2])[0, 1] == pytest.approx(-1)
    plain = reader.js("canvas.toDataURL()")
    reader.click("#show-links")
    assert reader.js("canvas.toDataURL()") != plain


def test_conditions_the_heatmap_and_enriched_sets(reader, conditions, tmp_path):
    table = conditions.table()
    reader.open(de.report(conditions, tmp_path / "r.html"))
    assert reader.texts("#clusters > .key span") == ["wt", "mut"]
    assert len(reader.texts(".card:first-child polyline")) == 2
    box = reader.box("#heatmap canvas")
    reader.browser.click(box["x"] + 5, box["y"] + 2)
    assert reader.text("#panel h3 .id") in set(table["id"][50:100])  # which peak first

    assert reader.table("#enriched")["set"].tolist() == ["<rising>"]
    assert reader.texts(".card .sets") == ["<rising>"]
    reader.click("#enriched tbody td")
    assert reader.table("#panel")["id"].tolist() == table["id"][:30].tolist()
