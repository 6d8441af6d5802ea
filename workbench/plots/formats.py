"""Write a figure's files, quickly and small: results are committed."""

import io
import re
from pathlib import Path
from typing import Any
from unittest.mock import patch

import matplotlib as mpl
import numpy as np
from fontTools import subset
from matplotlib.backends.backend_pdf import FigureCanvasPdf
from matplotlib.figure import Figure
from PIL import Image

_DPI, _COLOURS = 200, 128
_load_font = subset.load_font


def write_formats(figure: Figure, folder: Path, name: str, *, preview_dpi: int) -> bytes:
    """Write the PDF, SVG and PNG files. Returns a coarser PNG."""
    if figure.get_layout_engine() is None and _is_untouched(figure):
        figure.set_layout_engine("tight")
    _fix_layout(figure)
    with patch.object(subset, "load_font", _load_outlines):
        figure.savefig(folder / f"{name}.pdf", dpi=_DPI, metadata={"CreationDate": None})
    drawing, pixels = io.StringIO(), io.BytesIO()
    figure.savefig(drawing, format="svg", dpi=_DPI, metadata={"Date": None})
    (folder / f"{name}.svg").write_bytes(_slim_svg(drawing.getvalue()).encode())
    figure.savefig(pixels, format="tiff", dpi=_DPI)
    drawn = Image.open(pixels)
    image = Image.alpha_composite(Image.new("RGBA", drawn.size, "white"), drawn).convert("RGB")
    (folder / f"{name}.png").write_bytes(_slim_png(image, _DPI))
    width, height = (round(side * preview_dpi / _DPI) for side in image.size)
    return _slim_png(image.resize((width, height), Image.Resampling.HAMMING), preview_dpi)


def _is_untouched(figure: Figure) -> bool:
    """Whether it has matplotlib's own margins, which cut off long labels."""
    is_plain = figure.subplotpars.left == mpl.rcParams["figure.subplot.left"]
    return is_plain and all(axes.get_subplotspec() for axes in figure.axes)


def _fix_layout(figure: Figure) -> None:
    """Lay it out once. While it has a layout engine, even "none", each format is drawn twice."""
    if engine := figure.get_layout_engine():
        canvas, dpi = figure.canvas, figure.dpi
        FigureCanvasPdf(figure)
        engine.execute(figure)
        figure.set_canvas(canvas)
        figure.set_dpi(dpi)
    with mpl.rc_context({"figure.autolayout": False, "figure.constrained_layout.use": False}):
        figure.set_layout_engine(None)


def _load_outlines(*arguments: Any, **options: Any) -> Any:
    """A font without its tables of layout, which a PDF never reads. matplotlib has no setting to
    leave them out, and takes longer to cut them down than to draw the figure."""
    font = _load_font(*arguments, **options)
    for table in {"GSUB", "GPOS", "GDEF", "MATH", "kern"} & set(font.keys()):
        del font[table]
    return font


def _slim_svg(svg: str) -> str:
    """Keep positions to a hundredth of a point, and name a font that every reader has."""
    svg = re.sub(r"(font-family: '[^';\"]*')[^;\"]*", r"\1, Verdana, sans-serif", svg)
    svg = re.sub(
        r' (?:d|x|y)="[^"<>]*"(?=[^<>]*>)',
        lambda found: " " + " ".join(re.sub(r"(\.\d\d)\d+", r"\1", found[0]).split()),
        svg,
    )
    return re.sub(r">\n +<", ">\n<", svg)


def _slim_png(image: Image.Image, dpi: int) -> bytes:
    # Median cut would spend the palette on the greys of text, and lose a rare marker's colour.
    slim = image.quantize(_COLOURS, method=Image.Quantize.FASTOCTREE)
    # Each colour is a mean of its neighbours, which leaves the paper just off white.
    palette = np.array(slim.getpalette(), dtype=np.uint8).reshape(-1, 3)
    palette[palette.min(axis=1) >= 253] = 255
    slim.putpalette(palette.tobytes())
    written = io.BytesIO()
    slim.save(written, "png", dpi=(dpi, dpi))
    return written.getvalue()
