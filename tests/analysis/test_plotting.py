"""The size of figures, and the placement of their marks."""

import pandas as pd
import pytest
from matplotlib.text import Text

from tempolearn.analysis import plotting


@pytest.mark.parametrize(
    ("size", "expected_mm"), [((3, 3), 85), ((4.8, 3), 85), ((5, 3), 175), ((14, 40), 175)]
)
def test_figure_is_one_or_two_columns_wide_and_fits_a_page(size, expected_mm):
    width, height = plotting.create_figure(size=size)[0].get_size_inches() * 25.4
    assert width == pytest.approx(expected_mm) and height <= 225.01


def test_saved_figure_has_legible_text_and_unclipped_stars(tmp_path):
    figure, (ax,) = plotting.create_figure()
    scores = pd.DataFrame({"score": [60.0, 90, 100, 100]})
    plotting.draw_dot_plot(ax, scores, ["Score"], [plotting.BLUE], marks=["***"])
    plotting.draw_published_marks(ax, [70])
    ax.set_ylabel("Accuracy", size=14)
    plotting.save_figure(figure, tmp_path / "figure", simulated=False)
    assert {text.get_fontsize() for text in figure.findobj(Text) if text.get_text()} <= {7, 8}
    (stars,) = ax.texts
    assert figure.bbox.contains(*stars.get_window_extent().max)
    assert stars.get_window_extent().y0 > ax.transData.transform((0, 100))[1] - 2
    (mean,) = (item for item in ax.collections if item.get_gid() == "mean")
    (left, level), (right, _) = mean.get_segments()[0]
    dots, published = ax.lines
    assert level == 87.5 and left < min(dots.get_xdata()) < max(dots.get_xdata()) < right
    assert published.get_xdata()[0] > right


def test_pdf_embeds_editable_text_and_leaves_the_fonts_of_the_figure(tmp_path):
    figure, (ax,) = plotting.create_figure()
    ax.set(xlabel="Accuracy − chance", ylabel="Réponse η²")
    plotting.save_figure(figure, tmp_path / "figure", simulated=True)
    content = (tmp_path / "figure.pdf").read_bytes()
    assert b"/FontFile2" in content and b"/Type3" not in content
    assert ax.xaxis.label.get_fontproperties().get_file() is None
