"""Raw answers, each under the hash of its request. They can quote a user's text, so they stay out of the run folder."""

import json
import re
from uuid import uuid4

from absa_bench.baselines.prompted.prompts import Turns
from absa_bench.download import writable_cache
from absa_bench.errors import BenchError
from absa_bench.hashing import digest


class AnswerCache:
    """A file for each answer, so that workers need no lock, even on a network disk."""

    def __init__(self, llm: str, terms: object) -> None:
        """`terms` is all else that an answer depends on. Only its hash is written."""
        self.folder = writable_cache("answers/" + re.sub(r"^\.|[^\w.-]", "_", llm)[:100])
        self.terms = [llm, terms]

    def get(self, turns: Turns) -> str | None:
        try:
            return str(json.loads((self.folder / self._name(turns)).read_bytes())["answer"])
        except (FileNotFoundError, ValueError, KeyError, TypeError):  # one that a power cut has emptied is asked again
            return None

    def put(self, turns: Turns, answer: str) -> None:
        partial = self.folder / f".{uuid4().hex}.partial"
        try:
            partial.write_text(json.dumps({"question": turns[-1], "answer": answer}) + "\n", "utf-8")
            partial.replace(self.folder / self._name(turns))
        except OSError as error:
            raise BenchError(f"Cannot keep an answer in {self.folder}: {error.strerror}.") from error

    def _name(self, turns: Turns) -> str:
        return f"{digest([self.terms, turns])}.json"
