import numpy as np
import pytest
from PIL import Image

import daskembed as de
from daskembed.output import label_colors
from daskembed.output.report import data as report_data


def test_points_lie_and_are_coloured_as_the_store_has_them(reader, parts, parts_report):
    table, quality = parts.table(), parts.summary("quality")
    best = max(parts.maps, key=lambda name: quality[name]["trustworthiness"])
    assert reader.open(parts_report).js("all('#map-choice')[0].value") == best
    reader.fill("#map-choice", "laplacian")
    drawn = "[...data.everyRecord].map((at) => [map.drawn.frame.left(at), map.drawn.frame.top(at)])"
    pixels, points = (
        np.array(reader.js(drawn, "data", "map"), float),
        parts.coordinates("laplacian"),
    )
    mapped = (table["status"] == "ok").to_numpy()
    assert np.isnan(pixels[~mapped]).all()
    for axis, sign in enumerate([1, -1]):
        assert np.corrcoef(pixels[mapped, axis], points[mapped, axis])[0, 1] == pytest.approx(sign)
    colors = label_colors(parts)
    assert all(reader.pixels_of(colors[label]) for label in set(table["label"]) - {""})
    assert set(reader.texts("#classes .name")) == {label or "no label" for label in table["label"]}
    assert set(reader.js("map.drawn.names.map((name) => name.text)", "map")) >= {"=1+1", "_leading"}
    assert not reader.texts("main img")

    reader.fill("#color-choice", "shift")  # numbers that the reader kept as text
    assert [" to " in name for name in reader.texts("#classes .name")] == [True] * 8


def test_search_is_whole_and_takes_ids_and_numbers(reader, crowd, crowd_report):
    table = crowd.table()
    reader.open(crowd_report)
    for text, expected in {
        "clostridiales": table["description"].str.endswith("Clostridiales"),
        "length>50": table["length"] > 50,
        "SEQ12, twin3\tcopy650": table["id"].isin(["seq12", "twin3", "copy650"]),
        "no such thing": table["id"] == "",
    }.items():
        reader.search(text)
        assert reader.js("view.selectedSet().records", "view") == table.index[expected].tolist()
        assert reader.text("#set-size").startswith(f"{expected.sum():,} record")
    reader.search("seq1 seq2 absent")
    assert reader.text("#panel .notice") == "Not found: absent"


def test_a_match_is_brought_into_view_and_can_be_clicked(reader, crowd, crowd_report, width):
    reader.open(crowd_report, "map=isomap&zoom=0.04,0.04,300")
    row = int(crowd.coordinates("isomap")[:, 0].argmax())
    name = crowd.table()["id"][row]
    assert not reader.js(f"map.drawn.frame.holds({row})", "map")
    reader.search(name)
    assert reader.js(f"map.drawn.frame.holds({row}) && map.drawn.frame.zoom", "map") == 300

    reader.click("#panel button", "Clear")
    box, (x, y) = reader.box("#canvas"), reader.pixel(row)
    reader.browser.drag((box["x"] + x, box["y"] + y), (box["x"] + x - 60, box["y"] + y + 30))
    assert reader.pixel(row) == pytest.approx([x - 60, y + 30], abs=2)
    reader.browser.click(box["x"] + x - 60, box["y"] + y + 30)
    assert reader.text("#panel h3 .id") == name


def test_a_class_stays_alone_through_searches_and_maps(reader, crowd, crowd_report, width):
    table, colors = crowd.table(), label_colors(crowd)
    reader.open(crowd_report).search("Clostridiales")
    assert reader.pixels_of(colors["family 3"])
    reader.click("#classes .name", "family 2")
    inside = table["description"].str.endswith("Clostridiales") & (table["label"] == "family 2")
    assert reader.text("#set-size").startswith(f"{inside.sum()} records, of")
    for name in crowd.maps:
        reader.fill("#map-choice", name)
        assert reader.pixels_of(colors["family 2"]) and not reader.pixels_of(colors["family 3"])
    reader.click("#isolation button", "Show all")
    assert reader.pixels_of(colors["family 3"])


def test_the_view_lives_in_the_url(reader, crowd_report):
    def view():
        menus = reader.js("all('#map-choice, #color-choice, #search').map((each) => each.value)")
        return menus, reader.js("[canvas.ariaLabel, canvas.toDataURL()]"), reader.text("#panel")

    reader.open(crowd_report, "map=isomap")
    views = [view()]
    for selector, value in ("#map-choice", "laplacian"), ("#color-choice", "length"):
        reader.fill(selector, value)
        views.append(view())
    reader.search("twin")
    last, state = view(), reader.js("location.hash")
    assert "Isomap" in views[0][1][0] and "Laplacian" in last[1][0]
    for earlier in reversed(views):
        reader.back()
        assert view() == earlier
    reader.open(crowd_report, state[1:])
    assert view() == last
    reader.open(crowd_report, "map=absent&record=99999&zoom=x&set=finding:-1&suspects.page=999")
    assert reader.js("map.drawn.frame.zoom", "map") == 1


def test_only_the_worst_suspects_are_ringed(reader, crowd, crowd_report):
    scores = crowd.evidence().query("verdict == 'suspect'")["score"]
    ringed = reader.open(crowd_report).js("map.drawn.ringed", "map")
    assert len(ringed) == 40 < len(scores)
    assert scores[ringed].min() >= scores.drop(ringed).max() - 1e-3


def test_the_saved_picture_has_a_legend(reader, parts, parts_report, width):
    picture = Image.open(reader.open(parts_report).download("#save-picture", "")).convert("RGB")
    legend = picture.crop((picture.width - 520, 0, picture.width, picture.height))
    drawn = {"#" + bytes(color).hex() for _, color in legend.getcolors(2**24)}
    assert set(label_colors(parts).values()) <= drawn


def test_a_sample_shows_where_all_records_lie(reader, crowd, tmp_path, monkeypatch):
    monkeypatch.setattr(report_data, "MAX_RECORDS", 100)
    monkeypatch.setattr(report_data, "SAMPLE_SIZE", 100)
    held = reader.open(de.report(crowd, tmp_path / "r.html")).js("data.ids.values", "data")
    table = crowd.table()
    assert f"{len(held):,} of the 1,660 records" in reader.text("#sampled") and len(held) < 1100
    assert set(table["id"][crowd.evidence()["verdict"] == "suspect"]) <= set(held)
    for name in crowd.maps:
        points = crowd.coordinates(name)
        points /= np.ptp(points, axis=0)
        gaps = abs(points[:, None] - points[table["id"].isin(held)]).max(axis=2).min(axis=1)
        assert gaps.max() < 1 / 300


def test_a_store_with_nothing_but_a_map(reader, families, tmp_path):
    store = de.map_sequences(families(4, 30, 2), tmp_path / "bare.zarr", maps="isomap")
    reader.open(de.report(store, tmp_path / "r.html"), "record=1")
    assert "of 4 records" in reader.js("canvas.ariaLabel") and not reader.texts("#suspects")
    with pytest.raises(de.InputError, match=r"\.html"):
        de.report(store, tmp_path / "report.pdf")
