"""GHI's Figures 4 and 5, from the incidences of its last layer."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from numpy.typing import NDArray

from absa_bench.analysis.rows import group_runs
from absa_bench.data.item import Explanation
from absa_bench.errors import BenchError
from absa_bench.render.names import Names
from absa_bench.render.plots import canvas
from absa_bench.render.plots.labels import distinct_labels
from absa_bench.store import Run

STATIC = ["aspect", "SRD", "dep."]  # the first columns of an incidence
BINS = {"Aspect": 0, "1-2": 1, "3-5": 3, "Over 5": 6}  # each with its least distance
RESAMPLES = 2000
FILLS = [("0.35", ""), ("0.85", ""), ("white", "////"), ("0.6", ""), ("white", "...."), ("0.85", "xxx")]


def top_k_distances(runs: list[Run], explain: Callable[[Run], list[Explanation]], names: Names) -> Figure:
    groups = group_runs(runs)
    canvas.check_count(len(groups), "sets of bars", canvas.IN_A_COLUMN)
    figure, (axes,) = canvas.panels(1, 1.9)
    for index, (group, label) in enumerate(zip(groups, distinct_labels(groups, names), strict=True)):
        counts = count_by_sentence(explained for run in group.runs for explained in explain(run))
        share, low, high = bootstrap_shares(counts)
        width, (color, hatch) = 0.8 / len(groups), FILLS[index % len(FILLS)]
        places = np.arange(len(BINS)) + width * (index - (len(groups) - 1) / 2)
        bars: dict[str, Any] = {"color": color, "hatch": hatch, "edgecolor": "black", "linewidth": 0.5, "label": label}
        errors = np.maximum([share - low, high - share], 0)
        axes.bar(places, share, width, yerr=errors, capsize=2, error_kw={"linewidth": 0.7}, **bars)
    axes.set(xlabel="Subwords from the aspect", ylabel="Share of Top-K tokens (%)")
    axes.set_xticks(range(len(BINS)), BINS)
    canvas.legend(figure, "With 95% bootstrap intervals over test sentences")
    return figure


def count_by_sentence(explanations: Iterable[Explanation]) -> NDArray[np.float64]:
    """(sentences, bins): how many Top-K places fall at each distance."""
    counts: dict[str, NDArray[np.float64]] = defaultdict(lambda: np.zeros(len(BINS)))
    for explained in explanations:
        chosen = _incidence(explained, "hard")[:, len(STATIC) :]
        if not chosen.size:
            raise BenchError("This model has no adaptive hyperedges, and so no Top-K tokens.")
        position = np.arange(len(chosen))
        distance = np.abs(position - position.clip(explained.aspect[0], explained.aspect[-1]))
        bins = np.digitize(distance, list(BINS.values())) - 1
        counts[explained.item.cluster] += np.bincount(bins, chosen.sum(1), len(BINS))
    return np.array(list(counts.values()))


def bootstrap_shares(counts: NDArray[np.float64]) -> NDArray[np.float64]:
    """(3, bins): the share in percent, and the ends of its 95% percentile interval."""
    draws = np.random.default_rng(0).multinomial(len(counts), np.full(len(counts), 1 / len(counts)), RESAMPLES) @ counts
    ends = np.percentile(draws / draws.sum(1, keepdims=True), [2.5, 97.5], axis=0)
    return np.vstack([100 * counts.sum(0) / counts.sum(), 100 * ends])


def heat_map(explained: Explanation) -> Figure:
    """Tokens run down the page, so that a long sentence stays readable in one column."""
    soft, hard = _incidence(explained, "soft"), _incidence(explained, "hard")
    weights = soft / soft.sum(0)  # Eq. 14, which puts static and adaptive hyperedges on one scale
    figure, (axes,) = canvas.panels(1, max(1.2, 0.14 * len(soft)), extra=0.65)
    shades = PowerNorm(0.5, vmin=0, vmax=1)  # most weights are small, and would all look white on a linear scale
    image = axes.imshow(weights, cmap="Greys", norm=shades, aspect="auto")
    for token, edge in np.argwhere(hard[:, len(STATIC) :]):
        corner = (edge + len(STATIC) - 0.42, token - 0.38)
        axes.add_patch(Rectangle(corner, 0.84, 0.76, fill=False, edgecolor="#d55e00", linewidth=1))
    axes.set_yticks(range(len(soft)), explained.subwords)
    for position in explained.aspect:
        axes.get_yticklabels()[position].set_fontweight("bold")
    adaptive = [f"A{index + 1}" for index in range(soft.shape[1] - len(STATIC))]
    axes.set_xticks(range(soft.shape[1]), STATIC + adaptive, rotation=90)
    axes.axvline(len(STATIC) - 0.5, color="black", linewidth=0.5)
    axes.spines[:].set_visible(True)
    axes.tick_params(length=0)
    figure.suptitle("Bold: the aspect. Boxes: Top-K tokens.", fontsize=7)
    figure.colorbar(image, label="Weight in the hyperedge")
    return figure


def _incidence(explained: Explanation, view: str) -> NDArray[np.float32]:
    if f"{view}_incidence" not in explained.arrays:
        raise BenchError("This figure is of GHI's hypergraph. Choose a run of it with --models ghi.")
    return explained.arrays[f"{view}_incidence"]
