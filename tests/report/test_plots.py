from pathlib import Path

import numpy as np
import pytest
from matplotlib.text import Text
from PIL import Image

from absa_bench import api
from absa_bench.data.item import Explanation
from absa_bench.render.plots import canvas, incidence
from tests.helpers import cli, table_cells, touchpad
from tests.made_up_runs import save_run, save_seeds


def points(container):
    """Means, and half the length of each error bar."""
    line, _, (bars,) = container
    return line.get_ydata().tolist(), [(top - bottom) / 2 for (_, bottom), (_, top) in bars.get_segments()]


def save_sweep():
    for value, rights in {10: (70, 74), 4: (80, 80), 1: (60, 62)}.items():
        for seed, right in enumerate(rights, 1):
            save_run(right, seed, total_seconds=value, changes={} if value == 4 else {"top_k": value})


def test_a_sweep_shows_dev_and_test_means_and_spreads_in_order():
    save_sweep()
    save_run(10, changes={"max_length": 50})
    dev, test = api.plot("sweep", setting="top_k").axes
    assert [label.get_text() for label in test.get_xticklabels()] == ["1", "4", "10"]
    for axes, means in ((dev, [51, 70, 62]), (test, [61, 80, 72])):
        (line,) = axes.containers
        np.testing.assert_allclose(points(line), [means, [2**0.5, 0, 8**0.5]])
    assert "max_length, top_k" in cli("plot sweep --output a.png").stderr


def test_curves_mark_both_checkpoints():
    save_run(80)
    (axes,) = api.plot("curves").axes
    marks = {line.get_label(): list(line.get_xdata()) for line in axes.lines}
    assert marks == {"dev": [1, 2, 3], "test": [1, 2, 3], "chosen on dev": [1], "chosen on test": [2]}


def test_arts_by_strategy():
    save_run(42, variant="full")
    (axes,) = api.plot("arts").axes
    assert points(axes.containers[0])[0] == pytest.approx([44, 44, 40, 40])


def test_differences_are_drawn_with_the_tables_intervals_and_filled_when_real():
    for dataset, rights in {"laptop14": (60, 61, 62), "rest14": (90, 91, 92)}.items():
        save_seeds(*rights, dataset=dataset)
        save_seeds(59, 60, 61, dataset=dataset, model="vanilla")
    (axes,) = api.plot("differences", baseline="vanilla").axes
    assert [label.get_text() for label in axes.get_yticklabels()] == ["Rest14", "Laptop14"]
    large_bar, large, small_bar, small = axes.lines[-4:]
    assert [*large.get_xdata(), *small.get_xdata()] == pytest.approx([31, 1])
    assert [mark.get_markerfacecolor() == "white" for mark in (large, small)] == [False, True]
    cells = [c for c in table_cells("--baseline vanilla") if (c["model"], c["metric"]) == ("ghi", "accuracy")]
    intervals = {cell["dataset"]: [cell["diff_low"], cell["diff_high"]] for cell in cells}
    assert [list(bar.get_xdata()) for bar in (large_bar, small_bar)] == [
        pytest.approx(intervals[name], abs=1e-3) for name in ("rest14", "laptop14")
    ]


DOZEN = "vanilla aspect-mean aspect-mlp lcf rgat dualgcn ssegcn dagcn mlfm textgt ghi mambaforgcn"
PRINTED = "Vanilla,Aspect mean,Aspect MLP,LCF,R-GAT,DualGCN,SSEGCN,DAGCN,MLFM,TextGT,GHI,MambaForGCN"


@pytest.mark.parametrize("kind", ["differences", "arts", "sweep", "curves", "confusion"])
def test_a_dozen_models_are_all_drawn_across_the_page_and_clear_of_the_legend(kind):
    for right, model in enumerate(DOZEN.split(), 60):
        save_seeds(right, right + 2, model=model, variant="full")
        if kind == "sweep":
            save_run(right, model=model, variant="full", changes={"max_length": 50})
    options = {"baseline": "vanilla"} if kind == "differences" else {}
    figure = api.plot(kind, "a.png", suite="arts" if kind == "arts" else "full", **options)
    assert Image.open("a.png").width == 6.75 * 300
    if kind in ("curves", "confusion"):
        names = [axes.get_title().partition(",")[0] for axes in figure.axes]
    else:
        names = [text.get_text() for text in figure.legends[0].get_texts()]
    assert names == PRINTED.split(",")[1 if kind == "differences" else 0 :]
    figure.draw_without_rendering()
    for box in (legend.get_window_extent() for legend in figure.legends):
        assert box.x0 >= 0 and box.x1 <= figure.bbox.x1
        assert box.y0 >= max(axes.bbox.y1 for axes in figure.axes)


def test_long_labels_take_no_room_from_the_panels():
    heights = []
    for label in ("short", "a name that is too long to stand beside another"):
        with canvas.style():
            figure, (axes,) = canvas.panels(1, 1.5, series=14)
            for number in range(14):
                axes.plot([0, 1], label=f"{label} {number}")
            canvas.legend(figure)
            figure.draw_without_rendering()
        heights.append(axes.bbox.height)
    assert heights[1] == pytest.approx(heights[0], rel=0.15)


