"""What `doctor` and `run` say about this machine, and what they load."""

from importlib.metadata import version

import pytest

from absa_bench import api
from absa_bench.devices.trial import Trial
from tests.helpers import cli, shell
from tests.made_up_machine import CU126, NO_KERNELS, describe_machine

GPUS = [
    Trial(device="cuda:0", name="Tesla V100", capability=(7, 0), fault=NO_KERNELS),
    Trial(device="cuda:1", name="Tesla T4", capability=(7, 5), free_memory=2_500_000_000),
]


def gaps():
    findings = api.doctor()
    return {(row.section, row.name): row.next_step for row in findings.itertuples() if row.next_step}


def test_version():
    assert cli("--version").stdout == f"absa-bench {version('absa-bench')}\n"


def test_an_empty_machine_gets_a_next_step_for_each_gap():
    found = gaps()
    assert found["encoders", "bert"] == "absa-bench data fetch demo --encoders bert"
    assert found["parsers", "stanza"] == "absa-bench data fetch demo --parser stanza"
    assert ("data", "main") in found
    assert ("data", "demo") not in found


def test_a_next_step_closes_its_gap(stand_ins):
    before = gaps()
    assert not {("encoders", "bert"), ("encoders", "glove"), ("parsers", "stanza")} & before.keys()
    assert cli(before["data", "main"].removeprefix("absa-bench ")).exit_code == 0
    assert ("data", "main") not in gaps()


def test_the_report_shows_devices_and_keeps_secrets(tmp_path, monkeypatch):
    describe_machine(monkeypatch, "echo 'Tesla V100, 7.0, 580.65.06'", "13.0", GPUS)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("HF_ENDPOINT", "http://me:secret@127.0.0.1")
    (tmp_path / "cache").write_text("a file in the way")
    report = " ".join(cli("doctor").stdout.split())
    assert f"cuda:0 Tesla V100 cannot be used: {NO_KERNELS} -> Run: {CU126}" in report
    assert "cuda:1 Tesla T4, trains in float32, 2.5 GB free" in report
    assert "~/cache cannot be written -> Set ABSA_BENCH_CACHE" in report
    assert f"transformers {version('transformers')}" in report
    assert "secret" not in report
    assert str(tmp_path) not in report


def test_run_says_which_devices_it_uses_and_why_not_the_others(tiny_bert, monkeypatch):
    describe_machine(monkeypatch, "echo 'Tesla V100, 7.0, 580.65.06'", "13.0", GPUS)
    monkeypatch.setattr("absa_bench.runner.resources.usable_cores", lambda: 8)
    said = cli(f"run --suite demo --models vanilla --encoders {tiny_bert.folder} --seeds 5 --dry-run").stderr
    assert "by 2 workers of 1 thread on cuda:1\n" in said
    assert "cuda:1: Tesla T4, 2.5 GB free, 2 runs at a time" in said
    assert f"cuda:0 cannot be used: {NO_KERNELS}. Run: {CU126}" in said


@pytest.mark.slow(offline=True)
def test_training_that_needs_no_parser_imports_neither_stanza_nor_datasets(tiny_bert, tmp_path, monkeypatch):
    for name in ("stanza", "datasets"):  # in the command and in its workers
        (tmp_path / f"{name}.py").write_text(f"raise SystemExit('{name} was imported')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    options = f"--suite demo --models vanilla,ghi --encoders {tiny_bert.folder} --seeds 1 --limit 20 --set epochs=1"
    done = shell(f"run {options}")
    assert done.returncode == 0, done.stderr
