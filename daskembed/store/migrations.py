"""Reading the manifests of earlier formats. Arrays have kept their layout."""

from typing import Any

FORMAT = 2

_TITLES = {
    "isomap": "Isomap",
    "laplacian": "Laplacian Eigenmaps",
    "tsne": "t-SNE",
    "pcaf": "PCA-F",
    "pcafo": "PCA-FO",
    "pcap": "PCA-P",
    "pcan": "PCA-N",
    "tsnef": "t-SNE-F",
    "tsnen": "t-SNE-N",
}
# Format 1 could leave these out of date. No step has this key, so the next command renews them.
_JUDGEMENTS, _OUTDATED = ("audit", "quality", "validation"), "format 1"


def migrated(manifest: dict[str, Any]) -> dict[str, Any]:
    if manifest["format"] == 1:
        manifest = _from_format_1(manifest)
    return manifest


def _from_format_1(old: dict[str, Any]) -> dict[str, Any]:
    """Format 1 had no recipe, so the results that it lists become one."""
    n_inputs, results, recipe = len(old["inputs"]), old["results"], {}
    for name, result in results.items():
        recipe[name] = _step(name, result, n_inputs)
        result["key"] = _OUTDATED if name in _JUDGEMENTS else None
        result["n_inputs"] = n_inputs
        result["appends"] = name not in (*_JUDGEMENTS, "neighbors")
        if name.startswith("maps/"):
            result["summary"]["title"] = _TITLES[name.removeprefix("maps/")]
    for name in old.get("renewing", []):  # withdrawn by a command that did not end
        recipe.setdefault(name, {"step": name})
    return old | {"recipe": recipe, "first_command": {}}


def _step(name: str, result: dict[str, Any], n_inputs: int) -> dict[str, Any]:
    parameters, (folder, _, map_name) = result["parameters"], name.partition("/")
    fitted = {"n_fitted": result["summary"].get("batches", n_inputs)}
    if folder == "maps":
        return {"step": "map", "map": map_name, "options": parameters} | fitted
    if name == "clusters/profiles":
        return {"step": "profile_clusters"} | parameters | fitted
    if folder == "clusters":
        return {"step": "map_clusters", "map": map_name} | parameters | fitted
    if name in _JUDGEMENTS:
        return {"step": name, "seed": parameters["seed"]}
    return {"step": name}