def test_no_two_series_share_a_colour_or_a_marker():
    assert len({look["color"] for look in canvas.LOOKS}) == len({look["marker"] for look in canvas.LOOKS}) == 16


def explanation(chosen):
    hard = np.zeros((12, 4), np.float32)
    hard[:, :3], hard[chosen, 3] = 1, 1
    arrays = {"soft_incidence": hard + 0.1, "hard_incidence": hard}
    return Explanation(touchpad(), ["$a_", "b$", *"cdefghijkl"], range(2, 4), arrays)


def test_top_k_tokens_are_binned_by_their_distance_from_the_aspect():
    counts = incidence.count_by_sentence([explanation([0, 3, 5, 6, 8, 9]), explanation([2])])
    assert counts.tolist() == [[2, 2, 2, 1]]


def test_the_bootstrap_interval_is_the_binomial_one():
    share, low, high = incidence.bootstrap_shares(np.repeat([[4.0, 0], [0, 4.0]], [100, 300], axis=0))
    assert (share[0], low[0], high[0]) == pytest.approx((25, 25 - 4.24, 25 + 4.24), abs=0.5)


def test_the_heat_map_boxes_the_top_k_tokens_and_keeps_text_as_text():
    with canvas.style():
        figure = incidence.heat_map(explanation([1, 7]))
        assert b"$a_" in canvas.to_bytes(figure, "svg")
    assert [tuple(np.round(box.get_center())) for box in figure.axes[0].patches] == [(3, 1), (3, 7)]


@pytest.mark.parametrize(("suffix", "start"), [("pdf", b"%PDF"), ("svg", b"<?xml"), ("PNG", b"\x89PNG")])
def test_formats(suffix, start):
    save_sweep()
    assert cli(f"plot sweep --output figures/a.{suffix}").exit_code == 0
    assert Path(f"figures/a.{suffix}").read_bytes().startswith(start)
    assert suffix != "PNG" or Image.open("figures/a.PNG").width == 3.25 * 300


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("sweep --output a.jpg", "must end in"),
        ("sweep --output a.png", "no sweep"),
        ("arts --output a.png", "--suite arts"),
        ("topk --output a.png", "--keep-weights"),
        ("curves --seed 9 --output a.png", "seed 9"),
    ],
)
def test_a_figure_that_cannot_be_drawn_says_why(options, message):
    save_run(80)
    result = cli(f"plot {options}")
    assert (result.exit_code, message in result.stderr) == (2, True)


def test_a_sweep_keeps_an_unset_value_and_a_point_that_is_an_ablation():
    save_run(70, settings={"width": None})
    save_run(71, settings={"width": 0}, preset="ghi-no-adaptive")
    save_run(72, changes={"width": 6}, settings={})
    figure = api.plot("sweep", models="ghi")
    assert points(figure.axes[1].containers[0])[0] == pytest.approx([70, 71, 72])


def test_one_run_of_a_large_sweep_can_be_named():
    for value in range(10, 27):
        save_run(80, changes={"top_k": value})
    assert "--run" in cli("plot curves --output a.png").stderr
    assert cli(f"plot curves --output a.png --run {next(Path('results').glob('*/*/*/seed-1'))}").exit_code == 0


def texts_of(figure):
    figure.draw_without_rendering()
    return " ".join(text.get_text() for text in figure.findobj(Text))


@pytest.mark.parametrize("kind", ["differences", "arts", "curves", "confusion"])
def test_a_figure_calls_things_what_its_table_does(kind):
    for dataset in ("rest14", "laptop14"):
        for right, fields in enumerate([{"model": "vanilla"}, {"model": "mlfm"}, {}, {"changes": {"top_k": 2}}], 60):
            save_seeds(right, right + 2, dataset=dataset, variant="full", **fields)
    options = {"suite": "arts" if kind == "arts" else "full"} | (
        {"baseline": "vanilla"} if kind == "differences" else {}
    )
    printed = texts_of(api.plot(kind, **options))
    assert all(name in printed for name in ("Vanilla", "GHI", "top_k=2", "Rest14", "Laptop14"))
    assert not any(name in printed for name in ("vanilla", "ghi", "rest14", "laptop14"))
    rename = {"vanilla": "Plain", "ghi top_k=2": "Ours (K=2)", "rest14": "Restaurants"}
    renamed = texts_of(api.plot(kind, rename=rename, **options))
    assert all(name in renamed for name in ("GHI", "Laptop14", *rename.values()))
    assert not any(name in renamed for name in ("Vanilla", "top_k=2", "Rest14"))


def test_a_rename_of_nothing_in_a_figure_is_said():
    save_sweep()
    drawn = cli("plot sweep --rename ghi=Ours --rename gih=Ours --output a.png")
    assert drawn.exit_code == 0
    assert drawn.stderr.count("--rename changes nothing") == drawn.stderr.count("'gih'") == 1
