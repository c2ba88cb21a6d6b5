"""Made-up collections of the same kinds as those in `inputs`, in other words and shapes."""

import pytest

from daskembed.readers import read_sequences

DNA = ["ACGTTGCAAGGCTTAACCGT", "GGCATTACGGATCCATTGCA", "TTGACCGGTAACGTAGCTAG"]
CDR3 = ["CASSLGQYF", "CASRPDEQFF", "CASSQETQYF"]
PEPTIDES = ["SLYNTVATL", "KLGGALQAK", "YLQPRTFLL"]
IDS = ["x1", "x2", "x3"]


def fasta(*headers):
    return "".join(f">{header}\n{each}\n" for header, each in zip(headers, DNA, strict=True))


def table(*columns, separator="\t"):
    """Each column is its header cells, parted by bars, and its values."""
    cells = [[*name.split("|"), *values] for name, values in columns]
    return "".join(separator.join(map(str, row)) + "\n" for row in zip(*cells, strict=True))


def described(*lineages, pattern="{} {}"):
    return fasta(*map(pattern.format, IDS, lineages)), None


def listed(*lineages, header=""):
    return fasta(*IDS), header + "".join(map("{}\t{}\n".format, IDS, lineages))


# For each: the sequences, the metadata, and the families and genera, where "-" is none.
LINEAGES = {
    "NCBI, eukaryotes": (
        *listed(
            "cellular organisms; Eukaryota; Opisthokonta; Metazoa; Eumetazoa; Bilateria; Chordata; "
            "Craniata; Mammalia; Eutheria; Alphentia; Alphoidea; Alphidae; Alphinae; Alphus; "
            "Alphus primus",
            "cellular organisms; Eukaryota; Viridiplantae; Streptophyta; Embryophyta; rosids; "
            "Betales; Betaceae; Beteae; Betia; Betia alba",
            "cellular organisms; Eukaryota; Opisthokonta; Fungi; Dikarya; Ascomycota; "
            "Gammamycetes; Gammales; Gammaceae; Gammus; Gammus niger",
        ),
        "Alphidae Betaceae Gammaceae",
        "Alphus Betia Gammus",
    ),
    "NCBI, with groups": (
        *listed(
            "Bacteria; Bacillati; Alphota; Alphi; Alphales; Alphaceae; Alphus; Alphus prima group",
            "Bacteria; Pseudomonadati; Betota; Betia; Betales; Betaceae; Betus/Deltus group; Betus",
            "Archaea; Methanobacteriati; Gammota; Stenos group; Gammia; Gammales; Gammaceae",
        ),
        "Alphaceae Betaceae Gammaceae",
        "Alphus Betus -",
    ),
    "NCBI, viruses": (
        *listed(
            "Viruses; Riboviria; Orthornavirae; Alphaviricota; Alphaviricetes; Alphavirales; "
            "Alphaviridae; Alphavirinae; Primavirus; Subvirus",
            "Viruses; Duplodnaviria; Heunggongvirae; Betaviricota; Betaviricetes; Betavirus",
            "Viruses; Gammaviridae; Gammavirus; Gammavirus hominis",
        ),
        "Alphaviridae - Gammaviridae",
        "Primavirus Betavirus Gammavirus",
    ),
    "SILVA": (
        *described(
            "Bacteria;Firmicutes;Clostridia;Alphales;Family XI;Alphus;uncultured bacterium",
            "Bacteria;Firmicutes;Clostridia;Betales;Betaceae;[Betus] prima group;"
            "human gut metagenome",
            "Bacteria;Cyanobacteria;Cyanobacteriia;Chloroplast;Zeta mays",
        ),
        ["Family XI", "Betaceae", ""],
        ["Alphus", "[Betus] prima group", ""],
    ),
    "SILVA, eukaryotes": (
        *described(
            "Eukaryota;Amorphea;Obazoa;Opisthokonta;Nucletmycea;Fungi;Dikarya;Ascomycota;"
            "Pezizomycotina;Alphomycetes;Alphales;Alphaceae;Alphus;Alphus niger",
            "Eukaryota;SAR;Alveolata;Ciliophora;Intramacronucleata;Conthreep;Betophorea;Betus;"
            "Betus longus",
            "Bacteria;Gammota;Gammia;Gammales;Gammaceae;Gammus;Gammus sp. K12",
        ),
        "Alphaceae - Gammaceae",
        "Alphus Betus Gammus",
    ),
    "LTP": (
        *described(
            "Alphus prima\tBacteria;Alphota;Alphia;Alphales;Alphaceae;Alphus",
            "Betus longa subsp. minor\tBacteria;Alphota;Alphia;Betales;Betaceae;Betus",
            "Gammus alba\tArchaea;Gammota;Gammia;Gammales;Gammales incertae sedis;Gammus",
            pattern="{}\t{}",
        ),
        "Alphaceae Betaceae -",
        "Alphus Betus Gammus",
    ),
    "Greengenes": (
        *listed(
            "k__Bacteria; p__Alphota; c__Alphia; o__Alphales; f__Alphaceae; g__Alphus; s__\t0.98",
            "k__Bacteria; p__Alphota; c__Alphia; o__Betales; f__Betaceae; g__; s__\t0.7",
            "Unassigned\t0.41",
            header="Feature ID\tTaxon\tConfidence\n#q2:types\tcategorical\tnumeric\n",
        ),
        "Alphaceae Betaceae -",
        "Alphus - -",
    ),
    "GTDB-Tk": (
        *listed(
            "d__Bacteria;p__A;c__B;o__C;f__UBA12;g__CAG-83;s__\tN/A",
            "d__Archaea;p__D;c__E;o__F;f__Betaceae;g__Betus_A;s__Betus_A alba\tGCF_1.1",
            "Unclassified Bacteria\tN/A",
            header="user_genome\tclassification\tclosest_genome_reference\n",
        ),
        "UBA12 Betaceae -",
        "CAG-83 Betus_A -",
    ),
    "PR2 for DADA2": (
        fasta(
            "Eukaryota;TSAR;Alveolata;Dinoflagellata;Alphophyceae;Alphales;"
            "Alphaceae;Alphus;Alphus_prima;",
            "Eukaryota;Obazoa;Opisthokonta;Metazoa;Arthropoda;Crustacea;"
            "Maxillopoda;Betus;Betus_sp.;",
            "Eukaryota:plas;Archaeplastida:plas;Chlorophyta:plas;"
            "Chlorophyta_X:plas;Gammophyceae:plas;"
            "Gammales:plas;Gammaceae:plas;Gammus:plas;Gammus_alba:plas;",
        ),
        None,
        "Alphaceae Maxillopoda Gammaceae:plas",
        "Alphus Betus Gammus:plas",
    ),
    "UNITE": (
        *described(
            "k__Fungi;p__Alphomycota;c__Alphomycetes;o__Alphales;f__Alphaceae;"
            "g__Alphus;s__Alphus_sp",
            "k__Fungi;p__Alphomycota;c__Alphomycetes;o__Betales;"
            "f__Betales_fam_Incertae_sedis;g__Betus;s__Betus_alba",
            "k__Fungi;p__Gammomycota;c__Gammomycetes;o__Gammales;f__Gammaceae;"
            "g__Gammaceae_gen_Incertae_sedis;s__Gammaceae_sp",
            pattern="Name_sp|{}|SH01.10FU|reps|{}",
        ),
        "Alphaceae - Gammaceae",
        "Alphus Betus -",
    ),
    "RDP training set": (
        *described(
            'Root;Bacteria;"Alphobacteria";Alphobacteria;Alphidae;Alphales;'
            "Alphineae;Alphaceae;Alphus",
            "Root;Bacteria;Firmicutes;Betia;Betales;Betaceae 1;Betus sensu stricto",
            "Root;Bacteria;Firmicutes;Betia;Betales;Gammaceae;Gammus",
            pattern="{}|S0001\t{}",
        ),
        ["Alphaceae", "Betaceae 1", "Gammaceae"],
        ["Alphus", "Betus sensu stricto", "Gammus"],
    ),
    "RDP fixrank": (
        *listed(
            *(
                "\tBacteria\tdomain\t1.0\tAlphota\tphylum\t1.0\tAlphia\tclass\t0.99\t"
                f"Alphales\torder\t0.9\t{name}aceae\tfamily\t0.9\t{name}us\tgenus\t0.85"
                for name in ("Alph", "Bet", "Gamm")
            )
        ),
        "Alphaceae Betaceae Gammaceae",
        "Alphus Betus Gammus",
    ),
    "BOLD": (
        *described(
            "Animalia,Arthropoda,Insecta,Alphoptera,Alphidae,Alphinae,Alphus,Alphus primus,None",
            "Animalia,Arthropoda,Insecta,Betoptera,Betidae,None,None,None,None",
            "Animalia,Chordata,Aves,Gammiformes,Gammidae,None,Gammus,Gammus albus,None",
            pattern="{}|COI-5P|Costa Rica|{}",
        ),
        "Alphidae Betidae Gammidae",
        "Alphus - Gammus",
    ),
    "MIDORI for QIIME": (
        *listed(
            *(
                "k__Eukaryota_2759;p__Chordata_7711;c__Aves_8782;"
                f"o__order_{name}idae_{n};f__{name}idae_{n};g__{name}us_1{n};s__{name}us_albus_2{n}"
                for n, name in enumerate(("Alph", "Bet", "Gamm"), 1)
            )
        ),
        "Alphidae_1 Betidae_2 Gammidae_3",
        "Alphus_11 Betus_12 Gammus_13",
    ),
    "mothur": (
        *listed(
            '41\tBacteria(100);"Alphota"(100);Alphia(99.5);Alphales(98);Alphaceae(97);Alphus(80);',
            "7\tBacteria(100);Betota(100);Betia(100);Betales(100);Betaceae(100);Betaceae_ge(100);",
            "2\tBacteria(100);Betota(91);Betota_unclassified(91);Betota_unclassified(91);"
            "Betota_unclassified(91);Betota_unclassified(91);",
            header="OTU\tSize\tTaxonomy\n",
        ),
        "Alphaceae Betaceae -",
        "Alphus - -",
    ),
    "SINTAX's predictions": (
        *listed(
            "d:Bacteria(1.00),p:Alphota(1.00),f:Alphaceae(0.95),g:Alphus(0.91)\t+\t"
            "d:Bacteria,p:Alphota,f:Alphaceae,g:Alphus",
            "d:Bacteria(1.00),p:Betota(1.00),f:Betaceae(0.90),g:Betus(0.21)\t+\t"
            "d:Bacteria,p:Betota,f:Betaceae",
            "d:Bacteria(1.00),p:Betota(1.00),f:Gammaceae(0.99),g:Gammus(0.99)\t-\t"
            "d:Bacteria,p:Betota,f:Gammaceae,g:Gammus",
        ),
        "Alphaceae Betaceae Gammaceae",
        "Alphus - Gammus",
    ),
    "MetaPhlAn": (
        *listed(
            *(
                f"k__Bacteria|p__Alphota|c__Alphia|o__Alphales|f__{n}aceae|g__{n}us|"
                f"s__{n}us_alba|t__SGB1"
                for n in ("Alph", "Bet", "Gamm")
            )
        ),
        "Alphaceae Betaceae Gammaceae",
        "Alphus Betus Gammus",
    ),
    "OBITools": (
        *described(
            *(
                f"count=3; family_name={n}idae; family=71; genus_name={n}us; genus=72; "
                f"species_name={n}us albus; taxid=73; rank=species; a 12S gene"
                for n in ("Alph", "Bet", "Gamm")
            )
        ),
        "Alphidae Betidae Gammidae",
        "Alphus Betus Gammus",
    ),
    "numbered ranks": (
        fasta(*IDS),
        table(("id", IDS), ("Rank5", ["f__Alphaceae"] * 3), ("Rank6", ["g__Alphus", "g__", "NA"])),
        "Alphaceae Alphaceae Alphaceae",
        "Alphus - -",
    ),
    "columns in another order": (
        fasta(*IDS),
        table(
            ("GENUS", ["Alphus", "NA", "g__Gammus"]),
            ("asv", IDS),
            ("FAMILY", ["Alphaceae", "Betaceae", "f__Gammaceae"]),
            ("KINGDOM", ["Bacteria"] * 3),
        ),
        "Alphaceae Betaceae Gammaceae",
        "Alphus - Gammus",
    ),
}


