import gzip
import json
import subprocess
import sys

import pandas as pd
import pytest

import daskembed as de
from daskembed.cli import main


@pytest.fixture
def cli(capsys, monkeypatch, tmp_path):
    """Runs the command in an empty folder, and gives its exit status, stdout and stderr."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["daskembed", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        out, err = capsys.readouterr()
        message = stop.value.code if isinstance(stop.value.code, str) else None
        return (1, out, err + message + "\n") if message else (stop.value.code, out, err)

    return run


def test_help_and_import_load_no_heavy_library():
    script = "import sys, daskembed.cli as c; c.app(['sequences', '-h'], standalone_mode=False)"
    script += "; print('LOADED', *sys.modules)"
    out = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout
    assert "Examples:" in out
    assert not {"numpy", "pandas", "dask", "numba", "zarr"} & set(out.split("LOADED")[1].split())


def test_demo_and_every_command_on_its_stores(cli, tmp_path):
    status, out, err = cli("demo", "d")
    assert status == 0 and "suspect labels" in out and "under pcc" in out and "Plan: exact" in err
    for name in "sequences.isomap.png", "sequences.report.html", "expression.pcaf.png":
        assert (tmp_path / "d" / name).stat().st_size > 10_000
    parts, genes = "d/sequences.zarr", "d/expression.zarr"

    assert cli("embed", parts, "--maps", "isomap", "--n-neighbors", 20, "--dims", 3)[0] == 0
    assert cli("cluster", parts, "-k", 4, "--quiet", "--no-report") == (0, "", "")
    (tmp_path / "new.fa").write_text(">late\nACGTTGCAACGT\n")
    assert json.loads(cli("add", parts, "new.fa", "--json")[1])["records"] == 601
    assert cli("audit", parts)[0] == 0
    assert json.loads(cli("search", parts, "acgttgcaacgt", "--json")[1])[0]["id"] == "late"
    results = json.loads(cli("info", parts, "--json")[1])["results"]
    assert results["maps/isomap"]["parameters"] == {"dims": 3, "n_neighbors": 20}
    assert cli("export", parts, "-o", "parts.csv")[0] == 0
    table = pd.read_csv("parts.csv")
    assert len(table) == 601 and table["isomap_cluster"].nunique() == 4 and "isomap_3" in table

    assert "3 clusters under pcc" in cli("cluster", genes, "-k", 3, "--measure", "pcc")[1]
    assert "euf" in cli("compare", genes, "--measures", "pccf,euf")[1]
    assert cli("search", genes, "gene1", "-n", 3)[1].count("gene1 ") >= 3
    assert cli("report", genes, "-o", "r.html")[0] == 0 and "pcaf" in cli("info", genes)[1]


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        (b"", [], "empty"),
        (bytes(range(256)), [], "binary"),
        (gzip.compress(b">a\nACGT\n" * 999, mtime=0)[:40], [], "cut short"),
        (b">a\nACGT\n>b\nACGT\n", [], "too few to map"),
        (None, [], "no such file"),
        (b"AC\nGT\nCC\nTT\n", ["--maps", "umap"], "--maps"),
        (b"AC\nGT\nCC\nTT\n", ["-k", 9], "-k"),
        (b"AC\nGT\nCC\nTT\n", ["--costs", "1,2,1"], "cost the same"),
        (b"AC\nGT\nCC\nTT\n", ["--memory-limit", "lots"], "--memory-limit"),
        (b"AC\nGT\nCC\nTT\n", ["--memory-limit", "1MB"], "memory"),
    ],
)
def test_bad_input_gets_one_line(cli, tmp_path, content, options, cause):
    if content is not None:
        (tmp_path / "input").write_bytes(content)
    status, out, err = cli("sequences", "input", "-o", "s.zarr", "--quiet", *options)
    assert (status, out, err.count("\n")) == (1, "", 1) and cause in err
    assert not (tmp_path / "s.zarr").exists()


def test_dry_run(cli, parts_file, tmp_path):
    status, out, _ = cli(
        "sequences", parts_file, "-o", "s", "--dry-run", "--landmarks", 99, "--json"
    )
    assert status == 0 and json.loads(out)["landmarks"] == 99 and not list(tmp_path.iterdir())


def test_labels_stay_text_in_the_terminal(cli, families, tmp_path):
    de.map_sequences(families(9, 20), "s", labels=["[red]x\x1b[2J"] * 9, maps="isomap")
    out = cli("search", "s", "seq_1")[1]
    assert "[red]x" in out and "\x1b" not in out
