"""Text -> words, with a break at each edge of the aspect."""

import regex

# `regex`, unlike `re`, counts combining marks as word characters and keeps an emoji whole.
RAW_WORD = regex.compile(
    r"""
      \w+?(?=n['’]t\b) | n['’]t\b              # do n't, ca n't
    | (?<=\w)['’](?:s|m|d|re|ve|ll)\b          # it 's, we 'll
    | \d+(?:[.,:]\d+)+                         # 3.5, 1,200, 7:30
    | \w+
    | \.{2,} | -{2,}
    | (?=\S)\X
    """,
    regex.VERBOSE | regex.IGNORECASE,
)
SPACED_WORD = regex.compile(r"\S+")


def split_words(text: str, start: int, end: int, *, tokenised: bool = False) -> tuple[tuple[str, ...], range]:
    """The words, and which of them are the aspect. Text that is already tokenised splits on spaces only."""
    spans = [word.span() for word in (SPACED_WORD if tokenised else RAW_WORD).finditer(text)]

    def words_between(low: int, high: int) -> list[str]:
        reached = [(left, right) for left, right in spans if left < high and right > low and low < high]
        return [text[max(left, low) : min(right, high)] for left, right in reached]

    before, inside, after = words_between(0, start), words_between(start, end), words_between(end, len(text))
    return (*before, *inside, *after), range(len(before), len(before) + len(inside))


def widen_to_words(text: str, start: int, end: int) -> tuple[int, int]:
    """The span of all the words that overlap these characters."""
    touched = [word for word in RAW_WORD.finditer(text) if word.start() < end and word.end() > start]
    return touched[0].start(), touched[-1].end()
