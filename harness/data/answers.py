"""A system's answer in words -> the class that it names."""

import re
from collections.abc import Sequence

from absa_bench.spec import CLASSES

THINKING = re.compile(r"(?is)<think>.*?(?:</think>|\Z)")  # a cut answer never closes it
NEGATION = re.compile(r"(?:\b(?:not|no|non|never|neither|nor|cannot|hardly)|n['’]t)(?:[\s\"'*-]+\w+){0,3}[\s\"'*-]+$")
NEGATION_REACH = 80  # characters


def without_thinking(answer: str) -> str:
    return re.split("(?i)</think>", THINKING.sub(" ", answer))[-1]  # a chat template may have opened it


def read_answer(answer: str, classes: Sequence[str]) -> str | None:
    """The class, if the answer names just one, as a whole word and not negated. Its thinking does not count."""
    said = without_thinking(answer).lower()
    names = sorted({*classes, *CLASSES}, key=len, reverse=True)  # `very positive` before `positive`
    pattern = rf"(?<![^\W_])(?<!\d[.,])(?:{'|'.join(map(re.escape, names))})(?![^\W_]|[.,]\d)"
    mentions = list(re.finditer(pattern, said))
    if len({mention[0] for mention in mentions}) != 1 or mentions[0][0] not in classes:
        return None
    for mention in mentions:
        if NEGATION.search(said, max(0, mention.start() - NEGATION_REACH), mention.start()):
            return None
    return mentions[0][0]
