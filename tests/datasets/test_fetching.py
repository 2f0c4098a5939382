import hashlib

import pytest

from bench.datasets.fetching import Remote, fetch
from bench.errors import UserError


@pytest.fixture
def remotes(upstream):
    return [
        Remote(name, f"{upstream.address}/{name}", upstream.publish(name, name * 100))
        for name in ("a.txt", "b.txt")
    ]


def test_downloads_once(upstream, remotes):
    assert fetch("x", remotes) == fetch("x", remotes)
    assert fetch("x", remotes)[1].read_text() == "b.txt" * 100
    assert upstream.requests == ["a.txt", "b.txt"]


def test_supplied_files_come_first_and_their_folder_is_left_alone(
    upstream, remotes, tmp_path, monkeypatch
):
    (folder := tmp_path / "data" / "x").mkdir(parents=True)
    (folder / "a.txt").write_bytes(upstream.files["a.txt"])
    monkeypatch.setenv("BENCH_DATA", str(folder.parent))
    assert fetch("x", remotes)[0] == folder / "a.txt"
    assert upstream.requests == ["b.txt"]
    assert list(folder.iterdir()) == [folder / "a.txt"]

    (folder / "a.txt").write_text("edited")
    with pytest.raises(UserError, match=r"a\.txt is damaged, or is not the published file.*x@"):
        fetch("x", remotes)
    assert (folder / "a.txt").read_text() == "edited"


def test_a_damaged_download_is_named_and_fetched_again(remotes, caplog):
    path = fetch("x", remotes)[0]
    path.write_bytes(path.read_bytes()[:250])
    assert fetch("x", remotes)[0].read_text() == "a.txt" * 100
    assert f"{path} is damaged" in caplog.text


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda server: server.publish("a.txt", "other"), "what arrived is damaged"),
        (lambda server: server.cut_short.add("a.txt"), "the connection failed"),
        (lambda server: server.files.clear(), "the server answered 404"),
    ],
)
def test_a_failed_download_leaves_nothing_and_says_what_to_put_where(
    upstream, remotes, empty_cache, spoil, cause
):
    spoil(upstream)
    with pytest.raises(UserError, match=cause) as failure:
        fetch("x", remotes)
    folder = empty_cache / "downloads" / "x"
    for part in (str(folder), "$BENCH_DATA/x", *(remote.url for remote in remotes)):
        assert part in str(failure.value)
    assert not list(folder.iterdir())


def test_offline_asks_no_server(upstream, remotes, monkeypatch):
    monkeypatch.setenv("BENCH_OFFLINE", "1")
    with pytest.raises(UserError, match="BENCH_OFFLINE is set"):
        fetch("x", remotes)
    assert not upstream.requests


@pytest.mark.parametrize(
    "checksum",
    [
        "git:ce013625030ba8dba906f756967f9e9ca394464a",  # echo hello | git hash-object --stdin
        "md5:" + hashlib.md5(b"hello\n").hexdigest(),
    ],
)
def test_other_kinds_of_checksum(tmp_path, checksum):
    path = tmp_path / "file"
    path.write_bytes(b"hello\n")
    assert Remote("file", "", checksum).is_at(path)
    path.write_bytes(b"hullo\n")
    assert not Remote("file", "", checksum).is_at(path)
