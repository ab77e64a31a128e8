"""Colours, and the page that every picture is drawn on."""

import io
import itertools
from collections.abc import Sequence
from typing import Any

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
FILLS = ("#8ec1ec", "#ffd98a", "#a5dbb9", "#f5b3ae", "#cdbcec", "#d9c6a5")
CURSORS = ("#d6452f", "#12876f", "#7a4cc2", "#d98500", "#c23b8c", "#1f5fa8", "#6f7a12", INK)

_LEGEND_ROW = 0.24  # Inches.


class Page(Figure):
    """A figure that a notebook shows even though pyplot was never imported."""

    def __init__(self, title: str, size: tuple[float, float], legend: Sequence[Artist]) -> None:
        size = max(size[0], 4, 0.11 * len(title)), size[1]
        widths = sorted((0.52 + 0.065 * len(str(key.get_label())) for key in legend), reverse=True)
        columns = max(1, sum(width < size[0] for width in itertools.accumulate(widths)))
        rows = -(-len(legend) // columns)
        super().__init__((size[0], size[1] + 0.5 + rows * _LEGEND_ROW), layout="constrained")
        FigureCanvasAgg(self)
        self.suptitle(title, color=INK, fontsize=12, fontweight="bold")
        if legend:
            self.legend(
                handles=legend,
                loc="outside lower center",
                ncols=-(-len(legend) // rows),
                frameon=False,
                fontsize=9,
                labelcolor=INK,
                handletextpad=0.5,
                columnspacing=1.5,
            )

    def keep_text_literal(self) -> None:
        """A probe's name may hold `$` or `_`, which would otherwise be read as mathematics."""
        for text in self.findobj(Text):
            text.set(parse_math=False, usetex=False)

    def _repr_png_(self) -> bytes:
        self.savefig(image := io.BytesIO(), format="png")
        return image.getvalue()


def key(label: str, marker: str, face: ColorType, edge: str = "none", **style: Any) -> Line2D:
    """A legend's entry for a mark."""
    entry = Line2D([], [], label=label, marker=marker, mfc=face, mec=edge, ms=9, ls="none")
    entry.set(**style)
    return entry
