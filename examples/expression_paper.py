"""The kinds of figure in Jia et al. 2017, on the paper's simulated data set.

Writes a store, a table and four pictures into the current folder.
"""

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

import daskembed as de

MAPS = {"pcaf": "PCA-F", "pcafo": "PCA-FO", "pcan": "PCA-N", "tsnef": "t-SNE-F"}
K = 14  # the patterns that were simulated


def panels(rows: int, columns: int, size: float = 3.4) -> tuple[Figure, np.ndarray]:
    figure = Figure((size * columns, size * rows))
    margins = {"left": 0.2 / columns, "right": 0.98, "bottom": 0.14, "top": 0.9, "wspace": 0.25}
    return figure, figure.subplots(rows, columns, gridspec_kw=margins).ravel()


def draw_maps(store: de.Store) -> Figure:
    """Each map, coloured by the PCCF clusters."""
    figure, axes = panels(1, len(MAPS))
    clusters = store.table(["cluster"])["cluster"]
    for ax, (name, title) in zip(axes, MAPS.items(), strict=True):
        ax.scatter(*store.coordinates(name).T, c=clusters, cmap="tab20", s=5, linewidths=0)
        if variance := store.summary(f"maps/{name}").get("cumulative_variance"):
            title += f", {variance[-1]:.1%} of the variance"
        ax.set_title(title)
    return figure


def draw_neighbors(store: de.Store) -> Figure:
    """A line from each gene to its nearest (red) and second nearest (blue) under PCCF."""
    figure, axes = panels(1, len(MAPS))
    nearest = store.neighbor_graph(2).indices.reshape(-1, 2)
    for ax, (name, title) in zip(axes, MAPS.items(), strict=True):
        points = store.coordinates(name)
        for rank, color in ((1, "tab:blue"), (0, "tab:red")):
            lines = np.stack([points, points[nearest[:, rank]]], axis=1)
            ax.add_collection(LineCollection(list(lines), colors=color, linewidths=0.4))
        ax.autoscale()
        ax.set_title(title)
    return figure


def draw_curves(store: de.Store) -> Figure:
    figure, axes = panels(1, 2, 4)
    for ax, curve, genes in zip(axes, ("d1", "d2"), ("nearest", "farthest"), strict=True):
        for name, title in MAPS.items():
            figures = store.summary("validation")[name]
            ax.plot(figures["b"], figures[curve], label=title)
        ax.set(xlabel=f"b {genes} genes on the map", ylabel=curve.upper())
    axes[0].legend()
    return figure


def draw_profiles(store: de.Store) -> Figure:
    """Each cluster's N-points, and their mean."""
    figure, axes = panels(2, K // 2, 2)
    shares, clusters = de.n_points(store.profiles()), store.table(["cluster"])["cluster"]
    for cluster, ax in enumerate(axes):
        members = shares[clusters == cluster]
        lines = [np.column_stack([range(len(gene)), gene]) for gene in members]
        ax.add_collection(LineCollection(lines, colors="0.7", linewidths=0.3))
        ax.plot(members.mean(axis=0), color="black")
        ax.set(title=f"{cluster}: {len(members)} genes", ylim=(0.1, 0.5), xticks=[], yticks=[])
    return figure


if __name__ == "__main__":
    genes = de.datasets.make_profiles()
    store = de.map_expression(
        genes, "simulated.zarr", measure="pccf", maps=list(MAPS), k=K, audit=False
    )
    for draw in (draw_maps, draw_neighbors, draw_curves, draw_profiles):
        draw(store).savefig(f"simulated.{draw.__name__.removeprefix('draw_')}.png", dpi=120)
    measures = de.compare(store, "pccf,pccp,pcc,euf,euclidean")
    measures.to_csv("simulated.measures.csv", index=False)
    print(measures.drop(columns="note").round(2).to_string(index=False))
