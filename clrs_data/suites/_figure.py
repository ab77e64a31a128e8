"""A report's plot. Only this module of the folder imports matplotlib."""

import collections
import itertools
from typing import Any, TypeAlias

import numpy as np
from matplotlib.figure import Figure
from matplotlib.text import Text

from clrs_data.suites import _published

Rows: TypeAlias = list[dict[str, Any]]

_PANELS_ACROSS, _MARKERS = 4, "osD^vP*"


def figure_of(rows: Rows) -> Figure:
    panels = _lines_of(rows)
    lines = [[row["length"] for row in line] for own in panels.values() for line in own.values()]
    are_curves = max(map(len, lines)) > 1 and all(
        len(set(lengths)) == len(lengths) and all(isinstance(n, int) for n in lengths)
        for lengths in lines
    )
    figure = _curves(panels) if are_curves else _marks(rows)
    for text in figure.findobj(Text):  # A label may hold `$`.
        text.set(parse_math=False, usetex=False)
    return figure


def _lines_of(rows: Rows) -> dict[str, dict[str, Rows]]:
    """By algorithm, and then by whatever else varies but the length."""
    heads = [dict(itertools.takewhile(lambda x: x[0] != "samples", row.items())) for row in rows]
    names = [
        x
        for x in dict.fromkeys(itertools.chain(*heads))
        if x not in ("label", "algorithm", "length")
    ]
    varied = [x for x in names if x == "graph" or len({head.get(x) for head in heads}) > 1]
    panels: dict[str, dict[str, Rows]] = collections.defaultdict(dict)
    for row in rows:
        parts = (f"{row[x]}" if x == "graph" else f"{x}={row[x]}" for x in varied if x in row)
        panels[row["algorithm"]].setdefault(", ".join(parts), []).append(row)
    return panels


def _curves(panels: dict[str, dict[str, Rows]]) -> Figure:
    down, across = -(-len(panels) // _PANELS_ACROSS), min(len(panels), _PANELS_ACROSS)
    figure = Figure(figsize=(3.6 * across + 2.2, 3.2 * down + 0.3), layout="constrained")
    names, keys = list(dict.fromkeys(itertools.chain(*panels.values()))), {}
    for number, (algorithm, lines) in enumerate(panels.items(), 1):
        axes, rows = figure.add_subplot(down, across, number), [*itertools.chain(*lines.values())]
        for name, line in lines.items():
            lengths, score, low, high = _columns(sorted(line, key=lambda row: row["length"]))
            style = names.index(name)
            marker, color = _MARKERS[style % len(_MARKERS)], f"C{style}"
            (keys[name],) = axes.plot(lengths, score, marker=marker, color=color, markersize=5)
            axes.fill_between(lengths, low, high, color=color, alpha=0.18, linewidth=0)
        ticks = sorted({row["length"] for row in rows})
        ticks = ticks[:: -(-len(ticks) // 8)]
        axes.set(title=algorithm, xlabel="length", ylabel="score, with 95% interval", xscale="log")
        axes.set(ylim=_limits(rows))
        axes.set_xticks(ticks, map(str, ticks))
        axes.minorticks_off()
        axes.grid(alpha=0.25)
        axes.spines[["top", "right"]].set_visible(False)
    if any(keys):
        blank = [" "] * len(keys)  # Given here, a name that starts with "_" would be left out.
        legend = figure.legend(keys.values(), blank, loc="outside right upper", frameon=False)
        for text, name in zip(legend.get_texts(), keys, strict=True):
            text.set_text(name)
    return figure


def _marks(rows: Rows) -> Figure:
    figure = Figure(figsize=(7, 0.24 * len(rows) + 1.4), layout="constrained")
    axes, places = figure.add_subplot(), range(len(rows))
    _, score, low, high = _columns(rows)
    axes.hlines(places, low, high, color="C0")
    axes.plot(score, places, "o", markersize=5, label="this model")
    if any(_published.COLUMN in row for row in rows):
        published = [row.get(_published.COLUMN, np.nan) for row in rows]
        axes.plot(published, places, "x", color="C1", label="Triplet-GMPNN (Ibarz et al., 2022)")
        figure.legend(loc="outside lower center", ncols=2, frameon=False)
    axes.set_yticks(places, [row["label"] for row in rows])
    axes.set(xlabel="score, with 95% interval", xlim=_limits(rows), ylim=(len(rows) - 0.5, -0.5))
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)
    return figure


def _columns(rows: Rows) -> list[list[Any]]:
    return [[row[name] for row in rows] for name in ("length", "score", "score_low", "score_high")]


def _limits(rows: Rows) -> tuple[float, float]:
    """A scalar's score is a squared error, which may pass 1."""
    top = max([1, *filter(np.isfinite, (row[x] for row in rows for x in ("score", "score_high")))])
    return -0.03 * top, 1.03 * top
