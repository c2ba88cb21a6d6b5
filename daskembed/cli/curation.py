"""What the command line says of the audit."""

import daskembed as de
from daskembed.cli.terminal import aligned, plain
from daskembed.wording import counted

_LISTED = 5


def describe_audit(store: "de.Store") -> list[str]:
    from daskembed.labels.terms import FINDINGS

    if "audit" not in store.results:
        return []
    found = store.summary("audit")
    suspects, caveat = found["verdicts"].get("suspect", 0), found.get("caveat")
    lines = [""]
    if caveat:
        lines.append(f"Audit: {plain(caveat)}")
    if suspects or not caveat:
        by_rank = ", ".join(f"{n:,} {rank}" for rank, n in found.get("suspect_ranks", {}).items())
        where = f" ({by_rank})" if by_rank else ""
        lines.append(f"Audit: {counted(suspects, 'suspect label')}{where}.")
    if suspects:
        lines += [f"  {line}" for line in aligned(_top_suspects(store))]
    others = [f"{FINDINGS[kind].title.lower()} ({n:,})" for kind, n in found["findings"].items()]
    lines.append(f"Findings: {', '.join(others) or 'none'}.")
    if store.label_rank != (made_with := store.info()["inputs"][0]["attrs"].get("label_rank")):
        lines.append(f"Labels show the {store.label_rank}; the maps are judged by the {made_with}.")
    return lines


def _top_suspects(store: "de.Store") -> list[list[object]]:
    scores = store.table(["audit_score", "verdict"])
    rows = scores["audit_score"][scores["verdict"] == "suspect"].nlargest(_LISTED).index
    if not store.ranks:
        top = store.table(["id", "label", "suggested_label", "audit_score"], rows)
        return [list(top.columns), *top.to_numpy().tolist()]
    top = store.table(
        ["id", "suspect_rank", "suggested_lineage", "audit_score", *store.ranks], rows
    )
    lines: list[list[object]] = [["id", "rank", "filed under", "suggested", "audit_score"]]
    for suspect in top.to_dict("records"):
        rank = suspect["suspect_rank"]
        below = suspect["suggested_lineage"].split(";")[store.ranks.index(rank) :]
        suggested = " > ".join(below if len(below) < 3 else [below[0], below[-1]])
        lines.append(
            [suspect["id"], rank, suspect[rank], suggested or "none", suspect["audit_score"]]
        )
    return lines
