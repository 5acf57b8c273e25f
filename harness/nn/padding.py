"""Runs a transformers encoder on a GPU: padded once, with fused attention, no sort and no wait for the host.

Shapes: B items, L tokens, D width, H heads of width d.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding, linear, scaled_dot_product_attention

from absa_bench.nn.backbone import BERT_LIKE, first_position, is_deberta_v3, run_whole
from absa_bench.nn.layers import MASKED
from absa_bench.nn.rows import to_device


def run_padded(backbone: Any, ids: Tensor, types: Tensor, mask: Tensor) -> Tensor:
    """(B, L) each -> the last states, (B, L, D)."""
    config = backbone.config
    if config.model_type in BERT_LIKE:
        attention: BertAttention | DebertaAttention = BertAttention(mask)
    elif is_deberta_v3(config):
        attention = DebertaAttention(backbone, mask)
    else:
        return run_whole(backbone, ids, types, mask, _ready_mask(config, mask))

    start = first_position(config)
    positions = torch.arange(start, start + ids.shape[1], device=ids.device)
    states: Tensor = backbone.embeddings(ids, types, positions[None])
    for layer in backbone.encoder.layer:
        context = attention(layer.attention.self, states).transpose(1, 2).flatten(2)
        attended = layer.attention.output(context, states)
        states = layer.output(layer.intermediate(attended), attended)
    return states


class BertAttention:
    def __init__(self, mask: Tensor) -> None:
        self.bias = _key_bias(mask)

    def __call__(self, own: Any, states: Tensor) -> Tensor:
        """(B, L, D) -> (B, H, L, d)"""
        query, key, value = _project(states, [own.query, own.key, own.value], own.num_attention_heads)
        return scaled_dot_product_attention(query, key, value, self.bias, _rate(own.dropout))


class DebertaAttention:
    """Disentangled attention (He et al., 2021, Eq. 4), with its two position terms as the bias."""

    def __init__(self, backbone: Any, mask: Tensor) -> None:
        self.bias = _key_bias(mask)
        self.table = backbone.encoder.get_rel_embedding()
        buckets = backbone.encoder.get_rel_pos(torch.empty(mask.shape[1], 0))[0]  # [query, key]
        # Query minus key, from 1 - L to L - 1. A spare one at the end makes the 2L that `_skew` takes.
        rising = torch.cat([buckets[0].flip(0), buckets[1:, 0], buckets[-1:, 0]])
        falling = torch.cat([buckets[:, 0].flip(0), buckets[0, 1:], buckets[0, -1:]])
        rows = (torch.stack([rising, falling]) + len(self.table) // 2).clamp(0, len(self.table) - 1)
        self.rows = to_device(rows, mask.device)

    def __call__(self, own: Any, states: Tensor) -> Tensor:
        """(B, L, D) -> (B, H, L, d)"""
        heads = own.num_attention_heads
        query, key, value = _project(states, [own.query_proj, own.key_proj, own.value_proj], heads)
        rising, falling = embedding(self.rows, own.pos_dropout(self.table))
        as_queries = own.query_proj(rising).unflatten(-1, (heads, -1)).permute(1, 2, 0)  # (H, d, 2L)
        as_keys = own.key_proj(falling).unflatten(-1, (heads, -1)).permute(1, 2, 0)
        by_position = _skew(query @ as_keys) + _skew(key @ as_queries).mT
        scale = (3 * query.shape[-1]) ** -0.5
        # The fused kernels refuse a bias whose last dimension is not contiguous.
        bias = self.bias.add(by_position, alpha=scale).contiguous()
        return scaled_dot_product_attention(query, key, value, bias, _rate(own.dropout), scale=scale)


def _skew(scores: Tensor) -> Tensor:
    """(..., L, 2L) -> (..., L, L), with [i, j] from [i, L - 1 - i + j]. A gather's backward pass would sort."""
    length = scores.shape[-2]
    shifted = scores.flatten(-2)[..., length - 1 : -1]
    return torch.unflatten(shifted, -1, (length, 2 * length - 1))[..., :length]


def _project(states: Tensor, maps: list[Any], heads: int) -> tuple[Tensor, ...]:
    """(B, L, D) -> (B, H, L, d) for each map, by one product unless a map has been wrapped, as by an adapter."""
    if all(type(each) is nn.Linear for each in maps):
        joined = linear(states, torch.cat([each.weight for each in maps]), torch.cat([each.bias for each in maps]))
    else:
        joined = torch.cat([each(states) for each in maps], dim=-1)
    by_map = torch.unflatten(joined, -1, (len(maps), heads, -1)).unbind(2)
    return tuple(projected.transpose(1, 2) for projected in by_map)


def _rate(dropout: nn.Dropout) -> float:
    return dropout.p if dropout.training else 0.0


def _key_bias(mask: Tensor) -> Tensor:
    """(B, L) -> (B, 1, 1, L), in the type that attention computes in, so that no layer has to cast it."""
    kind = mask.device.type
    dtype = torch.get_autocast_dtype(kind) if torch.is_autocast_enabled(kind) else torch.float32
    return (~mask[:, None, None, :]).to(dtype) * MASKED


def _ready_mask(config: Any, mask: Tensor) -> Tensor | dict[str, Tensor]:
    """Given (B, L), transformers waits to see whether any token is padding. These two also take a finished mask."""
    if config.model_type == "distilbert":
        return _key_bias(mask)
    if config.model_type == "modernbert":
        position = torch.arange(mask.shape[1], device=mask.device)
        far = (position[:, None] - position).abs() > config.sliding_window
        bias = _key_bias(mask)
        return {"full_attention": bias, "sliding_attention": bias.masked_fill(far, MASKED)}
    return mask.long()
