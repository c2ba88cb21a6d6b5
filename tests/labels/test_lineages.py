"""Taxonomies of a known design, written in each notation, are read and rewritten rightly."""

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from daskembed.labels import lineages
from daskembed.readers import read_sequences

RANKS = ["domain", "phylum", "class", "order", "family", "genus", "species"]
ENDINGS = {
    "Bacteria": ["ota", "ia", "ales", "aceae", "us"],
    "Archaea": ["etes", "i", "ales", "aceae", "ella"],
    "Eukaryota": ["ata", "ea", "iformes", "idae", "us"],
}
STEMS = ["Alph", "Bet", "Gamm"]


@st.composite
def taxonomies(draw, depths=(7,)):
    """Lineages as lists of names. A name shows its parents, so that no two taxa share one."""
    domain, rows = draw(st.sampled_from(list(ENDINGS))), []
    for _ in range(draw(st.integers(2, 6))):
        stem, names = "", [domain]
        for ending in ENDINGS[domain]:
            stem = (stem + draw(st.sampled_from(STEMS))).capitalize()
            names.append(stem + ending)
        names.append(f"{names[-1]} {draw(st.sampled_from(['prima', 'longa']))}")
        rows.append(names[: draw(st.sampled_from(depths)) if rows else 7])
    return rows


def prefixed(names, mark, pad=False):
    names = names + [""] * (7 - len(names)) if pad else names
    return [f"{rank[0]}{mark}{name}" for rank, name in zip(RANKS, names, strict=False)]


def greengenes(names):
    return "; ".join(prefixed([*names[:6], *(n.split()[1] for n in names[6:])], "__", pad=True))


def with_subranks(names):
    subclass = [names[3][:-4] + "idae"] if len(names) > 3 and names[3].endswith("ales") else []
    suborder = [names[4][:-5] + "ineae"] if len(names) > 4 and subclass else []
    return ";".join([*names[:3], *subclass, *names[3:4], *suborder, *names[4:]])


NOTATIONS = {
    "bare": ";".join,
    "spaced": "; ".join,
    "dada2": lambda names: ";".join(names) + ";",
    "ltp": with_subranks,
    "greengenes": greengenes,
    "gtdb": lambda names: ";".join(prefixed(names, "__", pad=True)),
    "sintax": lambda names: ",".join(prefixed(names, ":")),
    "silva132": lambda names: ";".join(f"D_{i}__{name}" for i, name in enumerate(names)),
    "rdp": lambda names: ";".join(
        ["Root;rootrank", *(f"{name};{rank}" for name, rank in zip(names, RANKS, strict=False))]
    ),
    "ncbi": lambda names: ";".join(["cellular organisms", *names]),
}
HEADERS = {"sintax": "x{0};tax={1};", "rdp": "x{0} a note\tLineage={1}", "dada2": "{1}"}


def padded(rows):
    return [names + [""] * (7 - len(names)) for names in rows]


@settings(max_examples=120)
@given(taxonomies(depths=(2, 3, 4, 5, 6, 7, 7)), st.sampled_from(list(NOTATIONS)))
def test_every_notation_gives_the_design(rows, name):
    texts = [NOTATIONS[name](names) for names in rows]
    headers = [HEADERS.get(name, "x{0} {1}").format(i, text) for i, text in enumerate(texts)]
    assert list(map(lineages.find, headers)) == texts
    assert lineages.are_lineages(texts)
    assert pd.DataFrame(lineages.parse(texts)).to_dict("list") == pd.DataFrame(
        padded(rows), columns=RANKS
    ).to_dict("list")


@given(taxonomies(), st.sampled_from([3, 4]), st.sampled_from(["", "uncultured", "unclassified"]))
def test_a_missing_rank_shifts_no_other(rows, rank, placeholder):
    texts = [";".join(names) for names in rows]
    gap = [placeholder] if placeholder else []
    texts.append(";".join([*rows[0][:rank], *gap, *rows[0][rank + 1 :]]))
    parsed = lineages.parse(texts)
    assert [parsed[each][-1] for each in RANKS] == [*rows[0][:rank], "", *rows[0][rank + 1 :]]


@settings(max_examples=120)
@given(taxonomies(), st.sampled_from(list(NOTATIONS)), st.integers(2, 7), st.booleans())
def test_a_correction_is_written_as_the_collection_writes(rows, name, depth, is_known):
    write = NOTATIONS[name]
    if name == "ltp":  # a new taxon brings no subranks with it
        is_known = True
    texts = list(dict.fromkeys(map(write, rows if is_known else rows[:1])))
    wanted = rows[1][:depth]
    rewritten = lineages.Rewriter(texts).rewrite(texts[0], dict(zip(RANKS, wanted, strict=False)))
    assert rewritten == write(wanted)


def test_a_lineage_cut_back_to_its_domain_is_still_found():
    text = "Bacteria;Alphaota;Alphia"
    rewritten = lineages.Rewriter([text]).rewrite(text, {"domain": "Bacteria"})
    assert lineages.find(f"x {rewritten}") == "Bacteria;"


