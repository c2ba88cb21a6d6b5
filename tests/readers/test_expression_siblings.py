"""Made-up time courses of the same kinds as those in `inputs`, in other words and shapes."""

import itertools

import pytest

from daskembed.errors import InputError
from daskembed.readers import read_expression

GENES = [f"g{number}" for number in range(7)]


def lines(rows, separator="\t"):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def values(gene, count):
    """The first gene's values tell which sample is which."""
    return [100.5 + sample + 37 * GENES.index(gene) for sample in range(count)]


def rows_of(count):
    return [[gene, *values(gene, count)] for gene in GENES]


def wide(names, separator="\t"):
    return lines([["gene", *names], *rows_of(len(names))], separator)


def courses(records):
    """For each condition, in any order: its times, and the samples of each."""
    found = {}
    points = zip(records.conditions, records.times, records.groups, strict=True)
    first = records.values[(records.table["status"] == "ok").idxmax()]
    for condition, time, group in points:
        found.setdefault(condition, []).append((time, sorted(first[group] - 100.5)))
    return sorted(found.values())


def design(arms, times):
    """The courses that an arm and a time for each sample make."""
    found = {}
    for sample, (arm, time) in enumerate(zip(arms, times, strict=True)):
        found.setdefault(arm, {}).setdefault(time, []).append(sample)
    return sorted(sorted(course.items()) for course in found.values())


def check(records, arms, times):
    assert records.table.query("status == 'ok'")["id"].tolist() == GENES
    assert courses(records) == design(arms, times)


