"""Intervals, tests, ranks and published rows in `table`."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from absa_bench.api.tables import TableRequest, table_document
from absa_bench.render.terminal import as_terminal
from absa_bench.suites.published import CAVEATS, published
from tests.helpers import cli, table_cells
from tests.made_up_runs import save_failure, save_run, save_seeds
from tests.report.test_table import accuracies, text


def by_formula(ours, theirs=None):
    """The interval with the exact bootstrap covariance of a mean over 25 equal sentences, and no resampling."""

    def by_sentence(rights):
        return 100 * (np.arange(100) < np.array(rights)[:, None]).reshape(-1, 25, 4).mean(-1)

    sides = [ours, theirs] if theirs else [ours]
    covariance = np.cov(np.concatenate([by_sentence(side) for side in sides]), ddof=0) / 25
    different = ~np.eye(len(ours), dtype=bool)
    shared = covariance[: len(ours), : len(ours)][different].mean()
    if theirs:
        shared += (
            covariance[len(ours) :, len(ours) :][different].mean() - 2 * covariance[: len(ours), len(ours) :].mean()
        )
    terms = np.array([np.var(side, ddof=1) / len(side) for side in sides])
    variance = terms.sum() + shared
    df = variance**2 / (terms**2 / (len(ours) - 1)).sum()
    value = np.mean(ours) - np.mean(theirs or [0])
    return stats.t.interval(0.95, df, value, variance**0.5), 2 * stats.t.sf(abs(value) / variance**0.5, df)


def test_intervals_and_tests_agree_with_the_closed_form():
    save_seeds(70, 74, 72)
    save_seeds(50, 55, 51, model="vanilla")
    vanilla, ghi = accuracies("--baseline vanilla")
    interval, p = by_formula([70, 74, 72], [50, 55, 51])
    assert (ghi["ci_low"], ghi["ci_high"]) == pytest.approx(by_formula([70, 74, 72])[0], abs=0.3)
    assert (ghi["diff_low"], ghi["diff_high"]) == pytest.approx(interval, abs=0.3)
    assert (ghi["baseline"], ghi["diff"], ghi["p"]) == ("vanilla", 20, pytest.approx(p, rel=0.1))
    assert ghi["p_this_set"] == pytest.approx(stats.ttest_ind([70, 74, 72], [50, 55, 51], equal_var=False).pvalue)
    assert (vanilla["diff"], vanilla["p"], accuracies()[1]["p"]) == (None, None, None)
    for form in ("terminal", "markdown", "latex"):
        assert f"{ghi['ci_low']:.2f}, {ghi['ci_high']:.2f}" in text(f"--intervals --format {form}")
        assert f"{ghi['ci_low']:.2f}" not in text(f"--format {form}")
    assert "(+20.00*)" in text("--baseline vanilla")


def test_items_are_paired_by_id_whatever_their_order():
    save_seeds(70, 74, 72, variant="full")
    save_seeds(50, 55, 51, variant="full", model="vanilla")
    before = table_cells("--baseline vanilla")
    for file in Path("results/ghi").rglob("*.parquet"):
        pd.read_parquet(file).sample(frac=1, random_state=0).to_parquet(file)
    assert table_cells("--baseline vanilla") == before
    (ars,) = [cell for cell in before if (cell["model"], cell["metric"]) == ("ghi", "ars")]
    assert ars["ci_low"] < ars["mean"] < ars["ci_high"]
    assert ars["diff"] == pytest.approx(4 * ((17 + 18 + 18) - (12 + 13 + 12)) / 3)  # whole units, of 25


def test_marks_use_holms_p_over_one_table_and_metric():
    for dataset, lead in {"rest14": 16, "laptop14": 4, "twitter": 0, "mams": 1, "rest15": 2}.items():
        save_seeds(50 + lead, 54 + lead, 52 + lead, dataset=dataset)
        save_seeds(50, 55, 51, model="vanilla", dataset=dataset)
    cells = accuracies("--models ghi --baseline vanilla")[5:]
    best = min(cells, key=lambda cell: cell["p"])
    assert {cell["holm_family"] for cell in cells} == {5}
    assert best["p"] < 0.05 < best["p_holm"] == pytest.approx(5 * best["p"])
    shown = text("--baseline vanilla")
    assert "(+16.00)" in shown
    assert f"p {best['p']:.3f}" in shown
    assert f"Holm {best['p_holm']:.3f}" in shown
    assert "tests corrected together: 5 in accuracy, 5 in macro-F1" in shown


def test_one_seed_gets_a_labelled_interval_but_no_test_unless_deterministic():
    save_seeds(50, 55, model="vanilla")
    save_run(70)
    save_run(30, model="majority", encoder=None, deterministic=True)
    majority, _, ghi = accuracies("--baseline vanilla")
    assert (ghi["std"], ghi["diff"], ghi["p"], ghi["ci_method"]) == (None, 17.5, None, "bootstrap only")
    assert ghi["ci_low"] < 70 < ghi["ci_high"]
    assert (majority["p"] < 0.05, majority["flags"]) == (True, [])
    assert re.search("one seed, so .*: ghi; two seeds, so .*: vanilla", text("--baseline vanilla"))


def test_no_variance_is_flagged_and_gives_no_nan():
    save_seeds(100, 100)
    save_seeds(0, 0, model="vanilla")
    ghi = accuracies("--baseline vanilla")[1]
    assert (ghi["ci_low"], ghi["diff"], ghi["p"], ghi["flags"]) == (100, 100, None, ["no-variance"])
    assert "nan" not in text("--baseline vanilla --intervals").lower().split()


def test_an_outlying_seed_is_named_and_kept():
    save_seeds(80, 81, 75, 82, 81)
    (cell,) = accuracies()
    assert (cell["mean"], cell["flags"]) == (pytest.approx(79.8), ["outlier-seed"])
    assert "over 5 points below the median: seed 3 of ghi on rest14" in text()
    assert "!" not in text()
    save_run(70, 6)
    assert "seeds 3, 6 of ghi" in text()


def test_a_caption_claims_seed_variance_only_where_there_is_some():
    save_run(80, 1)
    assert "intervals leave out the spread between seeds" in text("--intervals")
    save_run(81, 2)
    assert "leave out" not in text("--intervals")


def test_a_rare_class_is_warned_of():
    save_seeds(10, 11, 12, items=24)
    assert "fewer than 10 test sentences" in text("--intervals")


def test_each_row_meets_the_baseline_on_its_own_encoder_or_none():
    for encoder, right in {"bert": 60, "deberta": 70}.items():
        save_run(right, model="vanilla", encoder=encoder)
        save_run(80, encoder=encoder)
    save_run(90, encoder="bert", dataset="mams")
    save_run(50, model="vanilla", encoder="deberta", dataset="mams")
    found = {(c["encoder"], c["dataset"]): c["diff"] for c in accuracies("--baseline vanilla") if c["model"] == "ghi"}
    assert found == {("bert", "rest14"): 20, ("deberta", "rest14"): 10, ("bert", "mams"): None}
    assert "ghi on bert, mams: no difference is given" in text("--baseline vanilla")
    assert accuracies("--baseline bert --datasets rest14")[-1]["diff"] == 20

    save_run(85, encoder="roberta")
    unclear = cli("table --baseline vanilla")
    assert (unclear.exit_code, "'vanilla encoder=deberta'" in unclear.stderr) == (2, True)
    assert accuracies("--baseline 'vanilla encoder=deberta'")[-1]["diff"] == 15
    assert "No selected run is of the baseline" in cli("table --baseline mlfm").stderr


def test_a_sweep_goes_against_the_usual_setting_or_a_named_one():
    for top_k, right in {2: 70, 4: 75, 6: 77}.items():
        save_run(right, changes={} if top_k == 4 else {"top_k": top_k})
    assert [cell["diff"] for cell in accuracies("--baseline ghi")] == [-5, None, 2]
    assert [cell["diff"] for cell in accuracies("--baseline 'ghi top_k=2'")] == [None, 5, 7]


def test_the_baseline_is_the_row_trained_most_alike_and_what_differs_is_said():
    save_seeds(70, 72, model="vanilla")
    save_seeds(89, 91, model="vanilla", changes={"epochs": 30})
    save_seeds(89, 91, changes={"epochs": 30, "clip": 2, "precision": "float32"})
    assert accuracies("--baseline vanilla")[-1]["diff"] == 0
    assert "its baseline differ in clip, precision, which" in text("--baseline vanilla")


def test_the_table_of_differences_stands_alone():
    save_seeds(70, 74, 72)
    save_seeds(50, 55, 51, model="vanilla")
    save_failure(4, model="vanilla")
    differences = text("--baseline vanilla --select test --format latex").partition(r"\end{table")[2]
    assert all(
        part in differences for part in ("CHOSEN ON THE TEST SET", "quick recipe", "! marks a cell with a fault", " !}")
    )


def test_without_a_dev_split_there_is_no_gain_over_dev():
    save_seeds(70, 72, n_dev=0)
    assert (accuracies("--select test")[0]["selection_gain"], "vs dev" in text("--select test")) == (None, False)


def test_one_run_with_other_predictions_in_two_folders():
    save_run(70, root="a")
    save_run(70, root="b")
    assert cli("table --results a --results b").stderr == ""
    save_run(40, root="b")
    assert "the same run with other predictions" in cli("table --results a --results b").stderr
    for folder, right in {"a": 70, "b": 40}.items():
        save_run(right, root=folder, model="llm", recipe="imported")
    assert cli("table --results a --results b").exit_code == 2


def test_other_items_are_not_compared():
    save_seeds(70, 71)
    save_seeds(30, 31, model="vanilla", items=50, limit=50)
    assert accuracies("--baseline vanilla")[1]["diff"] is None
    assert "other test items" in text("--baseline vanilla")
    assert "test items or gold labels differ" in cli("compare ghi vanilla").stderr


def test_the_best_two_of_each_encoder_are_marked():
    rights = {"bert": (60, 62, 62), "deberta": (72, 70, 71)}
    for encoder, own in rights.items():
        for model, right in zip(("vanilla", "dagcn", "ghi"), own, strict=True):
            save_run(right, model=model, encoder=encoder)
    rows = [line.split("|") for line in cli("table --format markdown").stdout.splitlines() if line.startswith("| ")]
    shown = {(row[2].strip().partition("-")[0].lower(), row[1].strip().lower()): row[3].strip() for row in rows[1:]}
    assert [shown[encoder, model] for encoder in rights for model in ("vanilla", "dagcn", "ghi")] == [
        *("<ins>60.00</ins>", "**62.00**", "**62.00**"),
        *("**72.00**", "70.00", "<ins>71.00</ins>"),
    ]
    marked = re.findall(r"DeBERTa-v3-base & \\(textbf|underline)\{(\d+)\.00\}", text("--format latex"))
    assert marked == [("textbf", "72"), ("underline", "71")]
    assert text("--format latex").count(r"\midrule") == 2
    (table,) = table_document(TableRequest()).tables()
    assert "\x1b[1m72.00\x1b[0m" in as_terminal(table, 80, styled=True)
    assert "\x1b" not in as_terminal(table, 80)


def test_published_rows_stand_apart_with_their_source_and_caveats():
    save_seeds(70, 71, dataset="laptop14")
    save_run(60, variant="full")
    lines = cli("table --published --suite main --models ghi --format markdown").stdout.splitlines()
    rows = [[cell.strip() for cell in line.split("|")[1:4]] for line in lines if line.startswith("| ")][1:]
    assert rows == [
        ["GHI", "MiniLM", "70.50 ± 0.71"],
        [r"GHI \[GHI Table 1\]", "DeBERTa-v3-base", "86.08 (a)"],
        [r"GHI \[GHI Table 2\]", "BERT-base", "79.59 ± 0.79"],
        [r"GHI \[GHI Table 2\]", "DeBERTa-v3-base", "85.06 ± 0.70"],
    ]
    assert "very probably accuracy" in text("--published --suite ise")
    assert "Table" not in text()
    quoted = [cell for cell in table_cells("--published --suite main") if cell["model"] == "KDGN+BERT"]
    assert [(cell["mean"], cell["flags"]) for cell in quoted] == [(79.91, ["published"]), (76, ["published"])]
    assert "equals the BERT row" in quoted[0]["caveat"]


def test_the_published_figures_are_whole():
    counts = pd.Series([figure.source for figure in published()]).value_counts().sort_index()
    assert counts.tolist() == [176, 40, 30, 14, 24, 4, 6, 141, 12, 6, 4]
    assert {key for figure in published() for key in figure.caveats.split()} == set(CAVEATS)
    sizes = {"rest14": 1119, "laptop14": 632, "twitter": 677, "rest15": 542, "rest16": 616, "mams": 1336}
    sizes = {"main": sizes, "arts": {"rest14": 3530, "laptop14": 1877}}
    sizes["full"] = {"rest14": 1120, "laptop14": 638, "twitter": 692}
    for figure in published():
        if (figure.metric, figure.std) == ("accuracy", None) and figure.suite in sizes:
            size = sizes[figure.suite][figure.dataset]
            exact = 100 * np.arange(size + 1) / size
            fits = ((exact - figure.value >= -0.005 - 1e-9) & (exact - figure.value < 0.01)).any()
            assert fits == {"other-variant", "other-copy", "no-count", "digit"}.isdisjoint(figure.caveats.split()), (
                figure
            )


def test_compare_answers_first_and_agrees_with_the_table():
    save_seeds(70, 74, 72)
    save_seeds(50, 55, 51, model="vanilla")
    save_seeds(71, 72, 70, model="dagcn", wrong_first=True)  # other errors, so the choice of sentences matters
    save_run(40, dataset="mams")
    better, worse, level = (
        " ".join(cli(f"compare {pair}").stdout.split()) for pair in ("ghi vanilla", "vanilla ghi", "ghi dagcn")
    )
    assert better.startswith("main: ghi is better than vanilla in rest14 accuracy (+20.00)")
    assert worse.startswith("main: vanilla is worse than ghi in rest14 accuracy (-20.00)")
    assert level.startswith("main: no difference between ghi and dagcn can be detected in rest14 accuracy (+1.00)")
    assert "Seeds needed too few items" in level
    assert "vanilla has no finished run on main/mams" in better

    found = json.loads(cli("compare ghi vanilla --items 2 --format json").stdout)[0]
    (in_table,) = accuracies("--models ghi --baseline vanilla --datasets rest14")[1:]
    assert found.items() >= in_table.items()
    assert found["detectable"] == pytest.approx((found["diff_high"] - 20) * (1 + 0.8416 / 1.96), rel=0.01)
    assert [(item["id"], item["right"], item["baseline_right"]) for item in found["disagreements"]] == [
        ("55", 1, 0),
        ("56", 1, 0),
    ]


@pytest.mark.parametrize(
    ("pair", "status", "message"),
    [
        ("ghi vanilla", 2, "'ghi top_k=2'"),
        ("'ghi top_k=2' vanilla", 0, "cannot be tested"),
        ("vanilla vanilla", 2, "the same row"),
        ("vanilla mlfm", 2, "mlfm has no finished run on main/rest14"),
        ("vanila ghi", 2, "Did you mean 'vanilla'?"),
    ],
)
def test_compare_says_what_it_cannot_do(pair, status, message):
    save_run(70)
    save_run(72, changes={"top_k": 2})
    save_run(60, model="vanilla")
    result = cli(f"compare {pair}")
    assert (result.exit_code, message in result.output) == (status, True), result.output
