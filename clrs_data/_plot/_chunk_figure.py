"""The picture of a chunk: its lanes, with the boundaries between their samples."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from clrs_data._plot import _style
from clrs_data._plot._limits import require_drawable
from clrs_data.specs import FeaturesChunked

_CELL_SIZE = 0.3  # Inches, unless the page would be too large.


def draw_lanes(name: str, features: FeaturesChunked) -> _style.Page:
    """A page on which each lane runs from left to right, and changes colour at each new sample."""
    rows, lanes = features.is_first.shape
    require_drawable("chunk rows", rows)
    require_drawable("lanes", lanes)
    is_first = np.asarray(features.is_first).T
    is_last = np.asarray(features.is_last).T

    first_entry = _style.legend_entry("is_first", ">", _style.INK, markersize=7)
    last_entry = _style.legend_entry("is_last", "s", _style.CURSORS[0], markersize=6)
    legend = [
        first_entry,
        last_entry,
        _style.legend_entry("one sample", "s", _style.FILLS[0]),
        _style.legend_entry("the next", "s", _style.FILLS[1]),
    ]
    cell = min(_CELL_SIZE, 14 / rows, 12 / lanes)
    width = max(5, 0.8 + rows * cell)
    height = 0.6 + lanes * max(1.2 * cell, 0.09)
    page = _style.Page(f"{name}: {lanes} lanes of {rows} rows", width, height, legend)
    axes = page.add_subplot(xlabel="row of the chunk", ylabel="lane")

    x = np.arange(rows + 1) - 0.5
    y = np.arange(lanes + 1) - 0.5
    sample_number = is_last.cumsum(axis=1) - is_last
    colours = ListedColormap(_style.FILLS[:2])
    axes.pcolormesh(x, y, sample_number % 2, cmap=colours, vmin=0, vmax=1, ec="white", lw=2 * cell)
    axes.hlines(y, x[0], x[-1], color="white", linewidth=14 * cell)
    scale = max(cell / _CELL_SIZE, 0.4)
    _draw_markers(axes, is_first, first_entry, scale, offset=-0.15)
    _draw_markers(axes, is_last, last_entry, scale, offset=0.15)
    _style_axes(axes)
    return page


def _draw_markers(
    axes: Axes, marked: np.ndarray, entry: Line2D, scale: float, offset: float
) -> None:
    """Draws the marker of a legend's entry in the `marked` cells, `offset` from their middles."""
    lane, row = np.nonzero(marked)
    axes.plot(
        row + offset,
        lane,
        marker=entry.get_marker(),
        mfc=entry.get_markerfacecolor(),
        ms=scale * entry.get_markersize(),
        mew=0,
        ls="none",
    )


def _style_axes(axes: Axes) -> None:
    axes.invert_yaxis()
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0, colors=_style.MUTED, labelsize=8)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(16, integer=True, min_n_ticks=1, steps=[1, 2, 4, 8, 10]))
        axis.label.set(color=_style.MUTED, size=9)
