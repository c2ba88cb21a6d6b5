"""`enrich`, and the step that tests the clusters again whenever they change."""

import logging
from dataclasses import dataclass
from hashlib import blake2b

import numpy as np
import pandas as pd

from daskembed import progress
from daskembed.clusters.enrichment import SIGNIFICANT, Enrichment, enrichment, match_genes
from daskembed.errors import DamagedStoreError, InputError, StoreError
from daskembed.pipeline.commands import changing
from daskembed.pipeline.options.declaring import taking
from daskembed.pipeline.options.enrichment import MIN_SET_SIZE, Enrich
from daskembed.pipeline.step import Step
from daskembed.pipeline.work import Work
from daskembed.readers.gene_sets import GeneSets, read_gene_sets
from daskembed.readers.records import OK
from daskembed.store import Snapshot, Store, location
from daskembed.store.draft import Draft
from daskembed.store.tables import read_column, table_columns, write_table
from daskembed.store.writer import StoreWriter
from daskembed.wording import counted, listed

log = logging.getLogger(__name__)

_FOLDER = "gene_sets"  # no result, but an input: the store must not depend on the user's files
_FEW = 0.1  # of the genes, found in both the sets and the store
_N_BEST = 3  # sets that name a cluster


@dataclass(frozen=True)
class StoredSets:
    """Gene sets as tables."""

    members: pd.DataFrame  #: set, gene
    descriptions: pd.DataFrame  #: set, description
    names: pd.DataFrame  #: name, gene: each name that stands for one gene

    @classmethod
    def of(cls, sets: GeneSets) -> "StoredSets":
        pairs = sorted((name, gene) for name, genes in sets.members.items() for gene in genes)
        names = {alias: min(genes) for alias, genes in sets.aliases.items() if len(genes) == 1}
        names |= {gene: gene for _, gene in pairs}
        descriptions = [(name, sets.descriptions.get(name, "")) for name in sorted(sets.members)]
        return cls(
            pd.DataFrame(pairs, columns=["set", "gene"], dtype=object),
            pd.DataFrame(descriptions, columns=["set", "description"], dtype=object),
            pd.DataFrame(sorted(names.items()), columns=["name", "gene"], dtype=object),
        )

    @classmethod
    def read(cls, store: Snapshot, digest: str) -> "StoredSets":
        def table(name: str) -> pd.DataFrame:
            keys = table_columns(store.root, f"{_FOLDER}/{digest}/{name}")
            return pd.DataFrame({n: read_column(store.root, keys[n], slice(None)) for n in keys})

        return cls(table("members"), table("descriptions"), table("names"))

    @property
    def digest(self) -> str:
        hashes = [pd.util.hash_pandas_object(table).to_numpy() for table in vars(self).values()]
        return blake2b(np.concatenate(hashes).data, digest_size=8).hexdigest()

    def write(self, store: StoreWriter) -> None:
        store.claim(_FOLDER, self.digest)  # so that --overwrite deletes it
        for name, table in vars(self).items():
            write_table(store.root, f"{_FOLDER}/{self.digest}/{name}", table)


@dataclass(frozen=True, kw_only=True)
class EnrichmentStep(Step):
    """Each cluster against each gene set."""

    tag = "enrichment"
    needs = ("clusters/profiles",)

    sets: str  # their digest, which names their folder
    background: str = "usable"
    min_size: int = MIN_SET_SIZE

    def make(self, work: Work, draft: Draft) -> None:
        progress.report("Testing the gene sets", 0)
        try:
            sets = StoredSets.read(work.store, self.sets)
        except DamagedStoreError:
            path = work.store.path
            raise StoreError(
                f"{path} has lost its gene sets; run `daskembed enrich` again"
            ) from None
        records, members = self.matched(Store(work.store), sets)
        genes, clusters = records["gene"].to_numpy(), records["cluster"].to_numpy()
        found = enrichment(genes, clusters, members, self.min_size)
        table = _described(found, records, sets)
        draft.write("tests", table)
        significant = table[table["q"] <= SIGNIFICANT]
        best = significant.groupby("cluster")["set"].agg(lambda names: list(names[:_N_BEST]))
        draft.summary |= {
            "best_sets": [best.get(n, []) for n in range(_n_clusters(work.store))],
            "significant": len(significant),
            "sets": table["set"].nunique(),
            "background": found.n_background,
            "annotated": found.n_annotated,
        }

    def matched(self, store: Store, sets: StoredSets) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The background's records, with their `gene`, `name` and `cluster`; and the members."""
        table = store.table({"id", "symbol", "status", "cluster"} & set(store.columns))
        table = table[table["status"] == OK]
        symbols = table.get("symbol", pd.Series("", table.index)).fillna("").astype(str)
        known = sets.names.set_index("name")["gene"]
        genes, members = match_genes(table["id"], symbols, known, sets.members)
        table = table.assign(gene=genes, name=symbols.where(symbols != "", table["id"]))
        if self.background == "annotated":
            table = table[table["gene"].isin(members["gene"].unique())]
        if self.background == "clustered":
            table = table[table["cluster"] >= 0]
        return table, members


