"""A store's results in the forms that other libraries take, with one row for each record."""

import json
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import sparse

from daskembed.graphs.collection import Collection
from daskembed.graphs.neighbors import Neighbors, record_graph

if TYPE_CHECKING:
    from daskembed.store.store import Store


def record_distances(store: "Store", rows: np.ndarray, columns: np.ndarray) -> Any:
    import dask.array as da

    from daskembed.graphs.pairwise import pairwise_distances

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


def to_anndata(store: "Store") -> Any:
    import anndata

    table = store.table()
    names = anndata.utils.make_index_unique(pd.Index(table["id"].to_numpy(object), dtype=object))
    # HDF5 would read a slash in a column's name as a path.
    obs = table.rename(columns=lambda name: name.replace("/", "_")).set_axis(names)
    obs = obs.astype({name: object for name in obs if obs[name].dtype.kind in "OM"})
    obs = obs.astype({n: "category" for n in obs if n == "label" or n.split("_")[-1] == "cluster"})
    if store.kind == "expression":
        time_points = store.summary("profiles")["time_points"]
        data = anndata.AnnData(store.profiles(), obs=obs, var=pd.DataFrame(index=time_points))
    else:
        data = anndata.AnnData(obs=obs.assign(sequence=np.array(store.sequences(), object)))
    for name in store.maps:
        data.obsm[f"X_{name}"] = store.coordinates(name)
    if "neighbors" in store.results:
        data.obsp["distances"] = store.neighbor_graph()
    data.uns["daskembed"] = json.dumps(store.manifest)
    return data
