import shutil

import pytest
import torch
from safetensors.torch import load_file, save_file
from transformers import AutoModel, AutoTokenizer

from absa_bench.encoders import find_encoder
from absa_bench.errors import RunFailed
from absa_bench.nn import Batch, Encoder
from absa_bench.nn.dropout import QuickDropout
from absa_bench.systems.trained.update import Updater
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
    batch = batch_of(model, examples)
    encoding = model.encoder.encode(batch)
    backbone, tokens, first = padded_states(checkpoint, examples)
    torch.testing.assert_close(encoding.tokens, tokens, atol=1e-4, rtol=1e-4)
    torch.testing.assert_close(model(batch), model.classify(first), atol=1e-4, rtol=0)
    torch.testing.assert_close(encoding.first, first, atol=1e-4, rtol=1e-4)

    direction = torch.randn_like(tokens)
    for states, firsts in ((encoding.tokens, model.encoder.first(batch)), (tokens, first)):
        ((states * direction).mean() + (firsts * direction[: len(firsts)]).mean()).backward()
    for name, parameter in model.encoder.backbone.named_parameters():
        torch.testing.assert_close(parameter.grad, backbone.get_parameter(name).grad, atol=1e-5, rtol=1e-3)


@pytest.mark.parametrize("architecture", ["bert", "roberta", "deberta", "distilbert"])
def test_packed_states_and_gradients_equal_padded_ones(architecture, tiny):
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


@pytest.mark.parametrize("architecture", ["bert", "deberta"])
def test_every_dropout_of_the_encoder_is_applied(architecture, tiny):
    model, called = build("vanilla", tiny(architecture)), set()
    dropouts = {module for module in model.modules() if isinstance(module, torch.nn.Dropout)}
    for dropout in dropouts:
        dropout.register_forward_hook(lambda module, *_: called.add(module))
    model(batch_of(model, demo_examples(2)))
    assert called == dropouts


@pytest.mark.parametrize("rate", [0.05, 0.1, 0.7])
def test_quick_dropout_drops_independently_at_its_rate_and_keeps_the_mean(rate):
    torch.manual_seed(0)
    ones = torch.ones(250_001, 3, requires_grad=True)
    output = QuickDropout(rate)(ones)
    output.sum().backward()
    assert output.unique().tolist() == pytest.approx([0, 1 / (1 - rate)], rel=1e-4)
    assert torch.equal(ones.grad, output)
    lanes = (output == 0).flatten()[:750_000].view(-1, 4).float()  # the four elements that share a draw
    assert lanes.mean(0).tolist() == pytest.approx([rate] * 4, abs=0.004)
    torch.testing.assert_close(lanes.T.corrcoef(), torch.eye(4), atol=0.01, rtol=0)
    assert torch.equal(QuickDropout(rate).eval()(ones), ones)


def test_a_new_encoder_trains_with_dropout(tiny_bert):
    assert all(module.training for module in Encoder(tiny_bert).modules())


@pytest.mark.parametrize("pretrained", [True, False])
def test_no_kernel_is_fetched_from_the_hub(pretrained, tiny_bert):
    assert not Encoder(tiny_bert.model_copy(update={"pretrained": pretrained})).backbone.use_kernels


def test_weights_that_lack_a_tensor_are_refused(tiny_bert, tmp_path):
    folder = shutil.copytree(tiny_bert.folder, tmp_path / "broken")
    weights = load_file(tiny_bert.folder / "model.safetensors")
    del weights["encoder.layer.1.output.dense.weight"]
    save_file(weights, folder / "model.safetensors")
    with pytest.raises(RunFailed, match=r"lack encoder\.layer\.1\.output\.dense\.weight"):
        Encoder(find_encoder(str(folder))[0])
