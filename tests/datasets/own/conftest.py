import pytest

from bench.datasets import own
from bench.options import Reading


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def write(tmp_path):
    """Saves text, in which ' / ' ends a line, and gives the file's name."""

    def save(text, name="graph.csv"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.replace(" / ", "\n").encode())
        return name

    return save


@pytest.fixture
def load(write):
    return lambda text, **options: own.read(write(text), Reading(**options))
