"""Tables that go into a paper as they are, and still pass their check once they are restyled."""

import re
import subprocess
from pathlib import Path

import pytest

from absa_bench.suites import SUITES
from tests.helpers import ROOT, cli
from tests.made_up_runs import save_failure, save_run, save_seeds
from tests.report.test_table import accuracies, text


@pytest.fixture(autouse=True)
def runs(isolated):
    shared = {"encoder": "bert", "n_cut": {"test": 2}, "n_parameters": 110_000_000, "items_per_second": 250}
    for model, rights in {"vanilla": (60, 62, 50), "ghi": (90, 92, 91), "mambaforgcn": (70, 71, 73)}.items():
        save_seeds(*rights, model=model, **shared)


def test_latex_has_printed_names_a_label_and_two_sentences():
    cli("table --baseline vanilla --rename ghi=Ours --output main_results.tex")
    scores, differences = Path("main_results.tex").read_text().split("\n\n")
    assert re.findall(r"(?m)^(\w+) &", scores) == ["Model", "Vanilla", "Ours", "MambaForGCN"]
    assert all(part in scores for part in ("{Rest14}", "BERT-base", r"\begin{table}[", r"\label{tab:main-results}"))
    assert all(part in differences for part in (r"\begin{table*}", r"\label{tab:main-results-2}", "a gain"))
    captions = re.findall(r"\\caption\{(.*)\}", scores + differences)
    assert [len(re.findall(r"\.(?: |$)", caption)) for caption in captions] == [2, 2]
    assert "--rename changes nothing for 'gih'" in cli("table --rename gih=Ours").stderr


def test_a_fault_keeps_its_mark_and_a_fact_goes_into_a_comment():
    save_failure(4, encoder="bert")
    latex = cli("table --baseline vanilla --format latex").stdout
    comments, printed = (
        "\n".join(line for line in latex.splitlines() if line.startswith("%") == wanted) for wanted in (True, False)
    )
    for fact in ("2 of Rest14 test", "seed 3 of Vanilla"):
        assert (comments.count(fact), printed.count(fact)) == (1, 0)
    assert printed.count("seed 4 failed") == 1
    assert re.findall(r"(?m)^(\w+) & [^&]*\d!\}", printed.partition(r"\caption")[0]) == ["GHI"]
    assert [(cell["n_cut"], cell["flags"]) for cell in accuracies("--models vanilla")] == [
        ({"test": 2}, ["outlier-seed"])
    ]


def test_costs():
    save_run(80, model="mlfm", encoder="bert", device="cuda: H100", precision="bf16")
    cell = accuracies("--costs --models ghi")[0]
    assert [cell[field] for field in ("n_parameters", "train_seconds", "items_per_second")] == [110_000_000, 1, 250]
    assert "n_parameters" not in accuracies()[0]
    assert re.search(
        r"GHI \| 110.0 \| 1 \| 250 \|.*on cpu \(1 thread, float32\)\.", text("--costs --models ghi --format markdown")
    )
    assert "differ in hardware" in text("--costs")


def test_published_rows_obey_the_filters():
    figures = [cell for cell in accuracies("--published --encoders bert --models ghi") if cell["published_in"]]
    assert [(cell["model"], cell["encoder"], cell["dataset"]) for cell in figures] == [("GHI", "bert", "rest14")]


def swapped(first, second):
    return lambda written: written.replace(first, "\0").replace(second, first).replace("\0", second)


def replaced(old, new):
    return lambda written: re.sub(old, new, written)


