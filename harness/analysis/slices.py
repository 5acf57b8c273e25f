"""Which test items belong to which slice. docs/errors.md defines each. They are worked out anew, and never stored."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from absa_bench.analysis.cells import Answers, Cell
from absa_bench.analysis.corpus import Corpora, Corpus, how_to_get
from absa_bench.data.item import SHOWN, Item
from absa_bench.errors import BenchError
from absa_bench.spec import ALL

Mask = NDArray[np.bool_]
Masks = dict[str, Mask]
ONE_LABEL, MIXED = "one-label", "mixed"
BY_SENTENCE = (ONE_LABEL, MIXED, "single-aspect")
BY_TRAINING = ("seen", "seen-other-label", "unseen")
BY_LENGTH = ("short", "medium", "long")
NEGATIONS = {"no", "not", "n't", "never", "none", "nothing", "nobody", "neither", "nor", "cannot", "without"}
WITHOUT_APOSTROPHE = {"dont", "doesnt", "didnt", "cant", "wont", "isnt", "wasnt"}
CUES = {
    "negation": NEGATIONS | WITHOUT_APOSTROPHE,
    "contrast": {"but", "however", "although", "though", "yet", "whereas", "despite", "except"},
}
RESERVED = (ALL.name, *BY_SENTENCE, *BY_TRAINING, *BY_LENGTH, *CUES)
MOST_VALUES = 30  # of a user's column or function


class Example(NamedTuple):
    """What a user's function is given."""

    id: str
    text: str
    aspect: str
    start: int
    end: int
    label: str


OwnSlices = Mapping[str, Callable[[Example], object]]


class Slicer:
    def __init__(self, corpora: Corpora, own_slices: OwnSlices | None = None) -> None:
        self.corpora = corpora
        self.own_slices = own_slices or {}
        self.notes: list[str] = []  # on slices that were left out

    def of(self, cell: Cell) -> Masks:
        """Over the items of a cell on the slice `all`, which comes first. A slice with no items is left out."""
        answers = cell.answers
        masks = {ALL.name: np.ones(len(answers.items), bool), **by_sentence(answers), **_of_suite(cell)}
        masks |= _by_class(answers, taken=[*RESERVED, *masks])

        corpus = self.corpora.of(cell)
        if corpus is None:
            if self.own_slices:
                raise BenchError(f"--slice needs the text of {cell.suite.name}. {how_to_get(cell)}.")
            self._note(f"Slices that need the text of {cell.suite.name} are left out. {how_to_get(cell)}.")
        else:
            items = [corpus.items[item_id] for item_id in answers.items["id"]]
            if corpus.train is None:
                self._note(f"Slices that need the training split are left out. {how_to_get(cell)}.")
            else:
                masks |= _by_training(items, corpus.train)
            masks |= _by_cue(items) | _by_length(items, corpus)
            for name, mask in self._own(items, corpus).items():
                if name in masks or name in RESERVED:
                    raise BenchError(f"There is a slice called '{name}' already. Give yours another name.")
                if not mask.any():
                    self._note(f"No item of {cell.place.dataset} is in the slice {name}.")
                masks[name] = mask
        return {name: mask for name, mask in masks.items() if mask.any()}

    def _own(self, items: list[Item], corpus: Corpus) -> Masks:
        masks: Masks = {}
        for name, function in self.own_slices.items():
            masks |= _by_value(name, [_answer_of(function, name, item) for item in items])
        for name, by_id in corpus.columns.items():
            masks |= _by_value(name, [by_id.get(item.id) for item in items])
        return masks

    def _note(self, note: str) -> None:
        if note not in self.notes:
            self.notes.append(note)


def has_whole_sentences(answers: Answers) -> bool:
    """In ARTS, a cluster holds the rewritings of a sentence in place of its aspects."""
    return bool((answers.by_seed[0].unit < 0).all())


def by_sentence(answers: Answers) -> Masks:
    if not has_whole_sentences(answers):
        return {}
    labels = answers.items.groupby("cluster")["gold"]
    kinds, aspects = labels.transform("nunique").to_numpy(), labels.transform("size").to_numpy()
    return dict(zip(BY_SENTENCE, (kinds == 1, kinds > 1, aspects == 1), strict=True))


def _of_suite(cell: Cell) -> Masks:
    """Such as ISE's implicit items."""
    stored = cell.group.runs[0].predictions["slice"].iloc[cell.answers.by_seed[0].row]
    return {part.name: stored.isin([part.name]).to_numpy() for part in cell.suite.slices if part != ALL}


def _by_class(answers: Answers, taken: list[str]) -> Masks:
    """A user's class may be called `mixed`."""
    gold, classes = answers.by_seed[0].gold, answers.group.experiment.classes
    return {f"label={name}" if name in taken else name: gold == index for index, name in enumerate(classes)}


def _by_training(items: list[Item], train: list[Item]) -> Masks:
    labels = defaultdict(set)
    for item in train:
        labels[item.aspect.lower()].add(item.label)
    known = np.array([item.aspect.lower() in labels for item in items])
    alike = np.array([item.label in labels.get(item.aspect.lower(), ()) for item in items])
    return dict(zip(BY_TRAINING, (alike, known & ~alike, ~known), strict=True))


def _by_cue(items: list[Item]) -> Masks:
    words = [{word.lower().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'") for word in item.words} for item in items]
    return {name: np.array([bool(cues & each) for each in words]) for name, cues in CUES.items()}


def _by_length(items: list[Item], corpus: Corpus) -> Masks:
    lengths = {item.text: len(item.words) for item in corpus.items.values()}
    longest = np.quantile(list(lengths.values()), [1 / 3, 2 / 3], method="inverted_cdf")
    third = np.searchsorted(longest, [lengths[item.text] for item in items])
    return {name: third == index for index, name in enumerate(BY_LENGTH)}


def _answer_of(function: Callable[[Example], object], name: str, item: Item) -> bool | str | None:
    try:
        answer = function(Example(**{field: getattr(item, field) for field in SHOWN}))
    except Exception as error:
        raise BenchError(f"The slice {name} failed on the item {item.id}: {type(error).__name__}: {error}") from error
    if isinstance(answer, bool | np.bool_):
        return bool(answer)
    if answer is None or isinstance(answer, str):
        return answer or None
    raise BenchError(f"The slice {name} must return True, False or a name. For {item.id} it gave {answer!r}.")


def _by_value(name: str, values: Sequence[bool | str | None]) -> Masks:
    """The items that are True, or else a slice for each text."""
    texts = sorted({value for value in values if isinstance(value, str)})
    if not texts:
        return {name: np.array([value is True for value in values])}
    if True in values:
        raise BenchError(f"The slice {name} must return either True and False, or names, but not both.")
    if len(texts) > MOST_VALUES:
        raise BenchError(f"{name} has {len(texts):,} different values, and at most {MOST_VALUES} can be slices.")
    return {f"{name}={text}": np.array([value == text for value in values]) for text in texts}
