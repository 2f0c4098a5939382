"""PinSage as the PaGNN paper uses it: a GCN or GAT encoder, with an MLP on the two embeddings."""

from typing import ClassVar, cast

import numpy as np
import pandas as pd
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from bench.graph import Graph, Query
from bench.kernels.edges import Edges
from bench.kernels.fields import Field
from bench.kernels.messages import pair_products, weighted_sum
from bench.kernels.products import product
from bench.models.attention import attention_table, require_one_pair
from bench.models.encoders import EncoderModel, FieldInput, Pairs
from bench.models.layers import Attention, Convolution, Linear, glorot
from bench.models.neural import chunks

DECODED_AT_ONCE = 8192  # pairs, few enough to stay in the processor's cache


class Network(nn.Module):
    def __init__(self, model: "PinSageGCN") -> None:
        super().__init__()
        schema, width = model.context.schema, model.hidden
        self.attends = model.attends
        self.input = FieldInput(model, degrees=not schema.num_features)
        self.projections = nn.ParameterList(glorot(width, width) for _ in range(model.hops - 1))
        layer = Attention if self.attends else Convolution
        self.layers = nn.ModuleList(layer(width) for _ in range(model.hops))
        # The MLP's first layer, in two parts. The second is applied to nodes, which are fewer than
        # pairs. It tells a pair's ends apart only for classes: existence has no direction.
        self.product = Linear(width, width, bias=False)
        self.ends = Linear(width, width if schema.existence else 2 * width)
        self.out = Linear(width, len(schema.classes))

    def forward(self, pairs: Pairs) -> Tensor:
        """Encodes each node once, however many pairs it is in."""
        field = pairs.sampler.around(pairs.ends, len(self.layers))
        h = self.encode(pairs.sampler.graph, field)
        h = F.layer_norm(h, h.shape[1:])  # [distinct ends, width]
        as_end = self.ends(h).view(-1, h.shape[1])  # one row for each node, or two
        blocks = chunks(field.rows.reshape(-1, 2), DECODED_AT_ONCE)
        return torch.cat([self.decode(h, as_end, rows) for rows in blocks])

    def encode(self, graph: Graph, field: Field) -> Tensor:
        if self.attends:
            return self.layers[-1](*self.last_attended(graph, field))
        first, *later = field.convolutions()
        h = self.layers[0](first, self.input(graph, field))
        for hop, (edges, projection) in enumerate(zip(later, self.projections, strict=True), 1):
            # A convolution is linear, so it can project its targets, which are the fewer.
            bias = cast(Convolution, self.layers[hop]).bias
            h = product(weighted_sum(edges, h.relu_()), projection, bias)
        return h

    def last_attended(self, graph: Graph, field: Field) -> tuple[Edges, Tensor]:
        """The last attention layer's edges and projected values."""
        edges, values = field.layers(), self.input(graph, field)
        for hop, projection in enumerate(self.projections):
            values = product(self.layers[hop](edges[hop], values).relu(), projection)
        return edges[-1], values

    def decode(self, h: Tensor, as_end: Tensor, rows: np.ndarray) -> Tensor:
        """An MLP on [u * v, u, v]."""
        places = rows if len(as_end) == len(h) else 2 * rows + np.arange(2, dtype=rows.dtype)
        ends = weighted_sum(Edges.of(np.arange(0, rows.size + 1, 2), places.ravel()), as_end)
        return self.out(product(pair_products(h, rows), self.product.weight.T, ends).relu_())


class PinSageGCN(EncoderModel):
    attends: ClassVar[bool] = False
    search_space = "pinsage"
    citation = "Ying et al., KDD 2018, as compared by Yang et al., 2021"

    def build(self) -> nn.Module:
        return Network(self)

    @torch.no_grad()
    def predict(self, inputs: Pairs) -> np.ndarray:
        logits = self.network.eval()(inputs).cpu().T.contiguous()  # softmax is slow on short rows
        return logits.double().softmax(0).T.numpy()


class PinSageGAT(PinSageGCN):
    attends = True

    @torch.no_grad()
    def attention(self, query: Query) -> pd.DataFrame:
        """The last layer's weights on the edges into one pair's two nodes, self-loops included."""
        require_one_pair(query)
        network, pairs = cast(Network, self.network.eval()), self.prepare(query)
        field = pairs.sampler.around(pairs.ends, self.hops)
        edges, values = network.last_attended(query.graph, field)
        shares = cast(Attention, network.layers[-1]).shares(edges, values)
        return attention_table(field.nodes, edges, shares)
