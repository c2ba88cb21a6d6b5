"""What `daskembed sequences FASTA --maps isomap` replaces. Arguments: FASTA.gz FOLDER."""

import gzip
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd
from Bio.SeqIO.FastaIO import SimpleFastaParser
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist
from sklearn.cluster import KMeans
from sklearn.manifold import Isomap

folder = Path(sys.argv[2])
with gzip.open(sys.argv[1], "rt") as lines:
    ids, sequences = zip(
        *((title, text.upper()) for title, text in SimpleFastaParser(lines)), strict=True
    )
distances = cdist(sequences, sequences, scorer=Levenshtein.normalized_distance, workers=-1)
model = Isomap(n_neighbors=round(0.3 * len(ids)), metric="precomputed", n_jobs=-1)
table = pd.DataFrame(model.fit_transform(distances), ids, ["x", "y"])
table["cluster"] = KMeans(5, n_init=10, random_state=0).fit_predict(table)
table.to_csv(folder / "table.csv")
plt.scatter(table["x"], table["y"], 4, table["cluster"])
plt.savefig(folder / "map.png")