# The names, and each one's time. Those after a bar are another condition.
NAMES = {
    "bio1-30m bio2-30m bio1-90m bio2-90m bio1-150m bio2-150m": [30, 30, 90, 90, 150, 150],
    "R2-12hr R1-12hr R1-3hr R2-3hr R1-48hr R2-48hr": [12, 12, 3, 3, 48, 48],
    "ZT4.1 ZT4.2 ZT4.3 ZT12.1 ZT12.2 ZT12.3 ZT20.1 ZT20.2 ZT20.3": [4] * 3 + [12] * 3 + [20] * 3,
    "E10.5_1 E10.5_2 E9.5_1 E9.5_2 E12.5_1 E12.5_2": [10.5, 10.5, 9.5, 9.5, 12.5, 12.5],
    "X0h X0h.1 X0.5h X0.5h.1 X2h X2h.1": [0, 0, 0.5, 0.5, 2, 2],
    "Day-7 Day-1 Day0 Day1 Day7": [-7, -1, 0, 1, 7],
    "day-0 day-2 day-5 day-14": [0, 2, 5, 14],
    "-30min_a -30min_b 0min_a 0min_b 30min_a 30min_b": [-30, -30, 0, 0, 30, 30],
    "t-10 t-5 t0 t+5 t+10": [-10, -5, 0, 5, 10],
    "-2h 0h +2h +4h": [-2, 0, 2, 4],
    "day-7 day-1 day+1 day+7": [-7, -1, 1, 7],
    "0h_set1 0h_set2 4h_set1 4h_set2": [0, 0, 4, 4],
    "0p5h 1h 1p5h 4h": [0.5, 1, 1.5, 4],
    "1h30min 30min 2h 1h": [90, 30, 120, 60],
    "0dpi_I 0dpi_II 0dpi_III 3dpi_I 3dpi_II 3dpi_III 7dpi_I 7dpi_II": [0, 0, 0, 3, 3, 3, 7, 7],
    "wk0_mouse11 wk0_mouse12 wk2_mouse13 wk2_mouse14 wk10_mouse15": [0, 0, 2, 2, 10],
    "24HAI#1 24HAI#2 6HAI#1 6HAI#2 72HAI#1 72HAI#2": [24, 24, 6, 6, 72, 72],
    "0h_S1_L001 0h_S2_L001 4h_S3_L001 4h_S4_L001 8h_S5_L002 8h_S6_L002": [0, 0, 4, 4, 8, 8],
    "T00A T00B T15A T15B T60A T60B": [0, 0, 15, 15, 60, 60],
    "0h_M 6h_M 24h_M | 0h_F 6h_F 24h_F": [0, 6, 24] * 2,
    "L_0h L_6h L_24h | R_0h R_6h R_24h": [0, 6, 24] * 2,
    "Col0_1h_1 Col0_1h_2 Col0_3h_1 Col0_9h_1 | cca1_1h_1 cca1_3h_1 cca1_9h_1": [
        1,
        1,
        3,
        9,
        1,
        3,
        9,
    ],
    "sh1_d0 sh1_d3 sh1_d6 | sh2_d0 sh2_d3 sh2_d6": [0, 3, 6] * 2,
    "1uM_2h 1uM_8h 1uM_24h | 2uM_2h 2uM_8h 2uM_24h": [2, 8, 24] * 2,
    "25C_0h 25C_1h 25C_4h | 37C_0h 37C_1h 37C_4h": [0, 1, 4] * 2,
    "0h+ 2h+ 8h+ | 0h- 2h- 8h-": [0, 2, 8] * 2,
    "+Dox_1d +Dox_2d +Dox_4d | -Dox_1d -Dox_2d -Dox_4d": [1, 2, 4] * 2,
    "CD4_0h CD4_6h CD4_24h | CD8_0h CD8_6h CD8_24h": [0, 6, 24] * 2,
    "Th1_0h Th1_6h Th1_24h | Th2_0h Th2_6h Th2_24h": [0, 6, 24] * 2,
    "MOI1_4hpi MOI1_8hpi MOI1_12hpi | MOI2_4hpi MOI2_8hpi MOI2_12hpi": [4, 8, 12] * 2,
    "mock2h1 mock2h2 mock6h1 mock9h1 | flu2h1 flu2h2 flu6h1 flu9h1": [2, 2, 6, 9] * 2,
    "C0 C6 C24 | T0 T6 T24": [0, 6, 24] * 2,
    "R0_0h R0_2h R0_8h | R10_0h R10_2h R10_8h": [0, 2, 8] * 2,
    "R2_0h_R1 R2_0h_R2 R2_4h_R1 | R8_0h_R1 R8_0h_R2 R8_4h_R2": [0, 0, 4] * 2,
    "0h_R1 0h_R3 4h_R1 4h_R3": [0, 0, 4, 4],
    "IFNa_0h IFNa_4h | IFNb_0h IFNb_4h | TGFa_0h TGFa_4h | TGFb_0h TGFb_4h": [0, 4] * 4,
    "0h_sh_1 2h_sh_1 8h_sh_1 | 0h_sh_2 2h_sh_2 8h_sh_2": [0, 2, 8] * 2,
    "0h_IL-1a 2h_IL-1a 8h_IL-1a | 0h_IL-1b 2h_IL-1b 8h_IL-1b": [0, 2, 8] * 2,
    "0h_n1 0h_n2 4h_n1 4h_n2": [0, 0, 4, 4],
    "sh1_0h_n1 sh1_0h_n2 sh1_4h_n1 | sh2_0h_n1 sh2_0h_n2 sh2_4h_n2": [0, 0, 4] * 2,
    "1_0h 2_0h 1_4h 2_4h": [0, 0, 4, 4],
    "1_0h_1 1_0h_2 1_4h_1 | 2_0h_1 2_0h_2 2_4h_1": [0, 0, 4] * 2,
    "0h_1a 0h_1b 4h_1a 4h_1b": [0, 0, 4, 4],
    "0h_1a 0h_1b 0h_2a 4h_1a 4h_2a 4h_2b": [0, 0, 0, 4, 4, 4],
    "0Std 2Std 1Tag 12Std": [0, 2, 24, 12],
}


