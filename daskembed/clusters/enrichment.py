"""Which gene sets a cluster holds more of than chance would give it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse, stats

from daskembed.errors import InputError

SIGNIFICANT = 0.05  # the false discovery rate at which a set may name a cluster
MAX_TESTS = 10_000_000
_NO_SYMBOL = ("", "NA", "-", "---")


@dataclass(frozen=True)
class Enrichment:
    """`table` has a row for each cluster and set, by cluster and then from the lowest p."""

    table: pd.DataFrame
    #: the records behind each significant overlap: `test`, a row of the table, and `row`
    hits: pd.DataFrame
    n_background: int
    n_annotated: int  #: of the background's genes, those that are in some set


def match_genes(
    ids: pd.Series, symbols: pd.Series, known: pd.Series, members: pd.DataFrame
) -> tuple[pd.Series, pd.DataFrame]:
    """Each record's gene, and the sets' `members` under the same names.

    `known` maps every name that the sets have for a gene to that gene. A record is sought by its
    ID, and then by its symbol, so that two probes of one gene get the same name.
    """
    symbols = symbols.mask(symbols.isin(_NO_SYMBOL))
    unversioned = ids.str.replace(r"^([A-Za-z_]{2,}\d{6,})\.\d+$", r"\1", regex=True)
    by_id = _first_of(_looked_up(ids, known), _looked_up(unversioned, known))
    by_symbol = _looked_up(symbols.fillna(""), known)
    # Records that are in no set are counted as the others are: by symbol, or by ID.
    own = _first_of(symbols, ids) if by_symbol.count() > by_id.count() else ids
    # One set may list a gene's ID, and another its symbol.
    both = pd.DataFrame({"id": by_id, "symbol": by_symbol}).dropna().drop_duplicates()
    both = both[~both["symbol"].duplicated(keep=False) & ~both["symbol"].isin(by_id)]
    same = both.set_index("symbol")["id"]
    genes = _first_of(by_id, by_symbol.map(same), by_symbol, own)
    return genes, members.assign(gene=_first_of(members["gene"].map(same), members["gene"]))


def _looked_up(names: pd.Series, known: pd.Series) -> pd.Series:
    """As they are spelt; or else in any case, where that leaves one gene."""
    loose = pd.DataFrame({"name": known.index.str.casefold(), "gene": known.to_numpy()})
    loose = loose.drop_duplicates().drop_duplicates("name", keep=False).set_index("name")["gene"]
    return _first_of(names.map(known), names.str.casefold().map(loose))


def _first_of(first: pd.Series, *others: pd.Series) -> pd.Series:
    chosen = first.astype(object)
    for other in others:
        chosen = chosen.where(chosen.notna(), other.astype(object))
    return chosen


def enrichment(
    genes: np.ndarray, clusters: np.ndarray, members: pd.DataFrame, min_size: int
) -> Enrichment:
    """Test each cluster against each set by the hypergeometric distribution.

    `genes` and `clusters` describe the records of the background; -1 is no cluster. `members`
    pairs each `set` with each `gene`. A gene counts once, however many records it has. The q
    values are Benjamini and Hochberg's, over all the tests.
    """
    codes, background = pd.factorize(genes)
    places = pd.Index(background).get_indexer(members["gene"])
    set_codes, names = pd.factorize(members["set"][places >= 0], sort=True)
    in_set = _incidence(set_codes, places[places >= 0], (len(names), len(background)))
    n_annotated = int(np.count_nonzero(in_set.sum(axis=0)))
    large = np.flatnonzero(in_set.sum(axis=1) >= min_size)
    in_set, names = in_set[large], names[large]
    assigned, k = clusters >= 0, int(clusters.max(initial=-1)) + 1
    if k * len(names) > MAX_TESTS:
        raise InputError(
            f"{k:,} clusters and {len(names):,} sets need more than {MAX_TESTS:,} tests; "
            "give fewer sets, or a larger --min-size"
        )
    in_cluster = _incidence(clusters[assigned], codes[assigned], (k, len(background)))
    cluster, which = np.divmod(np.arange(k * len(names)), max(len(names), 1))
    table = pd.DataFrame(
        {
            "cluster": cluster,
            "set": np.asarray(names, object)[which],
            "overlap": (in_cluster @ in_set.T).toarray().ravel(),
            "cluster_size": in_cluster.sum(axis=1)[cluster],
            "set_size": in_set.sum(axis=1)[which],
            "background": len(background),
        }
    )
    _add_significance(table)
    table = table.sort_values(["cluster", "p", "fold"], ascending=[True, True, False])
    significant = np.flatnonzero(table["q"] <= SIGNIFICANT)
    tests = table.index[significant]
    hits = _hits(significant, cluster[tests], in_set[which[tests]], codes, clusters)
    return Enrichment(table.reset_index(drop=True), hits, len(background), n_annotated)


def _incidence(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> sparse.csr_array:
    """1 for each pair, however often it is given."""
    return sparse.csr_array((np.ones(len(rows), bool), (rows, columns)), shape).astype(np.int64)


def _add_significance(table: pd.DataFrame) -> None:
    expected = table["cluster_size"] * table["set_size"] / table["background"]
    table["fold"] = (table["overlap"] / expected).fillna(0)
    # Many tests share their counts, and the tail is slow to sum.
    counts = table[["overlap", "background", "set_size", "cluster_size"]].to_numpy()
    distinct, places = np.unique(counts, axis=0, return_inverse=True)
    table["p"] = stats.hypergeom.sf(distinct[:, 0] - 1, *distinct[:, 1:].T)[places]
    table["q"] = stats.false_discovery_control(table["p"].to_numpy())


def _hits(
    tests: np.ndarray,
    tested_clusters: np.ndarray,
    tested_sets: sparse.csr_array,
    codes: np.ndarray,
    clusters: np.ndarray,
) -> pd.DataFrame:
    pairs = tested_sets.tocoo()
    wanted = {"test": tests[pairs.row], "cluster": tested_clusters[pairs.row], "gene": pairs.col}
    records = pd.DataFrame({"cluster": clusters, "gene": codes, "row": np.arange(len(codes))})
    found = pd.DataFrame(wanted).merge(records, on=["cluster", "gene"])
    return found[["test", "row"]].sort_values(["test", "row"], ignore_index=True)
