"""What docs/results.md says in words follows from the shipped runs. `test_docs.py` checks its marked tables."""

import re
from statistics import mean

import pytest

from absa_bench import api, store
from absa_bench.folders import shipped_runs
from absa_bench.suites.published import published
from tests.helpers import ROOT

pytestmark = pytest.mark.slow(offline=True)

PAGE = (ROOT / "docs/results.md").read_text("utf-8")
RESULTS = "reference:fair"
SEMEVAL_2014 = ["rest14", "laptop14"]
POOLED_DATASETS = {
    "complete": [*SEMEVAL_2014, "twitter", "rest15", "rest16", "mams"],
    "arts": SEMEVAL_2014,
    "ise": SEMEVAL_2014,
}

# Each difference that "The papers' claims" quotes, in the page's order: A, B, suite, slice and metric.
QUOTED = [
    ("ghi", "vanilla", "complete", "all", "accuracy"),
    ("aspect-mean", "vanilla", "complete", "all", "accuracy"),
    ("mambaforgcn", "vanilla", "complete", "all", "accuracy"),
    ("ghi", "vanilla", "arts", "all", "accuracy"),
    ("aspect-mean", "vanilla", "arts", "all", "accuracy"),
    ("ghi", "aspect-mean", "ise", "implicit", "macro_f1"),
]
MODELS = {
    "Vanilla": "vanilla",
    "Aspect mean": "aspect-mean",
    "DAGCN": "dagcn",
    "MLFM": "mlfm",
    "TextGT": "textgt",
    "GHI": "ghi",
    "MambaForGCN": "mambaforgcn",
}
ABLATIONS = {
    "ghi": ["ghi-no-adaptive", "ghi-no-edge-nodes", "ghi-no-incidence", "ghi-no-bias"],
    "mambaforgcn": ["mambaforgcn-no-mha", "mambaforgcn-no-mamba", "mambaforgcn-no-kan"],
}
TEST_ITEMS = {"rest14": 1120, "laptop14": 638}
SLICE_COLUMNS = [("one-label", "accuracy"), ("mixed", "accuracy"), ("mixed", "same_label")]


def section(title):
    return PAGE.partition(f"\n## {title}\n")[2].partition("\n## ")[0]


def overall_cell(a, b, suite, datasets, part, metric):
    cells = api.compare(a, b, results=RESULTS, suite=suite, datasets=datasets, overall=True)
    return cells.set_index(["dataset", "slice", "metric"]).loc["overall", part, metric]


def overall_difference(a, b, suite, part, metric):
    cell = overall_cell(a, b, suite, POOLED_DATASETS[suite], part, metric)
    return tuple(f"{cell[field]:.1f}" for field in ("diff", "diff_low", "diff_high"))


def slice_row(title):
    cells = api.errors(MODELS[title], results=RESULTS, suite="complete", datasets=SEMEVAL_2014)
    means = {(cell.dataset, cell.slice, cell.metric): cell.mean for cell in cells.itertuples()}
    columns = [" / ".join(f"{means[dataset, *column]:.1f}" for dataset in SEMEVAL_2014) for column in SLICE_COLUMNS]
    return f"| {title} | {' | '.join(columns)} |"


def pooled_accuracy_in_table_3(model):
    figures = [row for row in published() if (row.table, row.model, row.metric) == (3, model, "accuracy")]
    accuracy = {row.dataset: row.value for row in figures}
    return sum(accuracy[dataset] * items for dataset, items in TEST_ITEMS.items()) / sum(TEST_ITEMS.values())


def last_training_loss(records, model, dataset):
    seeds = [record for record in records if (record.name, record.dataset) == (model, dataset)]
    return mean(record.training.curve[-1].train_loss for record in seeds)


def test_the_claims_quote_the_runs_differences():
    number = r"(-?\d+\.\d)"
    quoted = re.findall(rf"{number} \\\[{number}, {number}\\\]", section("The papers' claims"))
    assert quoted == [overall_difference(*comparison) for comparison in QUOTED]


def test_only_mambaforgcns_lead_over_vanilla_outlasts_holm_and_none_leads_on_mams():
    cells = api.table(
        "complete", list(MODELS.values()), results=RESULTS, baseline="vanilla", metrics=["accuracy"], overall=True
    )
    leads = cells[cells["diff"] > 0]
    overall = leads[leads.dataset == "overall"]
    assert list(overall[overall.p_holm < 0.05].model) == ["mambaforgcn"]
    assert set(leads.dataset) == {*POOLED_DATASETS["complete"], "overall"} - {"mams"}


def test_the_table_of_slices_gives_the_runs_scores():
    rows = [line for line in section("Where the models differ").splitlines() if line.startswith("| ")]
    assert rows[1:] == [slice_row(title) for title in MODELS]


@pytest.mark.parametrize(("full", "ablation"), [(full, name) for full, names in ABLATIONS.items() for name in names])
def test_an_ablations_interval_holds_zero_but_not_the_published_drop(full, ablation):
    cell = overall_cell(ablation, full, "complete", SEMEVAL_2014, "all", "accuracy")
    published_difference = pooled_accuracy_in_table_3(ablation) - pooled_accuracy_in_table_3(full)
    assert published_difference < cell["diff_low"] < 0 < cell["diff_high"]


def test_mlfm_ends_with_more_than_twice_the_controls_training_loss():
    runs, _ = store.load(store.Store(shipped_runs("fair")).paths())
    records = [run.record for run in runs]
    for dataset in {record.dataset for record in records}:
        control = last_training_loss(records, "aspect-mean", dataset)
        assert last_training_loss(records, "mlfm", dataset) > 2 * control, dataset