@given(taxonomies(depths=range(1, 8)), st.integers(1, 5))
def test_split_undoes_join(rows, blank):
    for names in padded(rows):
        assert lineages.split(lineages.join(names), RANKS) == names
        assert lineages.split(with_subranks([*filter(None, names)]), RANKS) == names
        names[blank] = ""
        assert lineages.split(lineages.join(names), RANKS) == names


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "Eukaryota; Metazoa; Chordata; Craniata; Vertebrata; Euteleostomi; Mammalia; Eutheria; "
            "Glires; Rodentia; Myomorpha; Muroidea; Muridae; Murinae; Mus; Mus",
            "Eukaryota Metazoa Chordata Mammalia - Muridae Mus -",
        ),
        (
            "Eukaryota; Metazoa; Ecdysozoa; Arthropoda; Hexapoda; Insecta; Pterygota; Neoptera; "
            "Endopterygota; Diptera; Brachycera; Drosophilidae; Drosophila; Sophophora",
            "Eukaryota Metazoa Arthropoda Insecta Diptera Drosophilidae Drosophila -",
        ),
        (
            "Eukaryota; Fungi; Dikarya; Ascomycota; Pezizomycotina; Eurotiomycetes; "
            "Eurotiomycetidae; Eurotiales; Aspergillaceae; Aspergillus",
            "Eukaryota Fungi Ascomycota Eurotiomycetes Eurotiales Aspergillaceae Aspergillus -",
        ),
        (
            "Bacteria; Terrabacteria group; Firmicutes; Bacilli; Bacillales; Bacillaceae; "
            "Bacillus; Bacillus cereus group",
            "Bacteria - Firmicutes Bacilli Bacillales Bacillaceae Bacillus -",
        ),
        (
            "Viruses; Riboviria; Orthornavirae; Pisuviricota; Pisoniviricetes; Nidovirales; "
            "Cornidovirineae; Coronaviridae; Orthocoronavirinae; Betacoronavirus; Sarbecovirus",
            "Viruses Orthornavirae Pisuviricota Pisoniviricetes Nidovirales Coronaviridae "
            "Betacoronavirus -",
        ),
        (
            "Eukaryota;SAR;Alveolata;Ciliophora;A;B;C;D;Tetra;Tetra sp.",
            "Eukaryota - - - - - Tetra -",
        ),
        (
            "root_1;superkingdom_Eukaryota_2759;clade_Alphonta_1;phylum_Alphata_2;genus_Alphus_3",
            "Eukaryota_2759 - Alphata_2 - - - Alphus_3 -",
        ),
    ],
)
def test_clades_take_no_rank(text, expected):
    parsed = lineages.parse([text])
    assert " ".join(parsed.get(rank, ["-"])[0] for rank in lineages.RANKS) == expected


def test_a_genus_of_several_words_is_no_species():
    genera = ["Alphus sensu stricto 1", "[Betus] prima group", "Candidatus Gammus", "Clade Ia"]
    parsed = lineages.parse([f"Bacteria;A;B;Alphales;Alphaceae;{genus};" for genus in genera])
    assert parsed["genus"] == genera and "species" not in parsed


def test_pr2_keeps_its_places_where_a_lineage_stops_early():
    whole = "Eukaryota:plas;S:plas;P:plas;Sub:plas;C:plas;O:plas;F:plas;G:plas;G_prima:plas"
    parsed = lineages.parse([whole, "Eukaryota;S;P;Metazoa;Arthropoda;O"])
    assert (parsed["order"], parsed["genus"]) == (["O:plas", "O"], ["G:plas", ""])


@pytest.mark.parametrize(
    "texts",
    [["kinase; membrane; ATP"], ["Cytoplasm; Nucleus; Secreted"], ["a.1.1.1"], ["GO:1;GO:2;GO:3"]],
)
def test_other_lists_are_no_lineages(texts):
    assert not lineages.are_lineages(texts)


def test_a_flat_label_beside_a_lineage_stays_flat():
    frame = pd.DataFrame({"seq": ["ACGT"], "host": ["cow"], "taxonomy": ["k__Fungi;g__Mucor"]})
    assert read_sequences(frame).ranks == ("kingdom", "genus")
    flat = read_sequences(frame, label_column="host")
    assert (flat.ranks, flat.table["label"][0]) == ((), "cow")


def test_type_strains(data):
    table = read_sequences(data / "taxonomy/ltp123.fasta.gz").table
    names = table["lineage"].str.split(";")
    assert table["species"].tolist() == names.str[-1].tolist()
    assert table["genus"].tolist() == names.str[-2].tolist()
    for rank, ending in ("order", "ales"), ("family", "aceae"):
        expected = names.map(lambda row, ending=ending: [n for n in row[:-1] if n.endswith(ending)])
        has_one = expected.str.len() == 1
        assert table[rank][has_one].tolist() == expected[has_one].str[0].tolist()
    assert not table[["class", "family"]].stack().str.contains("idae$|[^l]ineae$").any()
