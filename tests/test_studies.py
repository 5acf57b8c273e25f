"""Study files: running them, checking them, and writing them from a results folder."""

import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from absa_bench import api
from absa_bench.api.built_in_items import find_items
from tests.helpers import ROOT, cli, table_cells
from tests.made_up_runs import save_seeds

STUDY = """
[defaults]
seeds = 2

[[run]]
suite = "demo"
models = ["majority"]

[[run]]
suite = "demo"
models = "majority"
settings = { train_fraction = [0.1, 1] }
folder = "shares"

[[table]]
output = "out/main.tex"

[[table]]
select = "last"
output = "out/main.json"

[[table]]
folder = "shares"
output = "out/shares.csv"

[[plot]]
kind = "sweep"
folder = "shares"
output = "out/shares.pdf"
"""


@pytest.fixture(autouse=True)
def own_imports(monkeypatch):
    for name in ("path", "meta_path"):
        monkeypatch.setattr(sys, name, [*getattr(sys, name)])


def test_a_study_is_run_once_and_checked():
    Path("study.toml").write_text(STUDY, "utf-8-sig")
    assert cli("study study.toml --dry-run").exit_code == 0
    assert not Path("results").exists()
    assert (
        "run 2: majority train_fraction=0.1, demo: no stored run of seeds 1, 2"
        in cli("study study.toml --check").stdout
    )

    result = api.study("study.toml", results="mine")
    assert (len(result.written), result.faults) == (4, [])
    assert [len(table_cells(f"--results {folder}")) for folder in ("mine", "mine/shares")] == [2, 4]
    assert cli("study study.toml --results mine").stderr.count("Train     nothing") == 2
    assert cli("study study.toml --results mine --check").exit_code == 0
    assert cli("study study.toml --results mine --check --seeds 3").exit_code == 1

    for name in ("main.tex", "main.json", "shares.csv"):
        file = Path("out", name)
        written = file.read_text()
        file.write_text(written.replace("37.7", "39.7"))
        assert {fault.split(":")[0] for fault in api.study("study.toml", results="mine", check=True).faults} == {
            str(file)
        }
        file.write_text(written)


@pytest.mark.parametrize("suffix", ["pdf", "svg", "png"])
def test_a_figure_fails_the_check_once_its_runs_or_options_change(suffix):
    study = f'[[plot]]\nkind = "curves"\noutput = "a.{suffix}"\n'
    Path("study.toml").write_text(study)
    save_seeds(80)
    assert [cli(f"study study.toml {option}").exit_code for option in ("--check", "", "--check")] == [1, 0, 0]
    Path("other.toml").write_text(study + 'metric = "macro_f1"')
    assert cli("study other.toml --check").exit_code == 1
    save_seeds(81)
    assert cli("study study.toml --check").exit_code == 1


@pytest.mark.parametrize(
    ("addition", "messages"),
    [
        (
            '[[run]]\nsuite = "demo"\nmodel = "ghi"\nseeds = true\nlimit = "few"',
            ["run 3: Unknown option 'model'", "Bad limit"],
        ),
        ('[[run]]\nsuite = "dmeo"\nmodels = "majorty"', ["run 3: Unknown suite", "run 3: Unknown model"]),
        ('[[run]]\nsuite = "demo"\nmodels = "majority"\nsettings = { epochs = 0 }', ["epochs=0"]),
        ('[[table]]\nmodels = "ghi"\noutput = "a.md"', ["table 4: No run in this study matches"]),
        ('[[table]]\nbaseline = "vanilla"\noutput = "a.md"', ["table 4: No run of this study gives vanilla"]),
        ('[[table]]\nfolder = "sahres"\noutput = "a.md"', ["No run is planned or stored in results/sahres"]),
        (
            '[[table]]\noutput = "out/main.tex"\n[[table]]\nselect = "best"\noutput = "b.md"',
            ["written twice", "Bad select"],
        ),
        ('[[table]]\noutput = "study.toml/a.md"', ["Cannot write"]),
        ('[[plot]]\nkind = "curves"\noutput = "a.jpg"\n[[table]]', ["must end in .pdf", "output is missing"]),
        ('[[predict]]\nruns = "majority"\ntext = "a"\naspect = "a"\noutput = "a.md"', ["keeps its weights"]),
        ('[[plot]]\nkind = "sweep"\nsetting = "lr"\nfolder = "shares"\noutput = "a.png"', ["vary: train_fraction"]),
        ('[[plot]]\nkind = "differences"\noutput = "a.png"', ["needs a baseline"]),
        ('[[plot]]\nkind = "arts"\noutput = "a.png"', ["in the suite arts"]),
        ('[[plot]]\nkind = "curves"\nseed = 9\noutput = "a.png"', ["has seed 9"]),
        ("[[runs]]", ["Did you mean 'run'"]),
        ("seeds = ", ["not valid TOML"]),
    ],
)
def test_nothing_runs_until_the_whole_file_is_sound(addition, messages):
    Path("study.toml").write_text(f"{STUDY}\n{addition}\n")
    result = cli("study study.toml")
    assert (result.exit_code, [each for each in messages if each not in result.stderr]) == (2, []), result.stderr
    assert not Path("results").exists()


