"""Past memory, and past one process."""

import subprocess
import sys
import time

import numpy as np
import zarr
from commands import scratch, step_times
from harness import command, figure, real, shown, timed
from sklearn.metrics import average_precision_score

import daskembed as de
from daskembed.distances.edit import EditDistance
from daskembed.distances.tiles import Workload, balanced, grid
from daskembed.parallel.execution import run, spans
from daskembed.store import snapshot_of


def write_tree(folder, n):
    """The job's arguments for n sequences of 250 letters, and which of their labels are wrong."""
    table = de.datasets.make_tree_sequences(n, 250, mislabelled=0.002)
    with (folder / "in.fa").open("w") as out:
        out.writelines(f">{r.id} {r.label}\n{r.sequence}\n" for r in table.itertuples())
    job = "sequences", folder / "in.fa", "--label-regex", r"family \d+"
    return job, (table["label"] != table["family"]).to_numpy()


def audit_precision(path, wrong):
    scores = de.open(path).table(["audit_score"])["audit_score"].fillna(0)
    return average_precision_score(wrong, scores)


def million(sizes=(100_000, 1_000_000)):
    times = []
    for n in sizes:
        with scratch() as folder:
            job, wrong = write_tree(folder, n)
            seconds, memory = command(*job, "-o", folder / "s")
            times.append(seconds)
            store = snapshot_of(de.open(folder / "s"))
            recall = store.summary("neighbors").get("recall", {"near": 1, "overall": 1})
            measured = (
                f"{shown(seconds)}, {memory:.1f} GB; recall {recall['near']:.3f} and "
                f"{recall['overall']:.3f}; audit's average precision "
                f"{audit_precision(folder / 's', wrong):.3f}"
            )
            figure(f"`daskembed sequences`, {n:,} x 250 bp", measured, "6 GB", memory < 6)
            items, distance = store.array("sequences", "text")[:], store.distance
    # The distances alone: no reading, storing or reordering, on every tenth block.
    blocks = [items[rows] for rows in spans(len(items), 4096)[1::10]]
    alone = timed(lambda: run(lambda block: len(distance.block(block, items[:1536])), blocks))[0]
    alone *= len(items) / sum(map(len, blocks))
    growth, share = times[1] / times[0], times[1] / alone
    figure("Ten times the records", f"{growth:.1f}x the time", "15x", growth <= 15)
    figure("Against the landmark distances alone", f"{share:.1f}x", "12x", share <= 12)


def audit_recall(n=100_000):
    with scratch() as folder:
        job, wrong = write_tree(folder, n)
        found = []
        for name, options in ("approximate", ()), ("exact", ("--exact-neighbors",)):
            command(*job, "--maps", "laplacian", "--no-report", *options, "-o", folder / name)
            found.append(audit_precision(folder / name, wrong))
    figure(
        f"The audit's average precision at {n:,}: approximate and exact neighbours",
        f"{found[0]:.3f}; {found[1]:.3f}",
        "within 0.02",
        found[0] >= found[1] - 0.02,
    )


def resumed(n=60_000):
    """One worker, two, and two that are killed in the neighbours' second round and run again."""

    def contents(path):
        store = de.open(path)
        arrays = (store.array("neighbors", name)[:].tobytes() for name in ("indices", "distances"))
        return store.table().to_csv(), *arrays

    with scratch() as folder:
        job = *write_tree(folder, n)[0], "--no-report"
        seconds, searching = {}, {}
        for count in 1, 2:
            with de.computing(workers=count), step_times() as times:
                de.map_sequences(job[1], folder / f"{count}", label_regex=job[3])
            seconds[count] = sum(times.values())
            searching[count] = sum(t for step, t in times.items() if step.startswith("Neighbours"))
        again = *job, "--workers", 2, "-o", folder / "killed"
        running = subprocess.Popen([sys.executable, "-m", "daskembed", *map(str, again), "-q"])
        while not any(folder.glob("killed/neighbors/scratch/*/*/round-2-*.npz")):
            assert running.poll() is None
            time.sleep(0.05)
        running.kill()
        running.wait()
        command(*again)
        assert contents(folder / "1") == contents(folder / "2") == contents(folder / "killed")
    for work, times in ("Neighbours", searching), ("The whole job", seconds):
        gain = times[1] / times[2]
        measured = f"{shown(times[1])}; {shown(times[2])}: {gain:.2f}x; the same store after a kill"
        figure(f"{work}, {n:,} x 250 bp, one worker and two", measured, "1.8x", gain >= 1.8)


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
