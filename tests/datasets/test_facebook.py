import io
import tarfile

import pytest

from bench.datasets import facebook, load_dataset
from bench.errors import UserError
from tests.reference.links import named_links

FILES = {
    "0.edges": "1 2\n2 1\n",
    "0.featnames": "0 age;anonymized feature 1\n1 town;anonymized feature 7\n",
    "0.egofeat": "1 0\n",
    "0.feat": "1 0 1\n2 0 0\n5 1 0\n",
    "0.circles": "circle0\t1\t2\n",
    "5.edges": "",
    "5.featnames": "0 town;anonymized feature 7\n",
    "5.egofeat": "1\n",
    "5.feat": "0 0\n9 1\n",
}


def archive():
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as tar:
        for name, text in FILES.items():
            member = tarfile.TarInfo(f"facebook/{name}")
            member.size = len(text)
            tar.addfile(member, io.BytesIO(text.encode()))
    return packed.getvalue()


def test_egos_join_their_friends_and_features_merge_by_name(upstream, monkeypatch):
    monkeypatch.setattr(facebook, "CHECKSUM", upstream.publish("facebook.tar.gz", archive()))
    dataset = load_dataset("facebook")
    assert [a + b for a, _, b in named_links(dataset)] == ["01", "02", "05", "12", "59"]
    assert dataset.features.tolist() == [[1, 0], [0, 1], [0, 0], [1, 1], [0, 1]]


def test_half_an_archive_is_named(tmp_path):
    (tmp_path / "facebook.tar.gz").write_bytes(archive()[: len(archive()) // 2])
    with pytest.raises(UserError, match=r"facebook\.tar\.gz is damaged"):
        load_dataset(f"facebook@{tmp_path}")


def test_published_counts(real_data):
    real_data("facebook")
    dataset = load_dataset("facebook")
    assert (len(dataset.pairs), dataset.features.shape) == (88_234, (4_039, 1_406))
