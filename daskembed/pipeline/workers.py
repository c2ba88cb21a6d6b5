"""Checking that a cluster's workers can do a job, before anything is changed."""

import logging
import os
import time

from daskembed import __version__, progress
from daskembed.errors import StoreError
from daskembed.parallel.cluster import cluster_faults, require_version
from daskembed.parallel.execution import active_client
from daskembed.store import Snapshot, location
from daskembed.store.manifest import read_manifest

log = logging.getLogger(__name__)


def check_workers(store: Snapshot) -> None:
    """Fail now, and clearly, if a worker runs other code or cannot see the store."""
    if not (client := active_client()):
        return
    with cluster_faults(client):
        if not client.nthreads():
            log.info("Waiting for a worker to join the scheduler.")
            pending = client.submit(int, pure=False)  # an adaptive cluster grows only for a task
            while not pending.done():
                progress.report("Waiting for a worker", 0)  # a listener may cancel
                time.sleep(0.1)
            pending.result()
        answers = client.run(_probe, store.path, store.manifest.id, __version__, on_error="return")
    for worker, answer in answers.items():
        if isinstance(answer, Exception):
            raise StoreError(f"worker {worker} cannot do this job: {answer}")


def _probe(path: str, store_id: str, version: str) -> None:
    require_version(version)
    manifest = read_manifest(path)
    if manifest is None or manifest.id != store_id:
        raise StoreError(f"it cannot see {path}; put the store on a shared file system or S3")
    if location.is_local(path) and not os.access(path, os.W_OK):
        raise StoreError(f"it may not write to {path}")
