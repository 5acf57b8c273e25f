"""Published models, and a real server on loopback."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import requests

from absa_bench import api
from absa_bench.baselines.prompted.prompts import is_repeated
from absa_bench.data.splits import read_test_set
from absa_bench.suites import SUITES
from tests.helpers import cli
from tests.processes import started, wait_until

pytestmark = pytest.mark.slow
CHAT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
QUIET = ("HF_HUB_DISABLE_TELEMETRY", "HF_HUB_DISABLE_UPDATE_CHECK")


@pytest.fixture
def served():
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    options = {"env": os.environ | dict.fromkeys(QUIET, "1"), "stdout": None, "stderr": subprocess.STDOUT}
    line = f"serve {CHAT_MODEL} --host 127.0.0.1 --port {port} --device cpu --dtype float32"
    with started(f"-m transformers.cli.transformers {line}", sys.executable, **options) as process:

        def is_ready():
            assert process.poll() is None, "the server has ended"
            try:
                return requests.get(f"{url}/health", timeout=5).ok
            except requests.RequestException:
                return False

        wait_until(is_ready, seconds=600)
        yield f"{url}/v1"


def test_a_real_server_gives_the_answers_of_the_same_model_here(served, monkeypatch):
    def answers(cache, options=""):
        monkeypatch.setenv("ABSA_BENCH_CACHE", str(Path(cache).resolve()))
        settings = f"--set llm={CHAT_MODEL} --set shots=3 --set max_tokens=6 {options}"
        result = cli(f"run --suite demo --models prompted --recipe fair --seeds 1 --limit 9 {settings}")
        assert result.exit_code == 0, result.stderr
        kept = [json.loads(file.read_bytes()) for file in Path(cache, "answers").rglob("*.json")]
        return {each["question"]: each["answer"].strip() for each in kept}

    monkeypatch.setattr("absa_bench.runner.worker.START_METHOD", "spawn")  # a fork server has an earlier environment
    from_server = answers("server", f"--set endpoint={served}")
    assert len(from_server) == 9 and all(from_server.values())
    assert from_server == answers("here")


def test_flan_t5_repeats_its_shipped_predictions():
    settings = {"llm": "google/flan-t5-base", "prompt": "thor-direct"}
    api.run("complete", "prompted", datasets="laptop14", recipe="fair", limit=20, settings=settings)
    shipped = api.predictions("complete", "prompted", datasets="laptop14", results="reference:fair").set_index("id")
    ours = api.predictions("complete").set_index("id")["prediction"]
    assert len(ours) == 20
    assert ours.tolist() == shipped.loc[ours.index, "prediction"].tolist()


def test_a_published_classifier_scores_what_a_plain_script_gave():
    settings = "--set weights=distilbert/distilbert-base-uncased-finetuned-sst-2-english --set input=sentence"
    assert cli(f"run --suite demo --models classifier --keep-weights {settings}").exit_code == 0
    Path("items.jsonl").write_text(cli("data show full/laptop14").stdout, "utf-8")
    answers = api.predict("classifier", input="items.jsonl")
    assert round(100 * (answers["label"] == answers["prediction"]).mean(), 2) == 61.60


def test_the_items_whose_aspect_is_marked():
    def occurrences(item):
        words = [word.lower() for word in item.words]
        aspect = [words[index] for index in item.aspect_words]
        return sum(words[start : start + len(aspect)] == aspect for start in range(len(words)))

    assert cli("data fetch full").exit_code == 0
    for dataset, count in zip(SUITES["full"].datasets[:2], (17, 10), strict=True):
        items = read_test_set(dataset.test_set())
        marked = [item for item in items if is_repeated(item)]
        assert marked == [item for item in items if occurrences(item) > 1]
        assert len(marked) == count
