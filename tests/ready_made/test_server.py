"""`prompted` on a server, and each way in which a server fails."""

import json
import threading
import time
from pathlib import Path

import pandas as pd
import pytest

from absa_bench import api
from absa_bench.baselines.prompted.config import PromptedConfig
from absa_bench.baselines.prompted.server import Server
from absa_bench.errors import Paused, ServerFailed
from tests.helpers import cli, table_cells
from tests.ready_made.mock_server import CUT, completion, mock_server

AT_ONCE = {"retry-after-ms": 1}


def run(url, options="", data="--suite demo --recipe fair"):
    seeds = "" if "--seeds" in options else "--seeds 1"
    return cli(f"run {data} --models prompted --set llm=org/big --set endpoint={url} --workers 1 {seeds} {options}")


def ask(mock, *questions, stop_asked=lambda: False):
    server = Server(mock.url, PromptedConfig(llm="big", endpoint=mock.url), seed=1)
    return {turns[0]: answer for turns, answer in server.answer([(each,) for each in questions], stop_asked)}


def test_answers_are_read_scored_and_counted(mock):
    def reply(question, _):
        sentence = question.partition("\n")[0]
        return "<think>positive?</think>It is **Negative**." if "but" in sentence else "Not positive, I think."

    mock.reply = reply
    result = run(mock.url, "--seeds 2")
    items = api.show("demo")
    answered = items["text"].str.contains("but")
    accuracy = table_cells()[0]
    assert accuracy["mean"] == pytest.approx(100 * (answered & (items["label"] == "negative")).mean())
    assert accuracy["mean"] > 0
    assert (accuracy["seeds"], accuracy["n_unreadable"]) == ([1, 2], 2 * (~answered).sum())
    assert "unknown-training-data" in accuracy["flags"]
    assert len(mock.requests) == 2 * len(items)
    assert f"Requests  about {len(mock.requests)} go" in result.stderr
    said = " ".join(result.stdout.split())
    assert f"count as wrong: {accuracy['n_unreadable']} of {2 * len(items)}" in said
    assert "training data is unknown and may include the test set: prompted." in said
    assert "Deterministic" not in result.output
    assert {key: mock.requests[0][key] for key in ("model", "temperature")} == {"model": "org/big", "temperature": 0}


def test_a_failure_keeps_the_answers_so_far_and_leaks_nothing(mock, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-made-up")
    monkeypatch.setattr("absa_bench.runner.worker.START_METHOD", "spawn")  # a fork server has an earlier environment
    refusal = 401, {"error": f"sk-made-up may not ask {mock.url} about quokkas"}, {}
    mock.reply = lambda _, number: "positive" if number <= 30 else refusal
    failed = run(mock.url)
    assert failed.exit_code == 1
    assert "status 401" in failed.stderr and "*** may not ask *** about quokkas" in failed.stderr
    assert table_cells()[0]["mean"] is None
    assert "quokkas" not in next(Path("results").rglob("*.failed.json")).read_text()
    assert len(mock.requests) <= 38
    answered, sent = set(mock.questions[:30]), len(mock.requests)

    mock.reply = lambda *_: "negative"
    resumed = run(mock.url, "--keep-weights")
    assert resumed.exit_code == 0
    assert answered.isdisjoint(mock.questions[sent:])
    assert api.predictions()["prediction"].value_counts().to_dict() == {
        "positive": 30,
        "negative": len(api.show("demo")) - 30,
    }
    assert mock.keys == {"Bearer sk-made-up"}
    assert cli("report --output report.html").exit_code == cli("study --from results --output s.toml").exit_code == 0
    written = [path.read_bytes() for path in Path().rglob("*") if path.is_file()]
    for secret in ("sk-made-up", "127.0.0.1"):
        assert secret not in failed.output + resumed.output
        assert not any(secret.encode() in content for content in written)
    assert "endpoint must be a server's address" in cli("study s.toml").stderr


@pytest.mark.parametrize("fault", [(500, {}, AT_ONCE), (503, {}, AT_ONCE), CUT])
def test_a_passing_fault_is_tried_again(mock, fault):
    mock.reply = lambda _, number: fault if number == 1 else "neutral"
    assert (ask(mock, "q"), len(mock.requests)) == ({"q": "neutral"}, 2)


def test_retry_after_is_honoured(mock):
    times = []
    mock.reply = lambda _, n: times.append(time.monotonic()) or ((429, {}, {"Retry-After": 1}) if n == 1 else "neutral")
    assert ask(mock, "q") == {"q": "neutral"}
    assert times[1] - times[0] >= 1


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ((500, {}, AT_ONCE), "status 500"),
        ((429, {}, AT_ONCE), "status 429"),
        ((307, {}, {"Location": "/elsewhere"}), "status 307"),
        ((200, {"error": "overloaded"}, {}), "no chat completion"),
        ((200, {"choices": []}, {}), "no chat completion"),
        ((200, {"choices": [{"finish_reason": "error", "message": {"content": ""}}]}, {}), "no chat completion"),
        ((200, "<html>", {}), "no chat completion"),
    ],
)
def test_a_lasting_fault_is_an_error_and_no_answer(mock, reply, cause):
    mock.reply = lambda *_: reply
    with pytest.raises(ServerFailed, match=cause):
        ask(mock, "q")


