import pytest

from daskembed.errors import InputError
from daskembed.readers.gene_sets import read_gene_sets

OBO = """format-version: 1.2

[Term]
id: GO:0000001
name: growth

[Term]
id: GO:0000002
name: budding
alt_id: GO:0000009
is_a: GO:0000001 ! growth

[Term]
id: GO:0000003
name: bud site selection
relationship: part_of GO:0000002 ! budding
relationship: regulates GO:0000004

[Term]
id: GO:0000004
name: sleep

[Typedef]
id: part_of
name: part of
"""


def gaf(*annotations):
    lines = [
        ["DB", f"S{gene}", gene, how, f"GO:000000{term}", "ref", code, "", "P", "", f"Y{gene}|old"]
        for gene, how, term, code in annotations
    ]
    return "!gaf-version: 2.2\n" + "".join("\t".join([*line, *[""] * 6]) + "\n" for line in lines)


GAF = gaf(
    ("A", "involved_in", 3, "IDA"),
    ("B", "", 9, "IEA"),
    ("C", "NOT|involved_in", 2, "IDA"),
    ("D", "involved_in", 1, "ND"),
)


def test_gmt_as_programs_and_spreadsheets_write_it(write):
    text = (
        'up\thttp://x\tA\tB\t\t\r\n"down, late"\t\tC,1.0\tD,0.5\r\n\r\nup\tna\tE\r\nempty\tna\r\n'
    )
    sets = read_gene_sets(write(text, encoding="utf-8-sig"))
    assert sets.members == {"up": {"A", "B", "E"}, "down, late": {"C", "D"}}
    assert sets.descriptions["up"] == "http://x"


def test_gaf_leaves_out_what_is_denied_or_unknown(write):
    sets = read_gene_sets(write(GAF))
    assert sets.members == {"GO:0000003": {"A"}, "GO:0000009": {"B"}}
    assert (sets.aliases["SA"], sets.aliases["YB"], len(sets.aliases["old"])) == ({"A"}, {"B"}, 4)
    assert "go-basic.obo" in sets.notes[0]


def test_an_ontology_names_terms_and_passes_their_genes_up(write):
    sets = read_gene_sets([write(OBO, "go.obo"), write(GAF)])
    assert sets.members == {
        "bud site selection": {"A"},
        "budding": {"A", "B"},
        "growth": {"A", "B"},
    }
    assert sets.descriptions["budding"] == "GO:0000002"


@pytest.mark.parametrize(
    ("text", "cause"),
    [("set,gene\nup,A\n", "not a GAF or GMT"), (GAF[:-20], "line 5 has"), (OBO, "no genes")],
    ids=["table", "cut", "ontology"],
)
def test_other_files_are_refused(write, text, cause):
    with pytest.raises(InputError, match=cause):
        read_gene_sets(write(text))
