"""Runs a transformers encoder on a CPU: its own layers, on a batch's pairs laid end to end, with no work on padding.

Only attention has to know where one pair ends, so only attention is written out here.
Shapes: T tokens, D width, H heads of width d, and Q queries and L tokens in one pair.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from absa_bench.nn.backbone import BERT_LIKE, first_position, is_deberta_v3, run_whole
from absa_bench.nn.rows import Rows

Scorer = Callable[[Tensor, Tensor], Tensor]  # (H, Q, d), (H, L, d) -> (H, Q, L)
Projections = tuple[Tensor, Tensor, Tensor]  # queries, keys and values, each (T, H, d)


def run_packed(backbone: Any, ids: Tensor, types: Tensor, pairs: Rows, wanted: Rows) -> Tensor:
    """The last states of `wanted`, which is `pairs` or the start of each. The last layer skips the rest."""
    config = backbone.config
    if config.model_type in BERT_LIKE:
        attention: BertAttention | DebertaAttention = BertAttention()
    elif is_deberta_v3(config):
        attention = DebertaAttention(backbone, pairs)
    else:
        padded = run_whole(backbone, pairs.pad(ids), pairs.pad(types), pairs.mask, pairs.mask.long())
        return wanted.take(pairs.pack(padded), pairs)

    positions = pairs.position[None] + first_position(config)
    states: Tensor = backbone.embeddings(ids[None], types[None], positions).squeeze(0)
    for layer in backbone.encoder.layer:
        own, rows = layer.attention.self, wanted if layer is backbone.encoder.layer[-1] else pairs
        asking = rows.take(states, pairs)
        query, key, value = (
            _by_head(own, *pair) for pair in zip(attention.maps(own), (asking, states, states), strict=True)
        )
        context = attend_in_turn((query, key, value), attention.scorer(own), own.dropout, rows, pairs)
        attended = layer.attention.output(context.flatten(1), asking)
        states = layer.output(layer.intermediate(attended), attended)
    return states


def attend_in_turn(qkv: Projections, score: Scorer, dropout: Any, rows: Rows, pairs: Rows) -> Tensor:
    """Pair by pair, which is fastest on a CPU. Products this small gain nothing from bf16."""
    queries, keys, values = (
        tensor.float().transpose(0, 1).split(lengths, dim=1)
        for tensor, lengths in zip(qkv, (rows.lengths, pairs.lengths, pairs.lengths), strict=True)
    )
    with torch.autocast("cpu", enabled=False):
        weights = (dropout(score(query, key).softmax(-1)) for query, key in zip(queries, keys, strict=True))
        return torch.cat([torch.bmm(*pair).transpose(0, 1) for pair in zip(weights, values, strict=True)])


class BertAttention:
    def maps(self, own: Any) -> tuple[Any, Any, Any]:
        return own.query, own.key, own.value

    def scorer(self, own: Any) -> Scorer:
        return lambda query, key: query @ key.mT / query.shape[-1] ** 0.5


class DebertaAttention:
    """Disentangled attention (He et al., 2021, Eq. 4)."""

    def __init__(self, backbone: Any, pairs: Rows) -> None:
        # Of the 512 distance embeddings, keep those that a pair of this batch can reach.
        table = backbone.encoder.get_rel_embedding()
        buckets = backbone.encoder.get_rel_pos(torch.empty(pairs.shape[1], 0))[0]
        rows = (buckets + len(table) // 2).clamp(0, len(table) - 1)
        low, high = int(rows.min()), int(rows.max())
        self.distances, self.index = table[low : high + 1], rows - low

    def maps(self, own: Any) -> tuple[Any, Any, Any]:
        return own.query_proj, own.key_proj, own.value_proj

    def scorer(self, own: Any) -> Scorer:
        distances = own.pos_dropout(self.distances)
        as_queries, as_keys = (
            _by_head(own, linear, distances).float().permute(1, 2, 0) for linear in self.maps(own)[:2]
        )

        def score(query: Tensor, key: Tensor) -> Tensor:
            index = self.index[: query.shape[-2], : key.shape[-2]].expand(*query.shape[:-1], -1)
            content_to_position = (query @ as_keys).gather(-1, index)
            position_to_content = (key @ as_queries).gather(-1, index.mT).mT
            scores: Tensor = (query @ key.mT + content_to_position + position_to_content) / (3 * key.shape[-1]) ** 0.5
            return scores

        return score


def _by_head(own: Any, linear: Any, states: Tensor) -> Tensor:
    return torch.unflatten(linear(states), -1, (own.num_attention_heads, -1))
