"""A pretrained encoder over `[CLS] sentence [SEP] aspect [SEP]`. Shapes: B items, N subwords, D width."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from absa_bench.errors import RunFailed
from absa_bench.nn.backbone import load_backbone
from absa_bench.nn.batch import Batch
from absa_bench.nn.packing import run_packed
from absa_bench.nn.padding import run_padded
from absa_bench.nn.rows import PackedRows, Rows
from absa_bench.spec import EncoderFiles


class Encoding(NamedTuple):
    tokens: Tensor  # (T, D) the sentence's subwords, packed as `batch.sentence`
    first: Tensor  # (B, D) the first token of the pair
    pooled: Tensor | None = None  # (B, D) tanh of an affine map of `first`, if the encoder has a pooler


class Encoder(nn.Module):
    """With `pooler`, it keeps the checkpoint's pooler, or makes a fresh one if there is none."""

    def __init__(self, checkpoint: EncoderFiles | None, *, pooler: bool = False) -> None:
        super().__init__()
        if checkpoint is None:
            raise RunFailed("the model builds an Encoder, but its card names none")
        self.width, self.heads, self.positions = checkpoint.width, checkpoint.heads, checkpoint.positions
        self.backbone = load_backbone(checkpoint)
        self.pooler: nn.Module | None = None
        if pooler:
            self.pooler = getattr(getattr(self.backbone, "pooler", None), "dense", None) or nn.Linear(
                self.width, self.width
            )
        if hasattr(self.backbone, "pooler"):
            self.backbone.pooler = None
        self.train()  # transformers loads in evaluation mode

    def forward(self, batch: Batch) -> Tensor:
        """(B, N, D) a state for each sentence subword; zero on padding."""
        return batch.sentence.pad(self.encode(batch).tokens)

    def encode(self, batch: Batch) -> Encoding:
        if batch.padded:
            states = self._run_padded(batch)
            # The special tokens before the sentence are the same in every pair.
            from_sentence = states[:, batch.items[0].sentence.start :]
            widened = nn.functional.pad(from_sentence, (0, 0, 0, batch.width - from_sentence.shape[1]))
            tokens = batch.sentence.pack(widened)
        else:
            pairs = batch.inputs
            states = pairs.pad(self._run_packed(batch, pairs, wanted=pairs))
            tokens = PackedRows([item.sentence for item in batch.items], pairs.shape[1], batch.device).pack(states)
        first = states[:, 0]
        return Encoding(tokens, first, self.pooler(first).tanh() if self.pooler else None)

    def first(self, batch: Batch) -> Tensor:
        """(B, D) `encode(batch).first`, for less work."""
        if batch.padded:
            return self._run_padded(batch)[:, 0]
        pairs = batch.inputs
        return self._run_packed(batch, pairs, wanted=PackedRows([range(1)] * len(batch), pairs.shape[1], batch.device))

    def every_token(self, batch: Batch) -> Tensor:
        """(T, D) the states of the whole input, special tokens included, packed as `batch.inputs`."""
        if batch.padded:
            states = self._run_padded(batch)
            return batch.inputs.pack(nn.functional.pad(states, (0, 0, 0, batch.width - states.shape[1])))
        return self._run_packed(batch, batch.inputs, wanted=batch.inputs)

    def _run_packed(self, batch: Batch, pairs: Rows, wanted: Rows) -> Tensor:
        ids = pairs.pack(batch.stack([item.ids for item in batch.items], np.int64))
        types = pairs.pack(batch.stack([item.types for item in batch.items], np.int64))
        return run_packed(self.backbone, ids, types, pairs, wanted)

    def _run_padded(self, batch: Batch) -> Tensor:
        columns = [(item.ids, item.types, [1] * len(item.ids)) for item in batch.items]
        width = min(batch.width, self.positions)  # rounding up must not pass the last position
        ids, types, mask = batch.stack(columns, np.int64, shape=(3, width)).unbind(1)  # in one copy
        return run_padded(self.backbone, ids, types, mask.bool())

    def train_only(self, ids: Iterable[int]) -> None:
        """Spares the optimiser the embedding rows that no training item uses."""
        self.backbone.set_input_embeddings(RowsInUse(self.backbone.get_input_embeddings().weight, ids))

    def restore_table(self) -> None:
        """Undoes `train_only`, keeping what was learned."""
        if isinstance(table := self.backbone.get_input_embeddings(), RowsInUse):
            whole = table(torch.arange(len(table.slots), device=table.slots.device)).detach()
            self.backbone.set_input_embeddings(nn.Embedding.from_pretrained(whole, freeze=False))


class RowsInUse(nn.Module):
    """An embedding table that trains like the whole one under AdamW, at the cost of the rows in use.

    The other rows get no gradient, so AdamW would only shrink them all by one factor. `decay` is that
    factor: a parameter whose gradient is always zero, so that the optimiser treats it just as it would them.
    """

    pretrained: Tensor
    slots: Tensor

    def __init__(self, table: Tensor, ids: Iterable[int]) -> None:
        super().__init__()
        used = torch.tensor(sorted(set(ids)))
        slots = torch.full((len(table),), -1).index_copy(0, used, torch.arange(len(used)))
        self.register_buffer("pretrained", table.detach(), persistent=False)
        self.register_buffer("slots", slots, persistent=False)
        self.rows = nn.Parameter(table.detach()[used], table.requires_grad)
        self.decay = nn.Parameter(torch.ones(1, 1), table.requires_grad)

    def forward(self, ids: Tensor) -> Tensor:
        slots = self.slots[ids]
        trained = nn.functional.embedding(slots.clamp(min=0), self.rows)
        return torch.where(slots[..., None] >= 0, trained, self.pretrained[ids] * self.decay)
