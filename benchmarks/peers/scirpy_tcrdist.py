"""scirpy's TCRdist of the CDR3s on standard input: prints its seconds, its pairs and their sum.

It runs apart, because scirpy needs an older RapidFuzz than the other benchmarks race against.
"""

import sys
import time

from scirpy.ir_dist.metrics import TCRdistDistanceCalculator

cdr3s, cutoff = sys.stdin.read().split(), int(sys.argv[1])
calculator = TCRdistDistanceCalculator(cutoff, gap_penalty=12)


def timed(sequences):
    start = time.perf_counter()
    graph = calculator.calc_dist_mat(sequences)
    return time.perf_counter() - start, graph


timed(cdr3s[:100])
compiling = timed(cdr3s[:100])[0]  # it compiles anew on every call
seconds, graph = timed(cdr3s)
print(seconds - compiling, graph.nnz - len(cdr3s), int(graph.data.astype(int).sum()) - graph.nnz)
