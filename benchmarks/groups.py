"""97% OTUs of the LTP type strains, beside CD-HIT and vsearch, which must be on the PATH."""

import os
import subprocess
import tempfile
from functools import partial
from pathlib import Path

from harness import CORES, command, figure, ratio, timed

import daskembed as de
from daskembed.readers import read_sequences


def otus(every=1):
    """LTP_STORE may name a finished store of the file. Else one is made, and that is not timed."""
    source = Path(os.environ["DASKEMBED_DATA"], "taxonomy/ltp123.fasta.gz")
    sequences = read_sequences(source).sequences[::every]
    with tempfile.TemporaryDirectory() as folder:
        fasta, out = Path(folder, "ltp.fasta"), Path(folder, "otus.fasta")
        fasta.write_text("".join(f">{i}\n{text}\n" for i, text in enumerate(sequences)))
        store = (
            os.environ.get("LTP_STORE")
            or de.map_sequences(fasta, f"{folder}/s", maps="laplacian").path
        )
        command("group", store, "--identity", 0.98)  # compiles the kernel
        ours = command("group", store, "--identity", 0.97)[0]
        found = de.open(store).summary("groups")["groups"]
        peers = {
            "cd-hit-est": f"-i {fasta} -o {out} -c 0.97 -n 10 -M 0 -T {CORES}",
            "vsearch": f"--cluster_fast {fasta} --centroids {out} --id 0.97 --threads {CORES}",
        }
        for peer, arguments in peers.items():
            run = partial(
                subprocess.run, [peer, *arguments.split()], check=True, capture_output=True
            )
            ratio(f"97% OTUs of {len(sequences):,} 16S genes", peer, ours, timed(run)[0], 5)
            count = out.read_text().count(">")
            figure(
                f"OTUs, beside {peer}'s {count:,}",
                f"{found:,}",
                "7%",
                abs(found / count - 1) <= 0.07,
            )
