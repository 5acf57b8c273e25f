"""A transformers encoder: loading it, checking that it is one, and what is known of its architecture."""

from typing import Any

import torch
from torch import Tensor
from transformers import AutoConfig, AutoModel

from absa_bench.errors import BenchError, RunFailed
from absa_bench.spec import EncoderFiles

BERT_LIKE = ("bert", "roberta", "xlm-roberta")
BIDIRECTIONAL = (*BERT_LIKE, "deberta-v2", "distilbert", "modernbert")


def load_backbone(files: EncoderFiles) -> Any:
    # DeBERTa-v3 is stored in float16, in which AdamW gives NaN.
    if not files.pretrained:
        return AutoModel.from_config(AutoConfig.from_pretrained(files.folder), dtype=torch.float32)
    renamed = {r"^.*\bbackbone\.": ""} if files.is_kept_run else None
    # On CUDA, transformers would otherwise fetch unpinned kernels from the hub at the first evaluation.
    backbone, report = AutoModel.from_pretrained(
        files.folder, dtype=torch.float32, use_kernels=False, output_loading_info=True, key_mapping=renamed
    )
    if missing := sorted(key for key in report["missing_keys"] if not key.startswith("pooler.")):
        raise RunFailed(f"the encoder's weights lack {missing[0]} ({len(missing)} in all)")
    if not _first_token_sees_last(backbone):
        raise BenchError(
            f"The encoder '{files.name}' is a decoder: its first token does not see its last, so a model would "
            "miss most of the sentence. Give --encoders a bidirectional one, such as bert or modernbert."
        )
    return backbone


def refuse_decoder(files: EncoderFiles) -> None:
    """For use before a grid starts. Loads the weights only if the architecture leaves a doubt."""
    config = AutoConfig.from_pretrained(files.folder)
    if config.model_type not in BIDIRECTIONAL or getattr(config, "is_decoder", False):
        load_backbone(files)


@torch.no_grad()
def _first_token_sees_last(backbone: Any) -> bool:
    """The backbone is in evaluation mode, so this draws no random number."""
    middle = backbone.config.vocab_size // 2  # special tokens lie at the ends
    firsts = []
    for last in (middle + 2, middle + 3):
        ids = torch.tensor([[middle, middle + 1, last]])
        firsts.append(backbone(input_ids=ids, attention_mask=torch.ones_like(ids)).last_hidden_state[0, 0])
    return not torch.equal(*firsts)


def is_deberta_v3(config: Any) -> bool:
    return bool(
        config.model_type == "deberta-v2"
        and config.relative_attention
        and getattr(config, "share_att_key", False)
        and set(config.pos_att_type or ()) == {"c2p", "p2c"}
        and not getattr(config, "conv_kernel_size", 0)
    )


def first_position(config: Any) -> int:
    """RoBERTa counts positions from after its padding index."""
    return int(config.pad_token_id) + 1 if "roberta" in config.model_type else 0


def run_whole(backbone: Any, ids: Tensor, types: Tensor, mask: Tensor, attention_mask: object) -> Tensor:
    """By the architecture's own forward pass: (B, L) each -> (B, L, D)."""
    ids = ids.masked_fill(~mask, backbone.config.pad_token_id or 0)
    segments = {"token_type_ids": types} if getattr(backbone.config, "type_vocab_size", 0) > 1 else {}
    states: Tensor = backbone(input_ids=ids, attention_mask=attention_mask, **segments).last_hidden_state
    return states
