import csv
import io
import re
import subprocess
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from absa_bench.suites import SUITES
from tests.helpers import cli, table_cells
from tests.made_up_runs import save_failure, save_run

AWKWARD = "=a_b&c%d|[red]*x*<i>#$~^{"


def accuracies(options=""):
    return [cell for cell in table_cells(options) if (cell["slice"], cell["metric"]) == ("all", "accuracy")]


def text(options=""):
    return " ".join(cli(f"table {options}").stdout.split())


def save_all_of_main(first=80, **fields):
    for dataset in SUITES["main"].datasets:
        for seed, right in enumerate((first, first + 5), 1):
            save_run(right, seed, dataset=dataset.name, **fields)


def test_the_mean_and_spread_are_reported_never_the_best_seed():
    for seed, right in enumerate((80, 80, 81, 81, 88), 1):
        save_run(right, seed)
    (cell,) = accuracies()
    assert [*cell["scores"], cell["mean"], cell["std"]] == pytest.approx([80, 80, 81, 81, 88, 82, 11.5**0.5])
    assert (cell["suite"], cell["n_items"], cell["selection"], cell["flags"]) == ("main", 100, "dev", [])
    assert "82.00 ± 3.39" in text()
    assert "82.00 ± 3.39" in text("--format markdown")
    assert r"82.00{\scriptsize $\pm$3.39}" in text("--format latex")
    assert next(csv.DictReader(io.StringIO(cli("table --format csv").stdout)))["mean"] == "82.0"


def test_one_seed_has_no_spread():
    save_run(80)
    assert accuracies()[0]["std"] is None
    assert "±" not in text()


def test_test_selected_scores_appear_only_on_request_and_labelled():
    save_run(80)
    assert [(cell["selection"], cell["mean"]) for cell in accuracies() + accuracies("--select test")] == [
        ("dev", 80),
        ("test", 85),
    ]
    assert re.search(r"CHOSEN ON THE TEST SET.*3 evaluations", text("--select test"))
    assert "vs dev +5.00" in text("--select test")
    assert [cell["selection_gain"] for cell in accuracies() + accuracies("--select test")] == [None, 5]


def test_ise_and_arts_slices():
    save_run(42, variant="full")
    means = {(cell["suite"], cell["slice"], cell["metric"]): cell["mean"] for cell in table_cells()}
    assert means["ise", "implicit", "accuracy"] == means["full", "all", "accuracy"] == 42
    assert [means["arts", part, "accuracy"] for part in ("source", "revtgt", "revnon", "adddiff")] == [44, 44, 40, 40]
    assert means["arts", "all", "ars"] == 40
    assert "40.00 from 44.00" in text("--suite arts --format markdown")


@pytest.mark.parametrize(
    ("difference", "labels"),
    [
        ({"changes": {"top_k": 10}}, {"GHI top_k=4", "GHI top_k=10"}),
        ({"limit": 50}, {"GHI", "GHI limit=50"}),
        ({"model_version": 2}, {"GHI version=1", "GHI version=2"}),
        ({"encoder_revision": "def"}, {"GHI revision=abc", "GHI revision=def"}),
        ({"parser": "stanza:en"}, {"GHI parser=file", "GHI parser=stanza:en"}),
        ({"recipe": "paper"}, {"paper", "quick"}),
        ({"encoder": "bert"}, {"BERT-base", "MiniLM"}),
        ({"data_hashes": {"train": "other"}}, {"GHI fingerprint="}),
    ],
)
def test_runs_that_differ_never_share_a_cell(difference, labels):
    save_run(80)
    save_run(70, seed=2, **difference)
    assert sorted(cell["scores"] for cell in accuracies()) == [[70], [80]]
    table = "\n".join(line for line in cli("table --format markdown").stdout.splitlines() if line.startswith("|"))
    assert all(expected in table for expected in (*labels, "70.00", "80.00"))


