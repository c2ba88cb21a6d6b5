"""What the summary says about the libraries and clusters of an expression store."""

from typing import Any

import daskembed as de
from daskembed import defaults
from daskembed.cli.terminal import aligned, cell
from daskembed.wording import counted

_MAX_LISTED = 24
_SILHOUETTE_RULE = (
    "k is the largest with a least stability of 0.9 and a silhouette within 10% of the best; "
    "failing that, the best."
)
_GAIN_RULE = [
    "Gain: the share of the misfit that the k-th cluster removes. Useful: it gains what is needed,",
    f"and no two clusters correlate at {defaults.MAX_LIKENESS} (likeness). Elbow: it gains "
    f"{defaults.MIN_DROP:g} times any later one",
    f"(drop), or {defaults.MIN_FIRST_DROP:g} times at k = 2.",
]


def describe_genes(store: "de.Store") -> list[str]:
    found = store.summary("clusters/profiles")
    lines = _libraries(store.summary("profiles"))
    if "changes" in store.results:
        lines += ["", _changes(store.summary("changes"), found)]
    if found["k"] == 0:
        return [*lines, _no_clusters(found)]
    return [*lines, *_evidence(found), *_clusters(found, store.settings["measure"])]


def _libraries(course: dict[str, Any]) -> list[str]:
    sizes, factors = course.get("library_sizes"), course.get("size_factors")
    if not sizes or len(course["groups"]) > _MAX_LISTED:
        return []
    rows = [["time point", "library sizes", "size factors" if factors else ""]]
    for condition, time, group in zip(
        course["conditions"], course["time_points"], course["groups"], strict=True
    ):
        own_sizes = "  ".join(f"{sizes[sample]:,.0f}" for sample in group)
        own_factors = (
            "  ".join(f"{factors[sample] or 0:.2f}" for sample in group) if factors else ""
        )
        rows.append([f"{condition} {time}".strip(), own_sizes, own_factors])
    return ["", *aligned(rows)]


def _changes(changes: dict[str, Any], found: dict[str, Any]) -> str:
    words = {
        "replicates": f"beyond their replicates at q <= {changes['fdr']:g}",
        "counting noise": "beyond counting noise",
        "shared patterns": "in a pattern that others share",
    }
    tests = [words[test] for test in changes["tests"]]
    if changes["min_change"]:
        tests.append(f"over a range of {changes['min_change']:g} or more")
    line = f"{changes['changing']:,} of {changes['usable']:,} genes change"
    line += f" ({'; '.join(tests)})." if tests else "."
    if found["k"] and not changes["structure"]:
        return f"{line} They show no structure, so these clusters only slice noise."
    if found["all_genes"]:
        return f"{line} All genes were clustered."
    if found["k"] and changes["changing"] < changes["usable"]:
        return f"{line} The rest have cluster -1; --all-genes clusters them too."
    return line


def _no_clusters(found: dict[str, Any]) -> str:
    if found["k_from"] == "no structure":
        return (
            "No clusters: there is no structure, as the genes share no more patterns than noise "
            "does. -k makes clusters regardless."
        )
    return f"No clusters: {found['k_from']}."


def _evidence(found: dict[str, Any]) -> list[str]:
    evidence = found["evidence"]
    if not evidence:
        return []
    if found.get("fine_k") is None:
        names, legend = ["silhouette", "least_stability"], [_SILHOUETTE_RULE]
    else:
        names, legend = ["gain", "needed", "likeness", "drop"], _GAIN_RULE
        evidence = evidence[: found["fine_k"] + 2]
    rows = [["k", *(tried["k"] for tried in evidence)]]
    for name in names:
        figures = ("-" if tried[name] is None else f"{tried[name]:.2f}" for tried in evidence)
        rows.append([name.replace("_", " "), *figures])
    if found.get("fine_k") is not None:
        rows.append(["verdict", *map(_verdict, evidence)])
    return ["", *aligned(rows), *legend, ""]


def _verdict(tried: dict[str, Any]) -> str:
    if tried["elbow"]:
        return "elbow"
    return "useful" if tried["useful"] else "-"


def _clusters(found: dict[str, Any], measure: str) -> list[str]:
    sampled = " (from a sample)" if "s1" in found["sampled"] else ""
    sizes = [f"{size:,}" for size in found["sizes"]]
    lines = [
        f"{counted(found['k'], 'cluster')} under {measure} "
        f"(k: {found['k_from']}); silhouette S1 {cell(found['s1'])}{sampled}.",
        f"Sizes: {', '.join(sizes if len(sizes) <= _MAX_LISTED else [*sizes[:_MAX_LISTED], '...'])}"
        + (f"; {found['unassigned']:,} in none." if found["unassigned"] else "."),
    ]
    coarse, fine = found.get("coarse_k"), found.get("fine_k")
    if coarse != fine:
        lines.append(f"The coarse answer (--coarse) is {coarse} clusters, and the fine one {fine}.")
    elif coarse is not None:
        lines.append(f"The coarse and the fine answer are both {fine}.")
    scores = {name: r for name, r in found.get("prediction", {}).items() if r is not None}
    if scores:
        listed = ", ".join(f"{name} {score:.2f}" for name, score in scores.items())
        lines.append(f"Share of held-out {found['held_out']} that the clusters predict: {listed}.")
    if measure != "pcc":
        agreement = cell(found["pearson_agreement"])
        lines.append(f"Agreement with Pearson's clusters (adjusted Rand index): {agreement}.")
    if found.get("label_agreement") is not None:
        lines.append(f"Agreement with the labels: {cell(found['label_agreement'])}.")
    return lines
