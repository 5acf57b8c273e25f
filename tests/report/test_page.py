"""What `report` writes. test_page_in_browser.py has what the page then does."""

import html
import re
import tomllib
from pathlib import Path

import pandas as pd
import pytest

from absa_bench import api
from absa_bench.suites import SUITES
from absa_bench.suites.credits import OF_DATASETS
from tests.helpers import cli
from tests.made_up_runs import save_failure, save_run, save_seeds
from tests.report.pages import MARKUP, OWN_FILES, data_of, import_demo_votes, run_on_markup


def words(page, section):
    (part,) = re.findall(f'<section id="{section}".*?</section>', page, re.DOTALL)
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", part)).split())


def test_the_command_writes_what_the_function_returns():
    save_seeds(80, 82)
    result = cli("report --output out/report.html")
    assert (result.exit_code, result.stdout) == (0, "")
    assert Path("out/report.html").read_text("utf-8") == api.report()


def test_findings_name_the_leader_and_the_significant_differences():
    save_seeds(60, 61, 62, model="vanilla")
    save_seeds(90, 91, 92)
    save_seeds(60, 62, 61, model="mlfm")
    save_seeds(30, 31, 32, model="dagcn")
    said = words(api.report(baseline="vanilla"), "scores")
    assert "Highest mean accuracy: GHI on Rest14 (91.00)." in said
    assert "Against Vanilla, 3 tests of accuracy found a gain in 1 (GHI on Rest14)" in said
    assert "and a loss in 1 (DAGCN on Rest14)." in said
    assert "GHI. Rest14: +30.00, a gain." in said
    assert "No difference is tested here" in words(api.report(), "scores")


def test_the_plot_draws_each_interval_to_the_scale_of_its_axis():
    save_seeds(60, 61, 62, model="vanilla")
    save_seeds(90, 91, 95)
    plot = re.findall('<figure class="differences">.*?</figure>', api.report(baseline="vanilla"), re.DOTALL)[0]
    (start, first), *_, (end, last) = re.findall(r'<text x="([\d.]+)%" y="75%">(.*?)<', plot)
    assert (float(start), float(end)) == (0, 100)
    places = re.search(r'<line x1="([\d.]+)%" x2="([\d.]+)%".*?cx="([\d.]+)%"', plot, re.DOTALL).groups()
    drawn = [float(first) + float(place) / 100 * (float(last) - float(first)) for place in places]
    cell = api.table(baseline="vanilla").query("model == 'ghi' and metric == 'accuracy'").iloc[0]
    assert drawn == pytest.approx([cell["diff_low"], cell["diff_high"], 31], abs=0.01)


def test_no_text_leaves_out_every_sentence_and_aspect_but_no_slice():
    votes = import_demo_votes(seeds=1)
    whole, bare = api.report(), api.report(no_text=True)
    assert ["".join(parts) for parts in data_of(whole)["demo/demo"]["texts"]] == list(votes.query("model == 'a'").text)
    long_words = {word for text in votes["text"] for word in re.findall("[a-z]{9,}", text)}
    save_seeds(80, root="other")
    fixed_parts = api.report(results="other") + words(bare, "scores") + words(bare, "repeat")
    assert {word for word in long_words if word in whole and word not in fixed_parts}
    assert {word for word in long_words if word in bare and word not in fixed_parts} == set()
    assert data_of(bare)["demo/demo"]["slices"] == data_of(whole)["demo/demo"]["slices"]


def test_data_that_is_not_at_hand_is_named_in_the_page_and_the_terminal():
    save_seeds(80, 82)
    result = cli("report --output report.html")
    page = Path("report.html").read_text("utf-8")
    for said in (result.stderr, words(page, "slices"), data_of(page)["main/rest14"]["why_no_text"]):
        assert "absa-bench data fetch main" in said


def test_a_users_text_is_never_markup_in_the_file():
    run_on_markup()
    page = api.report(slice_column="shop", **OWN_FILES)
    assert (page.count("<script"), page.count("<img"), page.count("<!--")) == (2, 0, 0)
    test_set = data_of(page)["mine/mine"]
    assert test_set["texts"][0][:2] == [f"{MARKUP} The ", "soup"]
    assert test_set["slices"][-1] == {"name": f"shop={MARKUP}", "items": [0, 1, 2]}


