"""More shapes that other tools write. Every name is made up."""

import pytest

from daskembed.readers import read_sequences

DNA = ["ACGTTGCAAGGCTTAACCGT", "GGCATTACGGATCCATTGCA"]
CDR3 = ["CASSLGQYF", "CASRPDEQFF"]


def fasta(*headers):
    return "".join(f">{header}\n{each}\n" for header, each in zip(headers, DNA, strict=True))


def tabbed(*rows):
    return "".join(row.replace("¦", "\t") + "\n" for row in rows)


# For each: the sequences, the metadata, and the columns that they should give.
CASES = {
    "GTDB": (
        fasta(
            "RS_GCF_1.1~NZ_1.1 d__Bacteria;p__Alphaota_A;c__Alphia;o__Alphales;f__Alphaceae;"
            "g__Alphus_E;s__Alphus_E prima [location=4..1500] [ssu_len=1497] [contig_len=9000]",
            "GB_GCA_2.1~AB2.1-#2 d__Archaea;p__Betaota;c__Betia;o__ZZ1;f__ZZ1;g__ZZ1;"
            "s__ZZ1 sp001234567 [location=1..900] [ssu_len=900] [contig_len=1000]",
        ),
        None,
        {"label": ["Alphus_E", "ZZ1"], "species": ["Alphus_E prima", "ZZ1 sp001234567"]},
    ),
    "PR2 with bars": (
        fasta(
            "AB1.1.1740_U|18S_rRNA|nucleus||Eukaryota|TSAR|Divisa|Subdivisa|Alphophyceae|Alphales|"
            "Alphaceae|Alphus|Alphus_prima",
            "AB2.1.900_U|18S_rRNA|nucleus|clone_7|Eukaryota|Obazoa|Divisb|Fungi|Betamycota|"
            "Betamycotina|Betamycetes|Betamycetes_X|Betamycetes_X_sp.",
        ),
        None,
        {
            "label": ["Alphus", ""],
            "family": ["Alphaceae", "Betamycetes"],
            "species": ["Alphus_prima", ""],
        },
    ),
    "PR2 for SINTAX": (
        fasta(
            "AB1.1.1740_U;tax=k:Eukaryota,d:TSAR,p:Divisa,c:Alphia,o:Alphales,f:Alphaceae,g:Alphus",
            "AB2.1.900_U;tax=k:Eukaryota,d:Obazoa,p:Divisb,c:Betia,o:Betia_X,f:Betia_XX,g:Betus",
        ),
        None,
        {"label": ["Alphus", "Betus"], "domain": ["Eukaryota"] * 2, "order": ["Alphales", ""]},
    ),
    "MIDORI2 for SINTAX": (
        fasta(
            "ZZ1.1.<1.>658;tax=k:Eukaryota_2759,p:Alphata_1,c:Alphia_2,o:Alphiformes_3,"
            "f:Alphidae_4,g:Alphus_5,s:Alphus prima_6;",
            "ZZ2.1.<1.>658;tax=k:Eukaryota_2759,p:Alphata_1,c:class_Betida_7,o:Betida_7,"
            "f:family_Betus_8,g:Betus_8,s:Betus sp. X1_9;",
        ),
        None,
        {"label": ["Alphus_5", "Betus_8"], "family": ["Alphidae_4", ""]},
    ),
    "BOLD's release": (
        fasta(
            "AAA1-10|COI-5P|Costa Rica|Animalia,Arthropoda,Insecta,Alphoptera,Alphidae,Alphinae,"
            "None,Alphus,Alphus prima,None",
            "AAA2-10|COI-5P|Peru|Animalia,Arthropoda,Arachnida,Betae,Betidae,None,None,Betus,"
            "None,None",
        ),
        None,
        {
            "label": ["Alphus", "Betus"],
            "order": ["Alphoptera", "Betae"],
            "species": ["Alphus prima", ""],
        },
    ),
    "QIIME 2's classification": (
        fasta("4f1a", "9bc2"),
        tabbed(
            "Feature ID¦Taxon¦Confidence",
            "#q2:types¦categorical¦categorical",
            "9bc2¦Unassigned¦0.4",
            "4f1a¦d__Bacteria; p__Alphaota; c__Alphia; o__Alphales; f__Alphaceae; g__Alphus; "
            "s__uncultured_bacterium¦0.99",
        ),
        {"label": ["Alphus", ""], "domain": ["Bacteria", ""]},
    ),
    "mothur's consensus": (
        fasta("Otu001", "Otu002"),
        tabbed(
            "OTU¦Size¦Taxonomy",
            'Otu001¦90¦Bacteria(100);"Alphaota"(100);Alphia(100);Alphales(100);Alphaceae(100);'
            "Alphaceae_unclassified(97);",
            "Otu002¦4¦Bacteria(100);Betaota(100);Betia(100);Betales(100);Betaceae(100);Betus(80);",
        ),
        {
            "label": ["", "Betus"],
            "phylum": ["Alphaota", "Betaota"],
            "family": ["Alphaceae", "Betaceae"],
        },
    ),
    "vsearch's SINTAX table": (
        fasta("Zotu1;size=9", "Zotu2;size=2"),
        tabbed(
            "Zotu1;size=9¦d:Bacteria(1.00),p:Alphaota(1.00),g:Alphus(0.95)¦+¦"
            "d:Bacteria,p:Alphaota,g:Alphus",
            "Zotu2;size=2¦d:Bacteria(1.00),p:Betaota(0.90),g:Betus(0.21)¦+¦d:Bacteria,p:Betaota",
        ),
        {"label": ["Alphus", ""], "phylum": ["Alphaota", "Betaota"], "abundance": [9, 2]},
    ),
    "DADA2's training set with species": (
        fasta(
            "Bacteria;Alphaota;Alphia;Alphales;Alphaceae;Alphus;prima;",
            "Bacteria;Betaota;Betia;Betales;Betaceae;Betaceae NK4 group;",
        ),
        None,
        {"label": ["Alphus", "Betaceae NK4 group"], "species": ["Alphus prima", ""]},
    ),
    "phyloseq's table": (
        fasta("ASV1", "ASV2"),
        '"","Kingdom","Phylum","Family","Genus","Species"\n'
        '"ASV2","k__Fungi","p__Betamycota","f__Betaceae",NA,NA\n'
        '"ASV1","k__Fungi","p__Alphamycota","f__Alphaceae","g__Alphus","s__prima"\n',
        {"label": ["Alphus", ""], "species": ["Alphus prima", ""]},
    ),
    "UniProt's lineages": (
        tabbed(
            "Entry¦Protein families¦Taxonomic lineage¦Sequence",
            "Z1¦Globin family¦cellular organisms (no rank), Eukaryota (superkingdom), Metazoa "
            "(kingdom), Alphata (phylum), Alphidae (family), Alphini (tribe), Alphus (genus)¦MKVLE",
            "Z2¦Globin family¦cellular organisms (no rank), Bacteria (superkingdom), Betaota "
            "(phylum), Betaceae (family), Betus (genus)¦MKILE",
        ),
        None,
        {"id": ["Z1", "Z2"], "label": ["Alphus", "Betus"], "phylum": ["Alphata", "Betaota"]},
    ),
    "NCBI Virus": (
        fasta("ZZ000001.1 |Alphus virus 1, complete", "ZZ000002.2 |Betus virus, partial"),
        "Accession,Organism_Name,Species,Genus,Family,Length\n"
        "ZZ000002,Betus virus,Betavirus unum,Betavirus,Betaviridae,20\n"
        "ZZ000001,Alphus virus 1,Alphavirus unum,Alphavirus,Alphaviridae,20\n",
        {"label": ["Alphavirus", "Betavirus"], "family": ["Alphaviridae", "Betaviridae"]},
    ),
    "Nextclade": (
        fasta("virus/Place/1/2021|EPI_1", "virus/New Place/2/2021|EPI_2"),
        "index;seqName;class\n1;virus/New Place/2/2021|EPI_2;21K\n0;virus/Place/1/2021|EPI_1;20I\n",
        {"label": ["20I", "21K"]},
    ),
    "MiXCR": (
        tabbed(
            "cloneId¦readCount¦targetSequences¦allVHitsWithScore¦nSeqCDR3¦aaSeqCDR3",
            f"0¦120.0¦{DNA[0]}¦TRBV1*00(512.3),TRBV2*00(400)¦{DNA[0]}¦{CDR3[0]}",
            f"1¦7.0¦{DNA[1]}¦TRBV2*00(498)¦{DNA[1]}¦{CDR3[1]}",
        ),
        None,
        {
            "id": ["0", "1"],
            "cdr3_beta": CDR3,
            "v_beta": ["TRBV1*00", "TRBV2*00"],
            "abundance": [120, 7],
        },
    ),
    "immunoSEQ": (
        tabbed(
            "nucleotide¦aminoAcid¦count (templates/reads)¦vMaxResolved¦vGeneName¦sequenceStatus",
            f"{DNA[0]}¦{CDR3[0]}¦31¦TCRBV01-01*01¦TCRBV01-01¦In",
            f"{DNA[1]}¦¦2¦TCRBV02¦unresolved¦Out",
        ),
        None,
        {"cdr3_beta": [CDR3[0], ""], "v_beta": ["TCRBV01-01", ""], "abundance": [31, 2]},
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_read_with_no_option(write, name):
    text, metadata, expected = CASES[name]
    table = read_sequences(write(text), metadata=metadata and write(metadata, "meta.txt")).table
    assert {column: table[column].tolist() for column in expected if column in table} == expected
