"""What a model sees. Shapes: B items, N sentence subwords, W words."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import torch
from numpy.typing import ArrayLike, DTypeLike
from torch import Tensor

from absa_bench.errors import RunFailed
from absa_bench.nn.layers import look_up
from absa_bench.nn.rows import PackedRows, PaddedRows, Rows, to_device
from absa_bench.nn.tokenised import TokenisedItem, Tree

WIDTH_STEP = 8  # on a GPU. Fused attention wants a multiple of 8, and Apple's backend keeps a graph for each shape


class Batch:
    """Items without their labels. A tensor is built when first read, and is zero on padding."""

    def __init__(self, items: Sequence[TokenisedItem], device: torch.device) -> None:
        self.items = items
        self.device = device
        self.padded = device.type != "cpu"  # see `rows.py`
        if self.padded:  # as wide as the pairs, so that one number sets every shape
            self.width = round_up(max(len(item.ids) for item in items), WIDTH_STEP)
        else:
            self.width = max(len(item.sentence) for item in items)

    def __len__(self) -> int:
        return len(self.items)

    def rows(self, spans: Sequence[range]) -> Rows:
        layout = PaddedRows if self.padded else PackedRows
        return layout(spans, self.width, self.device)

    @cached_property
    def sentence(self) -> Rows:
        return self.rows([range(len(item.sentence)) for item in self.items])

    @cached_property
    def aspect(self) -> Rows:
        return self.rows([item.aspect for item in self.items])

    @cached_property
    def inputs(self) -> Rows:
        """All that an encoder reads, special tokens included."""
        spans = [range(len(item.ids)) for item in self.items]
        return self.rows(spans) if self.padded else PackedRows(spans, max(map(len, spans)), self.device)

    @cached_property
    def sentence_only(self) -> "Batch":
        """The same batch, which an encoder reads as `[CLS] sentence [SEP]`, with no aspect appended."""
        items = [replace(item, ids=item.ids[: item.alone], types=item.types[: item.alone]) for item in self.items]
        batch = Batch(items, self.device)
        batch.width = self.width  # so that the masks of either fit the states of both
        return batch

    @property
    def mask(self) -> Tensor:
        """(B, N) true on the sentence's subwords."""
        return self.sentence.mask

    @property
    def aspect_mask(self) -> Tensor:
        """(B, N) true on the aspect's subwords."""
        return self.aspect.mask

    @cached_property
    def word_index(self) -> Tensor:
        """(B, N) the word of each subword, counted from 0."""
        return self.stack([item.word_index for item in self.items], np.int64, (self.width,))

    @cached_property
    def word_mask(self) -> Tensor:
        """(B, W) true on the words that have a subword, which those beyond a cut do not."""
        return self.stack([np.bincount(item.word_index) > 0 for item in self.items], bool, (self._words,))

    @cached_property
    def offsets(self) -> Tensor:
        """(B, N) subwords from the aspect's nearer end: negative before it, 0 inside it."""
        positions = [(np.arange(len(item.sentence)), item.aspect) for item in self.items]
        return self.stack([at - at.clip(aspect[0], aspect[-1]) for at, aspect in positions], np.int64, (self.width,))

    @cached_property
    def vectors(self) -> Tensor:
        """(B, N, width) on word vectors only."""
        return self.stack([item.vectors for item in self.items], np.float32, (self.width,))

    @cached_property
    def heads(self) -> Tensor:
        """(B, W) each word's head, counted from 1; 0 for a root."""
        return self.stack([tree.heads for tree in self.trees], np.int64, (self._words,))

    @cached_property
    def tags(self) -> Tensor:
        """(B, W) parts of speech, as indices into `config.tags`."""
        return self.stack([tree.tags for tree in self.trees], np.int64, (self._words,))

    @cached_property
    def relations(self) -> Tensor:
        """(B, W) the label of the arc from each word's head, as indices into `config.relations`."""
        return self.stack([tree.relations for tree in self.trees], np.int64, (self._words,))

    @cached_property
    def edges(self) -> Tensor:
        """(B, W, W) 1 at [dependent, head]."""
        return self.stack([tree.edges for tree in self.trees], np.float32, (self._words, self._words))

    @cached_property
    def arcs(self) -> Tensor:
        """(B, W, W) the probability of each [dependent, head]; `edges` if the parser gives only a tree."""
        return self.stack([tree.arcs for tree in self.trees], np.float32, (self._words, self._words))

    @cached_property
    def hops(self) -> Tensor:
        """(B, N) edges between each subword's word and the nearest aspect word; infinite if there is no path."""
        pairs = zip(self.trees, self.items, strict=True)
        return self.stack([tree.hops[item.word_index] for tree, item in pairs], np.float32, (self.width,))

    @cached_property
    def distances(self) -> Tensor:
        """(B, N, N) edges between the words of two subwords: 0 within a word, and infinite if there is no path."""
        pairs = zip(self.trees, self.items, strict=True)
        by_subword = [tree.distances[np.ix_(item.word_index, item.word_index)] for tree, item in pairs]
        return self.stack(by_subword, np.float32, (self.width, self.width))

    @cached_property
    def adjacency(self) -> Tensor:
        """(B, N, N) the undirected tree with self-loops. The subwords of a word share its edges."""
        loops = torch.eye(self.edges.shape[1], device=self.device)
        return self.to_subwords(self.edges + self.edges.mT + loops)

    def to_subwords(self, matrix: Tensor) -> Tensor:
        """(B, W, W) -> (B, N, N): subwords inherit their words' entries."""
        item = torch.arange(len(self), device=self.device)[:, None, None]
        inherited = matrix[item, self.word_index[:, :, None], self.word_index[:, None, :]]
        return inherited * (self.mask[:, :, None] & self.mask[:, None, :])

    def to_words(self, states: Tensor) -> Tensor:
        """(B, N, D) -> (B, W, D): each word gets the state of its first subword. Zero outside `word_mask`."""
        rows = [
            index * self.width + np.searchsorted(item.word_index, np.arange(item.word_index[-1] + 1))
            for index, item in enumerate(self.items)
        ]
        firsts = look_up(states.flatten(0, 1), self.stack(rows, np.int64, (self._words,)))
        return firsts * self.word_mask[..., None]

    def stack(self, values: Sequence[ArrayLike], dtype: DTypeLike, shape: tuple[int, ...] = ()) -> Tensor:
        """An array for each item -> one zero-padded tensor on the batch's device.

        `shape` gives an item's first dimensions. The others are those of the largest array.
        """
        arrays = [np.asarray(value) for value in values]
        largest = np.max([array.shape for array in arrays], axis=0)
        padded = np.zeros((len(arrays), *shape, *largest[len(shape) :]), dtype)
        for target, array in zip(padded, arrays, strict=True):
            target[tuple(map(slice, array.shape))] = array
        return to_device(torch.from_numpy(padded), self.device)

    @cached_property
    def _words(self) -> int:
        """W. A sentence that was cut may keep its whole parse, so W can exceed N."""
        most = max(len(item.tree.tags) if item.tree else item.word_index[-1] + 1 for item in self.items)
        return round_up(most, self.width) if self.padded else most

    @property
    def trees(self) -> list[Tree]:
        trees = [item.tree for item in self.items if item.tree]
        if len(trees) < len(self):
            raise RunFailed("the model reads a parse, so its class must set needs_parse = True")
        return trees


def round_up(count: int, step: int) -> int:
    return step * math.ceil(count / step)
