"""An encoder that would train without complaint on the wrong input is mended or refused."""

import shutil
from pathlib import Path

import huggingface_hub
import numpy as np
import pandas as pd
import pytest
import torch
import transformers
from tokenizers import Tokenizer, normalizers

from absa_bench import store
from absa_bench.data.splits import load_splits
from absa_bench.encoders import ENCODERS, find_encoder
from absa_bench.errors import BenchError
from absa_bench.nn import Encoder
from absa_bench.nn.backbone import refuse_decoder
from absa_bench.nn.tokenised import PairTokenizer
from absa_bench.predict import KeptRun
from absa_bench.spec import EncoderFiles
from absa_bench.suites import SUITES
from absa_bench.systems import System
from absa_bench.systems.trained.system import Trained
from tests import standins
from tests.helpers import cli, demo_examples, small_request, train_here

REAL_TOKENIZERS = {
    ENCODERS["bert"].id: "",
    ENCODERS["roberta"].id: "",
    "FacebookAI/xlm-roberta-base": "",
    "distilbert/distilbert-base-uncased": "",
    ENCODERS["modernbert"].id: " ",
}


def assert_splits_as_in_running_text(files, prefix):
    ours, theirs = PairTokenizer(files), transformers.AutoTokenizer.from_pretrained(files.folder)
    words = [word for item in demo_examples() for word in item.words if word.isalpha()]
    subwords = ours.subwords(words)
    running = theirs("".join(f" {word}" for word in words), add_special_tokens=False)["input_ids"]
    assert [piece for word in words for piece in subwords[word]] == running
    assert ours.prefix == prefix


@pytest.mark.parametrize("architecture", standins.ENCODERS)
def test_words_are_split_as_in_running_text(architecture, tiny):
    assert_splits_as_in_running_text(tiny(architecture), " " if architecture == "modernbert" else "")


@pytest.mark.slow
@pytest.mark.parametrize(("name", "prefix"), REAL_TOKENIZERS.items())
def test_real_tokenizers_split_words_as_in_running_text(name, prefix):
    folder = Path(huggingface_hub.snapshot_download(name, allow_patterns=["config.json", "tokenizer*.json"]))
    assert_splits_as_in_running_text(EncoderFiles(name=name, revision="", folder=folder, width=768), prefix)


def test_a_tokenizer_that_reads_across_words_is_refused(tiny, tmp_path):
    folder = shutil.copytree(tiny("modernbert").folder, tmp_path / "joining")
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.normalizer = normalizers.Replace("of my", "ofmy")
    tokenizer.save(str(folder / "tokenizer.json"))
    with pytest.raises(BenchError, match="local:joining.*differently from running text"):
        PairTokenizer(find_encoder(str(folder))[0])


@pytest.mark.parametrize("check", [Encoder, refuse_decoder])
@pytest.mark.parametrize("kind", ["llama", "bert"])
def test_a_decoder_is_refused(kind, check, tiny_bert, tmp_path):
    folder = shutil.copytree(tiny_bert.folder, tmp_path / "decoder")
    options = {"is_decoder": True} if kind == "bert" else {}
    config = transformers.AutoConfig.for_model(kind, vocab_size=100, **standins.SHAPE, **options)
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    with pytest.raises(BenchError, match="local:decoder.*first token does not see its last"):
        check(find_encoder(str(folder))[0])


def test_an_unfamiliar_encoder_passes_and_the_check_draws_no_random_number(tiny_bert, tmp_path):
    folder = shutil.copytree(tiny_bert.folder, tmp_path / "electra")
    transformers.ElectraModel(transformers.ElectraConfig(vocab_size=100, **standins.SHAPE)).save_pretrained(folder)
    before = torch.get_rng_state()
    refuse_decoder(find_encoder(str(folder))[0])
    assert torch.equal(torch.get_rng_state(), before)


def test_a_decoder_is_refused_before_any_run_starts(tiny_bert, tmp_path):
    folder = shutil.copytree(tiny_bert.folder, tmp_path / "decoder")
    transformers.AutoConfig.from_pretrained(folder, is_decoder=True).save_pretrained(folder)
    result = cli(f"run --suite demo --models vanilla --encoders {folder} --dry-run")
    assert (result.exit_code, "is a decoder" in result.stderr) == (2, True)


def test_a_damaged_tokenizer_is_named(tiny_bert, tmp_path):
    folder = shutil.copytree(tiny_bert.folder, tmp_path / "damaged")
    (folder / "tokenizer.json").write_text("{")
    result = cli(f"run --suite demo --models vanilla --encoders {folder} --dry-run")
    assert (result.exit_code, f"tokenizer in {folder} does not load" in result.stderr) == (2, True)


@pytest.mark.parametrize("architecture", ["roberta", "modernbert"])
def test_only_runs_whose_subwords_have_changed_are_trained_again(architecture, tiny, monkeypatch):
    request = small_request(tiny(architecture), limit=16, keep_weights=True)
    with monkeypatch.context() as before_the_check:
        before_the_check.setattr(Trained, "identity", System.identity)
        before_the_check.setattr(PairTokenizer, "_choose_prefix", lambda *_: "")
        train_here(request)
    assert len(train_here(request)) == int(architecture == "modernbert")
    assert train_here(request) == []

    items = load_splits(SUITES["demo"].datasets[0], 16)["test"]
    for run in store.load(path.parent for path in Path("results").rglob("run.json"))[0]:
        rows = pd.read_parquet(run.folder / "predictions.parquet").query("split == 'test' and selection == 'dev'")
        stored = np.stack(rows["logits"])
        np.testing.assert_allclose(KeptRun(run).predict(items).logits, stored, atol=1e-4)
