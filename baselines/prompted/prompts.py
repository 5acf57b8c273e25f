"""A template, its examples and an item -> the messages that a model is sent."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from absa_bench.data.item import Item
from absa_bench.data.own.file import UserFile
from absa_bench.errors import BenchError, unknown
from absa_bench.hashing import digest
from absa_bench.spec import LOCAL

# A run's fingerprint covers the text of its prompt, so an edit here retires the stored runs.
BUILT_IN = {
    "instruction": (
        "Sentence: {marked_sentence}\n"
        "Aspect: {marked_aspect}\n"
        "What is the sentence's sentiment towards this aspect? Answer with just one of these labels: {labels}."
    ),
    "thor-direct": 'Given the sentence "{sentence}", what is the sentiment polarity towards {aspect}?',
    "three-hop": (
        'Given the sentence "{marked_sentence}", which specific aspect of {marked_aspect} is it about?\n'
        "---\n"
        'Given the sentence "{marked_sentence}", the aspect in question is: {answer1}\n'
        "By common sense, what opinion does it imply of that aspect of {marked_aspect}, and why?\n"
        "---\n"
        'Given the sentence "{marked_sentence}", the aspect in question is: {answer1}\n'
        "The opinion of it is: {answer2}\n"
        "So what is the sentiment polarity towards {marked_aspect}? Answer with just one of these labels: {labels}."
    ),
}
FIELDS = ("sentence", "aspect", "marked_sentence", "marked_aspect", "labels")
FIELD = re.compile(r"\{(\w+)\}")  # any other braces, such as JSON's, are plain text
BETWEEN_STEPS = re.compile(r"^---[ \t]*$", re.MULTILINE)

Turns = tuple[str, ...]  # the user's and the model's by turns, from the user's first to the user's last
Example = tuple[str, str]  # a question and its label


@dataclass(frozen=True)
class Template:
    name: str  # as results carry it
    text: str

    @property
    def steps(self) -> list[str]:
        return [step.strip() for step in BETWEEN_STEPS.split(self.text)]


def find_template(given: str) -> Template:
    if given in BUILT_IN:
        return Template(given, BUILT_IN[given])
    path = Path(given).expanduser()
    if not path.is_file():
        raise BenchError(f"{unknown('prompt', given, BUILT_IN)} Or give a template file.")
    template = Template(LOCAL + path.name, UserFile(path).text.replace("\r\n", "\n").strip())
    for index, step in enumerate(template.steps):
        if not step:
            raise BenchError(f"Step {index + 1} of {given} is empty.")
        known = [*FIELDS, *(f"answer{number + 1}" for number in range(index))]
        if wrong := [name for name in FIELD.findall(step) if name not in known]:
            raise BenchError(f"In step {index + 1} of {given}: {unknown('field', wrong[0], known)}")
    if {"sentence", "marked_sentence"}.isdisjoint(FIELD.findall(template.text)):
        raise BenchError(f"{given} has no {{sentence}}, so the model would never see the text.")
    return template


def fill(step: str, item: Item, classes: Sequence[str], answers: Sequence[str] = ()) -> str:
    """In one pass, so that braces in a sentence or an answer stay text."""
    aspect = f"[{item.aspect}]" if is_repeated(item) else item.aspect
    values = {
        "sentence": item.text,
        "aspect": item.aspect,
        "marked_sentence": item.text[: item.start] + aspect + item.text[item.end :],
        "marked_aspect": aspect,
        "labels": ", ".join(classes),
    }
    values |= {f"answer{number}": answer for number, answer in enumerate(answers, 1)}
    return FIELD.sub(lambda field: values[field[1]], step)


def is_repeated(item: Item) -> bool:
    """Whether the aspect's words stand elsewhere in the sentence too."""
    words = rf"(?<![a-z0-9]){re.escape(item.aspect)}(?![a-z0-9])"  # not \b, since some scripts have no spaces
    return any(found.start() != item.start for found in re.finditer(words, item.text, re.IGNORECASE))


def draw_shots(train: list[Item], count: int, seed: int) -> list[Item]:
    """The classes take turns, so their counts differ by one at most. Hashes give an order that no library changes."""
    shuffled = sorted(train, key=lambda item: digest([seed, item.id]))
    labels = sorted({item.label for item in train}, key=lambda label: digest([seed, label]))
    shots = []
    for index, label in enumerate(labels):
        wanted = len(range(index, count, len(labels)))
        found = [item for item in shuffled if item.label == label][:wanted]
        if len(found) < wanted:
            raise BenchError(f"shots={count} takes {wanted} training items that are {label}, of {len(found)}.")
        shots += found
    return sorted(shots, key=lambda item: digest([seed, "order", item.id]))


def as_messages(turns: Turns) -> list[dict[str, str]]:
    return [{"role": ("user", "assistant")[index % 2], "content": text} for index, text in enumerate(turns)]
