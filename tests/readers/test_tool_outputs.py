"""Made-up values in the shapes that other programs write."""

import itertools

import pytest

from daskembed.readers import read_expression

ARMS, HOURS = ("wt", "ko"), (0, 4, 24)
SAMPLES = list(itertools.product(ARMS, HOURS, (1, 2)))
GENES = range(6)


def value(gene, arm, hour, replicate):
    return 1000 * ARMS.index(arm) + 10 * hour + replicate + 2000 * gene


def lines(*rows, separator="\t"):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def each(pattern):
    """The pattern for each sample: its arm, hours, replicate, replicate from 0, and number."""
    return [
        pattern.format(a=arm, h=hour, r=replicate, z=replicate - 1, n=number)
        for number, (arm, hour, replicate) in enumerate(SAMPLES, 1)
    ]


def values(gene):
    return [value(gene, *sample) for sample in SAMPLES]


def wide(described, pattern, **options):
    """`described` maps each leading column to the pattern of its cells."""
    rows = [[*(cell.format(g=g) for cell in described.values()), *values(g)] for g in GENES]
    return lines([*described, *each(pattern)], *rows, **options)


def sheet(columns, **options):
    return lines(columns, *zip(*map(each, columns.values()), strict=True), **options)


def salmon_merged():
    samples = {"sample": "SRX90{n:02}", "fastq_1": "/d/HX{r}V/SRX90{n:02}_1.fastq.gz"}
    samples |= {"strandedness": "auto", "group": "{a}_{h}h"}
    return wide({"gene_id": "g{g}", "gene_name": "Abc{g}"}, "SRX90{n:02}"), sheet(samples)


def homer():
    described = {"Transcript/RepeatID (cmd=analyzeRepeats.pl rna mm10 -raw)": "g{g}"}
    described |= {"chr": "chr1", "start": "1{g}", "end": "9{g}", "strand": "+", "Length": "80.0"}
    described |= {"Copies": "1", "Annotation/Divergence": "Abc{g}|-|protein-coding"}
    return wide(described, "tags/{a}-{h}h-rep{r}/ (1{n}4567.0 total)"), None


def cuffnorm():
    return wide({"tracking_id": "g{g}"}, "{a}_{h}h_{z}"), None


def diann():
    described = {"Protein.Group": "g{g}", "Protein.Names": "A{g}_MOUSE", "Genes": "Abc{g}"}
    described |= {"First.Protein.Description": "a protein", "N.Sequences": "1{g}"}
    return wide(described, "D:\\raw\\20240105_QE_{a}_{h}h_{r}_S{n}.raw"), None


def perseus():
    rows = [[*each("LFQ intensity s{n}"), "Protein IDs"], ["#!{Type}E", *"E" * 11, "T"]]
    for name, cells in (("Time", each("{h}h")), ("Strain", each("{a}"))):
        rows.append([f"#!{{C:{name}}}{cells[0]}", *cells[1:], ""])
    return lines(*rows, *([*values(g), f"g{g}"] for g in GENES)), None


def metaboanalyst():
    names = [["Sample", *each("S{n:03}")], ["Phenotype", *each("{a}")], ["Time", *each("{h}")]]
    return lines(*names, *([f"g{g}", *values(g)] for g in GENES), separator=","), None


def metaboanalyst_in_rows():
    columns = [each("S{n:03}"), each("{a}"), each("{h}"), each("{r}"), *map(values, GENES)]
    header = ["Sample", "Phenotype", "Time", "Subject", *(f"g{g}" for g in GENES)]
    return lines(header, *zip(*columns, strict=True), separator=","), None


def sra_run_table():
    runs = {"Run": "SRR70{n:02}", "AvgSpotLen": "10{z}", "Bases": "12{n}99871"}
    runs |= {"BioSample": "SAMN0{n}", "Experiment": "SRX50{n}", "genotype/variation": "{a}"}
    runs |= {"Sample Name": "GSM1{n}", "ReleaseDate": "2020-01-0{r}T00:00:00Z"}
    runs |= {"source_name": "liver", "time_point": "{h} hours", "version": "1"}
    return wide({"gene": "g{g}"}, "SRR70{n:02}"), sheet(runs, separator=",")