def test_a_problem_that_runs_share_is_told_once_with_all_of_them():
    Path("study.toml").write_text(
        '[defaults]\nsuite = "demo"\n'
        '[[run]]\nmodels = "majorty"\n'
        '[[run]]\nmodels = "majority"\nrecipe = "qiuck"\n'
        '[[run]]\nmodels = "majorty"\nseeds = 2\n'
    )
    result = cli("study study.toml")
    told = [line.partition(" '")[0] for line in result.stderr.splitlines()]
    assert result.exit_code == 2
    assert told == ["Error: 2 problems:", "- run 1, run 3: Unknown model", "- run 2: Unknown recipe"]


def test_a_stranger_repeats_a_released_folder_and_is_told_what_differs(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "tests/released/b2a1df8", "author")
    monkeypatch.chdir("author")
    assert "made elsewhere: llm" in cli("study --from results --output study.toml").stderr
    assert str(tmp_path) not in Path("study.toml").read_text()
    assert cli("study study.toml --check").exit_code == 0
    assert api.study("study.toml", dry_run=True).differences[0].startswith("absa-bench is ")
    assert "Time " not in cli("study study.toml").stderr

    shutil.copytree(".", "../stranger", ignore=shutil.ignore_patterns("results"))
    monkeypatch.chdir("../stranger")
    monkeypatch.setenv("ABSA_BENCH_CACHE", str(tmp_path / "another cache"))
    os.renames("train.csv", "data/renamed.csv")

    def differences():
        found = api.study("study.toml", dry_run=True).differences
        return [each for each in found if each.split()[0] not in ("absa-bench", "torch", "transformers")]

    assert differences() == []
    Path("test.csv").write_text("".join(Path("test.csv").read_text().splitlines(keepends=True)[:-1]))
    Path("mine.py").write_text(Path("mine.py").read_text().replace("= 0.1", "= 0.2"))
    Path("encoder/config.json").write_text(Path("encoder/config.json").read_text().replace("1e-12", "1e-10"))
    assert {re.sub(r" is \w+ here.*", "", each) for each in differences()} == {
        "The SHA-256 of the test file of reviews",
        "The hash of the code of mine:Mine",
        "The revision of the encoder local:encoder",
    }


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("mine.py", "= 0.1", "= 0.2"),
        ("test.csv", "positive", "neutral"),
        ("study.toml", "epochs = [", "epohcs = ["),
        ("study.toml", "[run.settings]", "[run.settings]\nwarmpu = 0.5"),
        ("study.toml", "[run.settings]", "[run.settings]\nclip = []"),
        ("study.toml", "[run.settings]", "[run.settings]\ncheckpoint = 'last'"),
        ("study.toml", 'name = "reviews"', 'name = "reviews"\nkeep_weights = true'),
        ("study.toml", '"quick"', '"fair"'),
        ("table.json", '"mean"', '"average"'),
    ],
)
def test_a_check_fails_once_the_study_is_not_what_is_stored(file, old, new):
    shutil.copytree(ROOT / "tests/released/b2a1df8", ".", dirs_exist_ok=True)
    Path("study.toml").write_text(api.study_from("results") + '\n[[table]]\noutput = "table.json"\n')
    shutil.copy("written/table.json", ".")
    assert cli("study study.toml --check").exit_code == 0
    Path(file).write_text(Path(file).read_text().replace(old, new))
    assert cli("study study.toml --check").exit_code != 0


def test_a_written_study_trains_the_same_runs_again(tiny_bert):
    shutil.copytree(tiny_bert.folder, "enc")
    for split in ("train", "test"):
        items = api.show("demo", split).query("label != 'neutral'").head(30)
        items.assign(label=(items["label"] == "positive").astype(int)).to_csv(f"my-{split}.csv", index=False)
    shared = {"encoders": "./enc", "recipe": "fair", "seeds": [4]}
    api.run("demo", "mlfm,ghi-no-bias", settings={"epochs": 1, "head_lr": None}, limit=20, **shared)
    api.run(
        models="aspect-mean", train="my-train.csv", test="my-test.csv", labels={0: "negative", 1: "positive"}, **shared
    )
    api.study_from("results", "study.toml")
    assert api.study("study.toml", results="again") == api.studies.StudyResult()
    assert table_cells("--results again") == table_cells()


def test_the_shipped_study_is_that_of_the_shipped_runs():
    assert cli("study reference --results reference --check").exit_code == 0
    assert cli("study reference --results reference --check --seeds 6").exit_code == 1
    written = tomllib.loads(cli("study --from reference").stdout)
    assert sum(len(run["datasets"]) * len(run["seeds"]) for run in written["run"]) == 105
    assert written["defaults"] == {"parser": "spacy:en_core_web_md"}


