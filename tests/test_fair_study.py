"""The study `fair` holds its shipped runs, and its tables ask the questions that were fixed before them."""

import re
import tomllib
from pathlib import Path

from absa_bench import registry, store
from absa_bench.api.studies.file import read_study
from absa_bench.folders import shipped_runs
from absa_bench.suites import SUITES
from tests.helpers import ROOT
from tests.made_up_runs import save_seeds

GRIDS = tomllib.loads((ROOT / "studies/fair.toml").read_text("utf-8"))["run"]
EXPERIMENTS = [(model, dataset) for grid in GRIDS for model in grid["models"] for dataset in grid["datasets"]]
PLANNED = {
    (model, dataset, seed) for model, dataset in EXPERIMENTS for seed in range(1, 2 if model == "prompted" else 6)
}


def shipped():
    runs, _ = store.load(store.Store(shipped_runs("fair")).paths())
    return [(run.record.name, run.record.dataset, run.record.seed) for run in runs]


def test_each_planned_run_is_shipped_once_and_the_manual_counts_them():
    assert sorted(shipped()) == sorted(PLANNED)
    assert f"all its {len(PLANNED)} runs" in " ".join((ROOT / "docs/results.md").read_text("utf-8").split())


def test_each_question_is_corrected_over_its_own_rows():
    variants = {dataset.name: dataset.variant for dataset in SUITES["complete"].datasets}
    for name, dataset in EXPERIMENTS:
        if name != "prompted":
            card, _ = registry.find_model(name)
            preset = None if name == card.name else name
            save_seeds(60, 61, 63, model=card.name, preset=preset, dataset=dataset, variant=variants[dataset])
    for output in read_study("fair", "results", {}).outputs:
        output.write()

    families = {
        path.stem: re.findall(r"(\d+) in overall (\w+)", path.read_text("utf-8"))
        for path in Path("results/fair").glob("*.md")
    }
    assert families == {
        "question-1": [("5", "accuracy")],
        "question-2": [("5", "ARS")],
        "question-3-ghi": [("4", "accuracy")],
        "question-3-mambaforgcn": [("3", "accuracy")],
    }
