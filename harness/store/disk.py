"""The only code that knows how results lie on disk: <model>/<dataset>/<fingerprint>/seed-<n>/."""

import io
import json
import logging
import os
import re
import shutil
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import pyarrow.parquet as pq
from filelock import BaseFileLock, FileLock

from absa_bench.errors import BenchError
from absa_bench.spec import in_class_order
from absa_bench.store.edits import ANSWERS_SEAL, SEAL, answers_seal, outvoted, seal
from absa_bench.store.identity import current_fingerprint
from absa_bench.store.records import FORMAT, Experiment, Failure, Record
from absa_bench.store.run import CODED, COLUMNS, WEIGHTS, Run

SCORED_COLUMNS = [column for column in COLUMNS if column != "logits"]
FINGERPRINT = re.compile(r"[0-9a-f]{16}")
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Damaged:
    cause: str


class Store:
    """A results folder."""

    def __init__(self, root: Path) -> None:
        self.root = root

    def paths(self) -> list[Path]:
        """Of every run and failure."""
        return sorted(self.root.glob("*/*/*/seed-*"))

    def model_sources(self, model: str) -> set[str]:
        """The hashes of the versions of a user's model that have runs here."""
        sources = set()
        for file in self.root.glob(f"{_as_file_name(model)}/*/*/seed-*/run.json"):
            with suppress(OSError, ValueError, KeyError, TypeError, RecursionError):  # `load` names damaged runs
                sources.add(str(json.loads(file.read_bytes())["model_source"]))
        return sources

    def check_writable(self) -> None:
        nearest = next(path for path in (self.root.absolute(), *self.root.absolute().parents) if path.exists())
        if not nearest.is_dir() or not os.access(nearest, os.W_OK):
            raise BenchError(f"Cannot store runs in {self.root}: {nearest} is not a writable folder.")

    def folder(self, experiment: Experiment, seed: int) -> Path:
        return self.root / _relative_folder(experiment, seed)

    def folders(self, experiment: Experiment, seed: int) -> list[Path]:
        """Where a planned run may lie: under its fingerprint, or under the one that format 1 gave it."""
        folder = self.folder(experiment, seed)
        if experiment.format_1_fingerprint is None:
            return [folder]
        return [folder, folder.parent.with_name(experiment.format_1_fingerprint) / folder.name]

    def runs_of(self, experiment: Experiment, seed: int) -> list[Run]:
        """The sound copies of a planned run. There are two if a run of format 1 was trained again."""
        found = [_read(folder, whole=True) for folder in self.folders(experiment, seed) if folder.is_dir()]
        runs = [run for run in found if isinstance(run, Run)]
        return [run for run in runs if current_fingerprint(run.record) == experiment.fingerprint]

    def damaged(self, experiment: Experiment, seed: int) -> list[Path]:
        present = [folder for folder in self.folders(experiment, seed) if folder.is_dir()]
        return [folder for folder in present if isinstance(_read(folder, whole=True), Damaged)]

    def lock(self, experiment: Experiment, seed: int) -> BaseFileLock:
        """Held while the run trains and is saved. The system frees it if its process dies."""
        return FileLock(self.root / ".locks" / f"{experiment.fingerprint}-{seed}")

    def state_path(self, experiment: Experiment, seed: int) -> Path:
        """Where the run saves its state until it is finished."""
        return self.root / ".unfinished" / f"{experiment.fingerprint}-{seed}.pt"

    def drop_state(self, experiment: Experiment, seed: int) -> None:
        for suffix in (".pt", ".partial"):
            self.state_path(experiment, seed).with_suffix(suffix).unlink(missing_ok=True)

    def drop_faults(self, experiment: Experiment, seed: int) -> None:
        """Removes the failure and the damaged copy that a run has now made good, in either format."""
        for folder in self.folders(experiment, seed):
            _failure_file(folder).unlink(missing_ok=True)
        for folder in self.damaged(experiment, seed):
            shutil.rmtree(folder)

    def save(self, run: Run) -> None:
        folder = self.folder(run.record, run.record.seed)
        partial = folder.with_name(f".{folder.name}.partial")
        replaced = folder.with_name(f".{folder.name}.replaced")
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir(parents=True)
        try:
            _write_run(run, partial)
            if folder.exists():  # a damaged copy, or one that lacked something
                shutil.rmtree(replaced, ignore_errors=True)
                folder.rename(replaced)
            partial.rename(folder)
            shutil.rmtree(replaced, ignore_errors=True)
        finally:
            shutil.rmtree(partial, ignore_errors=True)
        _failure_file(folder).unlink(missing_ok=True)

    def save_together(self, runs: list[Run]) -> None:
        """As the only seeds of their experiment: all of them, or none."""
        (self.root / ".unfinished").mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self.root / ".unfinished") as scratch:
            staging = Store(Path(scratch))
            for run in runs:
                staging.save(run)
            staged = staging.folder(runs[0].record, 0).parent
            folder = self.folder(runs[0].record, 0).parent
            folder.parent.mkdir(parents=True, exist_ok=True)
            if folder.exists():
                folder.rename(staged.with_name("replaced"))
            staged.rename(folder)

    def save_failure(self, failure: Failure) -> None:
        file = _failure_file(self.folder(failure, failure.seed))
        file.parent.mkdir(parents=True, exist_ok=True)
        partial = file.with_name(f".{file.name}.partial")
        _write(partial, failure.model_dump_json(indent=1).encode())
        partial.replace(file)


