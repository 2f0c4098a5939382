import os
from pathlib import Path

import pytest
from hypothesis import settings

# Most tests expect the CPU's exact repeats. For those of the GPU, see docs/architecture.md.
os.environ.setdefault("CUDA_VISIBLE_DEVICES", "")

settings.register_profile("quick", max_examples=25, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BENCH_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("BENCH_OFFLINE", "1")
        if data := os.environ.get("BENCH_DATA"):
            patch.setenv("BENCH_DATA", str(Path(data).resolve()))
        yield


@pytest.fixture(scope="session")
def real_data():
    """Gives the path of something under $BENCH_DATA, or skips the test."""

    def find(name):
        folder = os.environ.get("BENCH_DATA")
        if not folder or not (Path(folder) / name).exists():
            pytest.skip(f"needs {name} in $BENCH_DATA")
        return Path(folder) / name

    return find
