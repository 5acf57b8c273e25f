"""Inputs past the stated limits, damaged files and text that is not plain."""

import json
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
import safetensors.torch
import torch

from absa_bench.data.item import Parse
from absa_bench.data.parsers import find_parser
from absa_bench.data.readers import item_of_tokens
from absa_bench.encoders import find_encoder
from absa_bench.errors import BenchError
from absa_bench.nn import Encoder, tokenised
from tests.data.own_files import FILES
from tests.helpers import COMMAND, batch_of, build, cli, small_request, train_here
from tests.made_up_runs import save_seeds

ESCAPE = "\x1b]0;x\x07\x9b"


def values(count):
    return ",".join(map(str, range(1, count + 1)))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (f"--set epochs={values(1000)} --set batch_size={values(1000)}", "has 1,000,000 combinations"),
        (f"--set epochs={values(101)} --seeds 1000", "has 101,000 runs"),
    ],
    ids=["combinations", "runs"],
)
def test_a_grid_past_the_limit_is_refused(options, message, tiny_bert):
    result = cli(f"run --suite demo --models vanilla --encoders {tiny_bert.folder} {options} --dry-run")
    assert (result.exit_code, message in result.stderr) == (2, True), result.stderr


def long_item(words):
    """The way from many a word to the aspect leads through the first word, far outside the window."""
    heads = (0, *(1 if index % 7 == 0 else index for index in range(1, words)))
    parse = Parse(("NN",) * words, heads, ("det",) * words)
    return item_of_tokens("test-0-0", ("the", "soup") * (words // 2), range(150, 151), "positive", parse)


@pytest.mark.parametrize("name", ["dagcn", "mlfm", "textgt", "ghi", "mambaforgcn", "dualgcn", "ssegcn"])
def test_a_long_parse_is_cut_to_the_window_with_the_same_logits(name, tiny_bert, monkeypatch):
    model = build(name, tiny_bert)
    assert batch_of(model, [long_item(20_000)]).edges.shape[1] <= model.config.max_length
    cut = batch_of(model, [long_item(300)])
    monkeypatch.setattr(tokenised, "WHOLE_PARSE", 300)
    whole = batch_of(model, [long_item(300)])
    assert cut.edges.shape[1] < whole.edges.shape[1] == 300
    assert torch.equal(model(cut), model(whole))


def test_a_long_parse_gives_rgat_the_same_logits_but_for_the_order_of_its_sum_over_words(tiny_bert, monkeypatch):
    model = build("rgat", tiny_bert)
    cut = model(batch_of(model, [long_item(300)]))
    monkeypatch.setattr(tokenised, "WHOLE_PARSE", 300)
    torch.testing.assert_close(cut, model(batch_of(model, [long_item(300)])), atol=1e-7, rtol=0)


def test_stanza_is_not_given_a_whole_document(tiny_stanza):
    with pytest.raises(BenchError, match="at most 1,000 words"):
        find_parser("stanza").parse([("soup",) * 1001])


def test_an_aspect_too_long_for_the_encoder_is_refused_by_id(tiny_bert):
    aspect = " ".join(["soup"] * 600)
    Path("long.csv").write_text(f"{(FILES / 'train.csv').read_text()}The {aspect},{aspect},positive\n")
    files = f"--train long.csv --test {FILES / 'test.csv'}"
    result = cli(f"run {files} --models majority,vanilla --encoders {tiny_bert.folder}")
    assert (result.exit_code, "such as train-12-0" in result.stderr, Path("results").exists()) == (2, True, False)
    train_here(small_request(tiny_bert, keep_weights=True))
    result = cli("predict vanilla --input long.csv")
    assert (result.exit_code, "such as 13." in result.stderr) == (2, True)


@pytest.mark.parametrize(("name", "message"), [("tokenizer.json", "does not load"), ("model.safetensors", "cut short")])
def test_a_cut_encoder_file_is_named_in_one_line(name, message, tiny_bert):
    file = shutil.copytree(tiny_bert.folder, Path("enc")) / name
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
    result = cli("run --suite demo --models vanilla --encoders ./enc")
    (line,) = result.stderr.splitlines()
    assert (result.exit_code, message in line) == (2, True)


def test_a_missing_sentencepiece_is_named(tiny, monkeypatch):
    encoder = tiny("deberta")
    monkeypatch.setitem(sys.modules, "sentencepiece", None)
    with pytest.raises(BenchError, match="pip install sentencepiece"):
        tokenised.load_tokenizer(encoder)


def test_an_encoder_that_is_already_tuned_is_warned_of(tiny_bert):
    def said(folder):
        return cli(f"run --suite demo --models vanilla --encoders {folder} --dry-run").stderr

    config = shutil.copytree(tiny_bert.folder, Path("tuned")) / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | {"architectures": ["BertForSequenceClassification"]}))
    (run,) = train_here(small_request(tiny_bert, keep_weights=True))
    (kept,) = Path("results").rglob("weights")
    assert ["already tuned" in said(folder) for folder in (tiny_bert.folder, "./tuned", kept)] == [False, True, True]

    loaded = Encoder(find_encoder(str(kept))[0]).backbone.state_dict()
    saved = safetensors.torch.load(run.weights["model.safetensors"])
    assert all(torch.equal(tensor, saved[f"encoder.backbone.{name}"]) for name, tensor in loaded.items())


