"""What it takes to repeat a report's runs, and whom to credit for them."""

import json
from collections.abc import Mapping

from absa_bench import registry
from absa_bench.analysis.browsing import AnsweredSet
from absa_bench.analysis.cells import Cell
from absa_bench.encoders import ENCODERS
from absa_bench.render.report.naming import NAMES, row_names
from absa_bench.spec import OWN
from absa_bench.suites.credits import OF_DATASETS, OF_SUITES
from absa_bench.wording import listed


def citations(sets: list[AnsweredSet]) -> dict[str, str]:
    """For the data, the models and the encoders that were used. A user's own have none."""
    data: dict[str, str] = {}
    repositories, models, encoders = [], {}, {}
    for cell in (cell for each in sets for cell in each.cells):
        experiment = cell.experiment
        if not experiment.variant.startswith(OWN):
            data |= _of_data(cell)
            repositories += _repositories(cell)
        card = None if experiment.imported else registry.cards().get(experiment.model)
        if card and card.citation:
            models[NAMES.model(card.name)] = card.citation
        if experiment.encoder in ENCODERS:
            encoders[NAMES.encoder(experiment.encoder)] = f"{ENCODERS[experiment.encoder].id}, on Hugging Face"
    if repositories:
        data["The data's files"] = listed(repositories)
    return data | models | encoders


def experiments(sets: list[AnsweredSet]) -> list[tuple[str, dict[str, str]]]:
    """Each once, though several suites may score it."""
    cells = {cell.experiment.fingerprint: cell for each in sets for cell in each.cells}.values()
    names = row_names(list(cells))
    return [(f"{names[cell.group.row]}, {NAMES.dataset(cell.experiment.dataset)}", _facts(cell)) for cell in cells]


def _of_data(cell: Cell) -> dict[str, str]:
    dataset, suite = cell.experiment.dataset, cell.suite
    of_suite = {suite.title or suite.name: OF_SUITES[suite.name]} if suite.name in OF_SUITES else {}
    return {NAMES.dataset(dataset): OF_DATASETS[dataset], **of_suite}


def _repositories(cell: Cell) -> list[str]:
    dataset = cell.suite.trained_on(cell.experiment.dataset, cell.experiment.variant)
    assert dataset
    sources = [*dataset.training_sources.values(), dataset.test_set(cell.suite.test_set).source]
    return ["github.com/" + "/".join(source.path.split("/")[:2]) for source in sources if not source.package]


def _facts(cell: Cell) -> dict[str, str]:
    experiment, records = cell.experiment, [run.record for run in cell.group.runs]
    facts = {
        "Fingerprint": experiment.fingerprint,
        "Seeds": listed(cell.group.seeds),
        "Recipe": experiment.recipe,
        "Model": None if experiment.imported else f"{experiment.model}, version {experiment.model_version}",
        "Hash of its files": experiment.model_source,
        "System": _lines(experiment.system_identity),
        "Encoder": experiment.encoder,
        "Encoder's revision": experiment.encoder_revision,
        "Parser": experiment.parser,
        "Parser's revision": experiment.parser_revision,
        "Settings": listed(f"{key}={json.dumps(value)}" for key, value in experiment.all_settings.items()),
        "Limit": experiment.limit,
        "Data variant": experiment.variant,
        "Options for reading": _lines(experiment.read_options),
        "SHA-256 of the files": _lines(experiment.source_hashes),
        "Hashes of the items": _lines(experiment.data_hashes),
        "Libraries": listed(f"{name} {number}" for record in records for name, number in record.versions.items()),
        "Hardware": None if experiment.imported else listed(f"{each.device} in {each.precision}" for each in records),
    }
    return {fact: str(value) for fact, value in facts.items() if value}


def _lines(values: Mapping[str, object]) -> str:
    return "\n".join(f"{name}: {value}" for name, value in values.items())
