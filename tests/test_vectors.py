import zipfile
from pathlib import Path

import pytest

from absa_bench.encoders import find_encoder
from absa_bench.encoders.vectors import word_vectors
from absa_bench.errors import BenchError
from absa_bench.runner.plan import make_plan
from tests.helpers import batch_of, build, small_request, touchpad, train_here

FILE = "the 1 2\n. . . 9 9\nat name@x.com 8 8\n. 3 4\nat 5 6\nFood 7 -1e-1\nfood 0.5 0\n1\u00a01/2 2 2\nthe 0 0\n"
EXPECTED = {
    "The": [1, 2],
    ".": [3, 4],
    "at": [5, 6],
    "Food": [7, -0.1],
    "FOOD": [0.5, 0],
    "1\u00a01/2": [2, 2],
    "new": [0, 0],
}


def look_up(name, words):
    checkpoint, _ = find_encoder(name)
    return word_vectors(checkpoint.vectors, checkpoint.revision, words)


@pytest.mark.parametrize("content", [FILE, "\ufeff" + FILE.replace("\n", " \r\n"), "9 2\n" + FILE + "\n"])
@pytest.mark.parametrize("zipped", [False, True])
def test_words_in_use_are_found_beside_keys_with_spaces(content, zipped):
    if zipped:
        with zipfile.ZipFile("vectors", "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("inner.txt", content)
    else:
        Path("vectors").write_bytes(content.encode())
    assert {word: row.tolist() for word, row in look_up("glove:vectors", EXPECTED).items()} == {
        word: pytest.approx(row) for word, row in EXPECTED.items()
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [("", "is empty"), ("a b c", "line 1"), ("a 1 2\nthe 1", "line 2: 1 numbers"), ("a 1 2\nthe 1 nan", "line 2")],
)
def test_a_bad_file_names_the_line(content, message):
    Path("vectors").write_text(content)
    with pytest.raises(BenchError, match=message):
        look_up("vectors", ["the"])


def test_results_name_their_vectors_by_file_and_content(tiny):
    (run,) = train_here(small_request(tiny("glove"), models=("mambaforgcn",), recipe="paper"))
    assert (run.record.encoder, run.record.encoder_revision) == ("glove:tiny.txt", tiny("glove").revision)
    expected = {"lr": 2e-3, "optimizer": "adam", "weight_decay": 1e-4, "max_length": 85, "input_dropout": 0.7}
    assert {key: run.record.settings[key] for key in expected} == expected


def test_a_model_with_no_form_for_vectors_is_refused(tiny):
    with pytest.raises(BenchError, match="ghi has no form for word vectors.*mambaforgcn"):
        make_plan(small_request(tiny("glove"), models=("ghi",)))


def test_each_word_is_its_frozen_vector_its_tag_and_its_offset(tiny):
    model, seen = build("mambaforgcn", tiny("glove")), []
    encoder, batch = model.encoder, batch_of(model, [touchpad()])
    encoder.input_drop.register_forward_hook(lambda module, inputs, output: seen.append(output))
    assert encoder(batch).shape == (1, 5, 100)
    vectors = look_up(str(tiny("glove").vectors), touchpad().words)
    for row, word, tag, offset in zip(seen[0], touchpad().words, touchpad().parse.tags, (-1, 0, 1, 2, 3), strict=True):
        learned = encoder.tags.weight[model.config.tags.index(tag)], encoder.positions.weight[100 + offset]
        assert row.tolist() == [*vectors[word].tolist(), *learned[0].tolist(), *learned[1].tolist()]
    assert {name.partition(".")[0] for name, _ in encoder.named_parameters()} == {"tags", "positions", "lstm"}
