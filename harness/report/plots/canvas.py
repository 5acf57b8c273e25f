"""The size, style and files that all figures share."""

import io
from collections.abc import Iterable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from absa_bench.errors import BenchError
from absa_bench.report.rows import Group

COLUMN_INCHES = 3.25
# Each series has its own marker and dashes, so that colour is never the only cue.
LOOKS: list[dict[str, Any]] = [
    {"color": color, "marker": marker, "linestyle": dashes}
    for color, marker, dashes in zip(
        ["#000000", "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#777777", "#e69f00", "#56b4e9"],
        "os^DvPX*",
        ["-", "--", ":", "-."] * 2,
        strict=True,
    )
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


def panels(count: int, height: float, extra: float = 0.5, **options: Any) -> tuple[Figure, list[Axes]]:
    """Stacked. `extra` is room for the legend, in inches."""
    figure = Figure(figsize=(COLUMN_INCHES, count * height + extra), layout="constrained")
    return figure, list(figure.subplots(count, squeeze=False, **options)[:, 0])


def legend(figure: Figure, title: str | None = None, columns: int | None = None) -> None:
    """Above the panels, each label once."""
    pairs = [zip(*axes.get_legend_handles_labels(), strict=True) for axes in figure.axes]
    handles = {label: handle for each in pairs for handle, label in each}
    columns = columns or max(1, min(3, 36 // max(map(len, handles))))
    figure.legend(
        handles.values(),
        handles,
        loc="outside upper center",
        ncols=columns,
        title=title,
        title_fontsize=7,
        columnspacing=1,
    )


def check_count(count: int, what: str) -> None:
    if count > len(LOOKS):
        raise BenchError(
            f"{count} {what} would not be readable in one figure. Narrow it with --datasets, --models or --run."
        )


def distinct_names(groups: Iterable[Group], without: str = "", data: bool = True) -> list[str]:
    """For each group, only the parts of its description that differ between the groups, or else its name and data."""
    parts = [
        [group.name if not without else group.setup.model]
        + [" ".join(f"{key}={value}" for key, value in group.shown.items() if key != without)]
        + [group.setup.encoder or "", group.setup.recipe]
        + ([group.setup.dataset, group.setup.variant] if data else [""])
        for group in groups
    ]
    differing = [index for index, column in enumerate(zip(*parts, strict=True)) if len(set(column)) > 1] or [0, 4]
    return [", ".join(filter(None, (own[index] for index in differing))) for own in parts]


def image_format(path: Path) -> str:
    if (suffix := path.suffix.lower()) not in (".pdf", ".svg", ".png"):
        raise BenchError(f"Cannot draw to {path}: its name must end in .pdf, .svg or .png.")
    return suffix[1:]


def to_bytes(figure: Figure, form: str) -> bytes:
    image = io.BytesIO()
    undated = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}  # the same runs give the same file
    figure.savefig(image, format=form, dpi=300, metadata=undated.get(form))
    return image.getvalue()
