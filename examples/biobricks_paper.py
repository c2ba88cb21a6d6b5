"""The figures and accuracy tables of Yang et al. 2017, from the paper's own files.

    python examples/biobricks_paper.py [FOLDER]

The files are downloaded, unless FOLDER holds them. Figures go to the current folder.
"""

import sys
from itertools import combinations

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import daskembed as de
from daskembed.readers import read_sequences

TYPES = {"G": "Generator", "P": "Primer", "D": "Protein_Domain", "R": "RBS"}
COLORS = {"G": "#D55E00", "P": "#009E73", "D": "#0072B2", "R": "#E69F00"}
SETS = {2: ["".join(pair) for pair in combinations(TYPES, 2)], 3: ["GPD", "GPR", "GDR"]}
METHODS = {"isomap": de.Isomap, "eigenmaps": de.LaplacianEigenmaps}


def accuracy(points, labels):
    # With the usual 10 starts, one seed in ten ends in a worse optimum on GPD.
    clusters = de.KMeans(len(set(labels)), measure="plain", n_init=100).fit_predict(points)
    return de.clustering_accuracy(labels, clusters)


def draw(figure, place, points, labels):
    solid = points.shape[1] == 3
    axes = figure.add_subplot(1 if solid else 2, 3, place, projection="3d" if solid else None)
    for letter in dict.fromkeys(labels):
        axes.plot(*points[labels == letter].T, ".", ms=3, color=COLORS[letter], label=TYPES[letter])
    axes.locator_params(nbins=4)
    axes.legend(markerscale=3)


paths = {path.name.partition("(")[0]: path for path in de.datasets.fetch_biobricks(*sys.argv[1:])}
parts = {letter: read_sequences(paths[name]).sequences for letter, name in TYPES.items()}
parts["G"] = parts["G"][:500]

for dims, sets in SETS.items():
    figures = {name: Figure((13, 8 if dims == 2 else 4.5), layout="tight") for name in METHODS}
    table = pd.DataFrame()
    for place, letters in enumerate(sets, 1):
        sequences = [sequence for letter in letters for sequence in parts[letter]]
        labels = np.array([letter for letter in letters for _ in parts[letter]])
        for name, method in METHODS.items():
            points = method(n_components=dims).fit_transform(sequences)
            draw(figures[name], place, points, labels)
            if name == "eigenmaps":  # as in spectral clustering
                points /= np.linalg.norm(points, axis=1, keepdims=True)
            table.loc[name, letters] = accuracy(points, labels)
        table.loc["length alone", letters] = accuracy(np.log([[len(s)] for s in sequences]), labels)
    print(f"\nClustering accuracy in {dims}-D\n{table.assign(mean=table.mean(axis=1)).round(3)}")
    for name, figure in figures.items():
        figure.savefig(f"biobricks_{name}_{dims}d.png")
