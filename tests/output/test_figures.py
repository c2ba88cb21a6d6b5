import re
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
from PIL import Image
from skimage.color import rgb2lab

import daskembed as de
from daskembed.output import cluster_colors, label_colors, save_figures
from daskembed.output.colors import GREY, PALETTE
from daskembed.output.figures import maps as figures

# Machado, Oliveira and Fernandes (2009): full protanopia, deuteranopia and tritanopia.
DEFICIENCIES = [
    [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
]


def texts(path):
    return [text.text for text in ElementTree.parse(path).findall(".//{*}text")]


def pixel_colors(path):
    return {"#" + bytes(rgb).hex() for _, rgb in Image.open(path).convert("RGB").getcolors(2**24)}


def test_the_palette_stays_distinct_to_colour_blind_readers():
    def closest(colors):
        light = (np.array([list(bytes.fromhex(color[1:])) for color in colors]) / 255) ** 2.2
        seen = rgb2lab((light @ np.transpose(DEFICIENCIES, (0, 2, 1))).clip(0, 1) ** (1 / 2.2))
        gaps = np.linalg.norm(seen[:, :, None] - seen[:, None], axis=3)
        return gaps[:, ~np.eye(len(colors), dtype=bool)].min()

    assert closest([GREY, *PALETTE]) > closest(["#d62728", "#2ca02c"])  # a common red and green


def test_every_class_has_its_own_colour():
    colors = label_colors([*map(str, range(500)), "7", "", None])
    assert len(set(colors.values())) == 501 and colors["7"] == PALETTE[0] and colors[""] == GREY
    assert all(re.fullmatch("#[0-9a-f]{6}", color) for color in colors.values())
    assert cluster_colors([3, -1]) == {3: cluster_colors(9)[3], -1: GREY}


def test_colours_outlast_edits_and_additions(editable):
    before = label_colors(editable)
    editable.edits.set_label(range(150), "a new and large class")
    edited = label_colors(editable.path)
    assert before.items() < edited.items() and len(set(edited.values())) == len(before) + 1
    added = de.datasets.make_sequences(70, 60, 1).assign(label="added")
    assert before.items() < label_colors(de.add(editable.path, added)).items()


def test_colours_need_no_matplotlib():
    code = "import sys, daskembed.output.colors; sys.exit('matplotlib' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_default_figures(parts, genes, tmp_path):
    paths = save_figures(parts, tmp_path / "a") + save_figures(genes.path, tmp_path / "b")
    names = ["a.isomap", "a.laplacian", "b.pca", "b.pcaf", "b.pcafo", "b.profiles", "b.heatmap"]
    assert paths == [tmp_path / f"{name}.png" for name in names]
    assert set(label_colors(parts).values()) <= pixel_colors(paths[0])
    assert all(set(PALETTE[:3]) <= pixel_colors(path) for path in paths[2:])


def test_labels_stay_text_in_a_legend(parts, tmp_path):
    found = " ".join(texts(de.export(parts, tmp_path / "a.svg")))
    assert all(f"{label} (" in found for label in ("=1+1", r"$\nosuch{$", "_leading", "no label"))


def test_a_selection_keeps_its_colour(parts, tmp_path):
    colors = label_colors(parts)
    drawn = pixel_colors(de.export(parts, tmp_path / "a.png", label="_leading"))
    assert drawn & set(PALETTE) == {colors["_leading"]}


def test_a_sample_says_so(parts, tmp_path, monkeypatch):
    monkeypatch.setattr(figures, "MAX_POINTS", 50)
    found = texts(de.export(parts, tmp_path / "a.svg", color="shift"))
    assert "shift" in found and not any("(1)" in text for text in found)  # a scale, not a legend
    assert any("sampled from 200" in text for text in found)


def test_profiles_of_chosen_clusters(genes, tmp_path):
    found = texts(de.export(genes, tmp_path / "a.svg", map="profiles", cluster=2))
    size = sum(genes.table()["cluster"] == 2)
    assert [text.split(",")[0] for text in found if "stability" in text] == [
        f"Cluster 2: {size} genes"
    ]
    assert de.export(genes, tmp_path / "a.pdf", color="fit").read_bytes().startswith(b"%PDF")
