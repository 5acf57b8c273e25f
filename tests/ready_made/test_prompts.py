"""What a model is asked."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest

from absa_bench.baselines.prompted.prompts import draw_shots, fill, find_template
from absa_bench.errors import BenchError
from absa_bench.spec import CLASSES
from tests.helpers import demo_examples, example_of


def test_the_direct_question_is_thors_to_the_letter():
    asked = fill(find_template("thor-direct").text, example_of("Good tea, bad tea.", "tea"), CLASSES)
    assert asked == 'Given the sentence "Good tea, bad tea.", what is the sentiment polarity towards tea?'


def test_the_default_lists_the_labels_and_marks_only_a_repeated_aspect():
    text = find_template("instruction").text
    second = replace(example_of("Tea is good, iced tea is not.", "tea"), start=18, end=21)
    assert "Sentence: Tea is good, iced [tea] is not.\nAspect: [tea]\n" in fill(text, second, CLASSES)
    once = fill(text, example_of("The tea and the steak.", "tea"), ("good", "very bad"))
    assert "[" not in once
    assert once.endswith("good, very bad.")


def test_braces_in_a_sentence_or_in_json_stay_text():
    Path("mine.txt").write_text('{sentence}|{aspect} as {"label": "..."}\n')
    asked = fill(find_template("mine.txt").text, example_of(r"a {labels} \1 {0} tea", "tea"), CLASSES)
    assert asked == r'a {labels} \1 {0} tea|tea as {"label": "..."}'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{sentense}", "Did you mean 'sentence'"),
        ("{aspect}", "never see the text"),
        ("{sentence} {answer1}", "Unknown field 'answer1'"),
        ("{sentence}\n---\n", "Step 2 of mine.txt is empty"),
    ],
)
def test_a_wrong_template_is_refused(text, message):
    Path("mine.txt").write_text(text)
    with pytest.raises(BenchError, match=message):
        find_template("mine.txt")


def test_shots_are_balanced_and_follow_the_seed():
    train = demo_examples()
    assert sorted(Counter(item.label for item in draw_shots(train, 7, 1)).values()) == [2, 2, 3]
    assert draw_shots(train, 6, 1) == draw_shots(train[::-1], 6, 1) != draw_shots(train, 6, 2)
    with pytest.raises(BenchError, match="shots=900 takes 300"):
        draw_shots(train, 900, 1)
