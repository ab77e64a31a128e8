"""Views of nodes that stand in a row: bars for arrays, and tiles for strings."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.patches import FancyArrowPatch

from clrs_data._batches import in_list_order
from clrs_data._plot import _style
from clrs_data._plot._story import Frame
from clrs_data._plot._view import View, stacked
from clrs_data.specs import Location, Type

_SYMBOL_COLOURS = ("#bcd9f3", "#ffe3a8", "#bfe6cd", "#f8c9c5", "#dcd0f2", "#e6d9c1")


class Bars(View):
    """A bar for each node, in the order of the list that `pred` or `pred_h` links."""

    size = (2.7, 2.2)

    def draw(self, axes: Axes, frame: Frame) -> None:
        roles = self.roles
        assert roles.height is not None
        heights = self.story.values(roles.height)
        low, span = heights.min(), np.ptp(heights) or 1
        places = self._places(frame)
        tops = frame[roles.height]
        bases = frame[roles.base] if roles.base else np.zeros(self.n)
        colours = self.colours(frame, _style.FAINT if roles.fills else _style.FILLS[0]).tolist()
        axes.bar(
            places,
            tops - bases,
            0.8,
            bases,
            color=colours,
            edgecolor=colours,
            lw=min(1, 8 / self.n),
        )
        axes.axhline(0, color=_style.MUTED, linewidth=0.6)
        for node, place in enumerate(places):
            self.write(axes, place, low - 0.06 * span, self.story.labels[node], color=_style.MUTED)
            if roles.label in frame:
                self.write(axes, place, max(tops[node], 0) + 0.05 * span, frame[roles.label][node])
        for node, level, colour in stacked(self.cursors(frame)):
            axes.plot(places[node], low - (0.16 + 0.08 * level) * span, "^", color=colour, ms=6)
        floor = low - (0.16 + 0.08 * min(len(roles.cursors), 4)) * span
        axes.set(xlim=(-0.9, self.n - 0.1), ylim=(floor, low + 1.1 * span))

    def legend(self) -> Iterator[Artist]:
        roles = self.roles
        extent = f"{roles.base} to {roles.height}" if roles.base else str(roles.height)
        yield _style.key(extent, "s", _style.FAINT if roles.fills else _style.FILLS[0])
        yield from self.fill_keys("s")
        if roles.label:
            yield _style.key(f"{roles.label} (above each bar)", "", "none")
        yield from self.cursor_keys("^")

    def _places(self, frame: Frame) -> np.ndarray:
        lists = {"pred", "pred_h"} & set(self.story.computed(Location.NODE, Type.POINTER))
        for name in sorted(lists & frame.keys()):
            order = in_list_order(frame[name][None])[0]
            if len(set(order)) == self.n:  # A user's `pred` need not be one list.
                return np.argsort(order)
        return np.arange(self.n)


class Symbols(View):
    """A lettered tile for each node. The mask `string` moves nodes to a second row."""

    size = (3.6, 1.9)

    def draw(self, axes: Axes, frame: Frame) -> None:
        symbols = frame[self.story.given(Location.NODE, Type.CATEGORICAL)[0]]
        second = (frame["string"] > 0) if "string" in self.story.inputs else np.zeros(self.n, bool)
        x = np.where(second, second.cumsum(), (~second).cumsum()) - 1
        width = max(second.sum(), (~second).sum())
        shift = sum(frame.get(name, 0) for name in self.roles.shift)
        x, y = x + second * shift, -2.3 * second
        colours = [_SYMBOL_COLOURS[symbol % len(_SYMBOL_COLOURS)] for symbol in symbols]
        axes.bar(x, 0.9, 0.9, y - 0.45, color=colours)
        for node, symbol in enumerate(symbols):
            self.write(axes, x[node], y[node], letter(symbol), size=11 - self.n / 8)
        fills = self.colours(frame, "none").tolist()
        axes.bar(x, 0.14, 0.9, y + 0.5, color=fills)
        for node, target in enumerate(frame.get(self.roles.pointer or "", ())):
            if target != node:
                ends = [(x[end], y[end] + 0.6) for end in (node, target)]
                style: dict[str, Any] = {
                    "arrowstyle": "-|>",
                    "mutation_scale": 6,
                    "color": _style.ARROW,
                }
                axes.add_patch(FancyArrowPatch(*ends, connectionstyle="arc3,rad=0.5", **style))
        for node, level, colour in stacked(self.cursors(frame)):
            axes.plot(x[node], y[node] - 0.75 - 0.35 * level, "^", color=colour, ms=5.5)
        axes.set(xlim=(-0.8, width - 0.2), ylim=(-4, 0.8))

    def legend(self) -> Iterator[Artist]:
        yield from self.fill_keys("s")
        if self.roles.pointer:
            yield _style.key(self.roles.pointer, r"$\rightarrow$", _style.ARROW, markersize=13)
        yield from self.cursor_keys("^")


def letter(symbol: int) -> str:
    return chr(ord("A") + symbol) if 0 <= symbol < 26 else str(symbol)
