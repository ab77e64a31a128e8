"""A report's plot. Only this module of the folder imports matplotlib."""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.text import Text

from clrs_data.suites import _published

Row: TypeAlias = Mapping[str, Any]
Panel: TypeAlias = dict[str, list[Row]]  # One algorithm's rows, by the name of their line.

_PANELS_ACROSS = 4
_MOST_TICKS = 8
_MARKERS = "osD^vP*"
_SCORE_LABEL = "score, with 95% interval"
_SCORE_LIMITS = (-0.03, 1.03)


def figure_of(rows: Sequence[Row]) -> Figure:
    """Curves of score against length where the lengths vary, or else a mark for each row."""
    panels = _group_into_panels(rows)
    lines = [line for panel in panels.values() for line in panel.values()]
    if any(len(line) > 1 for line in lines) and all(map(_has_distinct_lengths, lines)):
        figure = _draw_curves(panels)
    else:
        figure = _draw_marks(rows)
    for text in figure.findobj(Text):  # A label may hold `$`.
        text.set(parse_math=False, usetex=False)
    return figure


def _group_into_panels(rows: Sequence[Row]) -> dict[str, Panel]:
    """The rows by algorithm, and then by the family and whatever else varies but the length."""
    options = _line_options(rows)
    panels: dict[str, Panel] = {}
    for row in rows:
        parts = [
            str(row[option]) if option == "graph" else f"{option}={row[option]}"
            for option in options
            if option in row
        ]
        panel = panels.setdefault(row["algorithm"], {})
        panel.setdefault(", ".join(parts), []).append(row)
    return panels


def _line_options(rows: Sequence[Row]) -> list[str]:
    """The columns that tell lines apart. A row's options are its columns before "samples"."""
    options: dict[str, None] = {}
    for row in rows:
        options |= dict.fromkeys(itertools.takewhile(lambda name: name != "samples", row))
    return [
        option
        for option in options
        if option not in ("label", "algorithm", "length")
        and (option == "graph" or len({row.get(option) for row in rows}) > 1)
    ]


def _has_distinct_lengths(line: Sequence[Row]) -> bool:
    """Whether each row has a length to itself, which is one number and no mix."""
    lengths = _column(line, "length")
    return len(set(lengths)) == len(lengths) and all(isinstance(n, int) for n in lengths)


def _draw_curves(panels: Mapping[str, Panel]) -> Figure:
    down = math.ceil(len(panels) / _PANELS_ACROSS)
    across = min(len(panels), _PANELS_ACROSS)
    figure = Figure(figsize=(3.6 * across + 2.2, 3.2 * down + 0.3), layout="constrained")
    names = list(dict.fromkeys(name for panel in panels.values() for name in panel))
    handles = {}
    for number, (algorithm, panel) in enumerate(panels.items(), 1):
        axes = figure.add_subplot(down, across, number)
        for name, line in panel.items():
            handles[name] = _draw_curve(axes, line, style=names.index(name))
        axes.set(title=algorithm, xlabel="length", xscale="log")
        axes.set(ylabel=_SCORE_LABEL, ylim=_SCORE_LIMITS)
        lengths = sorted({row["length"] for line in panel.values() for row in line})
        ticks = lengths[:: math.ceil(len(lengths) / _MOST_TICKS)]
        axes.set_xticks(ticks, map(str, ticks))
        axes.minorticks_off()
        _lighten(axes)
    if any(names):
        _add_legend(figure, handles)
    return figure


def _draw_curve(axes: Axes, line: Sequence[Row], style: int) -> Line2D:
    """Draws one line's scores, over a band for their intervals."""
    line = sorted(line, key=lambda row: row["length"])
    lengths = _column(line, "length")
    color = f"C{style}"
    marker = _MARKERS[style % len(_MARKERS)]
    (curve,) = axes.plot(lengths, _column(line, "score"), marker=marker, color=color, markersize=5)
    low = _column(line, "score_low")
    high = _column(line, "score_high")
    axes.fill_between(lengths, low, high, color=color, alpha=0.18, linewidth=0)
    return curve


def _add_legend(figure: Figure, handles: Mapping[str, Line2D]) -> None:
    # The names are set afterwards, since `legend` would leave out one that starts with "_".
    blanks = [" "] * len(handles)
    legend = figure.legend(handles.values(), blanks, loc="outside right upper", frameon=False)
    for text, name in zip(legend.get_texts(), handles, strict=True):
        text.set_text(name)


def _draw_marks(rows: Sequence[Row]) -> Figure:
    figure = Figure(figsize=(7, 0.24 * len(rows) + 1.4), layout="constrained")
    axes = figure.add_subplot()
    places = range(len(rows))
    axes.hlines(places, _column(rows, "score_low"), _column(rows, "score_high"), color="C0")
    axes.plot(_column(rows, "score"), places, "o", markersize=5, label="this model")
    if any(_published.COLUMN in row for row in rows):
        published = [row.get(_published.COLUMN, math.nan) for row in rows]
        axes.plot(published, places, "x", color="C1", label="Triplet-GMPNN (Ibarz et al., 2022)")
        figure.legend(loc="outside lower center", ncols=2, frameon=False)
    axes.set_yticks(places, [row["label"] for row in rows])
    axes.set(xlabel=_SCORE_LABEL, xlim=_SCORE_LIMITS, ylim=(len(rows) - 0.5, -0.5))
    _lighten(axes)
    return figure


def _column(rows: Sequence[Row], name: str) -> list[float]:
    return [row[name] for row in rows]


def _lighten(axes: Axes) -> None:
    """Gives the axes a faint grid, and no frame at the top or on the right."""
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)