def load(paths: Iterable[Path], *, whole: bool = False, strict: bool = False) -> tuple[list[Run], list[Failure]]:
    """The runs at these paths, each once, and the failures that no run has made good.

    Logits are read only with `whole`. What has to be left out is warned of, or with `strict` refused.
    """
    runs: dict[tuple[str, int], Run] = {}
    failures: dict[tuple[str, int], Failure] = {}
    for path in paths:
        if not path.exists():
            path = _failure_file(path)
        if not path.exists():
            continue
        found = _read(path, whole)
        if isinstance(found, Run):
            key = found.record.fingerprint, found.record.seed
            runs[key] = _one_of(runs[key], found, strict) if key in runs else found
        elif isinstance(found, Failure):
            failures.setdefault((found.fingerprint, found.seed), found)
        else:
            _leave_out(path, found.cause, strict)
    sound = _agreeing(list(runs.values()), strict)
    return sound, [failure for key, failure in failures.items() if key not in runs]


def _one_of(first: Run, second: Run, strict: bool) -> Run:
    """Of two copies of one run, the first, unless the second is the same and has weights too."""
    if first.table["prediction"].equals(second.table["prediction"]):
        return second if second.weights_folder else first
    if strict or second.record.imported:  # two systems may have been imported under one name
        raise BenchError(f"{first.folder} and {second.folder} are one run with different predictions. Use only one.")
    log.warning("Left out %s, since %s is the same run with other predictions.", second.folder, first.folder)
    return first


def _agreeing(runs: list[Run], strict: bool) -> list[Run]:
    agreeing = []
    for run, is_outvoted in zip(runs, outvoted(runs), strict=True):
        if is_outvoted:
            _leave_out(run.folder, "its run.json disagrees with that of another seed", strict, "Delete it, and `run`")
        else:
            agreeing.append(run)
    return agreeing


def _leave_out(path: Path | None, cause: str, strict: bool, remedy: str = "`run`") -> None:
    if strict:
        raise BenchError(f"{path} is damaged ({cause}). {remedy} trains it again.")
    log.warning("Left out %s, which is damaged (%s). %s trains it again.", path, cause, remedy)


def _read(path: Path, whole: bool) -> Run | Failure | Damaged:
    try:
        fields = json.loads((path / "run.json" if path.is_dir() else path).read_bytes())
        if fields["format"] > FORMAT:
            raise BenchError(f"{path} has format {fields['format']}. Upgrade absa-bench to read it.")
        if not path.is_dir():
            return Failure(**fields)
        record = Record.from_flat(fields)
        columns = COLUMNS if whole else SCORED_COLUMNS
        options = {"page_checksum_verification": True, "read_dictionary": None if whole else CODED}
        with pq.ParquetFile(path / "predictions.parquet", **options) as file:
            table = file.read(columns, use_threads=False).select(columns)  # `read` passes over a missing column
            logits = _count_logits(file)
        answers = answers_seal(table, len(record.classes))
    except (OSError, ValueError, KeyError, TypeError, RecursionError) as error:
        return Damaged(str(error).splitlines()[0])
    if len(table) != record.n_predictions:
        return Damaged(f"{len(table)} of {record.n_predictions} predictions")
    if logits not in (0, len(table), len(table) * len(record.classes)):
        return Damaged(f"its logits are not of {len(record.classes)} classes")
    if _is_misplaced(record, path):
        return Damaged(f"its run.json is that of {_relative_folder(record, record.seed)}")
    if record.classes != in_class_order(record.classes):
        return Damaged("its run.json has the classes in another order than its predictions")
    if SEAL in fields and fields[SEAL] != seal(fields):
        return Damaged("its run.json was edited")
    if fields.get(ANSWERS_SEAL, answers) != answers:
        return Damaged("its predictions were edited, or are another run's")
    return Run(record, table, folder=path, sealed=SEAL in fields)


def _count_logits(file: pq.ParquetFile) -> int:
    """From the file's footer, without reading them. A row that has none counts as one."""
    groups = [file.metadata.row_group(index) for index in range(file.num_row_groups)]
    columns = [group.column(index) for group in groups for index in range(group.num_columns)]
    return sum(column.num_values for column in columns if column.path_in_schema.startswith("logits"))


def _is_misplaced(record: Record, path: Path) -> bool:
    """A run that was copied out of its results folder, to be named by its path, may lie anywhere."""
    expected = _relative_folder(record, record.seed).parts
    in_a_results_folder = path.parent.name == record.fingerprint or bool(FINGERPRINT.fullmatch(path.parent.name))
    return in_a_results_folder and path.absolute().parts[-len(expected) :] != expected


def _relative_folder(experiment: Experiment, seed: int) -> Path:
    return Path(
        _as_file_name(experiment.model), _as_file_name(experiment.dataset), experiment.fingerprint, f"seed-{seed}"
    )


def _as_file_name(name: str) -> str:
    return re.sub(r"^\.|[^\w.-]", "_", name)[:60]


def _failure_file(folder: Path) -> Path:
    return folder.with_name(f"{folder.name}.failed.json")


def _write_run(run: Run, folder: Path) -> None:
    parquet = io.BytesIO()
    pq.write_table(run.table.select(COLUMNS), parquet, compression="zstd", write_page_checksum=True)
    _write(folder / "predictions.parquet", parquet.getvalue())
    fields = run.record.as_flat()
    fields |= {SEAL: seal(fields), ANSWERS_SEAL: answers_seal(run.table, len(run.record.classes))}
    _write(folder / "run.json", json.dumps(fields, indent=1, ensure_ascii=False).encode())
    for name, content in run.weights.items():
        (folder / WEIGHTS).mkdir(exist_ok=True)
        _write(folder / WEIGHTS / name, content)


def _write(path: Path, content: bytes) -> None:
    with path.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())  # else a power cut could leave an empty file under the final name
