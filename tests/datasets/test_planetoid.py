import pickle
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest
from scipy.sparse import csr_matrix

from bench.datasets import load_dataset, planetoid
from bench.errors import UserError


def files(graph):
    return {
        "graph": pickle.dumps(graph, 3),
        "allx": pickle.dumps(csr_matrix([[1.0, 0], [0, 2]]), 3),
        "tx": pickle.dumps(csr_matrix([[3.0, 4], [5, 0]]), 3),
        "test.index": b"4\n2\n",
    }


def publish(upstream, monkeypatch, graph):
    checksums = {
        kind: upstream.publish(f"ind.pubmed.{kind}", content)
        for kind, content in files(graph).items()
    }
    monkeypatch.setitem(planetoid.CHECKSUMS, "pubmed", checksums)


def test_download(upstream, monkeypatch):
    publish(upstream, monkeypatch, defaultdict(list, {0: [1, 4], 1: [0], 2: [2], 3: [], 4: [0]}))
    dataset = load_dataset("pubmed")
    assert dataset.pairs.tolist() == [[0, 1], [0, 4]]
    assert dataset.features.tolist() == [[1, 0], [0, 2], [5, 0], [0, 0], [3, 4]]


def test_even_a_checked_pickle_may_hold_only_data(upstream, monkeypatch):
    publish(upstream, monkeypatch, {0: Path()})
    with pytest.raises(UserError, match="which is not data"):
        load_dataset("pubmed")


def test_an_unverified_pickle_is_never_opened(tmp_path, monkeypatch):
    monkeypatch.delattr(planetoid, "_unpickle")
    for kind, content in files({0: [1]}).items():
        (tmp_path / f"ind.cora.{kind}").write_bytes(content)
    with pytest.raises(UserError, match=r"ind\.cora\.graph is not the published file"):
        load_dataset(f"cora@{tmp_path}")


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("name", "counts"), [("cora", (2_708, 5_278, 1_433)), ("citeseer", (3_327, 4_552, 3_703))]
)
def test_equals_pyg(real_data, name, counts):
    from torch_geometric.io import read_planetoid_data

    folder = real_data(name)
    dataset = load_dataset(name)  # first, since it checks the files that PyG will unpickle
    assert (dataset.num_nodes, len(dataset.pairs), dataset.features.shape[1]) == counts
    theirs = read_planetoid_data(str(folder), name)
    assert np.array_equal(dataset.features, theirs.x)
    edges = set(map(frozenset, theirs.edge_index.T.tolist()))
    assert set(map(frozenset, dataset.pairs.tolist())) == edges


def test_pubmed_as_an_edge_list(real_data):
    dataset = load_dataset(f"pubmed@{real_data('partial/pubmed')}")
    assert (dataset.num_nodes, len(dataset.pairs)) == (19_717, 44_324)
    assert dataset.dropped == {"self-loops": 3}
