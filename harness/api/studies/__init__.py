"""`study`: a list of grids, with its tables and figures, from one file. docs/studies.md describes the file."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from absa_bench import folders
from absa_bench.api.options import File
from absa_bench.api.output import say, write
from absa_bench.api.studies.checking import study_faults
from absa_bench.api.studies.export import study_text
from absa_bench.api.studies.file import Study, read_study
from absa_bench.api.studies.planning import plan_study
from absa_bench.api.training import announce, carry_out
from absa_bench.errors import BenchError
from absa_bench.wording import counted


@dataclass(frozen=True)
class StudyResult:
    written: list[Path] = field(default_factory=list)
    differences: list[str] = field(default_factory=list)  # between this set-up and the one that the file records
    faults: list[str] = field(default_factory=list)  # failed runs, files not written, or what a check has found


def study(
    file: File, *, results: File | None = None, dry_run: bool = False, check: bool = False, **defaults: Any
) -> StudyResult:
    """Trains what a study lacks, and writes its tables and figures. With `check`, it only checks them.

    `file` is a TOML file or a shipped study's name. Further keywords are options of `run`, and go over the
    file's [defaults]. A wrong file raises BenchError before anything runs; what fails later is in `faults`.
    """
    if check and dry_run:
        raise BenchError("Give either --check or --dry-run.")
    found = read_study(file, results, defaults, read_only=check)
    return StudyResult(faults=study_faults(found)) if check else _run(found, dry_run)


def study_from(results: File, output: File | None = None) -> str:
    """The text of the study file that repeats a results folder. With `output`, it is written there too."""
    text = study_text(folders.to_read(results))
    if output is not None:
        write(Path(output), text.encode())
    return text


def _run(found: Study, dry_run: bool) -> StudyResult:
    from absa_bench.runner.plan import make_plan  # loads torch

    plans, differences = plan_study(found)
    for difference in differences:
        say(f"Differs   {difference}")
    faults = []
    for number, plan in enumerate(plans, 1):
        say(f"\nGrid {number} of {len(plans)}")
        if not dry_run:  # the grids before it may have trained some of its runs
            plan = make_plan(plan.request, suite=plan.suite)
        announce(plan)
        if not dry_run and (failed := carry_out(plan).failed_now):
            faults.append(f"run {number}: {counted(failed, 'run')} failed. The same command tries only those again.")

    if dry_run or any(plan.request.shard for plan in plans):  # a shard holds only a part of each table
        for output in found.outputs:
            say(f"Not written yet: {output.path}")
        return StudyResult(differences=differences, faults=faults)
    written = []
    for output in found.outputs:
        try:
            output.write()
        except BenchError as error:
            faults.append(f"{output.path} was not written: {error}")
        else:
            written.append(output.path)
    return StudyResult(written, differences, faults)
