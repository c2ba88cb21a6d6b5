"""One repertoire, written as each tool writes it, gives the same receptors."""

import pandas as pd
import pytest

from daskembed.readers import read_sequences

COLUMNS = ["cdr3_beta", "v_beta", "cdr3_alpha", "v_alpha"]
CELLS = [
    ["CASSLGQYF", "TRBV1*01", "CAVRDSNYQLIW", "TRAV3*01"],
    ["CASRPDEQFF", "TRBV2*01", "CAASGGSYIPTF", "TRAV4*01"],
    ["CASSWTGELFF", "TRBV2*01", "", ""],
    ["", "", "CALSEAGNKLTF", "TRAV9*01"],
]
CHAINS = [
    (cell, locus, cdr3, gene)
    for cell, (beta, v_beta, alpha, v_alpha) in enumerate(CELLS, 1)
    for locus, cdr3, gene in [("TRA", alpha, v_alpha), ("TRB", beta, v_beta)]
    if cdr3
]


def mapped(records):
    return records.table.loc[records.table["status"] == "ok", COLUMNS].to_numpy().tolist()


@pytest.mark.parametrize(
    "names",
    [
        ["cdr3.beta", "v.beta", "cdr3.alpha", "v.alpha"],
        ["cdr3_b_aa", "v_b_gene", "cdr3_a_aa", "v_a_gene"],
        ["CDR3.beta.aa", "TRBV", "CDR3.alpha.aa", "TRAV"],
        ["TRB_1_cdr3", "TRB_1_v_gene", "TRA_1_cdr3", "TRA_1_v_gene"],
        COLUMNS,
    ],
)
def test_a_row_for_each_cell(names):
    records = read_sequences(pd.DataFrame(CELLS, columns=names))
    assert mapped(records) == CELLS
    assert records.sequences == ["CASSLGQYF", "CASRPDEQFF", "CASSWTGELFF", "CALSEAGNKLTF"]


@pytest.mark.parametrize(
    "names",
    [
        ["cell_id", "locus", "junction_aa", "v_call"],
        ["cell_id", "note", "junction_aa", "v_call"],
        ["barcode", "chain", "cdr3", "v_gene"],
        ["complex.id", "gene", "cdr3", "v.segm"],
        ["complex.id", "Gene", "CDR3", "V"],
    ],
)
def test_a_row_for_each_chain(names):
    records = read_sequences(pd.DataFrame(CHAINS, columns=names).assign(sequence="ACGTAC"))
    assert mapped(records) == CELLS
    assert records.table["status"][0] == "mapped with its cell's beta chain"
    assert records.sequences[:2] == ["", "CASSLGQYF"]


def test_the_productive_and_best_supported_chain_is_taken(write):
    text = """barcode,contig_id,chain,v_gene,cdr3,productive,umis
x,1,TRA,TRAV1,CAVAAAF,False,90
x,2,TRA,TRAV2,CAVDDDF,True,2
x,3,TRA,TRAV3,CAVEEEF,True,10
x,4,TRB,TRBV1,CASSLLF,True,5
x,5,Multi,None,None,None,50
"""
    assert mapped(read_sequences(write(text))) == [["CASSLLF", "TRBV1", "CAVEEEF", "TRAV3"]]


def test_chains_of_different_samples_or_of_no_cell_stay_apart():
    frame = pd.DataFrame(CHAINS[:2], columns=["barcode", "chain", "cdr3", "v_gene"])
    apart = [["", "", *CELLS[0][2:]], [*CELLS[0][:2], "", ""]]
    assert mapped(read_sequences(frame.assign(sample=["a", "b"]))) == apart
    assert mapped(read_sequences(frame.assign(barcode=0))) == apart


def test_a_chosen_column_gives_only_its_chain():
    frame = pd.DataFrame(CELLS[:2], columns=["cdr3.beta", "v.beta", "cdr3.alpha", "v.alpha"])
    records = read_sequences(frame, sequence_column="cdr3.alpha")
    assert mapped(records) == [["", "", *cell[2:]] for cell in CELLS[:2]]


def test_antibodies_keep_their_whole_sequence():
    row = {"cell_id": "x", "locus": "IGH", "junction_aa": "CARDYW", "sequence": "ACGTAC"}
    records = read_sequences(pd.DataFrame([row]))
    assert records.sequences == ["ACGTAC"] and "cdr3_beta" not in records.table