def _n_clusters(store: Snapshot) -> int:
    return len(store.summary("clusters/profiles")["sizes"])


def _described(found: Enrichment, records: pd.DataFrame, sets: StoredSets) -> pd.DataFrame:
    """With each set's description, and the genes and records of each significant overlap."""
    hits, tests = records.iloc[found.hits["row"]], found.hits["test"].to_numpy()
    genes = hits["name"].groupby(tests).agg(lambda names: " ".join(dict.fromkeys(names)))
    rows = pd.Series(hits.index.astype(str)).groupby(tests).agg(" ".join)
    descriptions = sets.descriptions.set_index("set")["description"]
    table = found.table[["cluster", "set", "overlap", "p", "q"]]
    return table.join(found.table.drop(columns=table.columns)).assign(
        description=table["set"].map(descriptions).astype(object),
        genes=genes.astype(object).reindex(table.index, fill_value=""),
        records=rows.astype(object).reindex(table.index, fill_value=""),
    )


@taking(Enrich)
def enrich(options: Enrich) -> pd.DataFrame:
    """Test each cluster of genes for each gene set, by the hypergeometric distribution.

    The store keeps the sets, names its clusters by the best, and tests again when they change.
    Returns a row for each `cluster` and `set`, with their `overlap`, `p` and the false discovery
    rate `q`, among other columns.
    """
    with changing(options) as change:
        store = change.store
        if store.kind != "expression":
            raise InputError(f"{store.path} holds sequences; `enrich` is for clusters of genes")
        if not store.inputs[0].has_table:
            raise InputError(f"the genes of {store.path} have no IDs to find in the sets")
        read = read_gene_sets(options.sets)
        for note in read.notes:
            log.info("%s", note)
        sets = StoredSets.of(read)
        step = EnrichmentStep(
            sets=sets.digest, background=options.background, min_size=options.min_size
        )
        earlier = {each.sets for each in change.recipe.of_type(EnrichmentStep)} - {step.sets}
        _require_something_to_test(store, step, sets)
        sets.write(store)
        change.recipe.put(step)
        finished = change.apply()
        for digest in earlier:
            location.remove(store.path, f"{_FOLDER}/{digest}")
        return finished.enrichment().drop(columns="records")


def _require_something_to_test(store: Snapshot, step: EnrichmentStep, sets: StoredSets) -> None:
    if "clusters/profiles" not in store.results:
        store.require_finished()
    if not _n_clusters(store):
        raise InputError(f"{store.path} has no clusters to test; make some with `cluster -k N`")
    records, members = step.matched(Store(store), sets)
    sizes = members["set"][members["gene"].isin(records["gene"])].value_counts()
    if sizes.empty:
        examples = listed(sets.members["gene"].unique()[:3].tolist()) or "none"
        ours = listed(store.records(["id"], slice(3))["id"].tolist())
        raise InputError(
            f"no gene of the sets ({examples}) is in {store.path} ({ours}); use sets for this "
            "species and kind of ID, or give the genes a column 'symbol' with --metadata"
        )
    if sizes.max() < step.min_size:
        most = counted(int(sizes.max()), "gene")
        raise InputError(f"no set has more than {most} in {store.path}; lower --min-size")
    theirs = members["gene"].drop_duplicates()
    shared = int(theirs.isin(records["gene"]).sum())
    if shared < _FEW * min(len(theirs), len(records)):
        log.warning(
            "Only %s of the sets' %s are in the store; they may be of another species.",
            f"{shared:,}",
            counted(len(theirs), "gene"),
        )
