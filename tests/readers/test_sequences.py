import bz2
import gzip
import io
import lzma

import numpy as np
import pandas as pd
import pytest
from Bio import SeqIO
from Bio.Seq import Seq
from Bio.SeqRecord import SeqRecord

from daskembed.errors import InputError
from daskembed.readers import clean_sequences, limits, read_sequence_batches, read_sequences

FASTA = ">a first one\nACGT\nAC\n>b\nggcc\n"


def columns(records):
    return records.table["id"].tolist(), records.table["label"].tolist(), records.sequences


def test_spellings_of_one_sequence_agree():
    spellings = ["acat", "ACAT", "ACAU", "AC\nAT", " AC AT", "A-C.A~T", "5'-ACAT-3'", "1 acat"]
    assert clean_sequences(spellings) == ["ACAT"] * len(spellings)


def test_u_follows_the_collection():
    assert clean_sequences(["MKLVU*", "PEPTIDE", "ACU"]) == ["MKLVU", "PEPTIDE", "ACU"]
    assert clean_sequences(["ACGU", "ACRYN", "MKLUE"]) == ["ACGT", "ACRYN", "MKLUE"]
    assert clean_sequences(["ACU"], "protein") == ["ACU"]
    with pytest.raises(InputError, match="sequence 2 holds '%'"):
        clean_sequences(["ACGT", "AC%T"])


@pytest.mark.parametrize("compress", [bytes, gzip.compress, bz2.compress, lzma.compress])
def test_compression_is_known_by_content(write, compress):
    records = read_sequences(write(compress(FASTA.encode())))
    assert columns(records) == (["a", "b"], ["", ""], ["ACGTAC", "GGCC"])
    assert records.table["description"].tolist() == ["first one", ""]


@pytest.mark.parametrize("record", [">{} x\r\nacg\r\nu\r\n", "@{} x\nACGT\n+\n@III\n", "{},ACGT\n"])
def test_batches_hold_the_whole_file(write, record):
    path = write(gzip.compress("".join(record.format(f"s{row}") for row in range(99)).encode()))
    batches = list(read_sequence_batches(path, n_letters=500))
    assert len(batches) == (1 if "," in record else 20)
    assert [name for each in batches for name in each.table["id"]] == columns(read_sequences(path))[
        0
    ]
    assert [sequence for each in batches for sequence in each.sequences] == ["ACGT"] * 99


def test_zstd(tmp_path):
    from xopen import xopen

    with xopen(tmp_path / "x.fa.zst", "wt", threads=0) as file:
        file.write(FASTA)
    assert read_sequences(tmp_path / "x.fa.zst").sequences == ["ACGTAC", "GGCC"]


@pytest.mark.parametrize("kind", ["fasta", "fastq", "genbank", "embl"])
def test_what_biopython_writes(write, kind):
    made = [
        SeqRecord(
            Seq(letters),
            id=name,
            description="a part",
            annotations={"molecule_type": "DNA"},
            letter_annotations={"phred_quality": [29] * len(letters)},  # written as '>'
        )
        for name, letters in [("p1", "ACGT" * 40), ("p2", "GGA")]
    ]
    SeqIO.write(made, text := io.StringIO(), kind)
    expected = (["p1", "p2"], ["", ""], ["ACGT" * 40, "GGA"])
    assert columns(read_sequences(write(text.getvalue()))) == expected
    assert columns(read_sequences(iter(made))) == expected
    if kind != "fasta":
        with pytest.raises(InputError, match="cut short"):
            read_sequences(write(text.getvalue()[:-4]))


