"""Moves between padded tensors, (B, N, ...), and packed ones, (T, ...), which hold no padding."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import torch
from torch import Tensor


def to_device(tensor: Tensor, device: torch.device) -> Tensor:
    """A copy from pinned memory does not wait for the GPU's queue."""
    return tensor.pin_memory().to(device, non_blocking=True) if device.type == "cuda" else tensor.to(device)


class Rows:
    """A span of positions in each of B items, T in all. Built on the host, so a GPU is never waited for."""

    def __init__(self, spans: Sequence[range], width: int, device: torch.device) -> None:
        self.spans = spans
        self.lengths = [len(span) for span in spans]
        self.shape = (len(spans), width)
        flat = np.concatenate([np.arange(span.start, span.stop) + width * b for b, span in enumerate(spans)])
        self.index = to_device(torch.from_numpy(flat), device)

    @cached_property
    def item(self) -> Tensor:
        """(T,) the item that each row belongs to."""
        return self.index // self.shape[1]

    @cached_property
    def position(self) -> Tensor:
        """(T,) each row's position in its item."""
        return self.index % self.shape[1]

    @cached_property
    def mask(self) -> Tensor:
        """(B, N)"""
        return self.pad(torch.ones_like(self.index, dtype=torch.bool))

    def pack(self, padded: Tensor) -> Tensor:
        return padded.flatten(0, 1).index_select(0, self.index)

    def pad(self, packed: Tensor) -> Tensor:
        """Zero outside the spans."""
        padded = packed.new_zeros(self.shape[0] * self.shape[1], *packed.shape[1:])
        return padded.index_copy_(0, self.index, packed).view(*self.shape, *packed.shape[1:])

    def take(self, packed: Tensor, among: "Rows") -> Tensor:
        """These rows, out of a tensor that is packed by the wider `among`."""
        return packed if among is self else self.pack(among.pad(packed))

    def mean(self, packed: Tensor) -> Tensor:
        """(T, D) -> (B, D)"""
        sums = packed.new_zeros(self.shape[0], packed.shape[1], dtype=torch.float32)
        return sums.index_add(0, self.item, packed.float()) / self.mask.sum(1, keepdim=True)
