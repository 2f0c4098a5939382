import logging
import os
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from bench.datasets.assembly import assemble
from bench.datasets.caching import cached_dataset
from bench.errors import UserError

pytestmark = pytest.mark.usefixtures("empty_cache")


def named(name):
    return assemble(name, pd.RangeIndex(2), [(0, 1)])


def never():
    raise AssertionError("read again")


def assert_same(found, expected):
    for name, value in vars(expected).items():
        other = getattr(found, name)
        if name == "test_dataset" and value:
            assert_same(other, value)
        elif isinstance(value, np.ndarray | pd.Index):
            assert other.dtype == value.dtype
            assert other.tolist() == value.tolist()
        else:
            assert other == value, name


def test_every_field_comes_back():
    dataset = assemble(
        "x", pd.Index(["007", "NA", "", "a\0\nb é"]), [(0, 1), (1, 2), (1, 1)], [0, 1, 0], "pq",
        part=[0, 2, 1], time=[0.5, 1, 2], non_links=[(0, 3)], non_link_part=[2],
        node_type=np.zeros(4, np.int16), node_type_names=("t",), features=np.eye(4, dtype="f"),
        test_dataset=named("inner"), protocol={"train_links": 5}, published=False,
    )  # fmt: skip
    assert_same(cached_dataset([], "x", lambda: dataset), dataset)
    assert_same(cached_dataset([], "x", never), dataset)


def test_a_change_is_seen_even_at_the_same_size_and_time(tmp_path):
    path = tmp_path / "file"
    for text in ("one", "two"):
        path.write_text(text)
        os.utime(path, (1, 1))
        assert cached_dataset([path], None, lambda: named(path.read_text())).name == text
    assert cached_dataset([path], "other settings", lambda: named("three")).name == "three"


def test_a_file_that_changes_during_the_reading_is_not_kept(tmp_path):
    path = tmp_path / "file"

    def read():
        path.write_text("two")
        return named(path.read_text())

    path.write_text("one")
    with pytest.raises(UserError, match="changed while it was being read"):
        cached_dataset([path], None, read)
    path.write_text("one")
    assert cached_dataset([path], None, lambda: named("one")).name == "one"


def test_notices_are_given_once_on_every_load(caplog):
    def read():
        logging.getLogger("bench.datasets.reader").warning("Ignored %s", "100%")
        return replace(named("x"), published=False)

    cached_dataset([], None, read)
    cached_dataset([], None, never)
    assert caplog.messages == ["Ignored 100%"] * 2


def test_a_notice_that_the_first_caller_hid_reaches_the_second(caplog):
    def read():
        logging.getLogger("bench.datasets.reader").info("Read as undirected")
        return named("x")

    with caplog.at_level(logging.WARNING, "bench"):
        cached_dataset([], "hidden at first", read)
    with caplog.at_level(logging.INFO, "bench"):
        cached_dataset([], "hidden at first", read)
    assert caplog.messages == ["Read as undirected"]


def test_notices_come_before_an_error(caplog):
    def read():
        logging.getLogger("bench.datasets.reader").warning("Skipped a title")
        raise UserError("No rows")

    with pytest.raises(UserError, match="No rows"):
        cached_dataset([], "failing", read)
    assert caplog.messages == ["Skipped a title"]
