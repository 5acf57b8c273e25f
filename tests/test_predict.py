import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file
from scipy.special import softmax

from absa_bench import api
from absa_bench.data.queries import read_queries
from absa_bench.errors import BenchError
from absa_bench.store import Store
from tests.helpers import cli, small_request, train_here

NEW = '--text "The zyzzyva was splendiferous!" --aspect zyzzyva'


def answers(options):
    result = cli(f"predict {options} --format json")
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


@pytest.mark.parametrize(
    ("model", "architecture", "reparse"),
    [
        ("vanilla", "roberta", False),
        ("ghi", "deberta", False),
        ("dagcn", "bert", False),
        ("rgat", "bert", False),
        ("lcf-dual", "bert", False),
        ("mambaforgcn", "bert", True),
        ("textgt", "glove", False),
        ("majority", "bert", False),
    ],
)
def test_kept_weights_repeat_the_stored_predictions(model, architecture, reparse, tiny, tiny_stanza, tmp_path):
    checkpoint = tiny(architecture)
    if architecture != "glove":  # the run must not need its encoder's folder afterwards
        checkpoint = checkpoint.model_copy(update={"folder": shutil.copytree(checkpoint.folder, tmp_path / "gone")})
    settings = "epochs=3", "lr=3e-3", "weight_decay=0.5"
    (run,) = train_here(small_request(checkpoint, *settings, models=(model,), reparse=reparse, keep_weights=True))
    shutil.rmtree(tmp_path / "gone", ignore_errors=True)
    stored = run.rows("test", "dev")
    shown = [line for line in cli("data show demo").stdout.splitlines() if json.loads(line)["id"] in set(stored["id"])]
    Path("items.jsonl").write_text("\n".join(shown))

    (folder,) = Store(Path("results")).paths()
    found = answers(f"{folder} --input items.jsonl")
    assert [answer["id"] for answer in found] == stored["id"].tolist()
    assert [answer["prediction"] for answer in found] == [run.record.classes[index] for index in stored["prediction"]]
    probabilities = [[answer[f"p_{name}"] for name in run.record.classes] for answer in found]
    np.testing.assert_allclose(probabilities, softmax(np.stack(stored["logits"]), axis=1), atol=1e-5)
    (new,) = answers(f"{model} {NEW}")
    assert new["p_positive"] + new["p_neutral"] + new["p_negative"] == pytest.approx(1)


def test_a_word_unseen_in_training_gets_its_own_vector(tiny, tiny_stanza, tmp_path):
    vectors = Path(shutil.copy(tiny("glove").vectors, tmp_path))
    vectors.write_text(vectors.read_text() + "zyzzyva" + " 3" * 24)
    checkpoint = tiny("glove").model_copy(update={"vectors": vectors})
    train_here(small_request(checkpoint, models=("mambaforgcn",), keep_weights=True))
    words = ("zyzzyva", "qwxz", "qwxy")
    known, unknown, also_unknown = answers(
        "mambaforgcn " + " ".join(f"--text {word} --aspect {word}" for word in words)
    )
    assert known["p_neutral"] != pytest.approx(unknown["p_neutral"]) == also_unknown["p_neutral"]

    vectors.rename("moved.txt")
    assert cli(f"predict mambaforgcn {NEW}").exit_code == 2
    Path("other.txt").write_text("a 1 2")
    assert "not the vectors" in cli(f"predict mambaforgcn {NEW} --vectors other.txt").stderr
    assert len(answers(f"mambaforgcn {NEW} --vectors moved.txt")) == 1


def test_a_spare_tensor_is_let_pass_and_a_missing_one_is_named(tiny_bert):
    train_here(small_request(tiny_bert, keep_weights=True))
    before, file = answers(f"vanilla {NEW}"), next(Path("results").rglob("model.safetensors"))
    tensors = {name: tensor.clone() for name, tensor in load_file(file).items()}
    save_file(tensors | {"encoder.backbone.embeddings.position_ids": torch.arange(9)}, file)
    assert answers(f"vanilla {NEW}") == before
    del tensors["classify.1.bias"]
    save_file(tensors, file)
    result = cli(f"predict vanilla {NEW}")
    assert (result.exit_code, "classify.1.bias" in result.stderr) == (2, True)


def test_asking_for_weights_trains_again_only_a_run_that_has_none(tiny_bert):
    train_here(small_request(tiny_bert))
    assert "--keep-weights" in cli(f"predict vanilla {NEW}").stderr
    assert [len(train_here(small_request(tiny_bert, keep_weights=keep))) for keep in (True, True, False)] == [1, 0, 0]


def test_runs_side_by_side_and_ambiguous_names(tiny_bert, tiny_stanza):
    train_here(small_request(tiny_bert, models=("mambaforgcn", "mambaforgcn-no-mamba"), keep_weights=True))
    result = cli(f"predict mambaforgcn-no-mamba mambaforgcn {NEW} --format markdown")
    assert "mambaforgcn-no-mamba prediction" in result.stdout
    assert r"The \[zyzzyva\] was" in result.stdout
    assert "trained on its data's own parses" in result.stderr
    train_here(small_request(tiny_bert, "layers=1", models=("mambaforgcn",), keep_weights=True))
    assert cli(f"predict mambaforgcn {NEW}").stderr.count("results/mambaforgcn/demo/") == 2


@pytest.mark.parametrize(
    ("content", "encoding"),
    [
        ('text,aspect\n"Café, nan and nanny",nan\n', "utf-8"),
        ("My reviews\r\n\r\n Aspect ;TEXT\r\nNaN ; Café, nan and nanny\r\n;\r\n", "cp1252"),
        ("text\taspect\tstart\nCafé, nan and nanny\tnan\t6", "utf-16"),
        ('\n{"text": "Café, nan and nanny", "aspect": "nan", "start": null}\r\n\r\n', "utf-8-sig"),
        ('[\n {"Text": "Café, nan and nanny", "aspect": "nan"}\n]', "utf-8"),
    ],
)
def test_input_files_as_people_save_them(content, encoding):
    Path("items").write_bytes(content.encode(encoding))
    assert [(e.text, e.start, e.aspect) for e in read_queries(Path("items"))] == [("Café, nan and nanny", 6, "nan")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("text,aspect\ngood food,wine", "line 2 'wine': the aspect is not in the text"),
        ("text,aspect\ngood, hot food,food", "line 2: more fields than columns"),
        ("text,aspect,start\ngood food,food,2", "line 2 'food': the aspect is not at its start"),
        ("text,aspect\ngood food", "needs both"),
        ("text,aspect\n", "holds no item"),
        ("body,topic\na,a", "no column for text .*; aspect"),
        ('{"text": "a", "aspect": "a"}\n{"text"', "line 2"),
    ],
)
def test_bad_input_names_the_line_and_the_cause(content, message):
    Path("items").write_text(content)
    with pytest.raises(BenchError, match=message):
        read_queries(Path("items"))


def test_an_item_is_named_by_its_id(tiny_bert):
    (run,) = train_here(small_request(tiny_bert, keep_weights=True))
    stored = run.rows("test", "dev").iloc[3]
    (row,) = api.predict("vanilla", item=f"demo/{stored['id']}").to_dict("records")
    assert (row["id"], row["label"]) == (stored["id"], run.record.classes[stored["gold"]])
    assert [row[f"p_{name}"] for name in run.record.classes] == pytest.approx(softmax(stored["logits"]), abs=1e-4)
    assert "has no test item 'test-999-0'" in cli("predict vanilla --item demo/test-999-0").stderr
    assert "Write SUITE/DATASET/ID" in cli("predict vanilla --item test-0-0").stderr