@pytest.mark.parametrize(
    "text",
    [
        "CLUSTAL W (1.83) multiple sequence alignment\n\n\na  AC-GT\nb  ACGGT\n   ** **\n",
        "MUSCLE (3.8) multiple sequence alignment\n\n\na  AC-GT\nb  ACGGT\n   ** **\n",
        "# STOCKHOLM 1.0\na AC.GT\nb ACgGT\n//\n",
        "#NEXUS\nbegin data;\ndimensions ntax=2 nchar=5;\nformat datatype=dna gap=-;\n"
        "matrix\na AC-GT\nb ACGGT\n;\nend;\n",
        "2 5\na AC- GT\nb ACG GT\n",
        " 2 5\na         AC-\nb         ACG\n\n          GT\n          GT\n",
        " 2 5\na         AC-\nGT\nb         ACG\nGT\n",
        "PileUp\n\n MSF: 5  Type: N  Check: 1  ..\n\n Name: a oo  Len: 5  Check: 1  Weight: 1.0\n"
        " Name: b oo  Len: 5  Check: 1  Weight: 1.0\n\n//\n\na   AC.GT\nb   ACGGT\n",
        ">P1;a\nsome part\nAC GT*\n>P1;b\nanother\nACGGT*\n",
        ">DL;a\nsome part\nACGT*\n>DL;b\n\nACGGT*\n",
        "".join(
            f"ID   X_HUMAN   Reviewed;   {len(letters)} AA.\nAC   {name};\n"
            f"SQ   SEQUENCE   {len(letters)} AA;  700 MW;  0A CRC64;\n     {letters}\n//\n"
            for name, letters in [("a", "ACGT"), ("b", "ACGGT")]
        ),
    ],
)
def test_alignments_and_protein_formats(write, text):
    assert columns(read_sequences(write(text))) == (["a", "b"], ["", ""], ["ACGT", "ACGGT"])


def test_mega_is_not_taken_for_a_list(write):
    with pytest.raises(InputError, match="as FASTA"):
        read_sequences(write("#MEGA\n!Title x;\n#a\nACGT\nAC\n#b\nGGCC\nAC\n"))


def test_phylip_that_is_cut_short(write):
    with pytest.raises(InputError, match="not 9 letters"):
        read_sequences(write("2 9\na ACGGT\nb ACGGT\n"))


def test_fasta_that_begins_like_pir(write):
    found = read_sequences(write(">P1;size=12\nMK\nVL*\n>P2;size=3\nMF*\n"))
    assert found.sequences == ["MKVL", "MF"]


def test_sbol(write):
    path = write("""<?xml version="1.0"?>
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns="http://sbols.org/v2#">
<ComponentDefinition rdf:about="x:p"><displayId>p</displayId><sequence rdf:resource="x:s"/>
<role rdf:resource="http://identifiers.org/so/SO:0000167"/></ComponentDefinition>
<ComponentDefinition rdf:about="x:q"><displayId>q</displayId></ComponentDefinition>
<Sequence rdf:about="x:s"><elements>ttgaca</elements></Sequence></rdf:RDF>""")
    assert columns(read_sequences(path)) == (["p", "q"], ["promoter", ""], ["TTGACA", ""])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("acgt\nggcc\n", ["ACGT", "GGCC"]),
        ("NA\nNAN\nINF\n", ["", "NAN", "INF"]),
        (">a\nNA\n>b\nINF\n", ["NA", "INF"]),
        ("DNA\nacgt\nggcc\n", ["ACGT", "GGCC"]),
        ("My parts, May\n\nacgt\nggcc\naacc\n", ["ACGT", "GGCC", "AACC"]),
        ("Parts\n\nsequence\nacgt\nggcc\n", ["ACGT", "GGCC"]),
        ("Epitopes\nSIINFEKL\nGILGFVFTL\n", ["SIINFEKL", "GILGFVFTL"]),
        ("acgtacgt acgt\nggccggcc ggcc\n", ["ACGTACGTACGT", "GGCCGGCCGGCC"]),
        ("id,sequence\na,ACGT\nid,sequence\nb,GGCC\n", ["ACGT", "GGCC"]),
        ("id,protein\na,MKV\nb,MKL\n", ["MKV", "MKL"]),
        ("# STOCKHOLM 1.0\na ACGT\nb AC-T\n\na GG\nb GG\n//\n", ["ACGTGG", "ACTGG"]),
        ("p1 acgt\np2 ggcc\n", ["ACGT", "GGCC"]),
        ("p1,acgt,peptide\np2,ggcc,peptide\np3,aacc,other\n", ["ACGT", "GGCC", "AACC"]),
        ("p1,acgt,other\np2,ggcc,peptide\np3,aacc,other\n", ["ACGT", "GGCC", "AACC"]),
        ("part,insert\np1,acgt\np2,ggcc\n", ["ACGT", "GGCC"]),
        ('"x"\n"1" "acgt"\n"2" "ggcc"\n', ["ACGT", "GGCC"]),
        ('id,sequence\na,"ac\ngt"\nb,\n', ["ACGT", ""]),
        ('id\tnote\tseq\na\t"5 end\tacgt\nb\tx\tggcc\n', ["ACGT", "GGCC"]),
        ("; a comment\n>a\nAC\n\nGT\n>b\n>c\nAA", ["ACGT", "", "AA"]),
        ("Entry\tLength\tSequence\nP1\t3\tMKV\nP2\t3\tMKL\n", ["MKV", "MKL"]),
    ],
)
def test_sequences_are_found(write, text, expected):
    assert read_sequences(write(text)).sequences == expected


