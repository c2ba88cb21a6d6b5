"""Public files, read with no options and compared with plainer readers told what to expect."""

import gzip

import numpy as np
import pandas as pd
import pytest
from Bio import SeqIO

from daskembed.errors import InputError
from daskembed.readers import read_expression, read_sequences


def parsed(path, kind):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt") as file:
        return list(SeqIO.parse(file, kind))


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("sequences/rRNA16S.gold.fasta.gz", "fasta"),
        ("sequences/scop40.fa.gz", "fasta"),
        ("formats/dada2_example_train_set.fa.gz", "fasta"),
        ("formats/dada2_sam1F.fastq.gz", "fastq"),
        ("formats/globins45.fa", "fasta"),
        ("formats/ls_orchid.fasta", "fasta"),
        ("formats/ls_orchid.gbk", "genbank"),
    ],
)
def test_sequence_formats(data, name, kind):
    records, expected = read_sequences(data / name), parsed(data / name, kind)
    assert records.table["id"].tolist() == [each.id for each in expected]
    assert records.sequences == [str(each.seq).upper() for each in expected]


@pytest.mark.parametrize(
    ("name", "sequence", "label"),
    [
        ("igem_sysu2013_parts.tsv.gz", "sequence", "part_type"),
        ("vdjdb_28636592.txt.gz", "cdr3.beta", "antigen.epitope"),
        ("alakazam_example_airr.tsv.gz", "sequence", None),
    ],
)
def test_sequence_tables(data, name, sequence, label):
    path = data / "sequences" / name
    records, expected = read_sequences(path), pd.read_table(path, dtype=str, na_filter=False)
    assert records.sequences == expected[sequence].str.upper().tolist()
    assert (records.table["label"] == (expected[label] if label else "")).all()


def test_biobricks(data):
    records = read_sequences(data / "biobricks")
    assert (len(records.sequences), len(set(records.sequences))) == (14_382, 12_545)
    assert records.table["label"].nunique() == 27
    assert len(records.notes) <= 5


def test_labels_from_companions_and_lineages(data):
    lookup, genes = data / "sequences/scop40.lookup", data / "sequences/rRNA16S.gold.fasta.gz"
    table = read_sequences(data / "sequences/scop40.fa.gz", metadata=lookup).table
    families = dict(line.split() for line in lookup.read_text().splitlines())
    assert table["label"].tolist() == [families[each] for each in table["id"]]
    lineages = [each.description.split("\t")[-1].split("; ") for each in parsed(genes, "fasta")]
    table = read_sequences(genes, label_rank="family").table
    assert table["label"].tolist() == [lineage[4] for lineage in lineages]


@pytest.mark.parametrize(
    ("name", "options", "first_value", "time_points"),
    [
        ("GSE3431_series_matrix.txt.gz", {"comment": "!"}, 1, 36),
        ("GSE3431_setA_family.pcl.gz", {"skiprows": [1]}, 3, 36),
        ("fang2010_embryo.tsv.gz", {}, 1, 6),
        ("mfuzz_yeast.table.txt", {"skiprows": [1]}, 1, 17),
        ("spellman800_alpha.tsv", {}, 2, 18),
        ("spellman800_cdc15.tsv", {}, 2, 24),
        ("stem_g27_1.txt.gz", {}, 2, 5),
    ],
)
def test_time_courses(data, name, options, first_value, time_points):
    path = data / "expression" / name
    records, expected = read_expression(path), pd.read_table(path, **options).iloc[:, first_value:]
    np.testing.assert_allclose(records.values, expected)
    assert records.groups == np.arange(expected.shape[1]).reshape(time_points, -1).tolist()


@pytest.mark.parametrize(
    ("name", "shape"),
    [("Leukemia_hgu95av2.gct.gz", (12_564, 48)), ("10x_pbmc68k_reduced.h5ad", (765, 700))],
)
@pytest.mark.filterwarnings("ignore")
def test_other_matrices_stop(data, name, shape):
    with pytest.raises(InputError, match="--keep-order"):
        read_expression(data / "formats" / name)
    assert read_expression(data / "formats" / name, keep_order=True).values.shape == shape
