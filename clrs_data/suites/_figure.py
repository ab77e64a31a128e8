"""The plot of a report or a comparison. Only this module of the folder imports matplotlib."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.text import Text

from clrs_data.suites import _published
from clrs_data.suites._rows import Row, describing_columns

_PANELS_ACROSS = 4
_MOST_TICKS = 8
_MARKERS = "osD^vP*"
_DASHES = ("-", "--", ":", "-.")
_SCORE_LIMITS = (-0.03, 1.03)


class _Series(NamedTuple):
    """What the rows of one curve share: their model, and their family and other choices."""

    model: str
    choices: str


Panel: TypeAlias = dict[_Series, list[Row]]  # One algorithm's rows.


def figure_of(by_model: Mapping[str, Sequence[Row]], score_label: str) -> Figure:
    """Curves of score against length where the lengths vary, or else a mark for each row.

    Every model has rows of the same splits, in the same order.
    """
    panels = _group_into_panels(by_model)
    lines = [line for panel in panels.values() for line in panel.values()]
    if any(len(line) > 1 for line in lines) and all(map(_has_distinct_lengths, lines)):
        figure = _draw_curves(panels, score_label)
    else:
        figure = _draw_marks(by_model, score_label)
    for text in figure.findobj(Text):  # A label may hold `$`.
        text.set(parse_math=False, usetex=False)
    return figure


def _group_into_panels(by_model: Mapping[str, Sequence[Row]]) -> dict[str, Panel]:
    """The rows by algorithm, and then by the model and whatever else varies but the length."""
    panels: dict[str, Panel] = {}
    for model, rows in by_model.items():
        options = _line_options(rows)
        for row in rows:
            parts = [
                str(row[option]) if option == "graph" else f"{option}={row[option]}"
                for option in options
                if option in row
            ]
            panel = panels.setdefault(row["algorithm"], {})
            panel.setdefault(_Series(model, ", ".join(parts)), []).append(row)
    return panels


def _line_options(rows: Sequence[Row]) -> list[str]:
    """The columns that tell one model's lines apart."""
    return [
        option
        for option in describing_columns(rows)
        if option not in ("label", "algorithm", "length")
        and (option == "graph" or len({row.get(option) for row in rows}) > 1)
    ]


def _has_distinct_lengths(line: Sequence[Row]) -> bool:
    """Whether each row has a length to itself, which is one number and no mix."""
    lengths = _column(line, "length")
    return len(set(lengths)) == len(lengths) and all(isinstance(n, int) for n in lengths)


def _draw_curves(panels: Mapping[str, Panel], score_label: str) -> Figure:
    down = math.ceil(len(panels) / _PANELS_ACROSS)
    across = min(len(panels), _PANELS_ACROSS)
    figure = Figure(figsize=(3.6 * across + 2.2, 3.2 * down + 0.3), layout="constrained")
    styles = _styles_of([series for panel in panels.values() for series in panel])
    handles = {}
    for number, (algorithm, panel) in enumerate(panels.items(), 1):
        axes = figure.add_subplot(down, across, number)
        for series, line in panel.items():
            handles[styles[series]["label"]] = _draw_curve(axes, line, styles[series])
        axes.set(title=algorithm, xlabel="length", xscale="log")
        axes.set(ylabel=score_label, ylim=_SCORE_LIMITS)
        lengths = sorted({row["length"] for line in panel.values() for row in line})
        ticks = lengths[:: math.ceil(len(lengths) / _MOST_TICKS)]
        axes.set_xticks(ticks, map(str, ticks))
        axes.minorticks_off()
        _lighten(axes)
    if any(handles):
        _add_legend(figure, handles, loc="outside right upper")
    return figure


def _styles_of(all_series: Sequence[_Series]) -> dict[_Series, dict[str, Any]]:
    """Each curve's look. Colour shows the model if there are several, and else the choices."""
    models = list(dict.fromkeys(series.model for series in all_series))
    choices = list(dict.fromkeys(series.choices for series in all_series))
    styles = {}
    for series in all_series:
        number = choices.index(series.choices)
        style = {"label": series.choices, "color": f"C{number}"}
        style["marker"] = _MARKERS[number % len(_MARKERS)]
        if len(models) > 1:
            style["label"] = ", ".join(filter(None, series))
            style["color"] = f"C{models.index(series.model)}"
            style["linestyle"] = _DASHES[number % len(_DASHES)]
        styles[series] = style
    return styles


def _draw_curve(axes: Axes, line: Sequence[Row], style: Mapping[str, Any]) -> Line2D:
    """Draws one line's scores, over their band."""
    line = sorted(line, key=lambda row: row["length"])
    lengths = _column(line, "length")
    (curve,) = axes.plot(lengths, _column(line, "score"), markersize=5, **style)
    low = _column(line, "score_low")
    high = _column(line, "score_high")
    axes.fill_between(lengths, low, high, color=style["color"], alpha=0.18, linewidth=0)
    return curve


def _add_legend(figure: Figure, handles: Mapping[str, Line2D], **layout: Any) -> None:
    # The names are set afterwards, since `legend` would leave out one that starts with "_".
    blanks = [" "] * len(handles)
    legend = figure.legend(handles.values(), blanks, frameon=False, **layout)
    for text, name in zip(legend.get_texts(), handles, strict=True):
        text.set_text(name)


def _draw_marks(by_model: Mapping[str, Sequence[Row]], score_label: str) -> Figure:
    splits = next(iter(by_model.values()))
    row_height = 0.16 + 0.08 * len(by_model)
    figure = Figure(figsize=(7, row_height * len(splits) + 1.4), layout="constrained")
    axes = figure.add_subplot()
    places = np.arange(len(splits))
    # The models of one split stand side by side, around the split's place.
    offsets = np.linspace(-0.45, 0.45, len(by_model) + 2)[1:-1]
    handles = {}
    for number, (model, rows) in enumerate(by_model.items()):
        heights = places + offsets[number]
        color = f"C{number}"
        axes.hlines(heights, _column(rows, "score_low"), _column(rows, "score_high"), color=color)
        (handles[model],) = axes.plot(_column(rows, "score"), heights, "o", ms=5, color=color)
    if any(_published.COLUMN in row for row in splits):
        published = [row.get(_published.COLUMN, math.nan) for row in splits]
        (handles[_published.HEADING],) = axes.plot(published, places, "x", color="black")
    if len(handles) > 1:
        _add_legend(figure, handles, loc="outside lower center", ncols=min(len(handles), 3))
    axes.set_yticks(places, [row["label"] for row in splits])
    axes.set(xlabel=score_label, xlim=_SCORE_LIMITS, ylim=(len(splits) - 0.5, -0.5))
    _lighten(axes)
    return figure


def _column(rows: Sequence[Row], name: str) -> list[float]:
    return [row[name] for row in rows]


def _lighten(axes: Axes) -> None:
    """Gives the axes a faint grid, and no frame at the top or on the right."""
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)
