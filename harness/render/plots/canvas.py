"""The size, style and files that all figures share."""

import io
import math
from contextlib import AbstractContextManager
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text

from absa_bench.errors import BenchError
from absa_bench.wording import printable

COLUMN_INCHES, PAGE_INCHES = 3.25, 6.75
IN_A_COLUMN = 8  # series or panels. A figure with more is as wide as the page
PANELS_ACROSS = 3  # on a page
LEGEND_ROWS, LEGEND_ROW_INCHES = 4, 0.145  # so many rows fit the room that a figure starts with
COLOURS = [
    *("#000000", "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#777777", "#e69f00", "#56b4e9"),
    *("#882255", "#999933", "#332288", "#ee6677", "#115522", "#aa44dd", "#8c510a", "#44bbaa"),
]
# All can be filled or hollow. The last three are stars with so many points.
MARKERS = [*"os^DvPX*<>pdh", (4, 1, 0), (3, 1, 0), (6, 1, 0)]
# Each series has its own marker, so that colour is never the only cue.
LOOKS: list[dict[str, Any]] = [
    {"color": color, "marker": marker, "linestyle": dashes}
    for color, marker, dashes in zip(COLOURS, MARKERS, ["-", "--", ":", "-."] * 4, strict=True)
]


def style() -> AbstractContextManager[None]:
    settings: dict[Any, Any] = {
        "font.size": 8,
        "axes.titlesize": 8,
        "legend.fontsize": 7,
        "legend.frameon": False,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "lines.linewidth": 1,
        "lines.markersize": 3.5,
        "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
        "text.parse_math": False,  # a $ in a sentence is a dollar
        "svg.hashsalt": "absa-bench",
    }
    return matplotlib.rc_context(settings)


def panels(count: int, height: float, extra: float = 0.5, series: int = 1, **options: Any) -> tuple[Figure, list[Axes]]:
    """Stacked. `extra` is room for the legend, in inches, which grows for more `series` than a column holds."""
    width = COLUMN_INCHES
    if series > IN_A_COLUMN:
        width, extra = PAGE_INCHES, extra + 0.04 * series
    figure = Figure(figsize=(width, count * height + extra), layout="constrained")
    return figure, list(figure.subplots(count, squeeze=False, **options)[:, 0])


def tiles(count: int, height: float, extra: float, **options: Any) -> tuple[Figure, list[Axes]]:
    """A panel for each model: stacked, or in rows across the page if a column would not hold them."""
    if count <= IN_A_COLUMN:
        return panels(count, height, extra, **options)
    rows = math.ceil(count / PANELS_ACROSS)
    figure = Figure(figsize=(PAGE_INCHES, rows * height + extra), layout="constrained")
    for spare in figure.subplots(rows, PANELS_ACROSS, **options).flat[count:]:
        spare.remove()
    return figure, figure.axes


def bottom_row(figure: Figure) -> list[Axes]:
    """The lowest panel of each column of `tiles`."""
    return figure.axes[-PANELS_ACROSS:] if is_wide(figure) else figure.axes[-1:]


def is_wide(figure: Figure) -> bool:
    return figure.get_figwidth() > COLUMN_INCHES


def as_points(look: dict[str, Any]) -> dict[str, Any]:
    return look | {"linestyle": "none"}


def legend(figure: Figure, title: str | None = None, columns: int | None = None) -> None:
    """Above the panels, each label once. Long labels take more rows, for which the figure grows."""
    pairs = [zip(*axes.get_legend_handles_labels(), strict=True) for axes in figure.axes]
    handles = {label: handle for each in pairs for handle, label in each}
    most, letters = (6, 84) if is_wide(figure) else (3, 36)
    columns = columns or max(1, min(most, letters // max(map(len, handles))))
    further_rows = max(0, math.ceil(len(handles) / columns) - LEGEND_ROWS)
    figure.set_figheight(figure.get_figheight() + further_rows * LEGEND_ROW_INCHES)
    figure.legend(
        handles.values(),
        handles,
        loc="outside upper center",
        ncols=columns,
        title=title,
        title_fontsize=7,
        columnspacing=1,
    )


def check_count(count: int, what: str, most: int = len(LOOKS)) -> None:
    if count > most:
        raise BenchError(
            f"{count} {what} would not be readable in one figure. Narrow it with --datasets, --models or --run."
        )


def spell_out_controls(figure: Figure) -> None:
    """No font has a control character, and SVG cannot hold one."""
    for axis in (each for axes in figure.axes for each in (axes.xaxis, axes.yaxis)):
        labels = [label.get_text() for label in axis.get_ticklabels()]
        if any(printable(label) != label for label in labels):
            axis.set_ticks(axis.get_ticklocs(), [*map(printable, labels)])
    for text in figure.findobj(Text):
        text.set_text(printable(text.get_text()))


def to_bytes(figure: Figure, form: str, stamp: str = "") -> bytes:
    """`stamp` goes into the file's description as plain text. With no date, the same runs give the same file."""
    metadata: dict[str, dict[str, str | None]] = {
        "pdf": {"Subject": stamp, "CreationDate": None},
        "svg": {"Description": stamp, "Date": None},
        "png": {"Description": stamp},
    }
    image = io.BytesIO()
    figure.savefig(image, format=form, dpi=300, metadata=metadata[form])
    return image.getvalue()