def labelled_rows(latex):
    """Of the first table."""
    body = latex.partition(r"\midrule")[2].partition(r"\bottomrule")[0]
    return len(re.findall(r"(?m)^[^\s&].* & ", body))


@pytest.mark.slow(offline=True)
def test_the_papers_studies_work_at_toy_size(stand_ins):
    for name in ("ghi", "mambaforgcn"):
        text = (ROOT / f"studies/{name}.toml").read_text("utf-8")
        # The toy test sets have six items.
        Path("toy.toml").write_text(re.sub(r"test-(\d+)-0", lambda found: f"test-{int(found[1]) % 6}-0", text), "utf-8")
        for check in ("", "--check"):
            result = cli(f"study toy.toml --seeds 1 --set epochs=1 --set precision=float32 {check}")
            assert result.exit_code == 0, result.output
    written = {path.stem: path.read_bytes() for path in Path("results/paper").iterdir()}
    assert set(written) == {
        *(f"ghi-table-{number}" for number in (1, 2, 3, 4, 5, 7)),
        *(f"ghi-figure-{number}" for number in (4, 5, "5-rest14", "8-k", "8-m", "8-l")),
        *(
            f"mambaforgcn-{part}"
            for part in ("table-2", "table-3", "table-4", "table-4-rest14", "table-4-laptop14", "figure-2")
        ),
        "arts-strategies",
    }
    assert all(content.startswith((b"%PDF", b"% Needs")) for content in written.values())
    rows = [labelled_rows(written[name].decode()) for name in sorted(written) if "table" in name]
    assert rows == [1, 10, 5, 2, 2, 2, 5, 4, 2, 1, 2]


@pytest.mark.slow
def test_the_papers_cases_are_the_items_that_they_name():
    text = "".join((ROOT / f"studies/{name}.toml").read_text("utf-8") for name in ("ghi", "mambaforgcn"))
    items = find_items(re.findall(r"main/\w+/test-[\d-]+", text))
    aspects = ["Startup times", "food", "madonna", ", paris hilton", "people", "waitress 's", "Performance"]
    assert [item.aspect for item in items] == aspects


@pytest.mark.parametrize(
    ("words", "status", "calls"),
    [
        (
            ["paper", "--parser", "spacy:a b"],
            1,
            [["study", name, "--parser", "spacy:a b"] for name in ("ghi", "mambaforgcn")],
        ),
        (["reference", "--dry-run"], 0, [["study", "reference", "--results", "results/reference", "--dry-run"]]),
        (["demo"], 1, [["run", "--suite", "demo", "--models", "vanilla,aspect-mean,ghi,mambaforgcn"]]),
        (
            ["demo", "--models", "mlfm"],
            0,
            [
                ["run", "--suite", "demo", "--models", "mlfm"],
                ["report", "--suite", "demo", "--results", "results", "--output", "results/demo.html"],
            ],
        ),
        *(
            (
                ["demo", "--models", "mlfm", *words],
                0,
                [
                    ["run", "--suite", "demo", "--models", "mlfm", *words],
                    ["report", "--suite", "demo", "--results", "a b", "--output", "a b/demo.html"],
                ],
            )
            for words in (["--results", "a b"], ["--results=a b"])
        ),
        (["demo", "--models", "mlfm", "--dry-run"], 0, [["run", "--suite", "demo", "--models", "mlfm", "--dry-run"]]),
    ],
)
def test_run_all_calls_just_these_commands(words, status, calls, stub_clone):
    result = subprocess.run(["./run_all.sh", *words], capture_output=True, text=True, check=False)
    assert (result.returncode, [json.loads(line) for line in result.stdout.splitlines()]) == (status, calls)


def test_run_all_installs_again_once_a_copy_has_replaced_its_links(stub_clone):
    def installs():
        return b"Installing" in subprocess.run(["./run_all.sh", "setup"], capture_output=True, check=True).stderr

    links = Path(".venv/lib/python3.11/site-packages/__editable__.absa_bench-0.2.0.pth")
    links.parent.mkdir(parents=True)
    links.touch()
    Path("build").mkdir()
    assert [installs(), installs()] == [True, False]
    links.unlink()
    assert installs()


@pytest.fixture
def stub_clone(tmp_path):
    """A copy whose environment is a stub that records what it is asked to do, and fails wherever GHI is named."""
    for name in ("harness", "models", "baselines", "suites", "studies", "results/reference", ".venv/bin"):
        (tmp_path / name).mkdir(parents=True)
    for name in ("run_all.sh", "pyproject.toml", "constraints.txt"):
        shutil.copy(ROOT / name, tmp_path)
    recorder = f"#!{sys.executable} -S\nimport json, sys\nprint(json.dumps(sys.argv[1:]))\n"
    recorder += "sys.exit('ghi' in str(sys.argv[1:]))"
    for name, script in {
        "activate": "PATH=$PWD/.venv/bin:$PATH",
        "pip": "",
        "python": "",
        "absa-bench": recorder,
    }.items():
        (tmp_path / ".venv/bin" / name).write_text(script)
        (tmp_path / ".venv/bin" / name).chmod(0o755)
