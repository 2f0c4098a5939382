"""Networks on a device other than the CPU. torch's `meta` stands in for a GPU.

It has no numbers, but it refuses NumPy and unsigned indices, as CUDA does.
"""

from functools import cache

import numpy as np
import pandas as pd
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from bench.datasets.assembly import assemble
from bench.experiment import Job, execute, untrained
from bench.kernels import portable
from bench.kernels.edges import Edges
from bench.models.neural import NeuralModel
from bench.options import Protocol
from bench.registry import MODELS
from bench.tasks.building import build_task
from tests.reference import cuda_graphs

BUILT_IN = [name for name in MODELS.summaries() if MODELS[name].__module__.startswith("bench.")]
NETWORKS = [(name, {}) for name in BUILT_IN if issubclass(MODELS[name], NeuralModel)]
VARIANTS = [("grail", {"layer": "gat"}), ("rel-dgcnn", {"readout": "sort"})]
NODES = 30
aten = torch.ops.aten


class LikeCuda(TorchDispatchMode):
    """Refuses to mix devices, and reads zeros back from `meta`."""

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        tensors = [leaf for leaf in tree_leaves((args, kwargs)) if torch.is_tensor(leaf)]
        if tensors and tensors[0].is_meta:
            if operation is aten._local_scalar_dense.default:
                return 0.0
            if operation is aten._to_copy.default and str(kwargs.get("device")) == "cpu":
                return torch.zeros(args[0].shape, dtype=args[0].dtype)
        devices = {each.device for each in tensors if each.dim() or each.is_meta}
        assert len(devices) < 2 or operation is aten.copy_.default, f"{operation} mixes devices"
        return operation(*args, **kwargs)


@cache
def task_of(kind):
    rng = np.random.default_rng(0)
    pairs, ids = rng.integers(NODES, size=(120, 2)), pd.RangeIndex(NODES)
    if kind == "existence":
        features = rng.random((NODES, 4), np.float32)
        return build_task(assemble("plain", ids, pairs, features=features), Protocol(), 0)
    relations = rng.integers(2, size=len(pairs), dtype=np.int16)
    return build_task(assemble("typed", ids, pairs, relations, ("a", "b"), True), Protocol(), 0)


@pytest.mark.filterwarnings("ignore:.*copying from a non-meta parameter")
@pytest.mark.parametrize("kind", ["existence", "classification"])
@pytest.mark.parametrize(("name", "params"), NETWORKS + VARIANTS)
def test_a_run_keeps_to_its_device(name, params, kind, monkeypatch):
    cuda_graphs.stand_in(monkeypatch)
    monkeypatch.setattr(MODELS[name], "folds", min(MODELS[name].folds, 2))
    task = task_of(kind)
    job = Job(name, params | {"epochs": 1, "batch_size": 256, "hops": 2}, device="meta")
    with LikeCuda():
        _, model = execute(task, job)
        untrained(task, job).restore(model.state())
        if hasattr(model, "attention"):
            assert list(model.attention(task.test.query[:1])) == ["source", "target", "weight"]
    assert all(weight.grad.is_meta for weight in model.network.parameters())


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
@pytest.mark.parametrize("kind", ["existence", "classification"])
@pytest.mark.parametrize(("name", "params"), NETWORKS + VARIANTS)
def test_a_gpu_gives_the_cpus_scores_for_the_same_weights(name, params, kind):
    task, given = task_of(kind), params | {"epochs": 2}
    _, gpu = execute(task, Job(name, given, device="cuda"))
    cpu = untrained(task, Job(name, given))
    cpu.restore(gpu.state())
    scores = [model.predict(model.prepare(task.test.query)) for model in (gpu, cpu)]
    np.testing.assert_allclose(*scores, atol=1e-3)


def test_mixing_devices_is_caught():
    with LikeCuda(), pytest.raises(AssertionError, match="mixes devices"):
        torch.ones(2, 2, device="meta") @ torch.ones(2, 2)


def test_edges_follow_their_values_to_a_second_device():
    edges = Edges.picking(np.array([1, 0]))
    portable.weighted_sum(edges, torch.ones(2, 1, device="meta"))
    assert portable.weighted_sum(edges, torch.tensor([[1.0], [2.0]])).tolist() == [[2], [1]]
