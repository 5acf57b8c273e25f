"""A language model on this machine, decoded greedily."""

from collections.abc import Callable, Iterator
from typing import Any

import torch
import transformers

from absa_bench.baselines.prompted.config import PromptedConfig
from absa_bench.baselines.prompted.prompts import Turns, as_messages
from absa_bench.encoders.pretrained import Pretrained
from absa_bench.errors import BenchError, Paused
from absa_bench.systems import Slot, ready_made

SPECIAL_IDS = ("bos_token_id", "eos_token_id", "decoder_start_token_id", "forced_bos_token_id")


def check_can_answer(pretrained: Pretrained) -> None:
    if not (pretrained.config.get("is_encoder_decoder") or ready_made.load_tokenizer(pretrained).chat_template):
        raise BenchError(
            f"{pretrained.name} is no sequence-to-sequence model, and has no chat template. "
            "Give llm a model that was tuned to follow instructions."
        )


class LocalModel:
    def __init__(self, pretrained: Pretrained, config: PromptedConfig, slot: Slot) -> None:
        self.config = config
        self.is_causal = not pretrained.config.get("is_encoder_decoder")
        kind = transformers.AutoModelForCausalLM if self.is_causal else transformers.AutoModelForSeq2SeqLM
        loaded = ready_made.Loaded(pretrained, kind, slot)
        self.model, self.tokenizer, self.facts = loaded.model, loaded.tokenizer, loaded.facts
        self.terms: object = [pretrained.revision, config.max_tokens, loaded.device.type]

        self.tokenizer.padding_side = "left" if self.is_causal else "right"
        self.tokenizer.pad_token = self.tokenizer.pad_token or self.tokenizer.eos_token
        # A model's own configuration may ask for sampling, beams or penalties.
        self.model.generation_config = transformers.GenerationConfig(
            **{name: getattr(self.model.generation_config, name, None) for name in SPECIAL_IDS},
            pad_token_id=self.tokenizer.pad_token_id,
            max_new_tokens=config.max_tokens,
            do_sample=False,
        )

    def answer(self, requests: list[Turns], stop_asked: Callable[[], bool]) -> Iterator[tuple[Turns, str]]:
        encoded = [self._encode(turns) for turns in requests]
        for indices in ready_made.batches_by_length([*map(len, encoded)], self.config.batch_size):
            if stop_asked():
                raise Paused
            answers = self._generate([encoded[index] for index in indices])
            yield from zip((requests[index] for index in indices), answers, strict=True)

    def _encode(self, turns: Turns) -> list[int]:
        turns = tuple(ready_made.as_plain_text(text, self.tokenizer) for text in turns)
        if self.is_causal:
            text = self.tokenizer.apply_chat_template(as_messages(turns), add_generation_prompt=True, tokenize=False)
        else:
            text = "\n\n".join("\n".join(turns[start : start + 2]) for start in range(0, len(turns), 2))
        ids: list[int] = self.tokenizer(text, add_special_tokens=not self.is_causal)["input_ids"]
        needed = len(ids) + self.is_causal * (self.config.max_tokens or 0)
        positions = getattr(self.model.config.get_text_config(), "max_position_embeddings", needed)  # T5 has no limit
        if needed > positions:
            raise BenchError(
                f"A prompt and its answer take {needed:,} tokens, and {self.config.llm} has room for {positions:,}. "
                "Lower shots or max_tokens, or shorten the text."
            )
        return ids

    @torch.inference_mode()
    def _generate(self, prompts: list[list[int]]) -> Any:
        batch = self.tokenizer.pad({"input_ids": prompts}, return_attention_mask=True, return_tensors="pt")
        output = self.model.generate(**batch.to(self.model.device))
        start = batch["input_ids"].shape[1] if self.is_causal else 0
        return self.tokenizer.batch_decode(output[:, start:], skip_special_tokens=True)
