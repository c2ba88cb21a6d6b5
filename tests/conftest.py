import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of real data sets, which are not part of this repository."""
    folder = os.environ.get("DASKEMBED_DATA")
    if not folder:
        pytest.skip("DASKEMBED_DATA is not set")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def families():
    """Makes DNA sequences that descend from a few ancestors."""
    from daskembed.datasets import make_sequences

    def make(n, length, n_families=6, seed=0):
        return make_sequences(n, length, n_families, seed=seed)["sequence"].tolist()

    return make


def pytest_make_parametrize_id(val, argname):
    """A file's bytes make an unreadable name, and a gzip's differ from one worker to the next."""
    return argname if isinstance(val, bytes) else None
