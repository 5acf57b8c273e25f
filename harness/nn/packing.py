"""Runs a transformers encoder on a batch's pairs laid end to end, so that no work goes into padding.

Only attention has to know where one pair ends. Shapes: T tokens, H heads, L one pair's length, d head width.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface

from absa_bench.nn.rows import Rows, to_device

Attend = Callable[[Tensor, Tensor, Tensor, Tensor | None], Tensor]  # (1 or B, H, L, d) each, and a key mask
BERT_LIKE = ("bert", "roberta", "xlm-roberta")


def attend_in_turn(attend: Attend, pairs: Rows, *qkv: Tensor) -> Tensor:
    """Pair by pair, which is fastest on a CPU: (T, H, d) each -> (T, H, d)."""
    queries, keys, values = (tensor[None].transpose(1, 2).split(pairs.lengths, dim=2) for tensor in qkv)
    outputs = [attend(*pair, None).transpose(1, 2) for pair in zip(queries, keys, values, strict=True)]
    return torch.cat(outputs, dim=1).squeeze(0)


def attend_at_once(attend: Attend, pairs: Rows, *qkv: Tensor) -> Tensor:
    """The same on a padded view, which spares a GPU many small kernels."""
    queries, keys, values = (pairs.pad(tensor).transpose(1, 2) for tensor in qkv)
    return pairs.pack(attend(queries, keys, values, pairs.mask[:, None, None, :]).transpose(1, 2))


def attend_within_pairs(attend: Attend, pairs: Rows, *qkv: Tensor) -> Tensor:
    return (attend_in_turn if qkv[0].is_cpu else attend_at_once)(attend, pairs, *qkv)


def _bert_attention(
    module: nn.Module, *qkv_and_mask: Tensor, pairs: Rows, dropout: float, scaling: float, **_: Any
) -> tuple[Tensor, None]:
    def attend(query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None) -> Tensor:
        return scaled_dot_product_attention(query, key, value, mask, dropout, scale=scaling)

    qkv = (tensor.squeeze(0).transpose(0, 1) for tensor in qkv_and_mask[:3])
    return attend_within_pairs(attend, pairs, *qkv)[None], None


class DisentangledAttention(nn.Module):
    """DeBERTa's attention (He et al., 2021, Eq. 4) on its own weights. transformers has no hook for it."""

    def __init__(self, original: Any) -> None:
        super().__init__()
        self.heads = original.num_attention_heads
        self.query_proj, self.key_proj = original.query_proj, original.key_proj
        self.value_proj = original.value_proj
        self.pos_dropout, self.dropout = original.pos_dropout, original.dropout

    def forward(
        self, states: Tensor, pairs: Rows, *unused: Any, relative_pos: Tensor, rel_embeddings: Tensor, **_: Any
    ) -> tuple[Tensor, None]:
        def project(linear: nn.Module, rows: Tensor) -> Tensor:
            projected: Tensor = linear(rows).unflatten(-1, (self.heads, -1))
            return projected

        distances = self.pos_dropout(rel_embeddings)
        distance_keys = project(self.key_proj, distances).permute(1, 2, 0)  # (H, d, distances)
        distance_queries = project(self.query_proj, distances).permute(1, 2, 0)

        def attend(query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None) -> Tensor:
            items, heads, length, width = query.shape
            index = relative_pos[:length, :length].expand(items, heads, -1, -1)
            content_to_position = (query @ distance_keys).gather(-1, index)
            position_to_content = (key @ distance_queries).gather(-1, index.mT).mT
            scores = (query @ key.mT + content_to_position + position_to_content).float() / (3 * width) ** 0.5
            if mask is not None:
                scores = scores.masked_fill(~mask, -torch.inf)
            mixed: Tensor = self.dropout(scores.softmax(-1)) @ value
            return mixed

        qkv = (project(linear, states) for linear in (self.query_proj, self.key_proj, self.value_proj))
        return attend_within_pairs(attend, pairs, *qkv).flatten(1), None


def prepare(backbone: Any) -> Callable[[Any, Tensor, Tensor, Rows], Tensor]:
    """Readies the backbone, and gives the function that maps its packed ids and types to (T, D) states."""
    config = backbone.config
    if config.model_type in BERT_LIKE:
        AttentionInterface.register("packed", _bert_attention)
        backbone.set_attn_implementation("packed")
        return _run_bert
    if _is_deberta_v3(config):
        for layer in backbone.encoder.layer:
            layer.attention.self = DisentangledAttention(layer.attention.self)
        return _run_deberta
    return run_padded


def _is_deberta_v3(config: Any) -> bool:
    return bool(
        config.model_type == "deberta-v2"
        and config.relative_attention
        and getattr(config, "share_att_key", False)
        and set(config.pos_att_type or ()) == {"c2p", "p2c"}
        and not getattr(config, "conv_kernel_size", 0)
    )


def _run_bert(backbone: Any, ids: Tensor, types: Tensor, pairs: Rows) -> Tensor:
    first_position = 0 if backbone.config.model_type == "bert" else backbone.config.pad_token_id + 1
    positions = pairs.position + first_position
    output = backbone(input_ids=ids[None], token_type_ids=types[None], position_ids=positions[None], pairs=pairs)
    states: Tensor = output.last_hidden_state.squeeze(0)
    return states


def _run_deberta(backbone: Any, ids: Tensor, types: Tensor, pairs: Rows) -> Tensor:
    states: Tensor = backbone.embeddings(ids[None], types[None], pairs.position[None]).squeeze(0)
    # Of the 512 distance embeddings, project only those that a pair of this batch can reach.
    table = backbone.encoder.get_rel_embedding()
    buckets = backbone.encoder.get_rel_pos(torch.empty(pairs.shape[1], 0))[0]
    rows = (buckets + len(table) // 2).clamp(0, len(table) - 1)
    low, high = int(rows.min()), int(rows.max())
    index = to_device(rows - low, ids.device)
    for layer in backbone.encoder.layer:
        states, _ = layer(states, pairs, relative_pos=index, rel_embeddings=table[low : high + 1])
    return states


def run_padded(backbone: Any, ids: Tensor, types: Tensor, pairs: Rows) -> Tensor:
    """For any other architecture: padded to the batch's longest pair."""
    padded = pairs.pad(ids).masked_fill(~pairs.mask, backbone.config.pad_token_id or 0)
    segments = {"token_type_ids": pairs.pad(types)} if getattr(backbone.config, "type_vocab_size", 0) > 1 else {}
    return pairs.pack(backbone(input_ids=padded, attention_mask=pairs.mask.long(), **segments).last_hidden_state)
