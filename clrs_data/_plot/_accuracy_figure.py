"""The picture of a language model's accuracy by length."""

import itertools
import math
from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from clrs_data._plot import _style
from clrs_data.clrs_text import Result

_MAX_COLUMNS = 5


def draw_accuracy(results: Sequence[Result]) -> Figure:
    """A figure with a panel for each algorithm, whose results must be next to each other."""
    groups = itertools.groupby(results, lambda result: result.algo_name)
    by_algorithm = {name: list(group) for name, group in groups}
    rows = math.ceil(len(by_algorithm) / _MAX_COLUMNS)
    columns = min(len(by_algorithm), _MAX_COLUMNS)
    figure = Figure(figsize=(max(2.6 * columns, 4.5), 2.2 * rows + 0.5), layout="constrained")
    for number, (name, group) in enumerate(by_algorithm.items(), start=1):
        _draw_panel(figure.add_subplot(rows, columns, number), name, group)
    handles, labels = figure.axes[0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside lower center", ncols=3, frameon=False)
    return figure


def _draw_panel(axes: Axes, name: str, results: Sequence[Result]) -> None:
    lengths = [result.length for result in results]
    constants = [result.constant for result in results]
    axes.plot(lengths, [result.valid for result in results], "o-", label="valid")
    axes.plot(lengths, [result.exact for result in results], ".-", label="exact")
    axes.plot(lengths, constants, "x--", color=_style.MUTED, label="best constant")
    axes.set(xlabel="length", ylim=(-0.05, 1.05))
    axes.set_title(name, size=9, parse_math=False)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.spines[["top", "right"]].set_visible(False)
