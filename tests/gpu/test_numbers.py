"""A GPU pads where a CPU packs, and must get the same numbers."""

import shutil

import pytest
import torch
from torch.testing import assert_close
from transformers import AutoConfig, AutoModel

from absa_bench.encoders import find_encoder
from absa_bench.nn import Batch
from tests.gpu.cases import ARCHITECTURES, EVERY_MODEL
from tests.helpers import CPU, build, demo_examples, example_of, items_of, labels_of
from tests.models import heads


def assert_same_gradients(twin, model):
    for (name, ours), theirs in zip(twin.named_parameters(), model.parameters(), strict=True):
        assert_close(ours.grad.cpu(), theirs.grad, atol=1e-4, rtol=1e-3, msg=lambda text, name=name: f"{name}: {text}")


def without_dropout(model):
    """In evaluation mode, cuDNN's LSTM has no backward pass."""
    for module in model.modules():
        if isinstance(module, torch.nn.LSTM):
            module.train()
    return model


@pytest.mark.parametrize(("name", "architecture"), EVERY_MODEL)
def test_logits_loss_and_gradients_equal_the_cpus(name, architecture, tiny, on_gpu):
    model, twin = (without_dropout(build(name, tiny(architecture), max_length=20)) for _ in range(2))
    examples = heads.examples()
    items, labels = items_of(model, examples), labels_of(examples)
    logits, loss = model(Batch(items, CPU)), model.loss(Batch(items, CPU), labels)
    loss.backward()
    with on_gpu() as device:
        twin.to(device)
        with torch.no_grad():
            assert_close(twin(Batch(items, device)).cpu(), logits, atol=1e-4, rtol=0)
        twins_loss = twin.loss(Batch(items, device), labels.to(device))
        twins_loss.backward()
        assert_close(twins_loss.cpu(), loss, atol=1e-4, rtol=0)
        assert_same_gradients(twin, model)


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_an_encoders_states_and_gradients_equal_the_cpus(architecture, tiny, on_gpu):
    # The long one reaches DeBERTa's logarithmic distance buckets, and past ModernBERT's sliding window.
    examples = [*demo_examples(2), example_of("the food was good , " * 30 + "nice view", "view")]
    model, twin = (build("vanilla", tiny(architecture), max_length=400) for _ in range(2))
    items = items_of(model, examples)
    states = model.encoder(Batch(items, CPU))
    direction, width = torch.randn_like(states), states.shape[1]
    (states * direction).sum(1).mean().backward()
    with on_gpu() as device:
        batch = Batch(items, device)
        both = twin.to(device).encoder.encode(batch)
        padded = batch.sentence.pad(both.tokens)
        assert padded.shape[:2] == batch.mask.shape
        assert_close(padded[:, :width].cpu(), states, atol=1e-4, rtol=0)
        assert not padded[:, width:].cpu().any()
        assert_close(both.first.cpu(), model.encoder.first(Batch(items, CPU)), atol=1e-4, rtol=0)
        (padded[:, :width] * direction.to(device)).sum(1).mean().backward()
        assert_same_gradients(twin.encoder, model.encoder)


def test_padding_stops_at_the_encoders_last_position(tiny_bert, tmp_path, on_gpu):
    folder = shutil.copytree(tiny_bert.folder, tmp_path / "short")
    AutoModel.from_config(AutoConfig.from_pretrained(folder, max_position_embeddings=20)).save_pretrained(folder)
    model = build("vanilla", find_encoder(str(folder))[0], max_length=20)
    items = items_of(model, heads.examples())
    states = model.encoder(Batch(items, CPU))
    with on_gpu() as device:
        padded = model.to(device).encoder(Batch(items, device)).cpu()
    assert padded.shape[1] == 24
    assert_close(padded[:, : states.shape[1]], states, atol=1e-4, rtol=0)


def test_a_wrapped_projection_is_called(tiny_bert, on_gpu):
    model = build("vanilla", tiny_bert)
    own = model.encoder.backbone.encoder.layer[0].attention.self
    own.value = torch.nn.Sequential(own.value, torch.nn.Tanh())
    items = items_of(model, demo_examples(2))
    logits = model(Batch(items, CPU))
    with on_gpu() as device:
        assert_close(model.to(device)(Batch(items, device)).cpu(), logits, atol=1e-4, rtol=0)


@pytest.mark.parametrize(
    ("architecture", "place"), [("bert", "dropout"), ("deberta", "dropout"), ("deberta", "pos_dropout")]
)
def test_attention_drops_out_in_training(architecture, place, tiny, on_gpu):
    model = build("vanilla", tiny(architecture))
    items = items_of(model, demo_examples(2))
    getattr(model.encoder.backbone.encoder.layer[0].attention.self, place).train()
    with on_gpu() as device:
        first, second = (model.to(device)(Batch(items, device)).cpu() for _ in range(2))
    assert not torch.equal(first, second)


def test_a_batchs_tensors_are_the_cpus_with_more_zeros(tiny_bert, on_gpu):
    items = items_of(build("ghi", tiny_bert, max_length=20), heads.examples())
    by_subword = ["mask", "aspect_mask", "offsets", "word_index", "adjacency", "hops", "distances"]
    by_word = ["heads", "tags", "relations", "edges", "arcs", "word_mask"]
    with on_gpu() as device:
        for name in by_subword + by_word:
            tight, wide = getattr(Batch(items, CPU), name), getattr(Batch(items, device), name).cpu()
            expected = torch.zeros_like(wide)
            expected[tuple(map(slice, tight.shape))] = tight
            assert torch.equal(wide, expected), name


def test_rows_that_a_tensor_lacks_are_taken_as_zero(tiny_bert, on_gpu):
    items = items_of(build("vanilla", tiny_bert), demo_examples(2))
    with on_gpu() as device:
        batch = Batch(items, device)
        ones = batch.aspect.pack(torch.ones(batch.mask.shape, device=device))
        widened = batch.sentence.pad(batch.sentence.take(ones, batch.aspect))
        assert torch.equal(widened.cpu(), batch.aspect_mask.float().cpu())
