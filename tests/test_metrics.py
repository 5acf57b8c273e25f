import pytest

from absa_bench.metrics import accuracy, ars, macro_f1


def digits(text):
    return [int(digit) for digit in text]


@pytest.mark.parametrize(
    ("predicted", "expected"),
    [("0012001010", (80, 73.6364, 60)), ("0012001210", (70, 66.6667, 40)), ("0002001010", (70, 61.1111, 40))],
)
def test_against_scikit_learn_values(predicted, expected):
    gold, predicted = digits("0012021020"), digits(predicted)
    scores = accuracy(gold, predicted), macro_f1(gold, predicted, 3), ars(gold, predicted, list("aabbccddee"))
    assert scores == pytest.approx(expected, abs=1e-4)


def test_an_absent_class_counts_as_zero():
    assert macro_f1(digits("0022"), digits("0020"), 3) == pytest.approx(48.8889, abs=1e-4)


def test_a_unit_need_not_be_contiguous():
    assert ars([0, 0, 0], [0, 0, 1], ["a", "b", "a"]) == 50