def test_missing_failed_and_mixed_seeds_are_marked():
    for seed in (1, 2, 3):
        save_run(80, seed, model="vanilla", precision="bf16" if seed == 1 else "float32")
    save_run(80)
    save_failure(2)
    assert [cell["flags"] for cell in accuracies()] == [["mixed-precision"], ["failed-seed", "missing-seed"]]
    assert "80.00!" in text()
    assert "seed 2 failed (the loss is not finite); no run of seed 3" in text()
    save_run(80, 2)
    assert accuracies("--models ghi")[0]["flags"] == []


def test_the_last_checkpoint_is_labelled():
    save_run(80, n_dev=0)
    assert accuracies()[0]["selection"] == "last"
    assert "the last checkpoint" in text()


def test_filters_and_several_folders():
    save_run(70, model="vanilla", encoder="bert")
    save_run(71, model="vanilla")
    save_run(72, dataset="mams", root="other")
    save_run(71, model="vanilla", root="other")
    for options, expected in {
        "": [70, 71, 72],
        "--models bert": [70],
        "--encoders minilm --datasets rest14": [71],
    }.items():
        assert [cell["mean"] for cell in accuracies(f"--results results --results other {options}")] == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--results none", "no runs in none"),
        ("--models gih", "Did you mean 'ghi'"),
        ("--suite arts", "It holds: ghi on rest14"),
    ],
)
def test_an_empty_selection_is_an_error(options, message):
    save_run(80)
    result = cli(f"table {options}")
    assert (result.exit_code, message in result.stderr) == (2, True)


def test_no_number_is_cut_at_80_columns():
    save_all_of_main(changes={"a_setting_with_a_long_name": 0.001, "and_another_one": "value"})
    save_all_of_main(model="vanilla", first=70)
    output = cli("table --baseline vanilla --intervals --published").stdout
    assert max(map(len, output.splitlines())) <= 80
    assert output.count("82.50 ± 3.54") == 6
    assert "…" not in output


def test_names_stay_text():
    save_run(80, model=AWKWARD)
    assert AWKWARD in text()
    html = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(cli("table --format markdown").stdout)
    assert "=a_b&amp;c%d|[red]*x*&lt;i&gt;#$~^{</td>" in html
    assert next(csv.DictReader(io.StringIO(cli("table --format csv").stdout)))["model"] == "'" + AWKWARD


@pytest.mark.slow
def test_latex_compiles_and_fits_the_page():
    save_all_of_main(model=AWKWARD)
    for first, model in enumerate(("vanilla", "dagcn", "textgt", "mlfm", "ghi"), 70):
        save_all_of_main(first, model=model)
    save_run(80, variant="full")
    assert cli("table --baseline vanilla --intervals --published --output tables.tex").exit_code == 0
    Path("paper.tex").write_text(
        r"\documentclass[twocolumn]{article}\usepackage{booktabs,graphicx}\begin{document}Text.\input{tables}\end{document}"
    )
    log = subprocess.run(["pdflatex", "-halt-on-error", "paper"], capture_output=True, text=True, check=False, input="")
    assert log.returncode == 0, log.stdout
    assert "Overfull" not in log.stdout
    assert "too large" not in log.stdout
    page = subprocess.run(["pdftotext", "paper.pdf", "-"], capture_output=True, text=True, check=True).stdout
    assert "b&c%d|[red]*x*<i>#$" in page
    assert page.count("82.50") >= 6


def test_ablations_show_their_difference_from_the_full_model_trained_alike():
    save_run(80)
    save_run(90, encoder="bert", encoder_revision="other")
    save_run(77, preset="ghi-no-bias")
    save_run(60, preset="ghi-no-bias", changes={"top_k": 2})
    found = [(cell["mean"], cell["baseline"], cell["diff"]) for cell in accuracies("--models ghi --ablations")]
    assert found == [(90, None, None), (80, None, None), (60, None, None), (77, "ghi", -3)]
    assert "77.00 (-3.00)" in text("--format markdown")


def test_only_a_sweep_shows_dev_scores():
    save_run(80)
    assert "Dev Acc" not in text()
    save_run(75, changes={"top_k": 2})
    assert re.search(r"Dev Acc .* ghi top_k=2 minilm 65.00 75.00 .* ghi top_k=4 minilm 70.00 80.00", text())
