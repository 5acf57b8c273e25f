"""A results folder -> the study file that repeats it."""

import logging
from pathlib import Path
from typing import Any, NamedTuple

import tomli_w

from absa_bench.analysis.rows import ExperimentRuns, group_runs, grouped
from absa_bench.analysis.runs import Filter, Stored, find_runs
from absa_bench.api.studies.seeking import find_by_hash
from absa_bench.data.parsers import parser_option
from absa_bench.download import recall
from absa_bench.errors import BenchError
from absa_bench.spec import HIDDEN, LOCAL, OWN, Config
from absa_bench.store import Experiment
from absa_bench.store.identity import current_fingerprint
from absa_bench.suites import SUITES
from absa_bench.wording import listed

HEADER = [
    "Repeats a folder of stored runs: absa-bench study THIS_FILE",
    "Local encoders, models and data files are sought in the working folder.",
    "`expect` and `made_with` say what the runs were made with. The command reports where your set-up differs.",
]
LIBRARIES = ("absa-bench", "torch", "transformers")
Section = dict[str, Any]
log = logging.getLogger(__name__)


class Exported(NamedTuple):
    text: str
    remarks: list[str]  # which the text also has, as comments


def study_text(folder: Path) -> str:
    stored = find_runs([folder], Filter())
    if (study := study_of(stored)) is None:
        raise BenchError(f"{folder} holds only imported predictions, which a study cannot make again.")
    for remark in study.remarks:
        log.warning("%s", remark)
    return study.text


def study_of(stored: Stored) -> Exported | None:
    """None if all the predictions were imported."""
    groups = group_runs(stored.runs, stored.failures)
    repeatable = [group for group in groups if not group.experiment.imported]
    if not repeatable:
        return None
    remarks = list(stored.notes.values())
    if imports := listed(group.label for group in groups if group.experiment.imported):
        remarks.append(f"Left out, since their predictions were made elsewhere: {imports}.")

    sections = [section for group in repeatable for section in _sections(group, remarks)]
    sections = [_joined(alike) for alike in grouped(sections, _all_but_data)]
    parsers = {section["parser"] for section in sections if "parser" in section}
    document: Section = {"made_with": _versions(repeatable, remarks)}
    if len(parsers) == 1:  # as a default, so that --parser can say where it lies
        document["defaults"] = {"parser": parsers.pop()}
        sections = [{key: value for key, value in section.items() if key != "parser"} for section in sections]

    remarks = list(dict.fromkeys(remarks))
    comments = "".join(f"# {' '.join(line.split())}\n" for line in [*HEADER, *remarks])
    return Exported("\n".join([comments, tomli_w.dumps(document), *map(_as_toml, sections)]), remarks)


def _sections(group: ExperimentRuns, remarks: list[str]) -> list[Section]:
    """One for the seeds that kept their weights, and one for the others."""
    experiment = group.experiment
    section = _data(experiment, remarks) | {"models": [_model(experiment)], "recipe": experiment.recipe}
    if experiment.encoder:
        section["encoders"] = [_as_path(experiment.encoder)]
    if experiment.parser not in (None, "file"):
        section |= {"parser": parser_option(str(experiment.parser)), "reparse": True}
    if experiment.limit:
        section["limit"] = experiment.limit
    if settings := _settings(experiment):
        if group.is_ready_made:
            settings = {key: [_as_path(each) if isinstance(each, str) else each] for key, (each,) in settings.items()}
            if [HIDDEN] in settings.values():
                remarks.append(f"Runs store no server's address. Write it in place of `{HIDDEN}`.")
        section["settings"] = settings

    with_weights = sorted({run.record.seed for run in group.copies if run.weights_folder})
    others = sorted({*group.seeds, *(failure.seed for failure in group.failures)} - set(with_weights))
    sections = []
    if with_weights:
        sections.append(section | {"seeds": with_weights, "keep_weights": True, "expect": _expected(experiment)})
    if others:
        sections.append(section | {"seeds": others, "expect": _expected(experiment)})
    return sections


def _data(experiment: Experiment, remarks: list[str]) -> Section:
    if not experiment.variant.startswith(OWN):
        suite = next(each for each in SUITES.values() if each.trained_on(experiment.dataset, experiment.variant))
        return {"suite": suite.name, "datasets": [experiment.dataset]}
    section: Section = {"name": experiment.dataset}
    for split, sha256 in experiment.source_hashes.items():
        found = find_by_hash(sha256)
        section[split] = found.as_posix() if found else f"{experiment.dataset}-{split}.csv"
        if not found:
            remarks.append(
                f"The {split} file of {experiment.dataset} is not in the working folder, so {section[split]} stands "
                "for it. A file with its hash will be found under any name."
            )
    return section | experiment.read_options


def _model(experiment: Experiment) -> str:
    """A user's model is named by its file if that lies below the working folder."""
    home = recall(experiment.model_source)
    module, _, class_name = experiment.name.partition(":")
    if home and Path.cwd().resolve() in Path(home).parents and "." not in module:
        return f"{Path(home, module).relative_to(Path.cwd().resolve()).as_posix()}.py:{class_name}"
    return experiment.name


def _as_path(name: str) -> str:
    """Runs name a local folder or file by the last part of its path alone."""
    if not name.startswith(LOCAL):
        return name
    last = name.removeprefix(LOCAL)
    found = [path for path in (Path(last), *sorted(Path().glob(f"*/{last}"))) if path.exists()]
    return f"./{found[0].as_posix() if found else last}"


def _settings(experiment: Experiment) -> Section:
    settings = dict(experiment.changes)
    if experiment.model_source:  # its defaults may come from the environment
        settings |= {key: value for key, value in experiment.settings.items() if key not in Config.model_fields}
    # Each is a list of one value, so that neither a list nor a comma in it makes a grid. TOML has no null.
    return {
        key: ["none" if value is None else value]
        for key, value in settings.items()
        if value is not None or key in experiment.changes
    }


def _expected(experiment: Experiment) -> Section:
    expected = experiment.model_dump(
        include={"model_version", "model_source", "encoder_revision", "parser_revision"}, exclude_none=True
    )
    if experiment.variant.startswith(OWN):
        expected["files"] = experiment.source_hashes
    return expected | {"fingerprints": [current_fingerprint(experiment)]}


def _all_but_data(section: Section) -> str:
    return str(section | {"datasets": None, "expect": section["expect"] | {"fingerprints": None}})


def _joined(sections: list[Section]) -> Section:
    """Of sections that differ only in their data set."""
    fingerprints = [fingerprint for section in sections for fingerprint in section["expect"]["fingerprints"]]
    joined = sections[0] | {"expect": sections[0]["expect"] | {"fingerprints": fingerprints}}
    if "datasets" in joined:
        joined["datasets"] = [name for section in sections for name in section["datasets"]]
    return joined


def _versions(groups: list[ExperimentRuns], remarks: list[str]) -> dict[str, str]:
    """Those of the latest run."""
    records = sorted((run.record for group in groups for run in group.runs), key=lambda record: record.finished)
    versions = {}
    for library in LIBRARIES:
        used = [record.versions[library] for record in records if library in record.versions]
        if used:
            versions[library] = used[-1]
        if len(set(used)) > 1:
            remarks.append(f"The runs were made with several versions of {library}: {listed(used)}.")
    return versions


def _as_toml(section: Section) -> str:
    """Each [[run]] is written alone, since a short one would otherwise become an inline table."""
    return "[[run]]\n" + tomli_w.dumps({"run": section}).removeprefix("[run]\n")
