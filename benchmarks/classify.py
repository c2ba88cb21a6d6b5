"""`classify` beside vsearch, for 16S genes that are held out of the gold set.

DASKEMBED_DATA=FOLDER python benchmarks/classify.py [accuracy|speed] [WORK_FOLDER]

The store and vsearch's answers are kept in WORK_FOLDER, and are used again.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from Bio.Seq import reverse_complement
from harness import CORES, command, figure, files, race, ratio, row, sample, shown, unrelated
from markers import LTP, amplicon

import daskembed as de
from daskembed.readers import read_sequences

N_HELD_OUT = 700


def write_fasta(path, headers, sequences):
    path.write_text("".join(f">{h}\n{s}\n" for h, s in zip(headers, sequences, strict=True)))
    return path


def split(folder):
    """The store and the SINTAX file of most of the genes, and a table of the others."""
    records = read_sequences(files("16S"))
    table = records.table[["id", *records.ranks]].assign(sequence=records.sequences)
    held_out = table[table["genus"] != ""].sample(N_HELD_OUT, random_state=0)
    store, fasta = folder / "reference.zarr", folder / "reference.fasta"
    if not fasta.exists():
        reference = table.drop(held_out.index)
        de.export(de.map_sequences(reference, store, maps="laplacian"), fasta, style="sintax")
    return store, fasta, held_out


def vsearch(*arguments):
    subprocess.run(
        ["vsearch", *map(str, arguments), "--threads", str(CORES), "--quiet"], check=True
    )


def sintax_genera(queries, reference):
    answers = queries.with_suffix(".sintax")
    if not answers.exists():
        options = "--sintax_cutoff", 0.8, "--strand", "both", "--randseed", 1
        vsearch("--sintax", queries, "--db", reference, "--tabbedout", answers, *options)
    table = pd.read_csv(answers, sep="\t", names=["row", "all", "strand", "sure"], index_col="row")
    return table["sure"].sort_index().str.extract(r"g:([^,]*)")[0].fillna("").to_numpy()


def accuracy(folder):
    store, reference, held_out = split(folder)
    genes, truth = held_out["sequence"].tolist(), held_out["genus"].to_numpy()
    forms = {
        "whole": genes,
        "V4": [amplicon(gene, "V4") for gene in genes],
        "reversed": list(map(reverse_complement, genes)),
    }
    row("Held-out genes", "Right genus", "Wrong genus", "SINTAX, right", "SINTAX, wrong")
    row(*["---"] * 5)
    for form, sequences in forms.items():
        queries = write_fasta(folder / f"{form}.fasta", range(len(sequences)), sequences)
        ours, shares = de.classify(store, queries)["genus"].to_numpy(), []
        # The export writes a space in a name as an underscore.
        theirs = [name.replace("_", " ") for name in sintax_genera(queries, reference)]
        for names in ours, np.array(theirs, object):
            shares += [np.mean(names == truth), np.mean((names != truth) & (names != ""))]
        row(form, *(f"{share:.3f}" for share in shares))
    named = (de.classify(store, unrelated(300, 20, 1500, "ACGT"))["lineage"] != "").sum()
    print(f"\nRandom DNA of 20 to 1,500 letters: {named} of 300 get a name at any rank.")


def classifying(folder=None, n=3000):
    """Whole commands, for genes of LTP against the gold set."""
    with tempfile.TemporaryDirectory() as temporary:
        folder = folder or Path(temporary)
        store, reference, _ = split(folder)
        genes, output = sample(read_sequences(LTP).sequences, n), folder / "out.tsv"
        for form, sequences in ("genes", genes), ("V4 reads", [amplicon(g, "V4") for g in genes]):
            queries = write_fasta(folder / "timed.fasta", range(n), sequences)
            search = "--usearch_global", queries, "--db", reference, "--id", 0.7, "--top_hits_only"
            times, _ = race(
                lambda q=queries: command("classify", store, q, "-o", output),
                lambda s=search: vsearch(*s, "--blast6out", output),
                repeats=2,
            )
            ratio(f"`classify`, {n:,} 16S {form}", "vsearch's top hit", *times, target=2)
        one = write_fasta(folder / "timed.fasta", ["one"], genes[:1])
        seconds = min(command("classify", store, one)[0] for _ in range(3))
        figure("`classify`, one gene", shown(seconds))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        work = Path(sys.argv[2] if len(sys.argv) > 2 else temporary)
        work.mkdir(exist_ok=True)
        part = classifying if "speed" in sys.argv[1:2] else accuracy
        part(work)
