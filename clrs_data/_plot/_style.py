"""Colours, and the page that every picture is drawn on."""

import io
import itertools
import math
from collections.abc import Sequence

from matplotlib.artist import Artist
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.typing import ColorType

INK = "#22303f"
MUTED = "#6b7785"
FAINT = "#c9d0d8"
BLANK = "#e9edf1"
ARROW = "#1f5fa8"
HIGHLIGHT = "#f2b134"
WRONG = "#e0103a"
WRONG_SHADE = (WRONG, 0.3)
FILLS = ("#8ec1ec", "#ffd98a", "#a5dbb9", "#f5b3ae", "#cdbcec", "#d9c6a5")
CURSORS = ("#d6452f", "#12876f", "#7a4cc2", "#d98500", "#c23b8c", "#1f5fa8", "#6f7a12", INK)

# Sizes on the page are in inches.
_LEGEND_ROW_HEIGHT = 0.24
_TITLE_HEIGHT = 0.5
_MIN_WIDTH = 4


class Page(Figure):
    """A figure with a title above and a legend below, which a notebook shows without pyplot.

    Args:
      title: The page is widened to hold it.
      width: The inches across its panels.
      height: The inches down its panels. The title and the legend add to it.
      legend: The legend's entries.
    """

    def __init__(self, title: str, width: float, height: float, legend: Sequence[Artist]) -> None:
        width = max(width, _MIN_WIDTH, 0.11 * len(title))
        legend_rows = _count_legend_rows(legend, width)
        height = height + _TITLE_HEIGHT + legend_rows * _LEGEND_ROW_HEIGHT
        super().__init__((width, height), layout="constrained")
        FigureCanvasAgg(self)  # It attaches itself to the figure.
        self.suptitle(title, color=INK, fontsize=12, fontweight="bold")
        if legend:
            self.legend(
                handles=legend,
                loc="outside lower center",
                ncols=math.ceil(len(legend) / legend_rows),
                frameon=False,
                fontsize=9,
                labelcolor=INK,
                handletextpad=0.5,
                columnspacing=1.5,
            )

    def keep_text_literal(self) -> None:
        """Stops matplotlib from reading a `$` or `_` in a probe's name as mathematics."""
        for text in self.findobj(Text):
            text.set(parse_math=False, usetex=False)

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png")
        return image.getvalue()


def legend_entry(
    label: str, marker: str = "", face: ColorType = "none", edge: str = "none", **style: object
) -> Line2D:
    """An entry that shows a marker of these colours, or by default only its label."""
    entry = Line2D([], [], label=label, marker=marker, mfc=face, mec=edge, ms=9, ls="none")
    entry.set(**style)
    return entry


def arrow_entry(label: str) -> Line2D:
    """The legend's entry for a pointer."""
    return legend_entry(label, r"$\rightarrow$", ARROW, markersize=13)


def _count_legend_rows(legend: Sequence[Artist], page_width: float) -> int:
    """The rows that a legend needs, if its widest entries should come to share one."""
    widths = sorted((0.52 + 0.065 * len(str(entry.get_label())) for entry in legend), reverse=True)
    columns = sum(total < page_width for total in itertools.accumulate(widths))
    return math.ceil(len(legend) / max(columns, 1))
