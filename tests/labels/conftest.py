import numpy as np
import pandas as pd
import pytest

RANKS = ["domain", "phylum", "family", "genus"]


def mutant(sequence, rate, rng):
    letters = np.array(list(sequence))
    hit = rng.random(len(letters)) < rate
    letters[hit] = rng.choice(list("ACGT"), hit.sum())
    return "".join(letters)


@pytest.fixture(scope="session")
def tree():
    """3 phyla of 3 families of 3 genera of 6 genes. Row 162 is the one gene of its genus."""
    rng = np.random.default_rng(0)
    root, rows = "".join(rng.choice(list("ACGT"), 400)), []
    for p in "ABC":
        phylum = mutant(root, 0.12, rng)
        for f in "def":
            family = mutant(phylum, 0.07, rng)
            for g in "xyz":
                genus = mutant(family, 0.05, rng)
                names = ["Bacteria", f"{p}ota", f"{p}{f}aceae", f"{p}{f}{g}us"]
                rows += [[*names, mutant(genus, 0.015, rng)] for _ in range(6)]
    rows.append(["Bacteria", "Cota", "Cfaceae", "Solus", mutant(family, 0.06, rng)])
    table = pd.DataFrame(rows, columns=[*RANKS, "sequence"])
    return table.assign(id=[f"s{row}" for row in table.index])