@pytest.mark.parametrize("name", ["t.tex", "t.md"])
@pytest.mark.parametrize(
    ("edit", "passes"),
    [
        (replaced(r"(?m)^(\| )?GHI(?= +[&|])", r"\1Ours"), True),
        (replaced(r"(?m)^(\| )?GHI(?= +[&|])", r"\1GHI (ours)"), True),
        (replaced(r"(?m)^(\| )?GHI(?= +[&|])", r"\1ghi"), True),
        (replaced(r"\\textbf\{(91.00)\}|\*\*(91.00)\*\*", r"\1\2"), True),
        (replaced(r"(?m)^.*KDGN.*\n", ""), True),
        (replaced(r"(?m)^(\| )?GHI(?= +[&|])", r"\1TextGT"), False),
        (replaced(r"(?m)^(\| )?GHI(?= +[&|])", r"\1Better than Vanilla"), False),
        (replaced(r"(?m)^(\| )?GHI(?= +[&|])", r"\1GHI top-k 8"), False),
        (swapped("MambaForGCN ", "Vanilla "), False),
        (swapped("Acc ", "F1 "), False),
        (replaced("Rest14", "Laptop14"), False),
        (replaced("BERT-base", "RoBERTa-base"), False),
        (replaced(r"\\\*|\{\*\}", ""), False),
        (replaced("a gain", "a loss"), False),
        (replaced("a gain", "no gain"), False),
        (replaced(r"\\\*|\{\*\}", r"\g<0>***"), False),
        (replaced(r"(?<=\d)(?=\)|\\\*|\{\*\})", "\N{BLACK STAR}"), False),
        (replaced("Rest14", "Restaurants"), True),
        (replaced("Rest14", "Laptops"), False),
        (replaced("Rest14", "Restaurant 15"), False),
        (replaced("85.79", "85.97"), False),
        (replaced(r"(?m)^(\| )?MambaForGCN +[&|].*\n", ""), False),
    ],
)
def test_an_edit_passes_only_if_every_number_still_belongs_to_its_row(name, edit, passes):
    file = Path(name)
    cli(f"table --baseline vanilla --published --output {name}")
    written = file.read_text()
    assert edit(written) != written
    file.write_text(edit(written))
    result = cli(f"table --baseline vanilla --check {name}")
    assert (result.exit_code == 0) == passes, result.output


@pytest.mark.parametrize(
    ("edit", "passes"),
    [
        (replaced(r"\\bottomrule", r"\\hline"), True),
        (replaced(r"(?m)\\\\$", r"\g<0>[2pt]"), True),
        (replaced(r"(?s)(\\end\{table\*?\}).*", r"\1"), True),  # without the differences
        (replaced(r"(?s)^.*?\\end\{table\*?\}", ""), False),  # without the scores
        (replaced(r"(?<=\d)\)", r"$^\\star$)"), False),
    ],
)
def test_edits_to_latex(edit, passes):
    save_seeds(70, 74, 72)
    save_seeds(70, 75, 70, model="vanilla")
    cli("table --baseline vanilla --output t.tex")
    written = Path("t.tex").read_text()
    assert edit(written) != written
    Path("t.tex").write_text(edit(written))
    assert (cli("table --baseline vanilla --check t.tex").exit_code == 0) == passes


@pytest.mark.parametrize("name", ["readme.md", "published.tex"])
def test_the_first_releases_tables_of_the_shipped_runs_pass(name):
    written = (ROOT / "tests/released/b2a1df8/written" / name).read_text("utf-8")
    options = "--results reference --suite main --datasets laptop14 --encoders bert --published --baseline vanilla"
    for content, status in ((written, 0), (written.replace("76.52", "76.25").replace("81.30", "81.03"), 1)):
        Path(name).write_text(content, "utf-8")
        assert cli(f"table --check {name} {options if name.endswith('.tex') else ''}").exit_code == status


@pytest.mark.slow
def test_the_main_ablation_and_cost_tables_compile_in_two_columns():
    for dataset in SUITES["main"].datasets:
        for first, model in enumerate(("vanilla", "dagcn", "textgt", "mlfm", "ghi"), 70):
            save_seeds(first, first + 2, first + 3, model=model, dataset=dataset.name)
        save_seeds(70, 71, 73, preset="ghi-no-adaptive", dataset=dataset.name)
    requests = {
        "main": "--baseline vanilla --overall",
        "ablation": "--models ghi --ablations --datasets rest14",
        "cost": "--costs --datasets rest14",
    }
    for name, options in requests.items():
        for action in ("--output", "--check"):
            assert cli(f"table --encoders minilm {options} {action} {name}.tex").exit_code == 0
    body = "".join(rf"See \ref{{tab:{name}}}.\input{{{name}}}" for name in requests)
    Path("paper.tex").write_text(
        rf"\documentclass[twocolumn]{{article}}\usepackage{{booktabs,graphicx}}\begin{{document}}{body}\end{{document}}"
    )
    for _ in range(2):
        log = subprocess.run(
            ["pdflatex", "-halt-on-error", "paper"], capture_output=True, text=True, check=True, input=""
        )
    assert [fault for fault in ("Overfull", "too large", "undefined", "multiply") if fault in log.stdout] == []


def test_a_caption_claims_no_more_seeds_than_each_cell_has():
    assert "over seeds 1, 2, 3, with" in text("--format markdown")
    for seed, said in {4: "between 1 and 3 seeds", 5: "between 2 and 3 seeds", 6: "3 seeds in each cell"}.items():
        save_run(80, seed, model="mlfm", encoder="bert")
        assert f"over {said}, with" in text("--format markdown")
