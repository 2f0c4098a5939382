import os
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from bench.cache import Blocks, cached
from bench.errors import UserError


@pytest.fixture(autouse=True)
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("BENCH_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache" / "derived"


def filled(value, size=1000):
    return lambda: {"a": np.full(size, value, np.uint8)}


def test_computes_once_though_many_ask_at_once():
    calls = []

    def compute():
        calls.append(1)
        time.sleep(0.05)
        return {"a": np.arange(3), "empty": np.empty((0, 2))}

    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(lambda _: cached("key", compute), range(3)))
    assert len(calls) == 1
    assert all(r["a"].tolist() == [0, 1, 2] and r["empty"].shape == (0, 2) for r in results)


def test_writing_to_an_array_leaves_the_cache_as_it_was():
    cached("key", filled(1))["a"][:] = 9
    assert cached("key", filled(2))["a"][0] == 1


@pytest.mark.parametrize(
    "damage",
    [
        lambda entry: os.truncate(entry / "a.npy", 200),
        lambda entry: (entry / "a.npy").unlink(),
        lambda entry: (entry / "contents").write_text(""),
    ],
)
def test_a_damaged_entry_is_computed_again(root, damage):
    cached("key", filled(1))
    damage(root / "key")
    assert cached("key", filled(2))["a"][-1] == 2


def test_the_entry_used_longest_ago_makes_room(root, monkeypatch):
    monkeypatch.setenv("BENCH_CACHE_GB", "2.5e-5")
    for age, key in enumerate(["used again", "unused"]):
        cached(key, filled(1, 10_000))
        os.utime(root / key, (age, age))
    cached("used again", filled(2))
    cached("new", filled(1, 10_000))
    assert {entry.name for entry in root.iterdir() if entry.is_dir()} == {"used again", "new"}


def test_a_limit_that_is_no_number_is_refused(monkeypatch):
    monkeypatch.setenv("BENCH_CACHE_GB", "lots")
    with pytest.raises(UserError, match="must be a number"):
        cached("key", filled(1))


@pytest.mark.parametrize("state", ["writable", "too small", "unwritable"])
def test_blocks_become_an_array_without_being_held(state, root, monkeypatch):
    if state == "too small":
        monkeypatch.setenv("BENCH_CACHE_GB", "0")
    if state == "unwritable":
        root.parent.write_text("a file in the folder's place")
    rows = lambda: (np.full((100, 250), n, np.float32) for n in range(100))  # noqa: E731
    blocks = Blocks((10_000, 250), np.dtype(np.float32), rows)

    tracemalloc.start()
    array = cached("key", lambda: {"a": blocks})["a"]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < blocks.nbytes / 4
    assert np.array_equal(array, np.concatenate(list(rows())))
