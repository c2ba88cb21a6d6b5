"""Names and sheets written from a known design are read as that design, or not at all."""

import itertools
from dataclasses import dataclass

import numpy as np
import pandas as pd
from hypothesis import event, given, settings
from hypothesis import strategies as st

from daskembed.errors import InputError
from daskembed.readers import read_expression

ARMS = [
    [""],
    ["liver"],
    ["Col-0"],
    ["WT", "KO"],
    ["mock", "LPS", "polyIC"],
    ["cdc15", "cdc28"],
    ["Col-0", "phyB"],
    ["10uM", "100uM"],
    ["M", "F"],
    ["dox+", "dox"],
    ["ctrl", "sh1", "sh2"],
    ["37C", "42C"],
    ["H1", "H9"],
    ["drugA", "drugB"],
]
COURSES = [[0, 2, 8], [0, 0.5, 1, 24], [1, 2, 4, 8], [0, 6, 12, 18, 24], [-2, 0, 2, 4], [4, 48]]
TIMES = [
    "{}h",
    "{} h",
    "{}hr",
    "{}hpi",
    "{}min",
    "ZT{}",
    "T{}",
    "t{}h",
    "day{}",
    "D{}",
    "{}d",
    "{}",
]
REPLICATES = ["rep{}", "Rep {}", "R{}", "r{}", "mouse{}", "donor{}", "{}", "letter", "serial"]
ORDERS = [("arm", "time", "rep"), ("time", "arm", "rep"), ("arm", "rep", "time")]


@dataclass
class Sample:
    arm: str
    time: float
    replicate: int


@st.composite
def designs(draw):
    arms, times = draw(st.sampled_from(ARMS)), draw(st.sampled_from(COURSES))
    replicates = range(1, draw(st.integers(1, 4)) + 1)
    samples = [Sample(*each) for each in itertools.product(arms, times, replicates)]
    if len(replicates) > 2 and draw(st.booleans()):
        del samples[draw(st.integers(0, len(samples) - 1))]  # a library that failed
    return draw(st.permutations(samples)) if draw(st.booleans()) else samples


def names_of(draw, samples):
    time, replicate = draw(st.sampled_from(TIMES)), draw(st.sampled_from(REPLICATES))
    joint, order = draw(st.sampled_from("_-. ")), draw(st.sampled_from(ORDERS))
    if replicate in ("{}", "letter"):
        order = ORDERS[0]  # elsewhere a bare index is as likely to be a condition
    if time == "{}" or (joint == "." and replicate == "{}"):
        joint = "_"  # '2.1' and 'H1.2' are numbers as they stand
    names = []
    for number, sample in enumerate(samples, 1):
        special = {"letter": "ABCD"[sample.replicate - 1], "serial": f"S{number}"}
        parts = {"arm": sample.arm, "time": time.format(sample.time), "rep": ""}
        if any(each.replicate > 1 for each in samples):
            parts["rep"] = special.get(replicate, replicate.format(sample.replicate))
        names.append(joint.join(parts[part] for part in order if parts[part]))
    return names


def assert_right_or_stopped(samples, names, sheet=None):
    frame = pd.DataFrame([np.arange(len(names)) + 0.5] * 2, ["a", "b"], names)
    try:
        records = read_expression(frame, samples=sheet)
    except InputError as error:
        event("stopped")
        assert "--" in str(error) and "\n" not in str(error)
        return
    points = [[samples[int(records.values[0, i])] for i in group] for group in records.groups]
    moments = [{(each.arm, each.time) for each in point} for point in points]
    assert sum(map(len, points)) == len(samples)
    assert sorted(map(len, moments)) == [1] * len({(each.arm, each.time) for each in samples})
    assert records.times.tolist() == [point[0].time for point in points]
    arms = {(name, point[0].arm) for name, point in zip(records.conditions, points, strict=True)}
    assert len(arms) == len(set(records.conditions)) == len({each.arm for each in samples})


@settings(max_examples=150)
@given(designs(), st.data())
def test_names(samples, data):
    assert_right_or_stopped(samples, names_of(data.draw, samples))


@settings(max_examples=80)
@given(designs(), st.data())
def test_sheets(samples, data):
    def one_of(*choices):
        return data.draw(st.sampled_from(choices))

    numbers = range(1, len(samples) + 1)
    arms_in_names = one_of(True, False)
    if arms_in_names:
        serial = [f"{each.arm}_{n}".strip("_") for each, n in zip(samples, numbers, strict=True)]
        names = one_of(serial, names_of(data.draw, samples))
    else:
        pattern = one_of("lib{}", "SRR90{:02}", "K0{}7", "sample_{}", "S{}")
        names = [pattern.format(number) for number in numbers]
    columns = {"sample": names}
    columns[one_of("time", "Time point", "tp", "treatment time")] = [each.time for each in samples]
    if not arms_in_names or one_of(True, False):
        title = data.draw(st.from_regex(r"[qxz][a-z]{2,6}", fullmatch=True))
        columns[one_of("genotype", "Trt", "Sex", title)] = [each.arm for each in samples]
    extras = {
        "replicate": [each.replicate for each in samples],
        "seq batch": ["xy"[each.replicate % 2] for each in samples],
        "tube": [f"rep{each.replicate}" for each in samples],
        "RIN": [8 + number % 4 / 2 for number in numbers],
        "yield": [100.5 + 7 * number for number in numbers],
        "organism": ["mouse"] * len(samples),
        "file": [f"run/{name}.bam" for name in names],
    }
    columns |= {name: cells for name, cells in extras.items() if one_of(False, True)}
    assert_right_or_stopped(samples, names, pd.DataFrame(columns))
