import pytest

from bench.datasets import knowledge_graphs, load_dataset
from bench.errors import UserError
from tests.reference.links import named_links

NAMED = {"train.txt": "007\tp\tNA\nNA\tq\t7\n", "valid.txt": "7\tq\tNA\n", "test.txt": "z\tp\t7\n"}
NUMBERED = {
    "train.txt": "2\n2 0 1\n0 1 0\n",
    "valid.txt": "1\n1 0 0\n",
    "test.txt": "1\n3 1 1\n",
    "entity2id.txt": "4\n007\t2\nNA\t0\n7\t1\nz\t3\n",
    "relation2id.txt": "2\nq\t0\np\t1\n",
}


@pytest.mark.parametrize(
    ("name", "folder", "files"),
    [
        ("wn18", "WN18/original", NUMBERED),
        ("wn18rr", "WN18RR/original", NAMED),
        ("fb15k-237", "FB15k-237", NAMED),
    ],
)
def test_download(upstream, monkeypatch, name, folder, files):
    checksums = {file: upstream.publish(f"{folder}/{file}", text) for file, text in files.items()}
    assert checksums.keys() == knowledge_graphs.CHECKSUMS[name].keys()
    monkeypatch.setitem(knowledge_graphs.CHECKSUMS, name, checksums)
    dataset = load_dataset(name)
    expected = [("007", "p", "NA"), ("NA", "q", "7"), ("7", "q", "NA"), ("z", "p", "7")]
    assert named_links(dataset) == expected
    assert dataset.part.tolist() == [0, 0, 1, 2]
    assert dataset.published


@pytest.mark.parametrize(
    ("name", "files", "text", "cause"),
    [
        ("wn18", NUMBERED, "3\n1 0 0\n", "announces 3 rows"),
        ("wn18", NUMBERED, "1\n1 0 2\n", "has no name"),
        ("wn18", NUMBERED, "1\na b c\n", "invalid literal"),
        ("wn18rr", NAMED, "a\tp\tb\nc\tp\n", "3 fields"),
        ("wn18rr", NAMED, "", "No columns"),
    ],
)
def test_a_broken_file_is_named(tmp_path, name, files, text, cause):
    for file, content in (files | {"valid.txt": text}).items():
        (tmp_path / file).write_text(content)
    with pytest.raises(UserError, match=rf"valid\.txt.*{cause}"):
        load_dataset(f"{name}@{tmp_path}")


@pytest.mark.parametrize(
    ("name", "relations", "rows"),
    [("wn18", 18, (141_442, 5_000, 5_000)), ("wn18rr", 11, (86_835, 3_034, 3_134))],
)
def test_published_counts(real_data, name, relations, rows):
    real_data(name)
    dataset = load_dataset(name)
    assert (dataset.num_nodes, len(dataset.relation_names)) == (40_943, relations)
    assert dataset.dropped == {"self-loops": 9}
    lost = [count - (dataset.part == part).sum() for part, count in enumerate(rows)]
    assert min(lost) >= 0
    assert sum(lost) == 9


def test_wn18_by_its_numbers_holds_wn18rr_by_its_names(real_data):
    real_data("wn18"), real_data("wn18rr")
    assert set(named_links(load_dataset("wn18rr"))) < set(named_links(load_dataset("wn18")))
