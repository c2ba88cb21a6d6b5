"""Time daskembed beside its peers, check that the answers agree, and print a Markdown table.

DASKEMBED_DATA=FOLDER python benchmarks/run.py [NAME...]
"""

import sys

import biology
import classify
import commands
import distances
import faults
import groups
import maps
import neighbors
import proteins
import receptors
import scale
from harness import row

BENCHMARKS = {
    benchmark.__name__: benchmark
    for benchmark in (
        *(commands.biobricks, distances.pairs, distances.small, distances.stringzillas),
        *(distances.neighbors, maps.isomap, maps.eigenmaps, maps.landmarks, maps.profiles),
        *(commands.whole, commands.sequences, commands.expression, commands.startup),
        *(scale.million, scale.genes, scale.workers, scale.scheduler, faults.kills),
        *(proteins.local, proteins.superfamilies, groups.otus, receptors.tcrdist),
        *(receptors.epitopes, receptors.radius, receptors.radius_two),
        *(neighbors.greengenes, neighbors.greengenes_command, neighbors.kinds, neighbors.tsne),
        *(neighbors.tsne_large, scale.audit_recall, scale.resumed),
        *(biology.known_classes, biology.planted_groups, biology.fission),
        classify.classifying,
        commands.features,
    )
}

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(BENCHMARKS):
        sys.exit(f"unknown: {', '.join(unknown)}; choose from {', '.join(BENCHMARKS)}")
    row("Work", "daskembed", "Peer", "Ratio", "Target")
    row(*["---"] * 5)
    for name in sys.argv[1:] or BENCHMARKS:
        BENCHMARKS[name]()
