import csv
import gzip
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import daskembed as de
from daskembed.output import label_colors, selection
from daskembed.output.export import tables


def read_rows(path, delimiter=","):
    with (gzip.open if path.suffix == ".gz" else open)(
        path, "rt", newline="", encoding="utf-8"
    ) as file:
        return list(csv.DictReader(file, delimiter=delimiter))


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(selection.blocks, "__defaults__", (90,))


@pytest.mark.parametrize(
    ("name", "delimiter"), [("a.csv", ","), ("A.TSV", "\t"), ("a.csv.gz", ",")]
)
def test_delimited_files_hold_the_table(parts, tmp_path, small_blocks, name, delimiter):
    path = de.export(parts.path, tmp_path / "new" / name, style="label", escape_formulas=False)
    found, table = pd.DataFrame(read_rows(path, delimiter)), parts.table()
    assert list(found) == list(table)
    for column in table:
        expected = table[column].to_numpy()
        texts = found[column] if expected.dtype == object else found[column].replace("", "nan")
        np.testing.assert_array_equal(texts.to_numpy(object).astype(expected.dtype), expected)


def test_formulas_are_escaped_and_numbers_are_not(parts, tmp_path):
    rows = read_rows(de.export(parts, tmp_path / "a.csv"))
    assert [row["'=note/s"] for row in rows[:4]] == ["'@SUM(A1)", "'-2+3", "-1.5", "+"]
    assert float(rows[0]["shift"]) == -10
    assert min(float(row["isomap_1"] or 0) for row in rows) < 0
    labels = {row["label"] for row in rows}
    assert "'=1+1" in labels and "=1+1" not in labels


def test_parquet_keeps_types(parts, genes, tmp_path, small_blocks):
    for store in parts, genes:
        found = pd.read_parquet(de.export(store, tmp_path / "a.parquet", style="label"))
        pd.testing.assert_frame_equal(found, store.table())


def test_a_workbook_holds_text_as_text(parts, tmp_path):
    import openpyxl

    header, *rows = openpyxl.load_workbook(de.export(parts, tmp_path / "a.xlsx")).active.rows
    table = parts.table().assign(sequence=parts.sequences())
    names = [cell.value for cell in header]
    assert sorted(names) == sorted(table)
    assert {cell.data_type for row in (header, *rows) for cell in row} == {"s", "n"}
    found = pd.DataFrame([[cell.value for cell in row] for row in rows], columns=names)
    assert found["label"].fillna("").tolist() == table["label"].tolist()
    assert found["=note/s"][:7].tolist() == table["=note/s"][:7].tolist()
    np.testing.assert_array_equal(found["isomap_1"].astype("f4"), table["isomap_1"])


@pytest.mark.parametrize("limit", ["SHEET_ROWS", "CELL_LETTERS"])
def test_a_failed_export_leaves_the_old_file(parts, tmp_path, monkeypatch, limit):
    monkeypatch.setattr(tables, limit, 30)
    (tmp_path / "a.xlsx").write_text("old")
    with pytest.raises(de.InputError, match=r"export to \.csv"):
        de.export(parts, tmp_path / "a.xlsx")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a.xlsx": "old"}


def test_inputs_and_the_store_are_never_written_over(parts, source, tmp_path):
    before = source.read_bytes()
    (tmp_path / "link.csv").symlink_to(source)
    for path in source, tmp_path / "link.csv", f"{parts.path}/a.csv":
        with pytest.raises(de.InputError, match=r"an input|inside the store"):
            de.export(parts, path)
    assert source.read_bytes() == before


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("a.doc", {}, r"end it in \.csv"),
        ("a.xlsx.gz", {}, "compressed"),
        ("a.csv", {"label": "nothing"}, "no record has the label 'nothing'.*'_leading'"),
        ("a.csv", {"cluster": 99}, "isomap_cluster 99"),
        ("a.csv", {"rows": []}, "no records"),
        ("a.png", {"map": "umap"}, "choose from isomap, laplacian"),
        ("a.png", {"color": "nothing"}, "cannot colour"),
        ("a.png", {"map": "profiles"}, "no clusters of expression"),
        ("a.png", {"rows": [2]}, "is on the map"),
        ("a.csv", {"style": "sintax"}, r"ends in \.fasta"),
        ("a.fa", {"rows": [2]}, "none of the records"),
        ("a.fa", {"style": "mothur"}, "one of original"),
        ("a.fa", {"table": "suspects"}, r"ends in \.csv"),
        ("a.fa", {"representatives": True}, "daskembed group"),
        ("a.graphml", {"n_neighbors": 0}, "at least 1"),
    ],
)
def test_bad_requests_name_the_cause(parts, tmp_path, name, options, message):
    with pytest.raises(de.InputError, match=message):
        de.export(parts, tmp_path / name, **options)
    assert not list(tmp_path.iterdir())


