"""The overall test, findings, tuning on dev, and `claim`."""

import json
from statistics import NormalDist

import pytest

from absa_bench import api
from tests.helpers import cli, table_cells
from tests.made_up_runs import save_failure, save_run, save_seeds
from tests.report.test_table import accuracies, text


def overall(options=""):
    return {cell["label"]: cell for cell in accuracies(f"--overall {options}") if cell["dataset"] == "overall"}


def test_the_overall_check_value_on_the_shipped_runs():
    cell = overall("--results reference --suite full --baseline vanilla")["textgt"]
    right = zip((923, 933, 936, 934, 937), (476, 478, 487, 493, 480), strict=True)
    assert cell["scores"] == pytest.approx([100 * sum(pair) / 1758 for pair in right])
    assert (cell["n_items"], cell["holm_family"], cell["diff"]) == (1758, 5, pytest.approx(1.8544, abs=1e-4))
    assert (cell["diff_low"], cell["diff_high"]) == pytest.approx((0.16, 3.55), abs=0.03)
    assert (cell["p"], cell["finding"]) == (pytest.approx(0.034, abs=0.002), "no-loss")

    compared = api.compare("textgt", "vanilla", suite="full", results="reference", overall=True)
    pair = compared.set_index(["dataset", "metric"])
    assert pair.loc["overall", "accuracy"][["p_holm", "finding"]].tolist() == [pytest.approx(cell["p"]), "gain"]
    assert pair.loc["rest14", "macro_f1"][["p_holm", "p_among_all", "other_rows"]].tolist() == pytest.approx(
        [0.039, 0.196, 4], abs=0.002
    )


def test_overall_cells_change_no_other_cell_and_are_drawn_last():
    for dataset in ("rest14", "mams"):
        save_seeds(70, 74, 72, dataset=dataset)
        save_seeds(50, 55, 51, dataset=dataset, model="vanilla")
    with_overall = table_cells("--baseline vanilla --overall")
    assert [cell for cell in with_overall if cell["dataset"] != "overall"] == table_cells("--baseline vanilla")
    (axes,) = api.plot("differences", baseline="vanilla", overall=True).axes
    assert [label.get_text() for label in axes.get_yticklabels()] == ["Rest14", "MAMS", "Overall"]
    cell = overall("--baseline vanilla")["ghi"]
    assert list(axes.lines[-2].get_xdata()) == pytest.approx([cell["diff_low"], cell["diff_high"]])


def test_an_overall_cell_says_what_it_lacks():
    for dataset in ("rest14", "mams"):
        save_seeds(50, 55, 51, dataset=dataset, model="vanilla")
        save_seeds(60, 61, dataset=dataset, model="mlfm")
        save_run(30, dataset=dataset, model="majority", encoder=None, deterministic=True)
    save_seeds(70, 74, 72)
    save_seeds(70, 74, 72, model="dagcn")
    save_seeds(70, 74, model="dagcn", dataset="mams")
    save_failure(3, model="dagcn", dataset="mams")
    cells = overall("--baseline vanilla")
    assert {name: (cell["mean"], cell["caveat"]) for name, cell in cells.items()} == {
        "majority": (30, None),
        "vanilla": (52, None),
        "dagcn": (None, "No overall score, since it lacks seed 3 on mams"),
        "mlfm": (None, "No overall score, since it takes 3 seeds or more"),
        "ghi": (None, "No overall score, since it has no run on mams"),
    }
    assert (cells["majority"]["finding"], cells["dagcn"]["flags"]) == ("loss", ["failed-seed"])
    assert "ghi on minilm has no overall score, since it has no run on mams" in text("--overall")
    assert overall("--baseline ghi")["vanilla"]["diff"] is None
    assert "it takes 3 seeds" in " ".join(cli("compare mlfm vanilla --overall").stdout.split())