def test_a_setting_is_never_markup_in_the_file():
    save_seeds(80, 81, changes={"prompt": MARKUP})
    save_seeds(70, 71, model="vanilla")
    page = api.report(baseline="vanilla")
    assert (page.count("<script"), page.count("<img"), page.count("<!--")) == (2, 0, 0)
    assert f"GHI prompt={MARKUP}" in words(page, "scores")


def test_votes_are_joined_by_id_whatever_the_stored_order():
    save_run(30, model="vanilla")
    save_run(80)
    (file,) = Path("results/ghi").rglob("predictions.parquet")
    pd.read_parquet(file)[::-1].to_parquet(file, index=False)
    test_set = data_of(api.report())["main/rest14"]
    _, ghi = test_set["models"]
    agrees = [vote == gold for vote, gold in zip(ghi["votes"][0], test_set["gold"], strict=True)]
    assert agrees == ghi["right"] == [int(item_id) < 80 for item_id in test_set["ids"]]


def test_the_shipped_vanilla_is_called_nearly_blind():
    said = words(api.report(results="reference", suite="full", datasets="laptop14", models="vanilla,ghi"), "scores")
    assert "most mixed sentences: Vanilla on Laptop14 (92%)." in said


def test_rows_with_other_items_get_a_test_set_of_their_own():
    save_seeds(80, 82)
    save_run(20, items=40, model="vanilla", limit=40)
    found = {len(each["ids"]): [model["name"] for model in each["models"]] for each in data_of(api.report()).values()}
    assert found == {100: ["GHI"], 40: ["Vanilla limit=40"]}


def test_rows_that_differ_only_in_encoder_or_recipe_have_names_of_their_own():
    for fields in ({}, {"encoder": "bert"}, {"recipe": "paper"}):
        save_run(80, **fields)
    names = {model["name"] for model in data_of(api.report())["main/rest14"]["models"]}
    assert names == {"GHI on MiniLM (quick)", "GHI on BERT-base (quick)", "GHI on MiniLM (paper)"}


@pytest.mark.parametrize(("select", "point", "right"), [(None, 0, 80), ("test", 1, 85), ("last", 2, 82)])
def test_votes_and_curves_follow_the_checkpoint_rule(select, point, right):
    save_run(80)
    (model,) = data_of(api.report(select=select))["main/rest14"]["models"]
    assert (model["curves"][0]["chosen"], sum(model["right"])) == (point, right)


def test_it_cites_and_repeats_only_what_it_shows():
    save_seeds(80, 82, variant="full", source_hashes={"train": "f00d" * 16})
    save_seeds(70, 72, model="dagcn", dataset="mams")
    page = api.report(suite="arts")
    said = words(page, "repeat")
    for fact in ("Pontiki", "Xing", "zhijing-jin/ARTS_TestSet", "Du et al.", "all-MiniLM", "top_k=4", "f00d" * 16):
        assert fact in said
    assert "Jiang" not in said and "DAGCN" not in said
    study = tomllib.loads(html.unescape(re.search("<pre.*?>(.*?)</pre>", page, re.DOTALL)[1]))
    assert [(run["models"], run["datasets"], run["seeds"]) for run in study["run"]] == [(["ghi"], ["rest14"], [1, 2])]


def test_every_built_in_data_set_has_its_credit():
    assert OF_DATASETS.keys() == {dataset.name for suite in SUITES.values() for dataset in suite.datasets}


def test_failed_seeds_are_named_and_alone_are_refused():
    save_failure(2)
    with pytest.raises(api.BenchError, match="None of these runs has finished"):
        api.report()
    save_run(80)
    said = words(api.report(), "scores")
    assert "The runs of GHI have faults" in said and "seed 2 failed (the loss is not finite)" in said


def test_another_suffix_is_refused():
    save_run(80)
    result = cli("report --output report.pdf")
    assert (result.exit_code, Path("report.pdf").exists()) == (2, False)
    assert "must end in .html" in result.stderr
