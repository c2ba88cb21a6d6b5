"""Past memory, and past one process."""

import numpy as np
import zarr
from commands import scratch, step_times
from harness import command, figure, real, shown, timed, write_families

import daskembed as de
from daskembed.distances.edit import EditDistance
from daskembed.distances.tiles import Workload, balanced, grid
from daskembed.parallel.execution import run, spans


def million():
    times = []
    for n in 100_000, 1_000_000:
        with scratch() as folder:
            source = write_families(folder / "in.fa", n)
            seconds, memory = command(
                "sequences", source, "--label-regex", r"family \d+", "-o", folder / "s"
            )
            times.append(seconds)
            figure(
                f"`daskembed sequences`, {n:,} x 250 bp",
                f"{shown(seconds)}, {memory:.1f} GB",
                "4 GB",
                memory < 4,
            )
            items = de.open(folder / "s").array("sequences", "text")[:]
    # The distances alone: no reading, storing or reordering, on every tenth block.
    blocks = [items[rows] for rows in spans(len(items), 4096)[::10]]
    alone = timed(
        lambda: run(lambda block: len(EditDistance().block(block, items[:1536])), blocks)
    )[0]
    alone *= len(items) / sum(map(len, blocks))
    figure(
        "Ten times the records",
        f"{times[1] / times[0]:.1f}x the time",
        "linear",
        times[1] < 11 * times[0],
    )
    figure(
        "Against the landmark distances alone",
        f"{times[1] / alone:.1f}x",
        "5x",
        times[1] < 5 * alone,
    )


def genes():
    times = []
    for n in 5_000_000, 50_000_000:
        with scratch() as folder:
            _write_profiles(folder / "in.zarr", n)
            options = "-k", 8, "--maps", "pcaf", "-o", folder / "s"
            seconds, memory = command("expression", folder / "in.zarr", *options)
        times.append(seconds)
        figure(
            f"`daskembed expression`, {n:,} x 36",
            f"{shown(seconds)}, {memory:.1f} GB",
            "4 GB",
            memory < 4,
        )
    figure(
        "Ten times the genes",
        f"{times[1] / times[0]:.1f}x the time",
        "linear",
        times[1] < 11 * times[0],
    )


def _write_profiles(path, n):
    array = zarr.create_array(
        path, shape=(n, 36), chunks=(100_000, 36), dtype="f4", compressors=None
    )
    shapes = np.random.default_rng(0).gamma(2, size=(8, 36)).astype(np.float32)

    def write(rows):
        rng, count = np.random.default_rng(rows.start), rows.stop - rows.start
        array[rows] = shapes[rng.integers(0, 8, count)] + 2 * rng.random((count, 36), np.float32)

    run(write, spans(n, 100_000))


def workers():
    best = {1: np.inf, 2: np.inf}
    for count in 1, 2, 1, 2:
        with scratch() as folder, de.computing(workers=count):
            options = {"maps": "laplacian", "audit": False, "metric": "normalized_levenshtein"}
            de.map_sequences(real("16S")[:1100], folder / "warm", **options)
            with step_times() as times:
                de.map_sequences(real("16S"), folder / "s", **options)
        best[count] = min(best[count], times["Distances"])
    gain = best[1] / best[2]
    figure(
        "16S distances, one worker and two",
        f"{shown(best[1])}; {shown(best[2])}: {gain:.2f}x",
        "1.8x",
        gain >= 1.8,
    )


def scheduler():
    """A scheduler keeps 1,000 workers busy if it spends under a thousandth of a task on each."""
    with de.computing(workers=2):
        run(abs, range(100))
        per_task = timed(lambda: run(abs, range(5000)))[0] / 5000
    lengths = np.full(10_000_000, 1500)
    workload = Workload(lengths, lengths[:1536], EditDistance(), lower=True)
    tiles = grid(workload.shape, workload.chunk_shape(), lower=True)
    _, work = balanced([workload.seconds(tile) for tile in tiles], threads=1000)
    share = 1000 * per_task / np.mean(work)
    plan = f"{len(work):,} tasks of {shown(np.mean(work))}"
    measured = f"{plan}; an empty one takes {shown(per_task)}, so the scheduler is {share:.0%} busy"
    figure("Planned: 10,000,000 x 1,500 bp, 1,000 workers", measured, "no bottleneck", share < 0.5)
