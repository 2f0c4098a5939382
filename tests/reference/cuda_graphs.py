"""CUDA graphs without a GPU: the same operations on the same memory, with no Python between."""

from contextlib import nullcontext

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

aten = torch.ops.aten
HOST_DEPENDENT = {torch.Tag.dynamic_output_shape, torch.Tag.data_dependent_output}


class Recording(TorchDispatchMode):
    """Refuses what a capture would: data from the host, and results that the host must wait for."""

    def __init__(self):
        super().__init__()
        self.calls = []

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        if operation in (aten.index.Tensor, aten.index_put_.default):
            assert all(each is None or each.dtype != torch.bool for each in args[1]), "a mask"
        else:
            assert not HOST_DEPENDENT & set(operation.tags), f"{operation} waits for the device"
        assert operation is not aten.lift_fresh.default, "a tensor is made on the host"
        result = operation(*args, **(kwargs or {}))
        self.calls.append((operation, args, kwargs or {}, result))
        return result

    @torch.no_grad()
    def replay(self):
        for operation, args, kwargs, result in self.calls:
            if torch.Tag.inplace_view in operation.tags:
                continue
            again = operation(*args, **kwargs)
            for old, new in zip(tree_leaves(result), tree_leaves(again), strict=True):
                if torch.is_tensor(old) and old.data_ptr() != new.data_ptr():
                    old.data.copy_(new)


def stand_in(monkeypatch):
    """Puts recordings in place of CUDA graphs."""
    replacements = {
        "CUDAGraph": Recording,
        "graph": lambda recording, *_: recording,
        "device": nullcontext,
        "stream": nullcontext,
        "Stream": lambda _: None,
        "graph_pool_handle": lambda: None,
        "synchronize": lambda: None,
    }
    for name, replacement in replacements.items():
        monkeypatch.setattr(torch.cuda, name, replacement)
