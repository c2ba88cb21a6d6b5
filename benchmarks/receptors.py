"""Receptors: TCRdist, and all pairs within one or two edits."""

import os
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd


@cache
def vdjdb():
    path = Path(os.environ["DASKEMBED_DATA"], "sequences/vdjdb_28636592.txt.gz")
    return pd.read_csv(path, sep="\t", dtype=str).dropna(subset=["cdr3.alpha", "cdr3.beta"])


def repertoire(n, seed=0):
    """Distinct beta CDR3s: the start of one real receptor, random letters, the end of another."""
    rng, real = np.random.default_rng(seed), vdjdb()["cdr3.beta"].tolist()
    middles = "".join(rng.choice(list("".join(cdr3[4:-5] for cdr3 in real)), 12 * n))
    draws = rng.integers([0, 0, 3, 2, 5], [len(real), len(real), 6, 7, 8], (2 * n, 5)).tolist()
    made = (
        real[first][:start] + middles[6 * i : 6 * i + inserted] + real[second][-end:]
        for i, (first, second, start, inserted, end) in enumerate(draws)
    )
    return list(dict.fromkeys(made))[:n]