def names(text):
    return [name.strip("-") for name in text.split()] if isinstance(text, str) else text


@pytest.mark.parametrize("kind", LINEAGES)
def test_lineages(write, kind):
    text, metadata, families, genera = LINEAGES[kind]
    found = read_sequences(write(text), metadata=metadata and write(metadata, "taxa.txt")).table
    assert found["family"].tolist() == names(families)
    assert found["genus"].tolist() == found["label"].tolist() == names(genera)


# The headers, and the metadata's columns beside `kind`, whose rows run backwards.
JOINS = {
    "pandas' row numbers": (["0", "1", "2"], [("", "012"), ("seq_id", "210")]),
    "a column of ranks": (["1", "2", "3"], [("No.", "123"), ("Accession", "321")]),
    "TrEMBL's entry names": (
        [f"tr|A0A{n}|A0A{n}_MOUSE Thing OS=Mus" for n in "123"],
        [("Entry Name", [f"A0A{n}_MOUSE" for n in "321"])],
    ),
    "old NCBI": (
        [f"gi|9{n}|ref|NM_00000{n}.2| thing" for n in "123"],
        [("acc", [f"NM_00000{n}" for n in "321"])],
    ),
    "ENA": (
        [f"ENA|AB{n}|AB{n}.1 thing" for n in "123"],
        [("accession", ["AB3.1", "AB2.1", "AB1.1"])],
    ),
    "BOLD": ([f"P{n}-09|Alphus alba|COI-5P" for n in "123"], [("id", ["P3-09", "P2-09", "P1-09"])]),
    "UniRef": ([f"UniRef90_P{n} Cluster" for n in "123"], [("id", ["P3", "P2", "P1"])]),
    "GTDB": ([f"RS_GCF_{n}.1" for n in "123"], [("id", ["GCF_3.1", "GCF_2.1", "GCF_1.1"])]),
    "SILVA": ([f"A0000{n}.1.1450" for n in "123"], [("id", ["A00003", "A00002", "A00001"])]),
    "a local database": (["x1", "gnl|db|x2", "x3"], [("id", IDS[::-1])]),
    "lost zeros": (["001", "002", "010"], [("id", [10, 2, 1])]),
    "sizes in the table": (IDS, [("otu", ["x3;size=4;", "x2;size=9;", "x1;size=11;"])]),
    "the table keeps the >": (IDS, [("header", [">x3", ">x2", ">x1"])]),
    "files": (IDS, [("file", ["C:\\seq\\x3.fasta", "C:\\seq\\x2.fasta", "C:\\seq\\x1.fasta"])]),
    "Pfam's ranges": (["x1/3-22", "x2/1-20", "x3/11-30"], [("id", IDS[::-1])]),
    "underscores for spaces": (
        ["strain_A", "strain_B", "strain_C"],
        [("name", ["strain C", "strain B", "strain A"])],
    ),
    "a parent beside the key": (IDS, [("parent", ["x1", "x3", "x2"]), ("sequence_id", IDS[::-1])]),
}


