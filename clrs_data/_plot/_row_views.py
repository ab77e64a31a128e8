"""Views of nodes that stand in a row: bars for arrays, and tiles for strings."""

from collections.abc import Iterator

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.patches import FancyArrowPatch

from clrs_data._batches import in_list_order
from clrs_data._plot import _style
from clrs_data._plot._attempt import Mistakes
from clrs_data._plot._sample import Snapshot
from clrs_data._plot._view import View, format_symbol
from clrs_data.specs import Location, Type

_SYMBOL_COLOURS = ("#bcd9f3", "#ffe3a8", "#bfe6cd", "#f8c9c5", "#dcd0f2", "#e6d9c1")


class Bars(View):
    """A bar for each node, in the order of the list that `pred` or `pred_h` links."""

    panel_size = (2.7, 2.2)

    def draw(self, axes: Axes, snapshot: Snapshot) -> None:
        roles = self.roles
        assert roles.height is not None
        places = self._places(snapshot)
        tops = snapshot[roles.height]
        bases = snapshot[roles.base] if roles.base else np.zeros(self.n)
        colours = self.node_colours(snapshot, self._unfilled_colour).tolist()
        outline = min(1, 8 / self.n)
        axes.bar(places, tops - bases, 0.8, bases, color=colours, edgecolor=colours, lw=outline)
        axes.axhline(0, color=_style.MUTED, linewidth=0.6)

        heights = self.sample.all_values(roles.height)
        low = heights.min()
        span = np.ptp(heights) or 1
        for node, place in enumerate(places):
            self.write(axes, place, low - 0.06 * span, self.sample.labels[node], color=_style.MUTED)
            if roles.label in snapshot:
                above = max(tops[node], 0) + 0.05 * span
                self.write(axes, place, above, snapshot[roles.label][node])

        def cursor_height(level: int) -> float:
            return low - (0.16 + 0.08 * level) * span

        for node, level, colour in self.cursors(snapshot):
            axes.plot(places[node], cursor_height(level), "^", color=colour, ms=6)
        floor = cursor_height(min(len(roles.cursors), 4))
        axes.set(xlim=(-0.9, self.n - 0.1), ylim=(floor, low + 1.1 * span))

    def mark(self, axes: Axes, snapshot: Snapshot, mistakes: Mistakes) -> None:
        for place in self._places(snapshot)[mistakes.nodes]:
            axes.axvspan(place - 0.5, place + 0.5, color=_style.WRONG_SHADE, lw=0, zorder=0)

    def legend(self) -> Iterator[Artist]:
        roles = self.roles
        extent = f"{roles.base} to {roles.height}" if roles.base else str(roles.height)
        yield _style.legend_entry(extent, "s", self._unfilled_colour)
        yield from self.fill_entries("s")
        if roles.label:
            yield _style.legend_entry(f"{roles.label} (above each bar)")
        yield from self.cursor_entries("^")

    @property
    def _unfilled_colour(self) -> str:
        return _style.FAINT if self.roles.fills else _style.FILLS[0]

    def _places(self, snapshot: Snapshot) -> np.ndarray:
        """Each node's place from the left, `[n]`."""
        pointers = self.sample.computed_names(Location.NODE, Type.POINTER)
        for name in ("pred", "pred_h"):
            if name in pointers and name in snapshot:
                order = in_list_order(snapshot[name][None])[0]
                if len(set(order)) == self.n:  # A user's `pred` need not be one list.
                    return np.argsort(order)
        return np.arange(self.n)


class Symbols(View):
    """A lettered tile for each node. The mask `string` moves nodes to a second row."""

    panel_size = (3.6, 1.9)

    def draw(self, axes: Axes, snapshot: Snapshot) -> None:
        x, y = self._centres(snapshot)
        symbols = snapshot[self.sample.input_names(Location.NODE, Type.CATEGORICAL)[0]]
        colours = [_SYMBOL_COLOURS[symbol % len(_SYMBOL_COLOURS)] for symbol in symbols]
        axes.bar(x, 0.9, 0.9, y - 0.45, color=colours)
        for node, symbol in enumerate(symbols):
            self.write(axes, x[node], y[node], format_symbol(symbol), size=11 - self.n / 8)
        axes.bar(x, 0.14, 0.9, y + 0.5, color=self.node_colours(snapshot, "none").tolist())

        if self.roles.pointer in snapshot:
            _draw_arcs(axes, x, y + 0.6, snapshot[self.roles.pointer])
        for node, level, colour in self.cursors(snapshot):
            axes.plot(x[node], y[node] - 0.75 - 0.35 * level, "^", color=colour, ms=5.5)
        axes.set(xlim=(min(x.min(), 0) - 0.8, x.max() + 0.8), ylim=(-4, 0.8))

    def mark(self, axes: Axes, snapshot: Snapshot, mistakes: Mistakes) -> None:
        x, y = (values[mistakes.nodes] for values in self._centres(snapshot))
        axes.bar(x, 1.8, 1, y - 1, color=[_style.WRONG_SHADE], ec=_style.WRONG, zorder=0)

    def legend(self) -> Iterator[Artist]:
        yield from self.fill_entries("s")
        if self.roles.pointer:
            yield _style.arrow_entry(self.roles.pointer)
        yield from self.cursor_entries("^")

    def _centres(self, snapshot: Snapshot) -> tuple[np.ndarray, np.ndarray]:
        """The `x` and the `y` of each node's tile."""
        in_second = self.sample.inputs.get("string", np.zeros(self.n)) > 0
        shift = sum(snapshot.get(name, 0) for name in self.roles.shift)
        x = np.where(in_second, in_second.cumsum() + shift, (~in_second).cumsum()) - 1
        return x, np.where(in_second, -2.3, 0)


def _draw_arcs(axes: Axes, x: np.ndarray, y: np.ndarray, pointers: np.ndarray) -> None:
    """Draws a curved arrow from each node to the one that it points to, unless that is itself."""
    for node, target in enumerate(pointers):
        if target != node:
            arc = FancyArrowPatch(
                (x[node], y[node]),
                (x[target], y[target]),
                connectionstyle="arc3,rad=0.5",
                arrowstyle="-|>",
                mutation_scale=6,
                color=_style.ARROW,
            )
            axes.add_patch(arc)