@pytest.mark.parametrize("names", NAMES)
def test_names(write, names):
    arms = [arm for arm, each in enumerate(names.split("|")) for _ in each.split()]
    check(read_expression(write(wide(names.replace("|", "").split()))), arms, NAMES[names])


@pytest.mark.parametrize(
    "names",
    [
        "Lib07 Lib08 Lib09 Lib10 Lib11 Lib12",
        "SRR5501 SRR5502 SRR5509 SRR5504",
        "A01 A02 A03 B01 B02 B03",
        "minus2h 0h 2h 6h",
        "D1 D3 D6 M1 M3 M6",
        "naive 2h 8h 24h",
        "E14.5 E18.5 P0 P7",
        "sample_3 sample_5 sample_8 sample_13",
    ],
)
def test_names_that_prove_no_order(write, names):
    with pytest.raises(InputError, match="--"):
        read_expression(write(wide(names.split())))


SAMPLES = list(itertools.product((0, 1), (12, 0, 3), (1, 2)))
ARMS, HOURS, _ = zip(*SAMPLES, strict=True)


def each(pattern):
    """A cell for each sample. A bar parts the two arms' patterns."""
    return [
        (pattern.split("|") * 2)[arm].format(h=hour, m=60 * hour, r=rep, n=number, x="ab"[rep - 1])
        for number, (arm, hour, rep) in enumerate(SAMPLES, 1)
    ]


SHEETS = {
    "true and false": {"Hours": "{h}", "irradiated": "FALSE|TRUE", "lib": "K{n}q"},
    "ones and twos": {"lib": "K{n}q", "diet": "1|2", "rep": "{r}", "time (h)": "{h}"},
    "a dose": {"lib": "K{n}q", "conc": "0.0|2.5", "Zeit": "{h} h", "RIN": "8.{n}"},
    "blank for control": {"lib": "K{n}q", "drug": "|rapamycin", "timepoint": "T{h}"},
    "NA for control": {"lib": "K{n}q", "pathogen": "NA|Pst", "hpi": "{h}", "pot": "{n}"},
    "None for control": {"lib": "K{n}q", "stimulus": "None|LPS", "time": "{h}h", "donor": "D{r}"},
    "signs": {"lib": "K{n}q", "IPTG": "-|+", "TIME_H": "{h}", "Bio.Rep": "{x}"},
    "letters": {"lib": "K{n}q", "cohort": "A|B", "harvest_time": "{h}", "replicate": "{r}"},
    "two units": {"lib": "K{n}q", "time_h": "{h}", "time_min": "{m}", "geno": "a|b"},
    "age beside": {"age": "3{n}", "lib": "K{n}q", "hour": "{h}", "arm": "x|y", "subject": "P{n}"},
    "nested replicates": {"lib": "K{n}q", "time": "{h}", "mouse": "wt{r}|ko{r}", "gt": "wt|ko"},
    "only in the title": {"lib": "K{n}q", "time": "{h}", "title": "dry {h}h {r}|wet {h}h {r}"},
    "only in the replicate": {"lib": "K{n}q", "time": "{h}", "replicate": "wt_{r}|ko_{r}"},
    "one column of groups": {"lib": "K{n}q", "condition": "veh_{h}h|dex_{h}h"},
    "weak times in groups": {"lib": "K{n}q", "group": "veh_D{h}|dex_D{h}", "rep": "{r}"},
    "a question about plants": {"lib": "K{n}q", "time": "{h}", "infected_plant": "yes|no"},
    "strains called mice": {"lib": "K{n}q", "time": "{h}", "mouse": "B6|129"},
    "a path for a key": {"bam": "/x/K{n}q.sorted.bam", "time": "{h}", "tissue": "root|leaf"},
    "an amount per well": {"lib": "K{n}q", "time": "{h}", "cells_per_well": "1000|5000"},
    "a kind of well": {"lib": "K{n}q", "time": "{h}", "TransWell": "yes|no", "my batch": "{r}"},
    "a kind of plant": {"lib": "K{n}q", "time": "{h}", "host plant": "tomato|bean"},
    "a word that ends in time": {"lib": "K{n}q", "time": "{h}", "lifetime": "short|long"},
    "doses like replicates": {"lib": "K{n}q", "time": "{h}", "rapa": "R0|R10"},
    "a count called n": {"lib": "K{n}q", "time": "{h}", "arm": "x|y", "n": "{r}"},
    "row numbers": {"": "{n}", "Sample ID": "K{n}q", "Time.point": "{h}", "N": "low|high"},
}


