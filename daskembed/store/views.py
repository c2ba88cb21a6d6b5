"""A store's results in the forms that other libraries take, with one row for each record."""

import json
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import sparse

from daskembed.distances.collection import Collection
from daskembed.neighbors.exact import Neighbors, record_graph

if TYPE_CHECKING:
    from daskembed.store.store import Store


def record_distances(store: "Store", rows: np.ndarray, columns: np.ndarray) -> Any:
    import dask.array as da

    from daskembed.distances.pairwise import pairwise_distances

    if store.kind == "expression":
        profiles = store.profiles(rows), store.profiles(columns)
        return pairwise_distances(*profiles, metric=store.settings["measure"])
    row_items, column_items = store.index(rows), store.index(columns)
    stored = store.item_distances()
    if stored.shape[0] == stored.shape[1] and len(rows) and len(columns):
        return stored.between(row_items, column_items)
    options = {name: store.settings[name] for name in ("metric", "costs", "both_strands")}
    y = None if np.array_equal(rows, columns) else store.sequences(columns)
    mapped = da.from_array(row_items >= 0, 4096)[:, None] & da.from_array(column_items >= 0, 4096)
    return da.where(mapped, pairwise_distances(store.sequences(rows), y, **options), np.nan)


def neighbor_graph(store: "Store", k: int) -> sparse.csr_matrix:
    indices, distances = (store.array("neighbors", name)[:, :k] for name in Neighbors._fields)
    n = len(indices)
    # Each item leads its own list, for the sake of its copies. Records that were left out share
    # one more item, which has no neighbours and is nobody's.
    indices = np.pad(np.column_stack([np.arange(n), indices]), ((0, 1), (0, 0)), constant_values=-1)
    distances = np.pad(distances, ((0, 1), (1, 0)))
    records = Collection(range(n + 1), store.index() % (n + 1))
    return record_graph(Neighbors(indices, distances), records, records, k, drop_self=True)


def to_anndata(store: "Store", rows: np.ndarray | None = None, n_neighbors: int = 15) -> Any:
    import anndata

    table = store.table(rows=rows)
    if store.kind == "expression":
        time_points = pd.Index(store.summary("profiles")["time_points"], dtype=object)
        data = anndata.AnnData(store.profiles(rows), _obs(table), pd.DataFrame(index=time_points))
    else:
        data = anndata.AnnData(obs=_obs(table.assign(sequence=store.sequences(rows))))
    for name in store.maps:
        data.obsm[f"X_{name}"] = store.coordinates(name, rows)
    if "neighbors" in store.results:
        graph = store.neighbor_graph(n_neighbors)
        graph = graph if rows is None else graph[rows][:, rows]
        links = graph.copy()
        links.data[:] = 1  # a copy, at distance 0, is a neighbour too
        data.obsp["distances"], data.obsp["connectivities"] = graph, links.maximum(links.T)
        keys = {f"{name}_key": name for name in data.obsp}
        data.uns["neighbors"] = keys | {"params": {"n_neighbors": n_neighbors, "method": "knn"}}
    data.uns["daskembed"] = json.dumps(store.manifest)
    return data


def _obs(table: pd.DataFrame) -> pd.DataFrame:
    """The table in the names and types that an h5ad file can hold."""
    from anndata.utils import make_index_unique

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
    names = [name.replace("/", "_") + "_" * (name in ("", ".", "_index")) for name in obs.columns]
    ids = pd.Index(table["id"].to_numpy(object), dtype=object)
    obs.index, obs.columns = make_index_unique(ids), make_index_unique(pd.Index(names))
    return obs
