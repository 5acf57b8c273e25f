import shutil

import pytest
import torch
from safetensors.torch import load_file, save_file
from transformers import AutoModel, AutoTokenizer

from absa_bench.encoders import find_encoder
from absa_bench.errors import RunFailed
from absa_bench.nn import Batch, Encoder, packing
from absa_bench.train.update import Updater
from tests.helpers import CPU, batch_of, build, demo_examples, example_of, items_of, labels_of


def padded_states(checkpoint, examples):
    """transformers alone, as any tutorial would call it."""
    tokenizer = AutoTokenizer.from_pretrained(checkpoint.folder, add_prefix_space=True)
    backbone = AutoModel.from_pretrained(checkpoint.folder, dtype=torch.float32)
    words = [list(example.words) for example in examples]
    aspects = [[example.words[index] for index in example.aspect_words] for example in examples]
    inputs = tokenizer(words, aspects, is_split_into_words=True, padding=True, return_tensors="pt")
    in_sentence = torch.tensor([[segment == 0 for segment in inputs.sequence_ids(i)] for i in range(len(examples))])
    states = backbone(**inputs).last_hidden_state
    return backbone, states[in_sentence], states[:, 0]


def assert_same_as_padded(checkpoint):
    # The long one reaches DeBERTa's logarithmic distance buckets.
    examples = [*demo_examples(6), example_of("the food was good , " * 30 + "nice view", "view")]
    model = build("vanilla", checkpoint, max_length=400)
    encoding = model.encoder.encode(batch_of(model, examples))
    backbone, tokens, first = padded_states(checkpoint, examples)
    torch.testing.assert_close(encoding.tokens, tokens, atol=1e-4, rtol=1e-4)
    torch.testing.assert_close(model.classify(encoding.first), model.classify(first), atol=1e-4, rtol=0)

    direction = torch.randn_like(tokens)
    for states in (encoding.tokens, tokens):
        (states * direction).mean().backward()
    for name, parameter in model.encoder.backbone.named_parameters():
        torch.testing.assert_close(parameter.grad, backbone.get_parameter(name).grad, atol=1e-5, rtol=1e-3)


@pytest.mark.parametrize("attend", [packing.attend_in_turn, packing.attend_at_once])
@pytest.mark.parametrize("architecture", ["bert", "roberta", "deberta", "distilbert"])
def test_packed_states_and_gradients_equal_padded_ones(architecture, attend, tiny, monkeypatch):
    monkeypatch.setattr(packing, "attend_within_pairs", attend)
    assert_same_as_padded(tiny(architecture))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["minilm", "bert", "roberta"])
def test_packed_equals_padded_on_pretrained_weights(name):
    checkpoint, download = find_encoder(name)
    if download:
        download.fetch()
    assert_same_as_padded(checkpoint)


@pytest.mark.parametrize("architecture", ["bert", "roberta", "deberta"])
def test_no_work_goes_into_padding(architecture, tiny):
    model, rows = build("vanilla", tiny(architecture)), []
    feed_forward = model.encoder.backbone.encoder.layer[0].intermediate
    feed_forward.register_forward_hook(lambda module, inputs, output: rows.append(output.shape[:-1].numel()))
    batch = batch_of(model, demo_examples(8))
    model(batch)
    assert rows == [sum(len(item.ids) for item in batch.items)]


def test_training_only_the_rows_in_use_equals_training_the_whole_table(tiny_bert, monkeypatch):
    examples, tables = demo_examples(4), []
    for _ in ("rows in use", "whole table"):
        model = build("vanilla", tiny_bert, lr=1e-2, weight_decay=0.5)
        items = items_of(model, examples)
        updater = Updater(model, items, 6, CPU, "float32")
        for step in range(6):
            chosen = slice(step % 2, None, 2)
            updater.step(Batch(items[chosen], CPU), labels_of(examples[chosen]))
        backbone = model.encoder.backbone
        tables.append(backbone.get_input_embeddings()(torch.arange(backbone.config.vocab_size)))
        monkeypatch.setattr(Encoder, "train_only", lambda self, ids: None)
    torch.testing.assert_close(*tables, atol=1e-5, rtol=1e-4)
    untrained = Encoder(tiny_bert).backbone.get_input_embeddings().weight
    assert (tables[0][4] / untrained[4]).max() < 0.99  # [MASK] is in no item, and has decayed all the same


def test_a_new_encoder_trains_with_dropout(tiny_bert):
    assert all(module.training for module in Encoder(tiny_bert).modules())


def test_weights_that_lack_a_tensor_are_refused(tiny_bert, tmp_path):
    folder = shutil.copytree(tiny_bert.folder, tmp_path / "broken")
    weights = load_file(tiny_bert.folder / "model.safetensors")
    del weights["encoder.layer.1.output.dense.weight"]
    save_file(weights, folder / "model.safetensors")
    with pytest.raises(RunFailed, match=r"lack encoder\.layer\.1\.output\.dense\.weight"):
        Encoder(find_encoder(str(folder))[0])