def test_fasta_of_a_label_or_a_cluster(parts, genes, tmp_path):
    from Bio import SeqIO

    table = parts.table().assign(sequence=parts.sequences()).query("status == 'ok'")
    for options, query in [
        ({"label": "_leading"}, "label == '_leading'"),
        ({"cluster": [0, 2], "map": "laplacian"}, "laplacian_cluster in (0, 2)"),
        ({"rows": range(6)}, "index < 6"),
    ]:
        with de.export(parts, tmp_path / "a.fa", **options).open() as file:
            found = [(record.id, str(record.seq)) for record in SeqIO.parse(file, "fasta")]
        expected = table.query(query)
        assert found == list(
            zip(expected["id"].str.replace(" ", "_"), expected["sequence"], strict=True)
        )
    with pytest.raises(de.InputError, match="no sequences"):
        de.export(genes, tmp_path / "a.fa")


def test_exports_follow_edits(editable, tmp_path):
    editable.edits.set_label([7, 9], "mended")
    rows = read_rows(de.export(editable, tmp_path / "a.csv", label="mended"))
    assert [row["id"] for row in rows] == editable.table(["id"], [7, 9])["id"].tolist()


def test_suspects_findings_and_changes(editable, tmp_path):
    def exported(table):
        return pd.read_parquet(de.export(editable, tmp_path / "a.parquet", table=table))

    assert exported("changes").empty
    suspects, evidence, ids = exported("suspects"), editable.evidence(), editable.table()["id"]
    assert {20, 40, 60} <= set(suspects["row"]) == set(evidence.query("verdict == 'suspect'").index)
    assert suspects["score"].is_monotonic_decreasing
    nearest = evidence["suggested_record"][suspects["row"]]
    assert suspects["suggested_record"].tolist() == ids[nearest].tolist()
    members = exported("findings").groupby("finding")["row"].agg(list).tolist()
    assert members == [list(rows) or [-1] for rows in editable.findings()["records"]] != []
    editable.edits.set_label([20], "mended")
    assert exported("changes")[["id", "label"]].to_numpy().tolist() == [[ids[20], "mended"]]
    assert 20 not in set(exported("suspects")["row"])


@pytest.mark.parametrize("suffix", ["h5ad", "xlsx"])
def test_a_full_disk_gives_one_line(parts, tmp_path, suffix):
    resource = pytest.importorskip("resource")
    path = tmp_path / f"a.{suffix}"
    ended = subprocess.run(
        # Without -B, the limit would cut Python's own bytecode short.
        [sys.executable, "-B", "-m", "daskembed", "export", parts.path, "-o", path],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000)),
        capture_output=True,
        text=True,
        check=False,
    )
    assert (ended.returncode, ended.stderr) == (1, f"error: cannot write {path}: File too large\n")
    assert not list(tmp_path.iterdir())


def test_the_network_joins_true_neighbours(parts, tmp_path):
    import networkx
    from rapidfuzz.distance.Levenshtein import normalized_distance

    network = networkx.read_graphml(de.export(parts, tmp_path / "a.graphml", n_neighbors=3))
    table, sequences = parts.table(), parts.sequences()
    assert not network.is_multigraph()
    assert [name for _, name in network.nodes(data="name")] == table["id"].tolist()
    assert network.nodes["n0"]["color"] == label_colors(parts)[table["label"][0]]
    assert network.nodes["n4"]["=note/s"] == table["=note/s"][4]
    assert network.edges["n0", "n1"]["distance"] == 0 and network.degree["n2"] == 0
    for row in range(3, 200, 10):
        true = sorted(normalized_distance(sequences[row], other) for other in sequences)[1:4]
        found = sorted(distance for *_, distance in network.edges(f"n{row}", data="distance"))
        assert found[:3] == pytest.approx(true)
    path = de.export(parts, tmp_path / "a.graphml", label="=1+1")
    assert len(ElementTree.parse(path).findall(".//{*}node")) == sum(table["label"] == "=1+1")


@pytest.mark.filterwarnings("ignore")
def test_scanpy_plots_maps_from_h5ad(parts, genes, tmp_path):
    import matplotlib

    matplotlib.use("Agg")
    import scanpy

    data = scanpy.read_h5ad(de.export(parts, tmp_path / "a.h5ad"))
    assert data.obs["id"].tolist() == parts.table()["id"].tolist() and data.obs_names.is_unique
    assert data.obs["sequence"].tolist() == parts.sequences()
    assert (data.obsp["distances"] != parts.neighbor_graph()).nnz == 0
    assert data.obsp["connectivities"][0, 1] == 1  # copies
    points = scanpy.pl.embedding(data, "isomap", color="label", show=False).collections[0]
    np.testing.assert_array_equal(points.get_offsets()[5], parts.coordinates("isomap")[5])
    colors = label_colors(parts)
    assert matplotlib.colors.to_hex(points.get_facecolors()[5]) == colors[data.obs["label"].iloc[5]]

    rows = np.flatnonzero(genes.table()["cluster"] == 1)
    data = scanpy.read_h5ad(de.export(genes, tmp_path / "b.h5ad", cluster=1))
    np.testing.assert_array_equal(data.X, genes.profiles(rows))
    assert data.obsp["distances"].shape == (len(rows), len(rows))
    axes = scanpy.pl.embedding(data, "pcaf", color="cluster", show=False)
    np.testing.assert_array_equal(
        axes.collections[0].get_offsets(), genes.coordinates("pcaf", rows)[:, :2]
    )
