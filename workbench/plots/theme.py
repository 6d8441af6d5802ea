"""The look of every figure, and saving one with its source table."""

import io
import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import matplotlib as mpl
import pandas as pd
import seaborn as sns
from IPython.display import Image, display
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from workbench.data.writing import write_csv
from workbench.plots import style
from workbench.plots.bitmaps import slim_png
from workbench.units import POINTS as POINTS

WIDTH = 7.2  # inches: two journal columns, 183 mm
COLUMN = 3.5  # one column, 89 mm
INK, GREY, BAND = "#222222", "#777777", "#e2e2e2"
BLUE, VERMILION = "#0072b2", "#d55e00"
_MARKERS = "osD^vP<>X*"
_PREVIEW_DPI = 110


def new_figure(*, height: float, note: str, width: float = WIDTH) -> Figure:
    """A themed figure, with `note` at its foot to say what it shows and who labelled the cases."""
    look = style.current
    scale, width = look.size / 8, width * look.width / 183
    sns.set_theme(
        context="paper",
        style="ticks",
        palette=look.palette,
        font=look.font,
        rc={
            **dict.fromkeys(["font.size", "axes.labelsize", "axes.titlesize"], look.size),
            **dict.fromkeys(["xtick.labelsize", "ytick.labelsize", "legend.fontsize"], 7 * scale),
            **dict.fromkeys(["axes.linewidth", "xtick.major.width", "ytick.major.width"], 0.6),
            **dict.fromkeys(["xtick.major.size", "ytick.major.size"], 2.5),
            **dict.fromkeys(["axes.spines.top", "axes.spines.right", "legend.frameon"], False),
            "axes.titleweight": "bold",
            "text.parse_math": False,  # "$20k to $50k" is a label, not a formula
            "pdf.fonttype": 42,  # journals ask for text that can be edited
            "svg.fonttype": "none",
            "svg.hashsalt": "workbench",  # the same figure gives the same file
        },
    )
    if Path(rc := mpl.matplotlib_fname()).parent != Path(mpl.get_data_path()):
        mpl.rc_file(rc, use_default_template=False)  # the user's own matplotlibrc has the last word
    lines = textwrap.wrap(note, round(142 * width / WIDTH / scale), break_on_hyphens=False)
    height, foot = height * scale, 0.12 * scale * len(lines) + 0.06
    figure = Figure(figsize=(width, height + foot))
    share = foot / (height + foot)
    figure.set_layout_engine("constrained", rect=(0, share, 1, 1 - share))
    figure.text(
        0.008,
        0.2 * share / len(lines or " "),
        "\n".join(lines),
        size=6.5 * scale,
        color="#555555",
        va="bottom",
    )
    return figure


def colour(index: int) -> Any:
    palette = sns.color_palette(style.current.palette)
    return palette[index % len(palette)]


