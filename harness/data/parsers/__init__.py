"""`--parser` -> a dependency parser that takes words as they are."""

from typing import Protocol

from absa_bench.data.item import Parse
from absa_bench.download import Download
from absa_bench.errors import unknown

Words = tuple[str, ...]
PARSERS = {"stanza": "en", "spacy": "en_core_web_md"}  # with what follows the colon by default


class Parser(Protocol):
    name: str
    language: str
    revision: str  # a hash of the library's version and the model's files

    def parse(self, sentences: list[Words]) -> list[Parse]: ...


def split_parser_name(given: str) -> tuple[str, str]:
    library, _, model = given.partition(":")
    if library not in PARSERS:
        raise unknown("parser", library, PARSERS)
    return library, model or PARSERS[library]


def parser_option(recorded: str) -> str:
    """The --parser that asks for the parser of a stored run, whose name in spaCy's case ends in its version."""
    return recorded.rsplit("-", 1)[0] if recorded.startswith("spacy:") else recorded


def find_parser(given: str) -> Parser | Download:
    """The parser, or the download that would bring it. Never another parser than the one named."""
    library, model = split_parser_name(given)
    if library == "spacy":
        from absa_bench.data.parsers.with_spacy import SpacyParser

        return SpacyParser(model)
    from absa_bench.data.parsers.with_stanza import find_stanza

    return find_stanza(model)
