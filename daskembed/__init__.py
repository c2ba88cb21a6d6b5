"""Turn a large collection of sequences or expression profiles into a map to inspect and correct."""

from importlib import import_module
from typing import Any

from daskembed.errors import Cancelled, DamagedStoreError, DaskembedError, InputError, StoreError

__version__ = "0.1.0"
__all__ = ["Cancelled", "DamagedStoreError", "DaskembedError", "InputError", "StoreError"]

# Names load on first use, so that `import daskembed` and `--help` stay instant.
_MODULES = {
    "graphs.neighbors": ["kneighbors_graph", "radius_neighbors_graph"],
    "graphs.pairwise": ["pairwise_distances"],
    "graphs.points": ["f_points", "n_points", "p_points"],
    "methods.audit": ["audit_labels"],
    "methods.kmeans_estimator": ["KMeans"],
    "methods.map_estimators": ["Isomap", "LaplacianEigenmaps"],
    "methods.quality": ["clustering_accuracy"],
    "store": ["Store", "open"],
    "methods.pca_estimator": ["PCAF"],
    "methods.silhouette": ["silhouette_score"],
    "output.export": ["export"],
    "output.report": ["report"],
    "workflows.commands": ["add", "audit", "cluster", "embed"],
    "workflows.comparison": ["compare"],
    "workflows.computing": ["computing"],
    "workflows.expression": ["map_expression"],
    "workflows.searching": ["search"],
    "workflows.sequences": ["map_sequences"],
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names}


def __getattr__(name: str) -> Any:
    if name in ("datasets", "output", "progress"):
        return import_module(f"daskembed.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'daskembed' has no attribute {name!r}")
    return getattr(import_module(f"daskembed.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted([*globals(), *_HOMES])
