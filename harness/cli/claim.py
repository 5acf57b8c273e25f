"""`absa-bench claim`"""

import json
import shutil
import textwrap
from collections.abc import Callable
from typing import Annotated, Literal, TypeVar

import typer

from absa_bench.cli import common
from absa_bench.errors import BenchError

Number = TypeVar("Number", int, float)


def claim(
    target: Annotated[str, typer.Argument(metavar="SUITE/DATASET", help="Such as main/rest14.")],
    a: Annotated[float, typer.Argument(metavar="A", help="The accuracy that is said to be better, in percent.")],
    b: Annotated[float, typer.Argument(metavar="B", help="The one that it is said to beat.")],
    runs: Annotated[str, typer.Option(metavar="N[,N]", help="How many runs each is the mean of.")] = "1",
    std: Annotated[
        str, typer.Option(metavar="S[,S]", help="The standard deviation between runs.  [default: the shipped runs']")
    ] = "",
    margin: common.Margin = 1.0,
    form: Annotated[Literal["terminal", "json"], typer.Option("--format")] = "terminal",
) -> None:
    """Say what two published accuracies can show."""
    from absa_bench.api.judging import judged_claim
    from absa_bench.render.claim import claim_paragraphs, claim_record

    judged = judged_claim(target, a, b, _numbers("--runs", runs, int), _numbers("--std", std, float), margin)
    if form == "json":
        typer.echo(json.dumps(claim_record(judged), indent=1))
    else:
        width = shutil.get_terminal_size().columns
        paragraphs = [textwrap.fill(text, width, break_on_hyphens=False) for text in claim_paragraphs(judged)]
        typer.echo("\n\n".join(paragraphs))


def _numbers(option: str, text: str, kind: Callable[[str], Number]) -> list[Number]:
    try:
        return [kind(part) for part in common.names([text])]
    except ValueError:
        raise BenchError(
            f"Cannot read {option} '{text}'. Give one number for both sides, or two with a comma."
        ) from None
