"""A store as an AnnData."""

import json

import anndata
import numpy as np
import pandas as pd
from anndata.utils import make_index_unique

from daskembed.store.manifest import Column, as_json
from daskembed.store.snapshot import Snapshot
from daskembed.store.views import memberships, neighbor_graph, point_names


def annotated(
    store: Snapshot, table: pd.DataFrame, rows: np.ndarray | None, n_neighbors: int
) -> anndata.AnnData:
    """`table` describes the `rows`, or all the records."""

    def read(result: str, name: str) -> np.ndarray:
        column = Column(f"{result}/{name}", "item", None)
        return store.per_record(result, column, store.row_numbers(rows))

    if store.kind == "expression":
        course = store.summary("profiles")
        variables = pd.DataFrame({"time": course["times"]}, pd.Index(point_names(course), object))
        if any(course.get("conditions") or ()):
            variables["condition"] = pd.Categorical(np.array(course["conditions"], object))
        data = anndata.AnnData(read("profiles", "values"), _obs(table), variables)
        if (shares := memberships(store, store.row_numbers(rows))) is not None:
            data.obsm["memberships"] = shares
    else:
        sequences = store.distance.sequences_of(read("sequences", "text").tolist())
        data = anndata.AnnData(obs=_obs(table.assign(sequence=sequences)))
    for name in store.maps:
        data.obsm[f"X_{name}"] = read(f"maps/{name}", "coordinates")
    if "neighbors" in store.results:
        graph = neighbor_graph(store, n_neighbors)
        if rows is not None:
            graph = graph[rows][:, rows]
        links = graph.copy()
        links.data[:] = 1  # a copy, at distance 0, is a neighbour too
        data.obsp["distances"], data.obsp["connectivities"] = graph, links.maximum(links.T)
        keys = {f"{name}_key": name for name in data.obsp}
        data.uns["neighbors"] = keys | {"params": {"n_neighbors": n_neighbors, "method": "knn"}}
    data.uns["daskembed"] = json.dumps(as_json(store.manifest))
    return data


def _obs(table: pd.DataFrame) -> pd.DataFrame:
    """The table in the names and types that an h5ad file can hold."""

    def writable(name: str, column: pd.Series) -> pd.Series:
        if column.dtype.kind in "OM":
            column = column.astype(str).astype(object).where(column.notna(), "")
        elif isinstance(column.dtype, pd.Float32Dtype | pd.Float64Dtype):
            column = column.astype(float)
        if name == "label" or (name.split("_")[-1] == "cluster" and column.dtype.kind == "i"):
            categories = pd.Index(column.unique(), dtype=column.dtype).sort_values()
            column = column.astype(pd.CategoricalDtype(categories))
        return column

    obs = pd.DataFrame({name: writable(name, table[name]) for name in table.columns})
    # HDF5 would read a slash in a column's name as a path, and anndata keeps "_index" for itself.
    names = [f"{n}_" if n in ("", ".", "_index") else n.replace("/", "_") for n in obs.columns]
    ids = pd.Index(table["id"].to_numpy(object), dtype=object)
    obs.index, obs.columns = make_index_unique(ids), make_index_unique(pd.Index(names))
    return obs
