"""What a user asks `import` for."""

from pathlib import Path
from typing import Literal

from absa_bench import folders
from absa_bench.spec import TEST, Frozen
from absa_bench.spec.reading import ReadOptions

Match = Literal["id", "text", "order"]
Unanswered = Literal["refuse", "wrong"]


class ImportRequest(Frozen):
    """Each field is the argument or option of that name."""

    target: str
    file: Path
    name: str
    match: Match = "id"
    unreadable: Unanswered = "refuse"
    missing: Unanswered = "refuse"
    deterministic: bool = False
    replace: bool = False
    train: Path | None = None
    dev: Path | None = None
    test: Path | None = None
    labels: str | None = None
    columns: dict[str, str] = {}
    skip_bad_rows: bool = False
    encoding: str | None = None
    results: Path = folders.DEFAULT

    @property
    def data_files(self) -> dict[str, Path]:
        paths = {"train": self.train, "dev": self.dev, TEST: self.test}
        return {split: path for split, path in paths.items() if path}

    @property
    def read_options(self) -> ReadOptions:
        return ReadOptions(self.columns, self.skip_bad_rows, self.encoding)