def test_findings_and_the_seeds_needed_follow_the_margin():
    save_seeds(700, 710, 705, 690, items=1000)
    save_seeds(700, 706, 696, 704, items=1000, model="vanilla")
    narrow, wide = (api.compare("ghi", "vanilla", margin=margin).iloc[0] for margin in (0.5, 2))
    assert (narrow["finding"], wide["finding"]) == ("undecided", "equivalent")
    assert narrow["diff_low"] < narrow["bound_low"] < 0 < narrow["bound_high"] < narrow["diff_high"]
    assert narrow["seeds_needed"] > 4 >= wide["seeds_needed"]
    for form in ("terminal", "markdown", "latex"):
        assert "any difference is under" in text(f"--baseline vanilla --margin 2 --format {form}")
    assert cli("table --margin 0").exit_code == 2


def test_two_single_runs_get_a_test_of_their_own_with_no_star_and_no_finding():
    """They differ on 5 whole sentences of 25, so the bootstrap's standard error is that of a proportion."""
    save_run(80, model="a", recipe="imported", data_hashes={"test": ""})
    save_run(60, model="b", recipe="imported", data_hashes={"test": ""})
    cell = accuracies("--baseline b")[0]
    error = 100 * (0.2 * 0.8 / 25) ** 0.5
    assert cell["p"] == pytest.approx(2 * NormalDist().cdf(-20 / error), rel=0.1)
    assert (cell["test"], cell["p_holm"], cell["finding"], cell["bound_low"]) == (
        "these two runs alone",
        None,
        None,
        None,
    )
    for shown in (text("--baseline b"), cli("compare a b").stdout):
        assert ("these two runs alone" in shown, "20.00*" in shown) == (True, False)


def save_trial(dev, test, **fields):
    for seed in (1, 2):
        save_run(test, seed, dev=dev, **fields)


@pytest.mark.parametrize("select", ["", "--select test", "--select last"])
def test_the_best_on_dev_is_kept_whatever_it_scores_on_test(select):
    for top_k, dev, test in ((2, 70, 60), (4, 60, 90), (6, 65, 80)):
        save_trial(dev, test, changes={} if top_k == 4 else {"top_k": top_k})
    save_trial(50, 50, model="vanilla")
    cells = accuracies(f"--best-on-dev --baseline vanilla {select}")
    assert [(cell["label"], cell["n_trials"]) for cell in cells] == [("vanilla", 1), ("ghi top_k=2", 3)]
    assert (cells[1]["diff"], cells[1]["holm_family"]) == (pytest.approx(10), 1)
    shown = text(f"--best-on-dev {select} --format latex")
    assert "trials: Vanilla 1, GHI 3" in shown.partition(r"\caption")[2]
    assert "different numbers of trials" in shown
    assert api.compare("ghi", "vanilla", best_on_dev=True)["diff"][0] == 10


@pytest.mark.parametrize(
    ("fields", "message"),
    [({"n_dev": 0}, "needs a dev split"), ({"n_dev": 7}, "different dev splits"), ({"dataset": "mams"}, "no run on")],
)
def test_trials_that_dev_cannot_rank_are_refused(fields, message):
    save_trial(60, 60)
    save_trial(70, 70, changes={"top_k": 2}, **fields)
    result = cli("table --best-on-dev")
    assert (result.exit_code, message in result.stderr) == (2, True)


def test_a_setting_of_a_users_model_is_shown_as_an_ablation():
    mine = {"model": "mine:Mine", "model_source": "abc", "settings": {"gate": True, "lr": 1}}
    save_seeds(80, 81, **mine)
    save_seeds(70, 71, **mine, changes={"gate": False})
    save_seeds(60, 61, **mine, changes={"gate": False, "lr": 2})
    assert [cell["diff"] for cell in accuracies("--models mine:Mine --ablations")] == [-10, None, None]
    shown = text("--ablations --rename mine:Mine=Ours --rename 'mine:Mine gate=false lr=1=w/o gate' --format markdown")
    assert "| w/o gate | <ins>70.50</ins> ± 0.71 (-10.00" in shown
    assert "| Ours gate=True lr=1 |" in shown


def claimed(options):
    return json.loads(cli(f"claim {options} --format json").stdout)


