"""A chunk's lanes, with the boundaries between their samples."""

from typing import Any

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.ticker import MaxNLocator

from clrs_data._plot import _style
from clrs_data._plot._story import require_drawable

_CELL = 0.3  # Inches, unless the page would be too large.


def lanes(name: str, features: Any) -> _style.Page:
    rows, count = features.is_first.shape
    require_drawable("chunk rows", rows)
    require_drawable("lanes", count)
    is_first, is_last = np.asarray(features.is_first).T, np.asarray(features.is_last).T
    cell = min(_CELL, 14 / rows, 12 / count)
    legend = [
        _style.key("is_first", ">", _style.INK, markersize=7),
        _style.key("is_last", "s", _style.CURSORS[0], markersize=6),
        *(
            _style.key("one sample", "s", _style.FILLS[0]),
            _style.key("the next", "s", _style.FILLS[1]),
        ),
    ]
    size = max(5, 0.8 + rows * cell), 0.6 + count * max(1.2 * cell, 0.09)
    page = _style.Page(f"{name}: {count} lanes of {rows} rows", size, legend)
    axes = page.add_subplot(xlabel="row of the chunk", ylabel="lane")
    x, y = np.arange(rows + 1) - 0.5, np.arange(count + 1) - 0.5
    parity = (is_last.cumsum(axis=1) - is_last) % 2
    colours = ListedColormap(_style.FILLS[:2])
    axes.pcolormesh(x, y, parity, cmap=colours, vmin=0, vmax=1, ec="white", lw=2 * cell)
    axes.hlines(y, x[0], x[-1], color="white", linewidth=14 * cell)
    for marks, offset, key in ((is_first, -0.15, legend[0]), (is_last, 0.15, legend[1])):
        lane, row = np.nonzero(marks)
        scale = max(cell / _CELL, 0.4) * key.get_markersize()
        axes.plot(
            row + offset,
            lane,
            marker=key.get_marker(),
            mfc=key.get_markerfacecolor(),
            ms=scale,
            mew=0,
            ls="none",
        )
    axes.invert_yaxis()
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0, colors=_style.MUTED, labelsize=8)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(16, integer=True, min_n_ticks=1, steps=[1, 2, 4, 8, 10]))
        axis.label.set(color=_style.MUTED, size=9)
    return page