def test_nothing_is_dropped_or_retyped(write):
    text = "id,status,code,type,sequence\n007,new,010,x,ACGT\nNA,old,1.0,,\n007,,NA,y,AC%T\n"
    records = read_sequences(write(text))
    assert records.table.to_dict("list") == {
        "id": ["007", "NA", "007"],
        "label": ["x", "", "y"],
        "status": ["ok", "empty sequence", "not a sequence: holds '%'"],
        "spelling": ["", "", "=AC%T"],
        "status_input": ["new", "old", ""],
        "code": ["010", "1.0", "NA"],
        "type": ["x", "", "y"],
    }
    assert any("repeated ID ('007')" in note for note in records.notes)


def test_two_columns_of_sequences_are_ambiguous(write):
    path = write("name,forward,reverse\na,ACGTAC,GGTTAA\nb,ACGTAA,GGTTAC\n")
    with pytest.raises(InputError, match="--sequence-column"):
        read_sequences(path)
    assert read_sequences(path, sequence_column="Reverse").sequences == ["GGTTAA", "GGTTAC"]


def test_a_full_cell_is_reported(tmp_path):
    pd.Series(["a" * 32_759, "acgt"]).to_excel(tmp_path / "x.xlsx", header=False, index=False)
    warnings = read_sequences(tmp_path / "x.xlsx").table["warning"].tolist()
    assert warnings == ["probably cut short by a spreadsheet", ""]


@pytest.mark.parametrize("copies", [1, 150])  # long tables take another path than short ones
def test_a_bare_na_is_missing_and_a_quoted_one_is_a_name(write, copies):
    rows = 'a,MKVL,HA\nb,NA,NA\nNA,"NA","NA"\n' * copies
    path = write(f"id,seq,label\n{rows}")
    records = read_sequences(path)
    assert [each[-3:] for each in columns(records)] == [
        ["a", "b", "NA"],
        ["HA", "", "NA"],
        ["MKVL", "", "NA"],
    ]
    assert sum(f"in {copies} row" in note and "--keep-na" in note for note in records.notes) == 2
    kept = read_sequences(path, keep_na=True)
    assert (kept.table["label"][1], kept.sequences[1]) == ("NA", "NA")


def test_na_in_a_data_frame_is_a_name():
    frame = pd.DataFrame({"seq": ["ACGT", "GGCC"], "label": ["NA", None]})
    assert read_sequences(frame).table["label"].tolist() == ["NA", ""]


def test_own_names_never_collide_with_the_input_s(write):
    text = "id,seq,length,length_input,verdict,group,lineage\na,ACGT,4,9,ok,x,B.1.1\n"
    table = read_sequences(write(text)).table
    assert table.iloc[0, 3:].to_dict() == {
        "length_input_2": "4",
        "length_input": "9",
        "verdict_input": "ok",
        "group_input": "x",
        "lineage_input": "B.1.1",
    }


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (">a;size=12;\nAC\n>b\nGG\n>c note;size=3\nTT\n", [12, 1, 3]),
        ("sequence_id\tsequence\tduplicate_count\na\tAC\t7\nb\tGG\t\n", [7, 1]),
        (">a genome_size=12\nAC\n", None),
    ],
)
def test_abundance(write, text, expected):
    table = read_sequences(write(text)).table
    assert table.to_dict("list").get("abundance") == expected


