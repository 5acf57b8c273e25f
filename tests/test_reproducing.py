"""Every command of docs/reproducing.md, at toy size."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from tests.helpers import ROOT, cli

COMMANDS = re.findall(r"^absa-bench (.*)", (ROOT / "docs/reproducing.md").read_text(), re.MULTILINE)


def labelled_rows(latex):
    """Of the first table."""
    body = latex.partition(r"\midrule")[2].partition(r"\bottomrule")[0]
    return len(re.findall(r"(?m)^[^\s&].* & ", body))


def test_every_command_works(stand_ins):
    for command in COMMANDS:
        result = cli(re.sub("^run", "run --seeds 1 --set epochs=1 --set precision=float32", command))
        assert result.exit_code == 0, f"{command}\n{result.stderr}"
    written = {path.stem: path.read_bytes() for path in Path("results/paper").iterdir()}
    assert set(written) == {
        *(f"ghi-table-{number}" for number in (1, 2, 3, 4, 5, 7)),
        *(f"ghi-figure-{number}" for number in (4, 5, "8-k", "8-m", "8-l")),
        *(f"mambaforgcn-{part}" for part in ("table-2", "table-3", "table-4", "figure-2")),
        "arts-strategies",
    }
    assert all(content.startswith((b"%PDF", b"% Needs")) for content in written.values())
    assert [labelled_rows(written[name].decode()) for name in sorted(written) if "table" in name] == [
        1,
        10,
        5,
        2,
        2,
        2,
        5,
        4,
        2,
    ]


def test_run_all_paper_runs_just_those_commands(tmp_path):
    """In a copy whose environment is a stub that records what it is asked to do."""
    for name in ("harness", "models", "baselines", "suites", "results/reference", ".venv/bin"):
        (tmp_path / name).mkdir(parents=True)
    shutil.copytree(ROOT / "docs", tmp_path / "docs")
    for name in ("run_all.sh", "pyproject.toml", "constraints.txt"):
        shutil.copy(ROOT / name, tmp_path)
    recorder = (
        f"#!{sys.executable} -S\nimport json, sys\nprint(json.dumps(sys.argv[1:]))\nsys.exit('dagcn' in str(sys.argv))"
    )
    for name, script in {
        "activate": "PATH=$PWD/.venv/bin:$PATH",
        "pip": "",
        "python": "",
        "absa-bench": recorder,
    }.items():
        (tmp_path / ".venv/bin" / name).write_text(script)
        (tmp_path / ".venv/bin" / name).chmod(0o755)

    result = subprocess.run(
        ["./run_all.sh", "paper", "--parser", "spacy:a b"], capture_output=True, text=True, check=False
    )
    assert result.returncode == 1  # Table 2 failed, and the rest went on
    calls = [json.loads(line) for line in result.stdout.splitlines()]
    assert [[word for word in call if word not in ("--parser", "spacy:a b")] for call in calls] == [
        *map(shlex.split, COMMANDS)
    ]
    assert all(("spacy:a b" in call) == (call[0] != "table") for call in calls)
