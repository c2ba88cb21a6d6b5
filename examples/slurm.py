"""Map a large collection on a SLURM cluster. It needs `pip install dask-jobqueue`.

    python examples/slurm.py INPUT STORE

Run it in a job of its own, with about 6 GB for each million sequences. STORE must be on a file
system that the compute nodes share, or on S3. If the time runs out, run it again to resume.
"""

import logging
import sys

from dask_jobqueue import SLURMCluster
from distributed import Client

import daskembed as de

if __name__ == "__main__":
    logging.basicConfig()
    logging.getLogger("daskembed").setLevel("INFO")
    cluster = SLURMCluster(
        cores=16,
        processes=4,
        memory="16GB",
        walltime="01:00:00",
        scheduler_options={"dashboard_address": "127.0.0.1:0"},
        security=True,  # the scheduler has to listen on the network, so let only our workers in
    )
    with cluster, Client(cluster):
        cluster.scale(jobs=8)  # work begins with the first job to start; the others join later
        print(de.map_sequences(sys.argv[1], sys.argv[2]))