@pytest.mark.parametrize("form", ["terminal", "markdown", "latex", "html", "csv", "json"])
def test_control_characters_stay_text(form):
    save_seeds(80, 81, model=f"a{ESCAPE}")
    result = cli(f"table --format {form} --models 'a{ESCAPE},ghi'")
    assert not set("\x1b\x07\x9b") & set(result.output)
    assert "u001b" in result.stdout
    assert "\x1b" not in cli(f"table --baseline 'b{ESCAPE}'").stderr


@pytest.mark.parametrize(("name", "shown"), [("_under", "_under"), (f"a{ESCAPE}", "a\\u001b]0;x")])
def test_any_name_is_drawn(name, shown):
    save_seeds(80, 82, 81, model=name)
    save_seeds(60, 62, 61, model="vanilla")
    assert cli("plot differences --baseline vanilla --output d.svg").exit_code == 0
    ElementTree.parse("d.svg")
    assert shown in Path("d.svg").read_text("utf-8")


def test_a_deeply_nested_record_is_named_as_damaged():
    save_seeds(80, 81)
    next(Path("results").rglob("run.json")).write_text("[" * 100_000)
    result = cli("table")
    assert (result.exit_code, "which is damaged" in result.stderr) == (0, True)


def test_a_lone_run_that_has_lost_a_class_is_named_as_damaged():
    save_seeds(80)
    save_seeds(60, model="vanilla")
    (file,) = Path("results/vanilla").rglob("run.json")
    file.write_text(json.dumps(json.loads(file.read_text()) | {"classes": ["positive", "negative"]}))
    assert "names fewer classes than its items have" in cli("table").stderr


@pytest.mark.slow
@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_standard_output_is_named_in_one_line():
    save_seeds(80, 81)
    with Path("/dev/full").open("w") as full:
        result = subprocess.run([COMMAND, "table"], stdout=full, stderr=subprocess.PIPE, text=True, check=False)
    assert (result.returncode, result.stderr) == (1, "Error: Cannot write the output: No space left on device.\n")


@pytest.mark.parametrize(
    "command", ["compare ghi vanilla", "verify", "plot curves --output c.png", "table --suite main"]
)
def test_with_no_runs_the_shipped_ones_are_suggested(command):
    result = cli(command)
    assert (result.exit_code, "--results reference" in result.stderr) == (2, True)


def test_before_its_data_is_here_a_run_gives_upper_bounds(stand_ins):
    said = cli("run --suite main --datasets rest14 --models majority --seeds 1 --dry-run").stderr
    assert ("Train     up to 1 run" in said, "Time      up to roughly" in said) == (True, True), said