@pytest.mark.parametrize("kind", SHEETS)
def test_sheets(write, kind):
    rows = list(zip(*map(each, SHEETS[kind].values()), strict=True))
    sheet = write(lines([SHEETS[kind], *rows[::-1]], ";"), "sheet.csv")
    records = read_expression(write(wide(each("K{n}q"))), samples=sheet)
    scale = records.times.max() / 12
    assert scale in (1, 60)
    check(records, ARMS, [scale * hour for hour in HOURS])


def test_a_sheets_only_column_does_not_overrule_the_names(write):
    names = each("x{r}_{h}|y{r}_{h}")
    sheet = write(lines([["sample", "soil"], *zip(names, each("wet|dry"), strict=True)]), "s.tsv")
    check(read_expression(write(wide(names)), samples=sheet), ARMS, HOURS)


def test_threshold_cycles_are_not_circadian_time(write):
    rows = itertools.product((0, 4), ("ACT1", "HSP12"), (1, 2))
    rows = [[f"{h}h_{r}", gene, f"{20 + h + len(gene)}.{r}3"] for h, gene, r in rows]
    records = read_expression(write(lines([["Sample", "Target", "CT"], *rows])))
    assert records.times.tolist() == [0, 4] and records.table["id"].tolist() == ["ACT1", "HSP12"]
    assert records.values[0].tolist() == pytest.approx([24.13, 24.23, 28.13, 28.23])


def geo(title, *characteristics):
    head = [["!Series_title", '"A series"'], ["!Sample_title", *each(title)]]
    head += [["!Sample_characteristics_ch1", *each(cell)] for cell in characteristics]
    table = [['"ID_REF"', *each('"GSM77{n}"')], *rows_of(12)]
    return lines([*head, ["!series_matrix_table_begin"], *table, ["!series_matrix_table_end"]])


def gct(*described):
    head = [["#1.3"], [7, 12, 1, len(described)], ["id", "pr_gene_symbol", *each("PL1:A{n:02}")]]
    head += [[name, "na", *each(cell)] for name, cell in described]
    return lines([*head, *([gene, gene.upper(), *values(gene, 12)] for gene in GENES)])


def long(columns, separator=","):
    cells = {name: each(cell) for name, cell in columns.items() if cell not in ("GENE", "VALUE")}
    rows = []
    for sample, gene in itertools.product(range(12), GENES):
        own = {"GENE": gene, "VALUE": values(gene, 12)[sample]}
        rows.append([own.get(cell) or cells[name][sample] for name, cell in columns.items()])
    return lines([columns, *rows], separator)


def with_rows(*extra):
    rows = [["gene", *each("wt_{h}h_{r}|ko_{h}h_{r}")], *rows_of(12)]
    for place, name in extra:
        rows.insert(place, [name, *range(9000, 9012)])
    return lines(rows)


def beside(before, after, odd=()):
    """Columns before and after the values, and rows that are no genes."""
    rows = [[*before, *each("wt_{h}h_{r}|ko_{h}h_{r}"), *after]]
    for number, gene in enumerate(GENES):
        cells = [cell.format(g=gene, n=number) for cell in (*before.values(), *after.values())]
        rows.append([*cells[: len(before)], *values(gene, 12), *cells[len(before) :]])
    rows[3:3] = [[*row[: len(before)], *range(50, 62), *row[len(before) :]] for row in odd]
    return lines(rows)