def test_the_check_value_of_a_claim():
    found = claimed("main/rest14 86.9 86.1 --std 0.8")
    half = 1.959964 * (250 / 1119 + 2 * 0.64) ** 0.5
    assert [found[field] for field in ("diff", "diff_low", "diff_high")] == pytest.approx([0.8, 0.8 - half, 0.8 + half])
    assert (found["finding"], found["lead_in_items"]) == ("undecided", 9)
    assert api.claim("main/rest14", 86.9, 86.1)["std"] == pytest.approx([0.8, 0.8], abs=0.01)
    shown = " ".join(cli("claim main/rest14 86.9 86.1").stdout.split())
    assert all(part in shown for part in ("9 of 1,119 items", "+0.8 ± 2.4", "Assumed", "2.4 points or more", "Ask the"))


def test_a_claim_with_a_deterministic_side_says_that_its_interval_is_narrow():
    options = "full/laptop14 69 75 --runs 1,5 --std 0,0.6"
    assert claimed(options)["diff_high"] + 6 == pytest.approx(
        1.974 * (250 / 638 + 0.072) ** 0.5, abs=0.005
    )  # t, 166 df
    assert "three times as wide" in " ".join(cli(f"claim {options}").stdout.split())


def test_a_claim_with_runs_and_spreads_for_each_side():
    found = claimed("main/laptop14 85 82 --runs 5,10 --std 0.5,1")
    assert found["diff_high"] - 3 == pytest.approx(1.973 * (250 / 632 + 0.05 + 0.1) ** 0.5, abs=0.005)  # t, 171 df
    assert (found["finding"], claimed("main/laptop14 78 85")["finding"]) == ("gain", "loss")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("main 86 85", "Name one data set"),
        ("main/rest14 0.869 0.861", "in percent"),
        ("main/rest14 nan 85", "in percent"),
        ("main/rest14 86 85 --runs 0", "--runs takes"),
        ("main/rest14 86 85 --std a", "Cannot read --std"),
        ("main/rest14 86 85 --std=-1", "--std takes"),
        ("ise/rest14 86 85", "scored by slice"),
    ],
)
def test_a_claim_that_cannot_be_judged(options, message):
    result = cli(f"claim {options}")
    assert (result.exit_code, message in result.stderr) == (2, True), result.stderr


def test_a_trial_with_failed_seeds_counts_and_loses():
    for dataset in ("rest14", "mams"):
        save_trial(60, 60, dataset=dataset)
    save_run(90, dev=90, changes={"top_k": 2})
    save_failure(2, changes={"top_k": 2})
    save_failure(1, changes={"top_k": 2}, dataset="mams")
    assert {(cell["label"], cell["n_trials"]) for cell in accuracies("--best-on-dev")} == {("ghi top_k=4", 2)}


def test_trials_that_lost_are_no_other_rows_and_an_ablation_says_what_it_lost():
    save_trial(60, 60)
    save_trial(70, 70, changes={"top_k": 2})
    save_trial(50, 50, model="vanilla")
    assert api.compare("ghi", "vanilla", best_on_dev=True)["other_rows"][0] == 0
    save_trial(50, 50, preset="ghi-no-adaptive")
    assert "No difference is given for ghi-no-adaptive" in " ".join(text("--best-on-dev").split())


def test_a_third_model_counts_once_if_dev_can_choose_among_its_trials():
    save_trial(70, 70)
    save_trial(50, 50, model="vanilla")
    for top_k in (2, 3, 5):
        save_trial(50 + top_k, 60, model="mlfm", changes={"top_k": top_k})
    assert [api.compare("ghi", "vanilla", best_on_dev=best)["other_rows"][0] for best in (False, True)] == [3, 1]
    for top_k in (2, 3):
        save_trial(50, 60, model="dagcn", changes={"top_k": top_k}, n_dev=0)
    assert api.compare("ghi", "vanilla", best_on_dev=True)["other_rows"][0] == 3


def test_a_deterministic_systems_seed_numbers_do_not_matter_overall():
    for seed, dataset in enumerate(("rest14", "mams"), 1):
        save_run(30 + seed * 2, seed, dataset=dataset, model="majority", encoder=None, deterministic=True)
    assert overall()["majority"]["mean"] == 33