def test_an_accent_has_one_spelling():
    labels = read_sequences(["AC", "GG"], labels=["\xe9", "e\u0301"]).table["label"]
    assert labels.tolist() == ["\xe9"] * 2


def test_a_hidden_sheet_is_passed_over(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "x.xlsx", engine="openpyxl") as writer:
        pd.DataFrame({"seq": ["AC"]}).to_excel(writer, sheet_name="A", index=False)
        pd.DataFrame({"seq": ["GG"]}).to_excel(writer, sheet_name="B", index=False)
        writer.sheets["B"].sheet_state = "hidden"
    assert read_sequences(path).sequences == ["AC"]
    assert read_sequences(path, sheet="B").sequences == ["GG"]


def test_a_folder_names_what_it_passes_over(write, tmp_path):
    write(FASTA, "parts/a.contigs")
    write("a\tx\nb\ty\n", "parts/labels.tsv")
    write(b"\x89PNG", "parts/gel.png")
    records = read_sequences(tmp_path / "parts", metadata=tmp_path / "parts/labels.tsv")
    assert columns(records)[:2] == (["a", "b"], ["x", "y"])
    assert any("passed over 1 file ('gel.png')" in note for note in records.notes)


@pytest.mark.parametrize(
    ("names", "sequences"),
    [
        (["alpha", "beta"], ["ACGTAC", "GGCCAA"]),
        (["gene 1", "gene 2"], ["acgtac", "ggccaa"]),
        (["HBA", "INS"], ["MVLSPADKTNVKAAW", "MALWMRLLPLLALLA"]),
    ],
)
def test_names_and_sequences_on_alternate_lines(write, names, sequences):
    text = "".join(f"{name}\n{each}\n" for name, each in zip(names, sequences, strict=True))
    records = read_sequences(write(text))
    assert records.table["id"].tolist() == [name.split()[0] for name in names]
    assert records.sequences == [each.upper() for each in sequences]


def test_words_for_nothing_are_not_peptides(write):
    records = read_sequences(write("barcode,cdr3\na,CASSLGQYF\nb,None\nc,NAN\nd,NaN\n"))
    assert records.sequences == ["CASSLGQYF", "", "NAN", ""]


def test_sheets(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "x.xlsx") as writer:
        pd.DataFrame({"about": ["Parts"]}).to_excel(writer, sheet_name="Read me", index=False)
        pd.DataFrame({"id": [7157], "seq": ["AC"]}).to_excel(writer, sheet_name="A", index=False)
    assert columns(read_sequences(path)) == (["7157"], [""], ["AC"])
    with pd.ExcelWriter(path, mode="a", engine="openpyxl") as writer:
        pd.DataFrame({"seq": ["GG"]}).to_excel(writer, sheet_name="B", index=False)
    with pytest.raises(InputError, match="--sheet"):
        read_sequences(path)
    assert read_sequences(path, sheet="b").sequences == ["GG"]


def test_files_label_their_records(write, tmp_path):
    write(gzip.compress(b"acgt\n"), "parts/rbs.v2.txt.gz")
    write(FASTA, "parts/cds.fa")
    write("Not data", "parts/README.txt")
    labels = ["cds", "cds", "rbs.v2"]
    assert columns(read_sequences(tmp_path / "parts"))[:2] == (["a", "b", "rbs.v2_1"], labels)
    twins = [write(FASTA, "x/all.fa"), write(FASTA, "y/all.fa")]
    assert read_sequences(twins).table["label"].unique().tolist() == ["x/all", "y/all"]


@pytest.mark.parametrize(
    "metadata",
    [
        "b\ty\na \tx\nc\tz\n",
        "c\tz\nb\ty\na\tx\n",
        "name,note,family\nb,1,y\na,2,x\n",
        "k;v\na;x\nb;y",
        "a,k__Fungi;g__x\nb,k__Fungi;g__y\n",
    ],
)
def test_metadata_is_joined_by_id(write, metadata):
    records = read_sequences(write(FASTA), metadata=write(metadata, "labels.txt"))
    assert records.table["label"].tolist() == ["x", "y"]


