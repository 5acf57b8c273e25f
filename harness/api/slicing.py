"""The options that say how test items are sliced, which `errors`, `plot slices` and `report` share."""

import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator

from absa_bench.analysis.corpus import Corpora, OwnFiles
from absa_bench.analysis.runs import Stored
from absa_bench.analysis.slices import Example, OwnSlices, Slicer
from absa_bench.api.options import ColumnNames, File, Filters, Query, TextList, as_columns, as_labels, as_list
from absa_bench.api.table_options import Rule
from absa_bench.errors import BenchError
from absa_bench.own_model import read_code
from absa_bench.spec import TEST
from absa_bench.spec.reading import ReadOptions

SliceFunction = str | Callable[[Example], object]  # or "mine.py:function"


class SlicingRequest(Query):
    """Each field is the option of that name."""

    select: Rule | None = None
    slice: Annotated[tuple[SliceFunction, ...], BeforeValidator(as_list)] = ()
    slice_column: TextList = ()
    train: Path | None = None
    dev: Path | None = None
    test: Path | None = None
    labels: Annotated[str | None, BeforeValidator(as_labels)] = None
    columns: Annotated[dict[str, str], BeforeValidator(as_columns)] = {}
    skip_bad_rows: bool = False
    encoding: str | None = None

    def slicer(self, stored: Stored) -> Slicer:
        return Slicer(Corpora([run.record for run in stored.runs], self._own_files()), self._own_slices())

    def _own_files(self) -> OwnFiles | None:
        options = ReadOptions(self.columns, self.skip_bad_rows, self.encoding)
        if self.train and self.test:
            paths = {"train": self.train, "dev": self.dev, TEST: self.test}
            given = {split: path for split, path in paths.items() if path}
            return OwnFiles(given, self.labels, options, self.slice_column)
        if self.train or self.dev or self.test or self.slice_column or self.labels or options != ReadOptions():
            raise BenchError("To read your own data, give both --train and --test, as to `run`.")
        return None

    def _own_slices(self) -> OwnSlices:
        functions = {}
        for given in self.slice:
            name = given.rpartition(":")[2] if isinstance(given, str) else getattr(given, "__name__", "")
            if not name.isidentifier() or name in functions:
                raise BenchError(f"A slice is named after its function, so each needs a name of its own: {given}.")
            functions[name] = _load(given) if isinstance(given, str) else given
        return functions


class SlicingOptions(Filters, total=False):
    slice: SliceFunction | Iterable[SliceFunction]
    slice_column: str | Iterable[str]
    train: File | None
    dev: File | None
    test: File | None
    labels: Mapping[object, str] | str | None
    columns: ColumnNames
    skip_bad_rows: bool
    encoding: str | None


def _load(given: str) -> Any:
    place, _, name = given.rpartition(":")
    file = place if place.endswith(".py") else place.replace(".", os.sep) + ".py"
    if not (place and Path(file).expanduser().is_file()):
        raise BenchError(f"Cannot find the slice '{given}'. Write FILE.py:FUNCTION, as in slices.py:is_question.")
    code = read_code(given)
    try:
        function = getattr(code.load(), name, None)
    except Exception as error:  # noqa: BLE001 (a user's code may raise anything)
        raise BenchError(f"Cannot load the slice {given}:\n{code.explain(error)}") from None
    if not callable(function):
        raise BenchError(f"{file} has no function {name}.")
    return function
