import hashlib
import json
import shutil

import numpy as np
import pytest
from stanza.resources import common as stanza_resources

from absa_bench.data.parse import with_parses
from absa_bench.data.parsers import find_parser
from absa_bench.download import Download
from absa_bench.errors import BenchError
from tests.helpers import demo_examples, example_of

SENTENCES = [("ok",), ("The", "food", "do", "n't", "New York", "a|b", "\u00a0", "."), ("nice", "view", "!")]


def test_stanza_takes_words_as_they_are(tiny_stanza):
    for words, parse in zip(SENTENCES, find_parser("stanza").parse(SENTENCES), strict=True):
        assert len(parse.tags) == len(parse.heads) == len(parse.relations) == len(words)
        assert parse.heads.count(0) == 1
        assert parse.arcs.shape == (len(words), len(words))
        assert not parse.arcs.diagonal().any()
        assert (parse.arcs.sum(1) < 1 + 1e-6).all()


def test_arc_probabilities_are_those_that_stanza_decodes_whatever_the_batch(tiny_stanza):
    parser, seen = find_parser("stanza"), []
    sentences = SENTENCES + list({example.words: 0 for example in demo_examples(8)})
    together = parser.parse(sentences)
    model = parser.depparse.trainer.model
    model.register_forward_hook(lambda module, inputs, output: seen.append(np.exp(output[1][0][0])))
    for words, parse in zip(sentences, together, strict=True):
        seen.clear()
        parser.pipeline([list(words)])  # alone there is no padding, so its own scores are already normalised
        np.testing.assert_allclose(parse.arcs, seen[0][1:, 1:], atol=1e-6)
    assert together[1].arcs[0, 1:].std() > 0


def test_parses_are_cached_for_each_parser(tiny_stanza, monkeypatch, tmp_path):
    parser, examples, calls = find_parser("stanza"), demo_examples(6), []
    parse = parser.parse
    monkeypatch.setattr(parser, "parse", lambda sentences: calls.append(len(sentences)) or parse(sentences))
    first, second = with_parses(examples, parser), with_parses(examples, parser)
    assert calls == [len({example.text for example in examples})]
    assert first == second != examples
    for fresh, cached in zip(first, second, strict=True):
        np.testing.assert_array_equal(fresh.parse.arcs, cached.parse.arcs)

    next((tmp_path / "cache").rglob("*.arrow")).write_bytes(b"damaged")
    assert with_parses(examples, parser) == first
    parser.revision = "another version"
    with_parses(examples, parser)
    assert len(calls) == 3


def test_stanza_is_identified_by_content(tiny_stanza, stanza_folder, tmp_path, monkeypatch):
    revision = find_parser("stanza").revision
    copy = shutil.copytree(stanza_folder, tmp_path / "copy")
    monkeypatch.setattr(stanza_resources, "DEFAULT_MODEL_DIR", str(copy))
    assert find_parser("stanza:en").revision == revision
    with (copy / "en/depparse/tiny.pt").open("ab") as weights:
        weights.write(b"\0")
    assert find_parser("stanza").revision != revision


def test_a_model_that_torch_refuses_is_explained(tiny_stanza, stanza_folder, tmp_path, monkeypatch):
    copy = shutil.copytree(stanza_folder, tmp_path / "copy")
    monkeypatch.setattr(stanza_resources, "DEFAULT_MODEL_DIR", str(copy))
    (copy / "en/pos/tiny.pt").write_text("<html>Too many requests</html>")
    with pytest.raises(BenchError, match="stanza cannot load a parser"):
        find_parser("stanza")


def test_stanza_is_downloaded_when_its_host_answers(stanza_folder, mirror, server, monkeypatch):
    index = json.loads((stanza_folder / "resources.json").read_text())
    index["url"] = server.url + "/{lang}/{filename}"
    del index["en"]["tokenize"], index["en"]["lemma"]  # these stand-ins have no file
    for processor in ("pos", "depparse"):
        weights = shutil.copytree(stanza_folder / "en" / processor, mirror / "en" / processor) / "tiny.pt"
        index["en"][processor]["tiny"]["md5"] = hashlib.md5(weights.read_bytes()).hexdigest()
    (mirror / f"resources_{stanza_resources.DEFAULT_RESOURCES_VERSION}.json").write_text(json.dumps(index))
    monkeypatch.setattr(stanza_resources, "DEFAULT_RESOURCES_URL", server.url)

    download = find_parser("stanza")
    assert isinstance(download, Download)
    assert server.fetched == []
    download.fetch()
    assert len(find_parser("stanza").parse(SENTENCES)) == 3


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("stanza", r"(?s)models are not in.*data fetch.*--parser spacy"),
        ("spacy:no_such_pipeline", r"spacy download no_such_pipeline|pip install"),
        ("spcy", "Did you mean 'spacy'"),
    ],
)
def test_a_missing_parser_says_how_to_get_it(name, message):
    with pytest.raises(BenchError, match=message):
        find_parser(name)


@pytest.mark.slow
def test_spacy_gives_one_sensible_tree(spacy_parser):
    parser = find_parser(spacy_parser)
    examples = [example_of("The touchpad works well", "touchpad"), example_of("Nice food. Bad wine.", "wine")]
    for _ in ("parsed", "cached"):
        touchpad, two_sentences = (example.parse for example in with_parses(examples, parser))
        assert (touchpad.heads, touchpad.relations[1], touchpad.arcs) == ((2, 3, 0, 3), "nsubj", None)
        assert two_sentences.heads.count(0) == 1
    assert parser.name == "spacy:en_core_web_md-3.8.0"
