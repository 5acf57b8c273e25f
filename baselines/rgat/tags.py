"""R-GAT's aspect-oriented tree: a tag for each word, which says how it is joined to the aspect."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from torch import Tensor

from absa_bench.data.item import Parse
from absa_bench.nn import Batch
from absa_bench.nn.tokenised import RESERVED

PAD, UNKNOWN = RESERVED
FARTHEST = 4  # edges
UNREACHED = "non-connect"


def tag_names(relations: Sequence[str]) -> tuple[str, ...]:
    """`relations` begins with PAD and UNKNOWN."""
    return (*relations, *(f"ncon_{steps}" for steps in range(2, FARTHEST + 1)), UNREACHED)


def aspect_tags(parse: Parse, aspect_words: range) -> list[str]:
    """A breadth-first search from the whole aspect, along edges in either direction. The first edge found wins."""
    edges = defaultdict(list)  # a word -> (neighbour, label), in the order of the edges' dependents
    for dependent, (head, label) in enumerate(zip(parse.heads, parse.relations, strict=True)):
        if head:
            edges[dependent].append((head - 1, label))
            edges[head - 1].append((dependent, label))

    tags = dict.fromkeys(aspect_words, PAD)
    frontier = list(aspect_words)
    for steps in range(1, FARTHEST + 1):
        found = []
        for word in frontier:
            for neighbour, label in edges[word]:
                if neighbour not in tags:
                    tags[neighbour] = _tag(label, steps)
                    found.append(neighbour)
        frontier = found
    return [tags.get(word, UNREACHED) for word in range(len(parse.heads))]


def _tag(label: str, steps: int) -> str:
    if label == "punct":
        return PAD
    return label if steps == 1 else f"ncon_{steps}"


def tag_indices(batch: Batch, names: Sequence[str]) -> Tensor:
    """(B, W) each word's tag, as an index into `names`."""
    index = {name: position for position, name in enumerate(names)}
    by_item = []
    for tree in batch.trees:
        tags = aspect_tags(tree.parse, tree.aspect_words)
        by_item.append([index.get(tags[word], index[UNKNOWN]) for word in tree.kept])
    return batch.stack(by_item, np.int64, (batch.word_mask.shape[1],))
