from collections import Counter
from itertools import count

import networkx as nx
import numpy as np
import pytest

from bench.experiment import Job, execute
from bench.workflows import measuring
from tests.reference.tasks import generated, task_of


@pytest.fixture(scope="module")
def task():
    return task_of(generated(nodes=120, links=420))


@pytest.fixture(scope="module")
def network(task):
    graph = task.test.graph
    network = nx.empty_graph(graph.num_nodes)
    network.add_edges_from(zip(graph.owners().tolist(), graph.indices.tolist(), strict=True))
    return network


def test_paths_are_those_that_networkx_lists(task, network):
    links = task.test.links
    listed = [len(list(nx.all_simple_paths(network, *pair, 3))) for pair in links.pairs.tolist()]
    assert measuring.short_paths(task.test.graph, links.pairs, block=7).tolist() == listed

    of_links = np.array(listed)[links.labels == 1]
    tally = Counter("2-9" if 2 <= n <= 9 else "10-99" if n > 9 else str(n) for n in of_links)
    shares = {name: share for name, share in measuring.paths(task)["links"].items() if share}
    assert shares == pytest.approx({name: 100 * n / len(of_links) for name, n in tally.items()})


def test_every_model_is_drawn_on_the_same_link_with_its_paths(task, network):
    drawings = []
    for name in ("pagnn", "pinsage-gat", "grail"):
        job = Job(name, {"epochs": 1, "hidden": 8} | ({"layer": "gat"} if name == "grail" else {}))
        drawings.append(measuring.attention(task, job, execute(task, job)[1].state())["drawing"])
    pair = drawings[0]["pair"]
    on_path = {node for path in nx.all_simple_paths(network, *pair, 3) for node in path[1:-1]}
    assert pair in task.test.links.pairs[task.test.links.labels == 1].tolist()
    for drawing in drawings:
        assert (drawing["pair"], set(drawing["on_path"])) == (pair, on_path)
        for end in pair:
            assert sum(w for _, to, w in drawing["weights"] if to == end) == pytest.approx(1, 1e-4)


def test_a_time_is_per_batch(task, monkeypatch):
    monkeypatch.setattr(measuring.time, "process_time", count().__next__)  # a second a reading
    job = Job("pagnn", {"hidden": 8, "batch_size": task.sizes["test"] // 2})
    assert measuring.scoring_time(task, job) == {"ms": 500}
    job = Job("pinsage-gat", {"hidden": 8, "batch_size": task.sizes["train"]})
    assert measuring.training_time(task, job) == {"ms": 1000}
