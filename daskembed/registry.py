"""Every distance, map and step, by name. A line here offers one in each interface.

Classes are given as text, so that the command line can list them without importing them.
"""

from pkgutil import resolve_name
from typing import Any

from daskembed.errors import InputError

DISTANCES = {
    "normalized_levenshtein": "daskembed.distances.edit:EditDistance",
    "infix": "daskembed.distances.infix:InfixDistance",
    "local": "daskembed.distances.local:LocalDistance",
    "tcrdist": "daskembed.distances.tcrdist:TCRdist",
    "precomputed": "daskembed.distances.given:GivenDistance",
    "normalized_indel": "daskembed.distances.edit:EditDistance",
    "normalized_hamming": "daskembed.distances.edit:EditDistance",
    "normalized_osa": "daskembed.distances.edit:EditDistance",
    "levenshtein": "daskembed.distances.edit:EditDistance",
    "indel": "daskembed.distances.edit:EditDistance",
    "hamming": "daskembed.distances.edit:EditDistance",
    "osa": "daskembed.distances.edit:EditDistance",
    "jaro_winkler": "daskembed.distances.edit:EditDistance",
}

MAPS = {
    "sequences": {
        "isomap": "daskembed.maps.isomap:IsomapMethod",
        "laplacian": "daskembed.maps.laplacian:LaplacianMethod",
        "tsne": "daskembed.maps.tsne_methods:TsneMethod",
    },
    "expression": {
        "pca": "daskembed.maps.pca:PcaZ",
        "pcaf": "daskembed.maps.pca:PcaF",
        "pcafo": "daskembed.maps.pca:PcaFO",
        "pcap": "daskembed.maps.pca:PcaP",
        "pcan": "daskembed.maps.pca:PcaN",
        "tsnef": "daskembed.maps.tsne_methods:TsneF",
        "tsnen": "daskembed.maps.tsne_methods:TsneN",
    },
}

# Steps run in this order, where their needs leave a choice.
STEPS = {
    "sequences": "daskembed.pipeline.sequences.input:SequencesStep",
    "profiles": "daskembed.pipeline.expression.input:ProfilesStep",
    "distances": "daskembed.pipeline.sequences.distances:DistancesStep",
    "points": "daskembed.pipeline.expression.points:PointsStep",
    "changes": "daskembed.pipeline.expression.changes:ChangesStep",
    "profile_clusters": "daskembed.pipeline.expression.clusters:ProfileClustersStep",
    "enrichment": "daskembed.pipeline.expression.enrichment:EnrichmentStep",
    "map": "daskembed.pipeline.steps.maps:MapStep",
    "map_clusters": "daskembed.pipeline.sequences.clusters:MapClustersStep",
    "validation": "daskembed.pipeline.expression.validation:ValidationStep",
    "neighbors": "daskembed.pipeline.steps.neighbors:NeighborsStep",
    "groups": "daskembed.pipeline.sequences.groups:GroupsStep",
    "communities": "daskembed.pipeline.sequences.communities:CommunitiesStep",
    "audit": "daskembed.pipeline.steps.audit:AuditStep",
    "quality": "daskembed.pipeline.steps.quality:QualityStep",
}


def registered(table: dict[str, str], name: str, option: str) -> Any:
    """The class of that name."""
    if name not in table:
        raise InputError(f"unknown {option} {name!r}; choose from {', '.join(table)}")
    return resolve_name(table[name])
