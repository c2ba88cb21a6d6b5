"""What a store's summary says of gene sets."""

import daskembed as de
from daskembed.cli.terminal import aligned

_MAX_LISTED = 20  # clusters


def describe_enrichment(store: "de.Store") -> list[str]:
    """Each cluster's best sets."""
    if "enrichment" not in store.results:
        return []
    found, tests = store.summary("enrichment"), store.enrichment().set_index(["cluster", "set"])
    lines = [
        "",
        f"{found['sets']:,} gene sets tested against a background of {found['background']:,} "
        f"genes, of which {found['annotated']:,} are in a set.",
    ]
    if not found["significant"]:
        return [*lines, "No set is enriched in any cluster."]
    rows = [["cluster", "best sets", "genes", "q"]]
    for number, names in enumerate(found["best_sets"][:_MAX_LISTED]):
        for name in names:
            test = tests.loc[(number, name)]
            overlap = f"{test['overlap']:,} of {test['set_size']:,}"
            rows.append(
                [str(number) if name == names[0] else "", name, overlap, f"{test['q']:.1e}"]
            )
        if not names:
            rows.append([str(number), "none", "", ""])
    return [*lines, *aligned(rows)]
