import subprocess
import sys

import pandas as pd
import pytest
from matplotlib.figure import Figure
from PIL import Image
from pypdf import PdfReader

import workbench as wb

TABLE = pd.DataFrame({"group": ["Black"], "estimate": [-2.0], "ci_low": -4.5, "ci_high": 0.5})


@pytest.mark.parametrize(
    "later",
    [
        "import seaborn as sns; sns.kdeplot([1, 2, 4]); assert 'scipy.stats' in sys.modules",
        "from seaborn import *; histplot",
        "import seaborn; assert 'histplot' in dir(seaborn)",
        "import seaborn.objects as so; so.Plot(x=[1], y=[1]).add(so.Dot()).plot()",
    ],
)
def test_the_theme_loads_no_statistics_and_seaborn_still_works(later):
    code = (
        "import sys; from workbench.plots import style, theme\n"
        "style.use(style.Style(palette='rocket')); theme.new_figure(height=1, note='')\n"
        f"assert 'scipy' not in sys.modules\n{later}"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_figure_has_editable_text_and_one_size_in_every_format(tmp_path):
    figure = wb.interval_plot(TABLE, rows="group", label="Difference, mg", note="Made up.", times=1)
    gallery = wb.Gallery(tmp_path)
    gallery.add("dose", figure, TABLE, "Dose.")
    assert gallery == {"dose": "Dose. Made up."}
    page = PdfReader(tmp_path / "dose.pdf").pages[0]
    assert "Black" in page.extract_text() and ">Black<" in (tmp_path / "dose.svg").read_text()
    assert Image.open(tmp_path / "dose.png").width / 200 == pytest.approx(page.mediabox.width / 72)


def test_a_gallery_takes_any_figure(tmp_path):
    figure, gallery = Figure(), wb.Gallery(tmp_path)
    figure.subplots().plot([1, 2])
    gallery.add("mine", figure, TABLE, "Mine.")
    assert gallery == {"mine": "Mine."} and len(list(tmp_path.iterdir())) == 4


def test_a_plain_figure_keeps_its_long_labels(tmp_path):
    figure = Figure()
    figure.subplots().barh(["insurance: Medicaid against private"], [1])
    wb.Gallery(tmp_path).add("bars", figure, TABLE, "Bars.")
    assert figure.axes[0].get_tightbbox().x0 >= 0
