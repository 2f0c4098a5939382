"""One pair's attention weights as a table, for the models that have any."""

import numpy as np
import pandas as pd
from torch import Tensor

from bench.errors import UserError
from bench.graph import Query
from bench.kernels.edges import Edges


def require_one_pair(query: Query) -> None:
    if len(query) != 1:
        raise UserError(f"Attention is read for one pair at a time, not {len(query)}.")


def attention_table(nodes: np.ndarray, edges: Edges, weights: Tensor) -> pd.DataFrame:
    """`weights` are the edges' and then any self-loops'. `nodes` names each row's node."""
    loops = np.arange(len(weights) - len(edges.source))
    source, target = (
        nodes[np.r_[rows, loops]].astype(np.int64) for rows in (edges.source, edges.target)
    )
    return pd.DataFrame({"source": source, "target": target, "weight": weights.cpu().numpy()})