def series_styles(names: Sequence[str]) -> dict[str, dict[str, Any]]:
    """A colour and a marker for each series, so that a grey print still tells them apart."""
    colours = [colour(index) for index in (0, 1, 2, 4, 3, 5, 9, 7, 6, 8)]
    return {
        name: {"color": colours[index % 10], "marker": _MARKERS[(index + index // 10) % 10]}
        for index, name in enumerate(names)
    }


def add_legend(figure: Figure, handles: Sequence[Any] | None = None, *, title: str = "") -> None:
    """A legend above the panels, in as many columns as its labels leave room for."""
    handles = handles or [h for axes in figure.axes for h in axes.get_legend_handles_labels()[0]]
    widths = [len(handle.get_label()) + 8 for handle in handles]
    room = round(120 * figure.get_figwidth() / WIDTH)
    columns = len(handles) if sum(widths) <= room else max(1, room // max(widths))
    figure.legend(
        handles=handles,
        loc="outside upper center",
        ncols=columns,
        columnspacing=1.2,
        title=title or None,
        title_fontproperties={"size": 9, "weight": "bold"},
    )


def pages(table: pd.DataFrame, column: str, size: int) -> Iterator[tuple[str, pd.DataFrame]]:
    """The rows for `size` values of `column` at a time, each with an ending for its file name."""
    values = table[column].unique()
    for number, start in enumerate(range(0, len(values), size), start=1):
        ending = f"_{number}" if len(values) > size else ""
        yield ending, table[table[column].isin(values[start : start + size])]


def draw_intervals(
    axes: Axes, places: Any, values: pd.DataFrame, *, upright: bool = False, **marks: Any
) -> None:
    """Points with their intervals. `values` has three columns: estimate, low and high."""
    estimate, low, high = values.to_numpy(float).T
    lines = axes.vlines if upright else axes.hlines
    lines(places, low, high, color=marks["color"], linewidth=0.9)
    points = (places, estimate) if upright else (estimate, places)
    axes.plot(*points, linestyle="", markersize=3.8, markeredgewidth=0.8, **marks)


def side_by_side(index: int, count: int, room: float = 0.7) -> float:
    """How far from its row's middle to draw one of `count` series."""
    return room * ((index + 0.5) / count - 0.5)


def mark_missing(axes: Axes, places: Iterable[float]) -> None:
    """An empty row could pass for no effect."""
    across = axes.get_yaxis_transform()
    for place in places:
        axes.text(0.02, place, "no estimate", transform=across, va="center", size=6, color=GREY)


def save_figure(figure: Figure, folder: Path, name: str, source: pd.DataFrame) -> Image:
    """Write PDF, SVG and PNG files, and the numbers behind them as CSV.

    Returns a smaller copy of the PNG for a notebook to show, which names the file that it copies.
    """
    name = re.sub(r"[^\w-]+", "_", name)
    write_csv(source, (folder / f"{name}.csv"))
    figure.savefig(folder / f"{name}.pdf", dpi=200, metadata={"CreationDate": None})
    figure.set_layout_engine("none")  # laying out once is enough, and is most of the time
    drawing, pixels = io.StringIO(), io.BytesIO()
    figure.savefig(drawing, format="svg", dpi=200, metadata={"Date": None})
    (folder / f"{name}.svg").write_bytes(_slim_svg(drawing.getvalue()).encode())
    figure.savefig(pixels, format="png", dpi=200, pil_kwargs={"compress_level": 0})
    (folder / f"{name}.png").write_bytes(slim_png(pixels.getvalue(), dpi=200))
    return Image(
        slim_png(pixels.getvalue(), dpi=_PREVIEW_DPI),
        width=round(figure.get_figwidth() * _PREVIEW_DPI),
        metadata={"figure": name},
    )


def _slim_svg(svg: str) -> str:
    """Keep positions to a hundredth of a point, and name a font that every reader has."""
    svg = re.sub(r"(font-family: '[^';\"]*')[^;\"]*", r"\1, Verdana, sans-serif", svg)
    svg = re.sub(
        r' (?:d|x|y)="[^"<>]*"(?=[^<>]*>)',
        lambda found: " " + " ".join(re.sub(r"(\.\d\d)\d+", r"\1", found[0]).split()),
        svg,
    )
    return re.sub(r">\n +<", ">\n<", svg)


class Gallery(dict[str, str]):
    """Saves a study's figures and shows them. It is a dict of their captions, for the report.

    Args:
        folder: The `Path` where the PDF, SVG, PNG and CSV files go.

    Example:
        >>> table = pd.DataFrame({"group": ["Black"], "estimate": [0.02]})
        >>> table = table.assign(ci_low=-0.01, ci_high=0.05)
        >>> figure = interval_plot(table, rows="group", label="Points", note="Made-up numbers.")
        >>> gallery = Gallery(Path("figures"))
        >>> gallery.add("admission", figure, table, "Admission by race.")
        <IPython.core.display.Image object>
        >>> gallery["admission"]
        'Admission by race. Made-up numbers.'
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        folder.mkdir(parents=True, exist_ok=True)

    def add(self, name: str, figure: Figure, source: pd.DataFrame, caption: str) -> None:
        """Save a figure in each format, show it, and keep its caption.

        Args:
            name: The name of its files.
            figure: From `contrast_plot` or `interval_plot`.
            source: The numbers behind it, which are saved as CSV.
            caption: What it shows. The figure's own note is added to the end.
        """
        name = re.sub(r"[^\w-]+", "_", name)
        self[name] = f"{caption} {' '.join(figure.texts[0].get_text().split())}".strip()
        display(save_figure(figure, self.folder, name, source))