FILES = {
    "GEO with a unit in the key": geo("s{n}", "time (hours): {h}", "agent: PBS|agent: IFN"),
    "GEO with only titles": geo("{h}h ctrl rep{r}|{h}h TNF rep{r}", "cell line: HeLa"),
    "long of compounds": long({"Compound": "GENE", "Group": "u|v", "t": "{h}", "Area": "VALUE"}),
    "GEO with donors": geo(
        "PBMC {n}",
        "age (yrs): 4{r}|age (yrs): 5{r}",
        "donor id: {r}|donor id: 1{r}",
        "sampling time: {h}h",
        "virus: no|virus: yes",
    ),
    "GEO with a key that one arm lacks": geo("s{n}", "time: {h} hr", "|compound: nutlin"),
    "GEO with shifted keys": geo("s{n}", "time: {h} h|shrna: p53", "|time: {h} h"),
    "GEO with the time in the treatment": geo(
        "s{n}", "treatment: air for {h} h|treatment: O3 for {h} h"
    ),
    "GCT with a dose": gct(
        ("pert_dose", "-666|10"), ("pert_itime", "{h} h"), ("det_well", "A{n:02}")
    ),
    "GCT with a unit": gct(("cell_id", "A375|PC3"), ("pert_time", "{h}"), ("pert_time_unit", "h")),
    "long with the value first": long(
        {"abund": "VALUE", "Hour": "{h}", "line": "x|y", "orf": "GENE", "Rep": "{r}"}
    ),
    "long as melted": long({"Var1": "GENE", "Var2": "u_{h}h_{r}|v_{h}h_{r}", "value": "VALUE"}),
    "long with a barcode": long(
        {"well": "W{n}", "analyte": "GENE", "medium": "LB|M9", "time": "{h}", "signal": "VALUE"}
    ),
    "long from qPCR": long({"Target": "GENE", "arm": "u|v", "Time": "{h}", "Ct": "VALUE"}),
    "three header rows": lines(
        [["", *each("fed|fasted")], ["", *each("{h} h")], ["id", *each("r{r}")], *rows_of(12)], ","
    ),
    "merged header cells": lines(
        [["", "WT", *[""] * 5, "KO", *[""] * 5], ["Gene", *each("{h}h")], *rows_of(12)], ","
    ),
    "a units row": lines(
        [["gene", *each("wt_{h}h_{r}|ko_{h}h_{r}")], ["", *["TPM"] * 12], *rows_of(12)]
    ),
    "HTSeq counters among the genes": with_rows((1, "__no_feature"), (4, "__ambiguous")),
    "old HTSeq counters": with_rows((1, "alignment_not_unique"), (5, "no_feature"), (10, "Total")),
    "HUMAnN counters": with_rows((1, "UNMAPPED"), (2, "UNINTEGRATED")),
    "decoys by prefix": beside(
        {"Protein": "{g}"}, {}, [["rev_sp|P1|A"], ["contam_sp|P2|B"], ["DECOY_g1"]]
    ),
    "decoys by flag": beside(
        {"Reverse": "", "Majority protein IDs": "{g}"},
        {"Only identified by site": "", "Contaminant": "", "id": "{n}"},
        [["+", "x1", "", "", 7], ["", "x2", "+", "", 8], ["", "x3", "", "+", 9]],
    ),
    "the ID last": beside(
        {"biotype": "coding", "chr": "chr{n}"}, {"padj": "0.0{n}", "gene_id": "{g}"}
    ),
    "the symbol before the ID": beside({"gene_name": "Abc{n}", "gene_id": "{g}"}, {}),
    "features of a mass spectrum": beside(
        {"Polarity": "pos", "Metabolite": "{g}", "m/z": "10{n}.07", "RT [min]": "3.{n}"}, {}
    ),
}


@pytest.mark.parametrize("kind", FILES)
def test_files(write, kind):
    check(read_expression(write(FILES[kind])), ARMS, HOURS)
