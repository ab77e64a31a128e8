"""A language model's accuracy by length, with a panel for each algorithm."""

import itertools
from collections.abc import Sequence

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from clrs_data._plot import _style
from clrs_data.clrs_text import Result

_COLUMNS = 5


def figure_of(results: Sequence[Result]) -> Figure:
    groups = {name: list(own) for name, own in itertools.groupby(results, lambda x: x.algo_name)}
    rows, columns = -(-len(groups) // _COLUMNS), min(len(groups), _COLUMNS)
    figure = Figure(figsize=(max(2.6 * columns, 4.5), 2.2 * rows + 0.5), layout="constrained")
    for number, (name, own) in enumerate(groups.items(), 1):
        axes, lengths = figure.add_subplot(rows, columns, number), [x.length for x in own]
        axes.plot(lengths, [x.valid for x in own], "o-", label="valid")
        axes.plot(lengths, [x.exact for x in own], ".-", label="exact")
        axes.plot(
            lengths, [x.constant for x in own], "x--", color=_style.MUTED, label="best constant"
        )
        axes.set(xlabel="length", ylim=(-0.05, 1.05))
        axes.set_title(name, size=9)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        axes.spines[["top", "right"]].set_visible(False)
    figure.legend(
        *axes.get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False
    )
    return figure
