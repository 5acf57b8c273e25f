"""`prompted` and `classifier` on this machine, against plain calls of transformers."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers

from absa_bench import api
from absa_bench.baselines.classifier.labels import as_predictions
from absa_bench.encoders.pretrained import find_pretrained
from absa_bench.metrics import NO_ANSWER
from absa_bench.runner.job import jobs
from absa_bench.runner.job_files import pack, unpacked
from absa_bench.runner.plan import make_plan
from absa_bench.runner.request import Request
from absa_bench.systems import Slot
from absa_bench.systems.ready_made import Loaded, as_plain_text
from tests.helpers import cli, table_cells, train, train_here


def request(model, limit=12, recipe="fair", seeds=3, **settings):
    if model == "prompted":
        settings = {"max_tokens": 4} | settings
    values = {key: (str(value),) for key, value in settings.items()}
    return Request("demo", models=(model,), recipe=recipe, seeds=seeds, limit=limit, settings=values, keep_weights=True)


def cached():
    return [json.loads(file.read_bytes()) for file in Path("cache/answers").rglob("*.json")]


@pytest.mark.parametrize("name", ["t5", "chat"])
def test_batches_give_what_a_plain_greedy_loop_gives(models, name):
    assert len(train_here(request("prompted", llm=models / name, batch_size=5))) == 1
    tokenizer = transformers.AutoTokenizer.from_pretrained(models / name)
    kind = transformers.AutoModelForSeq2SeqLM if name == "t5" else transformers.AutoModelForCausalLM
    model = kind.from_pretrained(models / name)
    for each in cached():
        text = (
            f"[CLS] {each['question']} [SEP]"
            if name == "t5"
            else f"[CLS] user {each['question']} [SEP] [CLS] assistant"
        )
        prompt, said = tokenizer(text, add_special_tokens=False)["input_ids"], []
        while len(said) < 4 and tokenizer.sep_token_id not in said:
            if name == "t5":
                output = model(torch.tensor([prompt]), decoder_input_ids=torch.tensor([[0, *said]]))
            else:
                output = model(torch.tensor([prompt + said]))
            said.append(int(output.logits[0, -1].argmax()))
        assert each["answer"] == tokenizer.decode(said, skip_special_tokens=True)
    assert len(cached()) == 12
    assert len({each["answer"] for each in cached()}) > 1


def test_it_runs_once_unless_it_has_shots(models):
    assert [len(train_here(request("prompted", llm=models / "t5", seeds=seeds))) for seeds in ((4,), 5)] == [1, 0]
    with_shots = train_here(request("prompted", llm=models / "t5", shots=3))
    assert [(run.record.seed, run.record.deterministic) for run in with_shots] == [(1, False), (2, False), (3, False)]
    assert len(cached()) == 4 * 12
    assert not any("missing-seed" in cell["flags"] for cell in table_cells())


def test_a_templates_text_is_its_identity_and_no_path_is_stored(models):
    for text in ("{sentence} A", "{sentence} B"):
        Path("mine.txt").write_text(text)
        (run,) = train_here(request("prompted", llm=models / "t5", prompt=Path("mine.txt").resolve()))
    assert run.record.changes == {"llm": "local:t5", "prompt": "local:mine.txt", "max_tokens": 4}
    assert len({cell["label"] for cell in table_cells() if "template=" in cell["label"]}) == 2
    stored = b"".join(file.read_bytes() for file in Path("results").rglob("*.json"))
    assert str(models.parent).encode() not in stored


def test_no_kernel_is_fetched_from_the_hub(models):
    pretrained, _ = find_pretrained(str(models / "sentiment"))
    assert not Loaded(pretrained, transformers.AutoModelForSequenceClassification, Slot("cpu")).model.use_kernels


def test_each_recipe_finds_its_run(models):
    for recipe in ("paper", "quick"):
        train_here(request("classifier", recipe=recipe, weights=models / "sentiment"))
        assert table_cells(f"--recipe {recipe}")


@pytest.mark.parametrize("given", ["pair", "sentence"])
def test_a_classifier_gives_what_the_pipeline_gives(models, given):
    train_here(request("classifier", limit=None, weights=models / "sentiment", input=given))
    items = api.show("demo")
    pipeline = transformers.pipeline("text-classification", str(models / "sentiment"), device="cpu")
    texts = [{"text": row.text, "text_pair": row.aspect} if given == "pair" else row.text for row in items.itertuples()]
    theirs = pipeline(texts)
    names = [{"Negative": "negative", "NEU": "neutral"}.get(each["label"], each["label"]) for each in theirs]
    assert api.predictions()["prediction"].tolist() == names
    assert len(set(names)) > 1
    again = api.predict("classifier", items["text"][0], items["aspect"][0])
    assert again[f"p_{names[0]}"].item() == pytest.approx(theirs[0]["score"], abs=1e-4)


def test_outputs_of_one_class_add_up_and_one_of_no_class_is_no_answer():
    logits = np.log(np.array([[0.3, 0.3, 0.35, 0.05], [0.1, 0.1, 0.2, 0.6]], np.float32))
    predicted = as_predictions(logits, [2, 2, 0, NO_ANSWER], 3)
    assert predicted.labels.tolist() == [2, NO_ANSWER]
    assert np.exp(predicted.logits[0]) == pytest.approx([0.35, 0, 0.6], abs=1e-6)


def test_nameless_outputs_need_their_classes(models):
    config = shutil.copytree(models / "sentiment", Path("nameless")) / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | {"id2label": {n: f"LABEL_{n}" for n in range(3)}}))
    command = "run --suite demo --models classifier --set weights=nameless --workers 1"
    for wrong in ("", "--set labels=negative/positive", "--set labels=negative/nutral/positive"):
        assert "are LABEL_0, LABEL_1, LABEL_2" in cli(f"{command} {wrong}").stderr
    assert "never answers neutral" in cli(f"{command} --set labels=negative/negative/positive").stderr
    assert set(api.predictions()["prediction"]) <= {"negative", "positive"}


def test_a_long_text_keeps_its_aspect_and_special_tokens_stay_text(models):
    train_here(request("classifier", weights=models / "sentiment", input="sentence"))
    texts = [f"{'the ' * count}touchpad works{' the' * count}" for count in (300, 500)] + [
        "the " * 300 + "well" + " the" * 300
    ]
    shares = api.predict("classifier", texts, ["touchpad", "touchpad", "well"])["p_positive"]
    assert shares[0] != shares[2]
    tokenizer = transformers.AutoTokenizer.from_pretrained(models / "sentiment")
    assert tokenizer(as_plain_text("a [SEP] b", tokenizer))["input_ids"].count(tokenizer.sep_token_id) == 1


def test_predict_refuses_a_folder_that_has_changed(models):
    shutil.copytree(models / "t5", "mine")
    train_here(request("prompted", llm="mine"))
    assert cli("predict prompted --text 'Good tea.' --aspect tea").exit_code == 0
    Path("mine/generation_config.json").write_text("{}")
    assert "Cannot find local:mine as the run had it" in cli("predict prompted --text 'Good tea.' --aspect tea").stderr


def test_a_job_carries_its_model_to_another_machine(models):
    shutil.copytree(models / "chat", "mine")
    (job,) = jobs(make_plan(request("prompted", llm="mine", limit=2)))
    files = pack(job)
    shutil.rmtree("mine")
    with unpacked(job, files) as there:
        assert train(there).record.n_parameters > 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("prompted", "--set llm=VALUE"),
        ("prompted --set llm=./absent", "neither a folder nor a hub id"),
        ("prompted --set llm=org/absent", "The model org/absent is not on this machine"),
        ("prompted --set llm={}/base", "has no chat template"),
        ("prompted --set llm={}/t5 --set prompt=thor", "Did you mean 'thor-direct'"),
        ("prompted --set llm={}/t5 --set prompt=three-hop --set shots=3", "a prompt of one step"),
        ("prompted --set llm={}/t5 --set temperature=0.7", "temperature must be 0"),
        ("prompted --set llm=big --set endpoint=8000", "http://HOST:PORT/v1"),
        ("classifier --set weights={}/t5", "is no sequence classifier"),
    ],
)
def test_a_wrong_request_is_refused_at_once(models, options, message):
    result = cli(f"run --suite demo --models {options.format(models)}")
    assert result.exit_code == 2
    assert message in result.stderr
