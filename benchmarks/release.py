"""Time the same work under this checkout and under another, such as the last release.

git worktree add ../released COMMIT
DASKEMBED_DATA=FOLDER python benchmarks/release.py ../released [NAME...]

The two take turns, each in a process of its own. Options pin what a default has since changed.
"""

import inspect
import json
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import zarr
from harness import (
    AMINO_ACIDS,
    command,
    files,
    real,
    row,
    sample,
    shown,
    timed,
    unrelated,
    write_families,
)

import daskembed as de

PAPER = {"metric": "normalized_levenshtein"}


def best(function, repeats=3):
    function()  # loads libraries and kernels
    return min(timed(function)[0] for _ in range(repeats))


def accepted(function, **options):
    """Those that this checkout has. They turn off what the other's function does not do."""
    known = inspect.signature(function).parameters
    return {name: value for name, value in options.items() if name in known}


def library(_folder):
    for work, x in {
        "All pairs, 1,500 16S genes": real("16S")[:1500],
        "All pairs, 5,000 SCOP domains": real("SCOP")[:5000],
        "All pairs, 10,000 peptides": unrelated(10_000, 10, 20, AMINO_ACIDS),
        "All pairs, 300 BioBricks": sample(real("BioBricks"), 300),
    }.items():
        yield work, best(lambda x=x: de.pairwise_distances(x).compute(), 2)
    peptides = unrelated(30_000, 10, 20, AMINO_ACIDS)
    yield "15 nearest, 30,000 peptides", best(lambda: de.kneighbors_graph(peptides, 15), 2)
    matrix = de.pairwise_distances(real("SCOP")[:3000]).compute()
    for estimator in de.Isomap, de.LaplacianEigenmaps:
        model = estimator(metric="precomputed")
        yield f"{estimator.__name__}, 3,000 records", best(lambda m=model: m.fit(matrix))
    genes = np.random.default_rng(0).gamma(2, size=(500_000, 36)).astype(np.float32)
    yield "F-points, 500,000 x 36", best(lambda: de.f_points(genes), 5)
    model = de.KMeans(30, init=genes[:30], max_iter=50, tol=0)
    yield "k-means of those", best(lambda: model.fit(genes))


def store(folder):
    source, labels = write_families(folder / "in.fa", 5000), {"label_regex": r"family \d+"}
    path, options = folder / "s", {"maps": "isomap", "landmarks": 900, "audit": True, **PAPER}
    yield (
        "The job, 5,000 x 250 bp",
        best(lambda: de.map_sequences(source, path, overwrite=True, **options, **labels), 1),
    )
    opened = de.open(path)
    columns = ["id", "label", "status", "description", "length", "isomap_1", "isomap_2"]
    columns += ["isomap_cluster", "audit_score", "suggested_label"]
    yield "Opening its table", best(lambda: de.open(path).table(columns), 10)
    plain = accepted(de.search, details=False)
    yield "`search` for a sequence", best(lambda: de.search(opened, "ACGT" * 60, **plain), 10)
    yield "Figures", best(lambda: de.output.save_figures(opened, folder / "f"))
    yield "`report`", best(lambda: de.report(opened, folder / "r.html"))
    for suffix in "csv", "xlsx", "h5ad", "graphml":
        style = accepted(de.export, style="label") if suffix in ("csv", "xlsx") else {}
        yield (
            f"`export` to {suffix}",
            best(partial(de.export, opened, folder / f"e.{suffix}", **style)),
        )
    opened.edits.set_label(0, "edited")
    yield "`audit`", timed(lambda: de.audit(path))[0]
    added = write_families(folder / "new.fa", 100, 1)
    yield "`add` of 100", timed(lambda: de.add(path, added, **labels))[0]


def expression(folder):
    job = "expression", *files("GSE3431"), "--measure", "pccf", "-k", 3, "--overwrite"
    seconds = min(command(*job, "-o", folder / "s")[0] for _ in range(3))
    yield "`daskembed expression`, GSE3431, PCCF", seconds
    rng = np.random.default_rng(0)
    genes = rng.gamma(2, size=(8, 36))[rng.integers(0, 8, 2_000_000)].astype(np.float32)
    zarr.create_array(folder / "in", data=genes + 2 * rng.random(genes.shape, np.float32),
                      chunks=(100_000, 36), compressors=None)  # fmt: skip
    job = "expression", folder / "in", "--measure", "pccf", "-k", 8, "--maps", "pcaf"
    yield "The same, 2,000,000 x 36", command(*job, "-o", folder / "large")[0]


def sixteen_s(folder):
    job = "sequences", *files("16S"), "--label-rank", "family", "--metric", PAPER["metric"]
    command("demo", folder / "demo")  # compiles
    yield "`daskembed sequences`, 16S, three maps", command(*job, "-o", folder / "s")[0]


CASES = {case.__name__: case for case in (library, store, expression, sixteen_s)}


def measured(checkout, name):
    environment = os.environ | {"PYTHONPATH": str(Path(checkout).resolve())}
    arguments = [sys.executable, str(Path(__file__).resolve()), "--measure", name]
    with tempfile.TemporaryDirectory() as folder:  # so that neither imports from here
        return json.loads(subprocess.check_output(arguments, env=environment, cwd=folder))


if __name__ == "__main__":
    if sys.argv[1] == "--measure":
        print(json.dumps(dict(CASES[sys.argv[2]](Path.cwd()))))
        sys.exit()
    row("Work", "This checkout", "The other", "Ratio")
    row(*["---"] * 4)
    for name in sys.argv[2:] or CASES:
        theirs, ours = (
            measured(each, name) for each in (sys.argv[1], Path(__file__).parent.parent)
        )
        for work, seconds in ours.items():
            row(work, shown(seconds), shown(theirs[work]), f"{theirs[work] / seconds:.2f}x")
