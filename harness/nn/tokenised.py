"""Items -> numbers: the sentence-aspect pair in subwords, and the parse as arrays. Done once a run."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec
from itertools import chain

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import dijkstra
from transformers import AutoTokenizer

from absa_bench.data.item import Item, Parse
from absa_bench.encoders.vectors import Vector, word_vectors
from absa_bench.errors import BenchError
from absa_bench.spec import Config, EncoderFiles
from absa_bench.wording import first_line

RESERVED = ("<padding>", "<unknown>")  # the first two entries of the tag and relation vocabularies
WHOLE_PARSE = 256  # words. A longer sentence keeps only the parse of its window, since a matrix grows by the square
PLAIN_WORDS = ("the", "battery", "of", "my", "Toshiba", "is", "unbelievably", "good")


@dataclass(frozen=True)
class Tree:
    """The parse of W words of a sentence, as arrays."""

    parse: Parse  # of the whole sentence
    aspect_words: range
    kept: range  # the W words
    tags: list[int]
    relations: list[int]

    @cached_property
    def heads(self) -> list[int]:
        """A word whose head is not kept becomes a root."""
        first = self.kept.start
        return [head - first if head - 1 in self.kept else 0 for head in self.parse.heads[first : self.kept.stop]]

    @cached_property
    def edges(self) -> NDArray[np.float32]:
        """(W, W), 1 at [dependent, head]."""
        return np.eye(len(self.heads) + 1, dtype=np.float32)[self.heads, 1:]

    @property
    def arcs(self) -> NDArray[np.float32]:
        """(W, W), the probability of each [dependent, head]; `edges` if the parser gives only a tree."""
        kept = slice(self.kept.start, self.kept.stop)
        return self.edges if self.parse.arcs is None else self.parse.arcs[kept, kept]

    @cached_property
    def hops(self) -> NDArray[np.float32]:
        """(W,) undirected distance to the nearest aspect word; infinite in the other trees of a forest."""
        hops = dijkstra(self._graph(), directed=False, indices=list(self.aspect_words), min_only=True)
        return np.asarray(hops[self.kept.start : self.kept.stop], dtype=np.float32)

    @cached_property
    def distances(self) -> NDArray[np.float32]:
        """(W, W) undirected distance between two words; infinite between the trees of a forest."""
        distances = dijkstra(self._graph(), directed=False, indices=list(self.kept))
        return np.asarray(distances[:, self.kept.start : self.kept.stop], dtype=np.float32)

    def _graph(self) -> csr_matrix:
        """Of the whole sentence, since a path may lead through words that are not kept."""
        heads = np.array(self.parse.heads)
        (dependents,) = heads.nonzero()
        return csr_matrix((np.ones(len(dependents)), (dependents, heads[dependents] - 1)), (len(heads), len(heads)))


@dataclass(frozen=True)
class TokenisedItem:
    """An item as a network reads it: in subwords, and without its label."""

    ids: list[int]  # the whole pair, special tokens included
    types: list[int]
    alone: int  # so many of the first ids are the sentence by itself: [CLS] sentence [SEP]
    sentence: range  # where the sentence lies in the pair
    aspect: range  # where the aspect lies in the sentence
    word_index: list[int]  # the word of each sentence subword
    cut: bool
    tree: Tree | None
    vectors: list[Vector]  # on word vectors, one for each position


class PairTokenizer:
    """Splits words into subwords one at a time, and lays out a pair the way its encoder expects."""

    def __init__(self, encoder: EncoderFiles, prefix: str | None = None) -> None:
        """`prefix` goes before each word. Kept weights name the one that they were trained with."""
        needs_converting = any(encoder.folder.glob("*.model")) and not (encoder.folder / "tokenizer.json").exists()
        if needs_converting and find_spec("sentencepiece") is None:  # transformers would blame tiktoken
            raise BenchError(f"The tokenizer of {encoder.name} needs sentencepiece. Run: pip install sentencepiece")
        # Without the prefix space, RoBERTa reads every word as the continuation of another.
        try:
            self.tokenizer = AutoTokenizer.from_pretrained(encoder.folder, add_prefix_space=True)
        except Exception as error:  # the tokenizers library raises the base class
            raise BenchError(f"The tokenizer in {encoder.folder} does not load: {first_line(error)}") from error
        probe = self.tokenizer(["a"], ["a"], is_split_into_words=True, return_token_type_ids=True)
        segments = probe.sequence_ids()
        # Special tokens, and one slot for each segment: (segment or None, id, type).
        self.template = [
            entry
            for index, entry in enumerate(zip(segments, probe["input_ids"], probe["token_type_ids"], strict=True))
            if entry[0] is None or segments.index(entry[0]) == index
        ]
        # How many special tokens follow a sentence that stands alone.
        self.closing = self.tokenizer(["a"], is_split_into_words=True).sequence_ids()[::-1].index(0)
        self.prefix = self._choose_prefix(encoder.name) if prefix is None else prefix

    def subwords(self, words: Iterable[str]) -> dict[str, list[int]]:
        distinct = list(set(words))
        # A word such as a zero-width space has no subword, but still needs a node in the graph.
        unknown = [self.tokenizer.unk_token_id]
        return {word: ids or unknown for word, ids in zip(distinct, self._split(distinct, self.prefix), strict=True)}

    def _split(self, words: Sequence[str], prefix: str) -> list[list[int]]:
        # A "[SEP]" in a review is text. Spelling it out keeps it so in every tokenizer.
        special = self.tokenizer.all_special_tokens
        spelled = [list(word) if any(token in word for token in special) else [word] for word in words]
        prefixed = [[prefix + part for part in parts] for parts in spelled]
        ids: list[list[int]] = self.tokenizer(prefixed, is_split_into_words=True, add_special_tokens=False)["input_ids"]
        return ids

    def _choose_prefix(self, name: str) -> str:
        """What a word needs before it to be split as in running text. ModernBERT ignores `add_prefix_space`."""
        opening = self.tokenizer("a", add_special_tokens=False)["input_ids"]
        whole = self.tokenizer(" ".join(["a", *PLAIN_WORDS]), add_special_tokens=False)["input_ids"][len(opening) :]
        by_word = {prefix: [*chain(*self._split(PLAIN_WORDS, prefix))] for prefix in ("", " ")}
        for prefix, ids in by_word.items():
            if ids == whole:
                return prefix
        ours, theirs = (" ".join(self.tokenizer.convert_ids_to_tokens(ids)) for ids in (by_word[""], whole))
        raise BenchError(
            f"The encoder '{name}' cannot be used: its tokenizer splits words one at a time ({ours}) "
            f"differently from running text ({theirs}). Give --encoders another one."
        )

    def spell(self, tokenised: TokenisedItem, item: Item) -> list[str]:
        pieces = self.tokenizer.convert_ids_to_tokens(tokenised.ids[tokenised.sentence.start : tokenised.sentence.stop])
        return [self.tokenizer.convert_tokens_to_string([piece]).strip() for piece in pieces]


class NoTokenizer:
    """For word vectors, and for a model without an encoder: a position for each word."""

    template = ((0, 0, 0),)
    closing = 0

    def subwords(self, words: Iterable[str]) -> dict[str, list[int]]:
        return {word: [0] for word in words}

    def spell(self, tokenised: TokenisedItem, item: Item) -> list[str]:
        first = tokenised.tree.kept.start if tokenised.tree else 0
        return [item.words[first + index] for index in tokenised.word_index]


Tokenizer = PairTokenizer | NoTokenizer


def load_tokenizer(encoder: EncoderFiles | None, prefix: str | None = None) -> Tokenizer:
    return PairTokenizer(encoder, prefix) if encoder and not encoder.vectors else NoTokenizer()


def vocabulary(names: Iterable[str]) -> tuple[str, ...]:
    return (*RESERVED, *sorted(set(names)))


def tokenise(items: Sequence[Item], tokenizer: Tokenizer, config: Config) -> list[TokenisedItem]:
    words = {word for item in items for word in item.words}
    subwords, encoder = tokenizer.subwords(words), config.encoder
    table = word_vectors(encoder.vectors, encoder.revision, words) if encoder and encoder.vectors else {}
    paired = any(segment == 1 for segment, _, _ in tokenizer.template)
    special = sum(segment is None for segment, _, _ in tokenizer.template)
    tag_ids, relation_ids = ({name: i for i, name in enumerate(names)} for names in (config.tags, config.relations))
    tokenised, too_long = [], []
    for item in items:
        pieces = [piece for word in item.words for piece in subwords[word]]
        word_index = [index for index, word in enumerate(item.words) for _ in subwords[word]]
        inside = [position for position, index in enumerate(word_index) if index in item.aspect_words]
        aspect = range(inside[0], inside[-1] + 1)
        kept = window(len(pieces), aspect, room=config.max_length - special - paired * len(aspect))

        ids: list[int] = []
        types: list[int] = []
        for segment, special_id, type_id in tokenizer.template:
            if segment == 0:
                sentence = range(len(ids), len(ids) + len(kept))
            part = [special_id] if segment is None else [pieces[i] for i in (kept, aspect)[segment]]
            ids += part
            types += [type_id] * len(part)

        if encoder and len(ids) > encoder.positions:
            too_long.append(item.id)

        word_index = word_index[kept.start : kept.stop]
        vectors = [table[item.words[index]] for index in word_index] if table else []
        tree = None
        if parse := item.parse:
            is_whole = len(item.words) <= WHOLE_PARSE
            parsed = range(len(item.words)) if is_whole else range(word_index[0], word_index[-1] + 1)
            tags = [tag_ids.get(parse.tags[index], 1) for index in parsed]
            relations = [relation_ids.get(parse.relations[index], 1) for index in parsed]
            tree = Tree(parse, item.aspect_words, parsed, tags, relations)
            word_index = [index - parsed.start for index in word_index]
        shifted = range(aspect.start - kept.start, aspect.stop - kept.start)
        alone, cut = sentence.stop + tokenizer.closing, len(kept) < len(pieces)
        tokenised.append(TokenisedItem(ids, types, alone, sentence, shifted, word_index, cut, tree, vectors))
    if encoder and too_long:
        longest = (encoder.positions - special) // (2 if paired else 1)
        raise BenchError(
            f"An aspect may have {longest:,} subwords on {encoder.name}, and is never cut. Items with a longer one: "
            f"{len(too_long):,}, such as {', '.join(too_long[:3])}. Shorten their aspects, or remove them."
        )
    return tokenised


def window(length: int, aspect: range, room: int) -> range:
    """The subwords to keep: the longer side loses its outer end, the right on a tie. The aspect stays whole."""
    context = max(0, room - len(aspect))
    left, right = aspect.start, length - aspect.stop
    kept_right = min(right, max(context // 2, context - left))
    return range(aspect.start - min(left, context - kept_right), aspect.stop + kept_right)
