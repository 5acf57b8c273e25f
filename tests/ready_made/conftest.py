import pytest
import torch
import transformers

from tests import standins
from tests.ready_made.mock_server import mock_server

CHAT = "{% for m in messages %}[CLS] {{ m.role }} {{ m.content }} [SEP] {% endfor %}[CLS] assistant"


@pytest.fixture
def mock(monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    with mock_server() as server:
        yield server


@pytest.fixture(scope="session")
def models(tmp_path_factory):
    """A folder of tiny models with random weights: `t5`, `chat`, `base` (no chat template) and `sentiment`."""
    root = tmp_path_factory.mktemp("ready-made")
    for name in ("t5", "chat", "base", "sentiment"):
        size = standins.save_wordpiece(root / name)
        ids = {"vocab_size": size, "pad_token_id": 0, "eos_token_id": 3}
        torch.manual_seed(0)
        if name == "t5":
            shape = {"d_model": 32, "d_kv": 8, "d_ff": 64, "num_layers": 1, "num_heads": 4, "initializer_factor": 5.0}
            model = transformers.T5ForConditionalGeneration(
                transformers.T5Config(decoder_start_token_id=0, **ids, **shape)
            )
        elif name == "sentiment":
            shape = standins.SHAPE | {"initializer_range": 0.5, "max_position_embeddings": 128}
            config = transformers.BertConfig(id2label={0: "Negative", 1: "NEU", 2: "positive"}, **ids, **shape)
            model = transformers.BertForSequenceClassification(config)
        else:
            model = transformers.LlamaForCausalLM(transformers.LlamaConfig(**ids, **standins.SHAPE))
            model.generation_config.update(do_sample=True, temperature=5.0, repetition_penalty=2.0)
        model.save_pretrained(root / name)
    (root / "chat/chat_template.jinja").write_text(CHAT)
    return root
