"""A study file -> its requests."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any

from absa_bench import folders
from absa_bench.api.figures import PlotRequest, draw
from absa_bench.api.listing import list_names
from absa_bench.api.options import File, checked
from absa_bench.api.output import write_document
from absa_bench.api.prediction import PredictRequest, predict_document
from absa_bench.api.table_options import TableRequest
from absa_bench.api.tables import write_table
from absa_bench.api.training import as_request
from absa_bench.data.own.file import UserFile
from absa_bench.errors import BenchError, Problems
from absa_bench.render.formats import SUFFIXES
from absa_bench.runner.request import Request
from absa_bench.spec import Frozen

OutputRequest = TableRequest | PlotRequest | PredictRequest
Section = dict[str, Any]


class Sections(Frozen):
    results: str = str(folders.DEFAULT)
    made_with: dict[str, str] = {}  # versions of libraries
    defaults: Section = {}
    run: list[Section] = []
    table: list[Section] = []
    plot: list[Section] = []
    predict: list[Section] = []


class Expected(Frozen):
    """What a grid's runs were first made with. A difference is reported, and stops nothing."""

    model_version: int | None = None
    model_source: str | None = None
    encoder_revision: str | None = None
    parser_revision: str | None = None
    files: dict[str, str] = {}  # by split, the SHA-256 of a user's file
    fingerprints: list[str] = []


@dataclass(frozen=True)
class StudyGrid:
    request: Request
    expected: Expected


@dataclass(frozen=True)
class Output:
    """A table, a figure or a table of predictions."""

    where: str  # in the study file, for messages
    path: Path
    request: OutputRequest

    def write(self) -> None:
        if isinstance(self.request, TableRequest):
            write_table(self.request, self.path)
        elif isinstance(self.request, PlotRequest):
            draw(self.request, self.path)
        else:
            write_document(predict_document(self.request), self.path)


@dataclass(frozen=True)
class Study:
    grids: list[StudyGrid]
    outputs: list[Output]
    made_with: dict[str, str]


def read_study(file: File, results: File | None, overrides: Mapping[str, Any], *, read_only: bool = False) -> Study:
    """Raises one BenchError that lists everything wrong with the file."""
    sections = checked(Sections, _parse(file))
    given = sections.results if results is None else results
    root = folders.to_read(given) if read_only else folders.to_write(given)
    defaults = _merged(sections.defaults, overrides)

    problems, grids, outputs = Problems(), [], []
    for number, section in enumerate(sections.run, 1):
        with problems.caught(f"run {number}"):
            grids.append(_grid(_merged(defaults, section), root))
    for kind in ("table", "plot", "predict"):
        for number, section in enumerate(getattr(sections, kind), 1):
            with problems.caught(f"{kind} {number}"):
                outputs.append(_output(kind, f"{kind} {number}", section, root, defaults.get("parser")))
    paths = [output.path.resolve() for output in outputs]
    for index, output in enumerate(outputs):
        if paths[index] in paths[:index]:
            problems.add(f"{output.where}: {output.path} is written twice.")
    if not (sections.run or sections.table or sections.plot or sections.predict):
        problems.add(f"{file} has no [[run]], [[table]], [[plot]] or [[predict]].")
    problems.raise_any()
    return Study(grids, outputs, sections.made_with)


def _parse(file: File) -> dict[str, Any]:
    path = Path(file)
    if not path.suffix and not path.is_file():
        shipped = list(list_names("studies")["name"])
        if str(file) not in shipped:
            raise BenchError(f"There is no study file {file}. The shipped studies are: {', '.join(shipped)}.")
        path = Path(str(files("absa_bench.studies") / f"{file}.toml"))
    try:
        return tomllib.loads(UserFile(path).text)
    except tomllib.TOMLDecodeError as error:
        raise BenchError(f"{file} is not valid TOML: {error}.") from error


def _merged(below: Mapping[str, Any], above: Mapping[str, Any]) -> Section:
    """Settings are merged one by one. Any other option is replaced whole."""
    merged = {**below, **above}
    if isinstance(below.get("settings"), Mapping) and isinstance(above.get("settings"), Mapping):
        merged["settings"] = {**below["settings"], **above["settings"]}
    return merged


def _grid(section: Section, root: Path) -> StudyGrid:
    options = dict(section)
    if "results" in options:
        raise BenchError("`results` belongs at the top of the file. A run can name a `folder` within it.")
    expected = options.pop("expect", {})
    if not isinstance(expected, Mapping):
        raise BenchError("`expect` must be a table of keys and values.")
    options["results"] = root / str(options.pop("folder", ""))
    return StudyGrid(as_request(options), checked(Expected, expected))


def _output(kind: str, where: str, section: Section, root: Path, parser: str | None) -> Output:
    options = dict(section)
    if "output" not in options:
        raise BenchError("The option output is missing.")
    path = Path(str(options.pop("output")))
    options.setdefault("results", root / str(options.pop("folder", "")))
    if kind == "plot":
        plot = checked(PlotRequest, {"parser": parser} | options)
        plot.check(path)
        return Output(where, path, plot)
    if path.suffix.lower() not in SUFFIXES:
        raise BenchError(f"The name {path} must end in one of {', '.join(SUFFIXES)}.")
    if kind == "predict":
        return Output(where, path, checked(PredictRequest, {"parser": parser} | options))
    return Output(where, path, checked(TableRequest, options))
