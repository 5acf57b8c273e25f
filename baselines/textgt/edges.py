"""TextGT's labelled edges, and the sum of the messages along them.

Shapes: B items, N tokens, T tokens of the whole batch (packed), E edges, R labels, D width.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from absa_bench.nn import Batch
from absa_bench.nn.batch import round_up

EDGES_PER_TOKEN = 4  # room for a tree's three, so that nearly all batches of one width have one shape


class PackedEdges(NamedTuple):
    """(E,) each, for the whole batch. The two ends are rows of the packed sentences."""

    target: Tensor
    source: Tensor
    label: Tensor

    def aggregate(self, h: Tensor, by_label: Tensor) -> Tensor:
        """z_i = H_i + Σ_j ReLU(H_j + by_label[R_ij]): (T, D), (R, D) -> (T, D)"""
        messages = h.index_select(0, self.source).add_(by_label.index_select(0, self.label)).relu_()  # (E, D)
        return h.index_add(0, self.target, messages)


class PaddedEdges(NamedTuple):
    """One-hot rows, zero on padding: a GPU multiplies by these, where indexing would make it sort."""

    target: Tensor  # (B, E, N)
    source: Tensor  # (B, E, N)
    label: Tensor  # (B, E, R)

    def aggregate(self, h: Tensor, by_label: Tensor) -> Tensor:
        with torch.autocast(h.device.type, enabled=False):
            by_item = h.view(len(self.source), -1, h.shape[1])
            messages = (self.source @ by_item + self.label @ by_label).relu()  # (B, E, D)
            return h + (self.target.mT @ messages).flatten(0, 1)


Edges = PackedEdges | PaddedEdges


def typed_edges(batch: Batch, self_label: int) -> Edges:
    """Each arc in both directions under its label, and SELF within a word. Subwords inherit their words' edges.

    Built on the host, since the number of edges would otherwise have to come from the device.
    """
    host = Batch(batch.items, torch.device("cpu"))
    arcs = host.edges.long() * host.relations[:, :, None]  # (B, words, words), 0 for no edge
    by_word = torch.maximum(arcs, arcs.mT).masked_fill(torch.eye(arcs.shape[1], dtype=torch.bool), self_label)
    labels = host.to_subwords(by_word).numpy()
    item, target, source = labels.nonzero()
    label = labels[item, target, source]
    if not batch.padded:
        start = np.cumsum([0, *host.sentence.lengths])[item]
        return PackedEdges(*torch.from_numpy(np.stack([start + target, start + source, label])))

    from_one = 1 + np.stack([target, source, label])  # so that padding, which is 0, matches nothing
    by_item = [from_one[:, item == index] for index in range(len(batch))]
    room = round_up(max(edges.shape[1] for edges in by_item), EDGES_PER_TOKEN * batch.width)
    targets, sources, kinds = batch.stack(by_item, np.int64, shape=(3, room)).unbind(1)
    return PaddedEdges(_one_hot(targets, batch.width), _one_hot(sources, batch.width), _one_hot(kinds, self_label + 1))


def _one_hot(from_one: Tensor, count: int) -> Tensor:
    return (from_one[..., None] == torch.arange(1, count + 1, device=from_one.device)).float()