def arrayexpress_sdrf():
    sdrf = {"Source Name": "s{n}", "Characteristics[age]": "8", "Unit[time unit]": "week"}
    sdrf |= {"Characteristics[individual]": "{r}", "Comment[ENA_RUN]": "ERR1{n}"}
    sdrf |= {"Factor Value[genotype]": "{a}", "Factor Value[time]": "{h}"}
    sdrf |= {"Unit [time unit]": "hour"}
    return wide({"Gene ID": "g{g}", "Gene Name": "Abc{g}"}, "ERR1{n}"), sheet(sdrf)


def sleuth_table():
    rows = [
        [f"g{g}", f"s{n}", 3.5 + n * g, value(g, *sample), 900.5 + n, 1000 + g, *sample[:2]]
        for g in GENES
        for n, sample in enumerate(SAMPLES)
    ]
    header = ["target_id", "sample", "est_counts", "tpm", "eff_len", "len", "line", "hours"]
    return lines(header, *rows), None


def msstats():
    rows = [
        [n, f"g{g}", value(g, arm, hour, r), f"run{n}.raw", f"{arm}_{hour}h", n, 12, 0.1 * g]
        for g in GENES
        for n, (arm, hour, r) in enumerate(SAMPLES, 1)
    ]
    header = ["RUN", "Protein", "LogIntensities", "originalRUN", "GROUP", "SUBJECT"]
    return lines([*header, "NumMeasuredFeature", "MissingPercentage"], *rows), None


def impulsede2():
    annotation = {"Sample": "X{n}", "Condition": "{a}", "Time": "{h}", "Batch": "B_{r}"}
    annotation["TimeCateg"] = "_{h}"
    return wide({"": "g{g}"}, "X{n}"), sheet(annotation)


def edger():
    samples = {"": "{a}.{h}h.{r}", "group": "{a}.{h}h", "lib.size": "2{n}01234"}
    samples["norm.factors"] = "1.0{n}"
    return wide({"": "g{g}"}, "{a}.{h}h.{r}", separator=","), sheet(samples, separator=",")


def geo_soft_titles():
    head = [["!Series_title", "x"], ["!Sample_title", *each("Liver, {a}, {h} hr, biol rep{r}")]]
    head.append(["!Sample_source_name_ch1", *each("{a} liver {h} hr after the dose")])
    head.append(["!Sample_characteristics_ch1", *each("Strain: B6; Gender: male")])
    table = ["!series_matrix_table_begin\n", wide({"ID_REF": "g{g}"}, "GSM{n}")]
    return "".join([lines(*head), *table, "!series_matrix_table_end\n"]), None


def pandas_multiindex():
    head = [["strain", *each("{a}")], ["hour", *each("{h}")], ["rep", *each("{r}")]]
    rows = [["gene", *[""] * 12], *([f"g{g}", *values(g)] for g in GENES)]
    return lines(*head, *rows, separator=","), None


EXPECTED = [[value(0, arm, hour, r) for r in (1, 2)] for arm in ARMS for hour in HOURS]


@pytest.mark.parametrize(
    "tool",
    [
        *(salmon_merged, homer, cuffnorm, diann, perseus, metaboanalyst, metaboanalyst_in_rows),
        *(sra_run_table, arrayexpress_sdrf, sleuth_table, msstats, impulsede2, edger),
        *(geo_soft_titles, pandas_multiindex),
    ],
)
def test_two_arms_of_three_times(write, tool):
    text, samples = tool()
    records = read_expression(write(text), samples=samples and write(samples, "samples.txt"))
    assert records.table["id"].tolist() == [f"g{gene}" for gene in GENES]
    assert [records.values[0, group].tolist() for group in records.groups] == EXPECTED
    assert records.times.tolist() == [*HOURS, *HOURS]
    assert records.time_unit in ("", "h")
    assert records.conditions == ["wt"] * 3 + ["ko"] * 3