@pytest.mark.parametrize("reply", [completion(None), completion(None, refusal="I will say nothing negative.")])
def test_no_content_and_a_refusal_are_unreadable_answers(mock, reply):
    mock.reply = lambda *_: reply
    result = run(mock.url, "--limit 5")
    accuracy = table_cells()[0]
    assert (result.exit_code, accuracy["mean"], accuracy["n_unreadable"]) == (0, 0, 5)
    assert "no answer is readable" in " ".join(result.stdout.split())


def test_a_dead_server_is_an_error_before_anything_runs(dead_url):
    started = time.monotonic()
    result = run(dead_url, "--seeds 5")
    assert time.monotonic() - started < 10
    assert (result.exit_code, Path("results").exists()) == (2, False)
    assert "No server answers at the endpoint" in result.stderr
    assert "127.0.0.1" not in result.output


def test_a_server_that_dies_midway_is_an_error_within_seconds(mock):
    times = []
    mock.reply = lambda _, number: times.append(time.monotonic()) or ("positive" if number <= 20 else CUT)
    result = run(mock.url)
    assert time.monotonic() - times[20] < 15
    assert result.exit_code == 1
    assert "the server gave no answer" in result.stderr


def test_requests_go_several_at_a_time_and_a_stop_sends_no_more(mock):
    together = threading.Barrier(8, timeout=20)
    mock.reply = lambda *_: str(together.wait())
    with pytest.raises(Paused):
        ask(mock, *map(str, range(100)), stop_asked=lambda: bool(mock.requests))
    assert (len(mock.requests), together.broken) == (8, False)


def test_three_hops_pass_their_answers_on(mock):
    mock.reply = lambda q, _: "<think>hm</think>ONE" if "which" in q else "TWO" if "common sense" in q else "neutral"
    assert "Requests  about 3 go" in run(mock.url, "--limit 1 --set prompt=three-hop").stderr
    assert [("ONE" in each, "TWO" in each, "hm" in each) for each in mock.questions] == [
        (False, False, False),
        (True, False, False),
        (True, True, False),
    ]
    assert api.predictions()["prediction"].tolist() == ["neutral"]


def test_own_data_shots_and_predict(mock):
    for split, count in {"train": 12, "test": 4}.items():
        rows = [(f"The tea of {split} {n} is fine.", "tea", ("happy", "cross")[n % 2]) for n in range(count)]
        pd.DataFrame(rows, columns=["text", "aspect", "label"]).to_csv(f"{split}.csv", index=False)
    mock.reply = lambda *_: "Happy!"
    data = "--train train.csv --test test.csv --labels happy=happy,cross=cross --recipe fair"
    assert run(mock.url, "--set shots=4 --set temperature=none --keep-weights", data).exit_code == 0
    assert table_cells()[0]["mean"] == 50
    *shots, question = mock.requests[0]["messages"]
    assert all("of train" in turn["content"] for turn in shots[::2])
    assert sorted(turn["content"] for turn in shots[1::2]) == ["cross", "cross", "happy", "happy"]
    assert question["content"].endswith("cross, happy.") and "temperature" not in mock.requests[0]

    command = "predict 'prompted llm=org/big' --text 'New tea.' --aspect tea --format json"
    assert "Give --endpoint" in cli(command).stderr
    assert json.loads(cli(f"{command} --endpoint {mock.url}").stdout)[0]["prediction"] == "happy"
    assert mock.requests[-1]["messages"][:-1] == shots


def test_a_server_gets_only_the_test_sets_that_are_asked_for(mock, stand_ins):
    def predicted_after(suite):
        assert run(mock.url, data=f"--suite {suite} --datasets rest14 --recipe fair").exit_code == 0
        assert table_cells(f"--suite {suite}")[0]["mean"] is not None
        return set(pd.read_parquet(next(Path("results").rglob("predictions.parquet")))["split"])

    assert predicted_after("ise") == {"test"}
    assert predicted_after("arts") == {"test", "arts"}
    assert predicted_after("transfer") == {"test", "arts", "transfer"}
    assert len(set(mock.questions)) == len(mock.questions)


def test_two_servers_never_share_answers(mock):
    with mock_server() as other:
        other.reply = lambda *_: "negative"
        assert "two rows would both be" in run(f"{mock.url},{other.url}").stderr
        for name, server in {"a": mock, "b": other}.items():
            run(server.url, f"--limit 3 --results {name}")
    assert [set(api.predictions(results=name)["prediction"]) for name in "ab"] == [{"positive"}, {"negative"}]


def test_a_dry_run_sends_no_text(mock):
    assert (run(mock.url, "--dry-run").exit_code, mock.requests) == (0, [])