def test_unmatched_and_conflicting_metadata(write):
    path = write(FASTA)
    records = read_sequences(path, metadata={"a": "x", "c": "z"})
    assert records.table["label"].tolist() == ["x", ""]
    assert any("matched 1 of 2 records; 1 row unmatched" in note for note in records.notes)
    with pytest.raises(InputError, match="no column holds"):
        read_sequences(path, metadata={"c": "z"})
    with pytest.raises(InputError, match="'a' has two rows"):
        read_sequences(path, metadata=write("id,label\na,x\na,y\n", "labels.csv"))


@pytest.mark.parametrize(
    ("header", "options", "label"),
    [
        ("x OS=Homo sapiens OX=9606", {"label_regex": "OS=(.*) OX"}, "Homo sapiens"),
        ("HBB_HUMAN", {"label_regex": "[A-Z]+$"}, "HUMAN"),
        ("x Bacteria;Firmicutes;Bacilli", {"label_rank": 1}, "Bacteria"),
        (
            "x a; b\tBacteria; B; C; D; Incertae Sedis XI; F",
            {"label_rank": "family"},
            "Incertae Sedis XI",
        ),
        ("x Eukaryota;A;B;C;D;E;Orchidaceae;F;G", {"label_rank": "Family"}, "Orchidaceae"),
        ("x k__Bacteria; p__A; f__Vibrionaceae; g__", {"label_rank": "family"}, "Vibrionaceae"),
        ("x;tax=d:Bacteria,p:A,g:Vibrio;", {"label_rank": "genus"}, "Vibrio"),
    ],
)
def test_labels_from_headers(write, header, options, label):
    assert read_sequences(write(f">{header}\nACGT\n"), **options).table["label"][0] == label


@pytest.mark.parametrize(
    ("source", "ids"),
    [
        (["acgt", None], ["seq_1", "seq_2"]),
        (np.array(["acgt", ""]), ["seq_1", "seq_2"]),
        ([Seq("acgt"), b""], ["seq_1", "seq_2"]),
        (pd.Series(["acgt", np.nan], ["a", "b"]), ["a", "b"]),
        ({1: "acgt", 2: ""}, ["1", "2"]),
        (pd.DataFrame({"seq": ["acgt", None]}, ["a", "b"]), ["a", "b"]),
    ],
)
def test_python_objects(source, ids):
    records = read_sequences(source, labels=[3, None])
    assert columns(records) == (ids, ["3", ""], ["ACGT", ""])


@pytest.mark.parametrize("source", ["parts", ["parts.fsta"], ["data/parts"], ["a.fa", "b.fa"]])
def test_a_mistyped_path_is_not_a_sequence(source):
    with pytest.raises(InputError, match="no such file"):
        read_sequences(source)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (gzip.compress(FASTA.encode() * 99)[:-12], "cut short"),
        (bytes(range(256)) * 4, "binary"),
        (b"PK\x03\x04 and no more", "damaged"),
        (b"<!DOCTYPE html><html>404", "web page"),
        (b"ACGT\n>a\nGG\n", "no '>' line"),
        (b"id,sequence\n", "no records"),
        (b"LOCUS: a\n//\nLOCUS       b 2 bp\nORIGIN\n        1 ac\n//\n", "1 of its 2 records"),
        (b"id,sequence\na,b,ACGT\nc,ACGT\n", "more cells"),
        (b'id,sequence\n"a,ACGT\nc,ACGT\n', "line 2 has a quote"),
    ],
)
def test_bad_files_get_one_line(write, content, cause):
    with pytest.raises(InputError, match=rf"\A.*input\.txt: .*{cause}.*\Z"):
        read_sequences(write(content))


def test_limits(write, monkeypatch):
    assert len(read_sequences(write("sequence\n" + "A" * 1_000_000)).sequences[0]) == 1_000_000
    monkeypatch.setattr(limits, "EXPANSION_FREE_BYTES", 1000)
    with pytest.raises(InputError, match="decompressed bytes is over the limit"):
        read_sequences(write(bz2.compress(b"A" * 10**6)))
    monkeypatch.setattr(limits, "SEQUENCE_LETTERS", 3)
    with pytest.raises(InputError, match="4 letters in one sequence is over the limit"):
        read_sequences(["ACGT"])
