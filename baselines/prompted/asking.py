"""Items -> the classes that a model's answers name, asking only what is not cached."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from absa_bench.baselines.prompted.cache import AnswerCache
from absa_bench.baselines.prompted.local import LocalModel
from absa_bench.baselines.prompted.prompts import Example, Template, Turns, fill
from absa_bench.baselines.prompted.server import Server
from absa_bench.data.answers import read_answer, without_thinking
from absa_bench.data.item import Item
from absa_bench.metrics import NO_ANSWER
from absa_bench.systems import Context, Predictions


class Asker:
    def __init__(
        self,
        model: LocalModel | Server,
        template: Template,
        examples: Sequence[Example],
        classes: Sequence[str],
        context: Context,
    ) -> None:
        self.model, self.steps, self.classes, self.context = model, template.steps, classes, context
        self.examples = tuple(chain(*examples))
        self.cache = AnswerCache(model.config.llm, model.terms)
        self.n_asked = 0

    def predict(self, items: list[Item]) -> Predictions:
        said: list[list[str]] = [[] for _ in items]  # by item, an answer for each step so far
        for number, step in enumerate(self.steps):
            questions = [fill(step, item, self.classes, earlier) for item, earlier in zip(items, said, strict=True)]
            answers = self._answers([(*self.examples, question) for question in questions], number)
            for earlier, answer in zip(said, answers, strict=True):
                earlier.append(without_thinking(answer).strip())
        names = [read_answer(answers[-1], self.classes) for answers in said]
        return Predictions(np.array([self.classes.index(name) if name else NO_ANSWER for name in names], np.int8))

    def _answers(self, requests: list[Turns], steps_done: int) -> list[str]:
        known = {turns: answer for turns in requests if (answer := self.cache.get(turns)) is not None}
        missing = [turns for turns in dict.fromkeys(requests) if turns not in known]
        for count, (turns, answer) in enumerate(self.model.answer(missing, self.context.stop_asked), 1):
            self.cache.put(turns, answer)
            known[turns] = answer
            self.n_asked += 1
            self.context.report_progress((steps_done + count / len(missing)) / len(self.steps))
        return [known[turns] for turns in requests]
