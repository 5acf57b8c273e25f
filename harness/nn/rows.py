"""Moves between padded tensors, (B, N, ...), and flat ones, (T, ...), with a row for each token.

A CPU pays for arithmetic, so there the flat tensors hold no padding. A GPU pays for each operation, and in
deterministic mode it sorts to move rows, so there they keep it. A model is written once, against `Rows`.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import torch
from torch import Tensor


def to_device(tensor: Tensor, device: torch.device) -> Tensor:
    """A copy from pinned memory does not wait for the GPU's queue."""
    return tensor.pin_memory().to(device, non_blocking=True) if device.type == "cuda" else tensor.to(device)


class Rows(ABC):
    """A span of positions in each of B items. Built on the host, so a GPU is never waited for."""

    def __init__(self, spans: Sequence[range], width: int, device: torch.device) -> None:
        self.spans, self.device = spans, device
        self.lengths = [len(span) for span in spans]
        self.shape = (len(spans), width)

    @cached_property
    def mask(self) -> Tensor:
        """(B, N) true on the spans."""
        mask = np.zeros(self.shape, bool)
        for row, span in zip(mask, self.spans, strict=True):
            row[span.start : span.stop] = True
        return to_device(torch.from_numpy(mask), self.device)

    @cached_property
    @abstractmethod
    def index(self) -> Tensor:
        """(T,) each row's place among the B × N."""

    @cached_property
    def position(self) -> Tensor:
        """(T,) each row's position in its item."""
        return self.index % self.shape[1]

    @abstractmethod
    def pack(self, padded: Tensor) -> Tensor:
        """(B, N, ...) -> (T, ...)"""

    @abstractmethod
    def pad(self, packed: Tensor) -> Tensor:
        """(T, ...) -> (B, N, ...), zero outside the spans."""

    @abstractmethod
    def mean(self, packed: Tensor) -> Tensor:
        """(T, D) -> (B, D), in float32."""

    @abstractmethod
    def spread(self, by_item: Tensor) -> Tensor:
        """(B, D) -> (T, D): each row gets its item's."""

    def take(self, packed: Tensor, among: "Rows") -> Tensor:
        """These rows, out of a tensor that is packed by `among`. Those that `among` lacks are zero."""
        return packed if among is self else self.pack(among.pad(packed))


class PackedRows(Rows):
    """The spans laid end to end."""

    @cached_property
    def index(self) -> Tensor:
        width = self.shape[1]
        flat = np.concatenate([np.arange(span.start, span.stop) + width * b for b, span in enumerate(self.spans)])
        return to_device(torch.from_numpy(flat), self.device)

    @cached_property
    def item(self) -> Tensor:
        """(T,) the item that each row belongs to."""
        return self.index // self.shape[1]

    def pack(self, padded: Tensor) -> Tensor:
        return padded.flatten(0, 1).index_select(0, self.index)

    def pad(self, packed: Tensor) -> Tensor:
        padded = packed.new_zeros(self.shape[0] * self.shape[1], *packed.shape[1:])
        return padded.index_copy_(0, self.index, packed).view(*self.shape, *packed.shape[1:])

    def mean(self, packed: Tensor) -> Tensor:
        sums = packed.new_zeros(self.shape[0], packed.shape[1], dtype=torch.float32)
        return sums.index_add(0, self.item, packed.float()) / self.mask.sum(1, keepdim=True)

    def spread(self, by_item: Tensor) -> Tensor:
        return by_item.index_select(0, self.item)


class PaddedRows(Rows):
    """All B × N rows. Those outside the spans mean nothing, but must stay finite: 0 × NaN would spoil a gradient."""

    @cached_property
    def index(self) -> Tensor:
        return torch.arange(self.shape[0] * self.shape[1], device=self.device)

    @cached_property
    def outside(self) -> Tensor:
        """(T,)"""
        return ~self.mask.flatten()

    def pack(self, padded: Tensor) -> Tensor:
        return padded.flatten(0, 1)

    def pad(self, packed: Tensor) -> Tensor:
        by_row = packed.reshape(len(packed), -1).masked_fill(self.outside[:, None], 0)
        return by_row.view(*self.shape, *packed.shape[1:])

    def mean(self, packed: Tensor) -> Tensor:
        return self.pad(packed).sum(1, dtype=torch.float32) / self.mask.sum(1, keepdim=True)

    def spread(self, by_item: Tensor) -> Tensor:
        return self.pack(by_item[:, None].expand(*self.shape, -1))

    def take(self, packed: Tensor, among: Rows) -> Tensor:
        pairs = zip(self.spans, among.spans, strict=True)
        if all(wide.start <= span.start and span.stop <= wide.stop for span, wide in pairs):
            return packed
        return super().take(packed, among)