@pytest.mark.parametrize("kind", JOINS)
def test_joins(write, kind):
    headers, columns = JOINS[kind]
    metadata = write(table(("kind", "cba"), *columns, separator=","), "meta.csv")
    records = read_sequences(write(fasta(*headers)), metadata=metadata, label_column="kind")
    assert records.table["label"].tolist() == ["a", "b", "c"]


# The columns, and the sequences. The IDs are always the same.
TABLES = {
    "a name before the ID": ([("name", "abc"), ("seq", DNA), ("ID", IDS)], DNA),
    "a sample before the ID": (
        [("sample_id", "aab"), ("sequence_id", IDS), ("sequence", DNA)],
        DNA,
    ),
    "a taxon before the accession": (
        [("tax_id", "789"), ("Sequence", DNA), ("Accession", IDS)],
        DNA,
    ),
    "a source before the ID": ([("source", "abc"), ("oligo_id", IDS), ("sequence", DNA)], DNA),
    "a units row": (
        [("id|", IDS), ("Tm|°C", "567"), ("sequence|5'-3'", DNA), ("length|nt", [20] * 3)],
        DNA,
    ),
    "a types row": ([("id|#q2:types", IDS), ("sequence|categorical", DNA)], DNA),
    "IEDB, reordered": (
        [
            ("Epitope|Object Type", ["Linear peptide"] * 3),
            ("Epitope|Name", PEPTIDES),
            ("Epitope ID|IEDB IRI", IDS),
        ],
        PEPTIDES,
    ),
    "a title above": ([("Table S2. Oligos|Oligo", IDS), ("|Sequence (5'→3')", DNA)], DNA),
    "a numbered column called sequence": ([("sequence", "123"), ("id", IDS), ("insert", DNA)], DNA),
    "primers beside the amplicon": (
        [("id", IDS), ("fwd_primer", ["ACGTACGTAC"] * 3), ("amplicon", DNA)],
        DNA,
    ),
    "MiXCR": (
        [
            ("cloneId", IDS),
            ("readCount", "931"),
            ("nSeqCDR3", DNA),
            ("allVHitsWithScore", ["TRBV7-2*00(1200)"] * 3),
            ("aaSeqCDR3", CDR3),
        ],
        CDR3,
    ),
    "epitopes before receptors": (
        [
            ("Peptide", PEPTIDES),
            ("id", IDS),
            ("TRBV", ["TRBV9"] * 3),
            ("CDR3b", CDR3),
            ("HLA", ["A*02:01"] * 3),
        ],
        CDR3,
    ),
    "immunoSEQ": (
        [
            ("id", IDS),
            ("rearrangement", DNA),
            ("amino_acid", CDR3),
            ("frame_type", ["In"] * 3),
            ("v_gene", ["TCRBV05-01"] * 3),
            ("templates", "321"),
        ],
        CDR3,
    ),
    "AIRR with words for truth": (
        [
            ("rev_comp", ["false", "TRUE", ""]),
            ("sequence", [DNA[0], "TGCAATGGATCCGTAATGCC", DNA[2]]),
            ("sequence_id", IDS),
            ("v_call", ["IGHV1-2*02"] * 3),
        ],
        DNA,
    ),
}


@pytest.mark.parametrize("kind", TABLES)
def test_tables(write, kind):
    columns, sequences = TABLES[kind]
    records = read_sequences(write(table(*columns)))
    assert records.table["id"].tolist() == IDS
    assert list(records.sequences) == sequences


def test_names_and_peptides_on_alternate_lines(write):
    names = ["alpha one", "Beta", "gamma"]
    records = read_sequences(write("".join(map("{}\n{}\n".format, names, PEPTIDES))))
    assert records.table["id"].tolist() == ["alpha", "Beta", "gamma"]
    assert records.sequences == PEPTIDES
