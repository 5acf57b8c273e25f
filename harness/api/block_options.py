"""The options on the first line of a marked block, which are written as on the command line."""

import argparse
import shlex
from typing import Any, NoReturn, get_origin

from pydantic import BaseModel

from absa_bench.errors import BenchError

IGNORED = ("format", "output", "check")  # a block's file decides these
WHOLE_VALUES = ("results", "rename")  # may be repeated, and a comma in one is no separator


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise BenchError(f"{message}.")


def read_block_options(text: str, request_class: type[BaseModel]) -> dict[str, Any]:
    """Only those that are given, under the names of the request's fields."""
    parser = _Parser(add_help=False, allow_abbrev=False, argument_default=argparse.SUPPRESS)
    for name, field in request_class.model_fields.items():
        option = f"--{name.replace('_', '-')}"
        if field.annotation is bool:
            parser.add_argument(option, action="store_true")
        elif name in WHOLE_VALUES:
            parser.add_argument(option, action="append")
        elif get_origin(field.annotation) is tuple:
            parser.add_argument(option, action="extend", type=lambda names: names.split(","))
        else:
            parser.add_argument(option)
    for name in IGNORED:
        parser.add_argument(f"--{name}")
    try:
        words = shlex.split(text)
    except ValueError as error:
        raise BenchError(f"{error}.") from error
    return {name: value for name, value in vars(parser.parse_args(words)).items() if name not in IGNORED}
