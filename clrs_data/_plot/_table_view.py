"""The view of values on pairs of nodes, as in dynamic programming."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import PatchCollection
from matplotlib.colors import LinearSegmentedColormap, to_rgba
from matplotlib.patches import Rectangle

from clrs_data._plot import _style
from clrs_data._plot._attempt import Mistakes
from clrs_data._plot._roles import first_or_none
from clrs_data._plot._sample import Kind, Snapshot
from clrs_data._plot._view import View, format_number, format_symbol
from clrs_data.specs import Location, Type

_SHADES = LinearSegmentedColormap.from_list("shades", ["#f1f7fd", "#4f9bdb"])
_UNUSED = to_rgba("#e0e3e8")
_UNSHADED = to_rgba("#fff0cc")


class _Margin(NamedTuple):
    """The nodes that a table's rows or columns stand for, and the headings written beside them."""

    nodes: np.ndarray
    headings: list[str]


class Table(View):
    """A grid in which a cell's shade is a scalar, and its text a choice: a pointer or a class."""

    def draw(self, axes: Axes, snapshot: Snapshot) -> None:
        rows, columns = self._margins()
        cells = np.ix_(rows.nodes, columns.nodes)
        colours = self._cell_colours(snapshot)[cells]
        height, width, _ = colours.shape
        x = np.arange(width + 1) - 0.5
        y = np.arange(height + 1) - 0.5
        axes.pcolormesh(x, y, colours, edgecolors="white", linewidth=min(1, 8 / self.n))

        written_name = self._choice_name or self._shade_name
        if written_name in snapshot:
            self._write_cells(axes, snapshot[written_name][cells], self._in_use(snapshot)[cells])
        for row, heading in enumerate(rows.headings):
            self.write(axes, -1, row, heading, color=_style.MUTED)
        for column, heading in enumerate(columns.headings):
            self.write(axes, column, -1, heading, color=_style.MUTED)
        for node, _, colour in self.cursors(snapshot):
            around_row = Rectangle((-0.5, node - 0.5), self.n, 1)
            around_column = Rectangle((node - 0.5, -0.5), 1, self.n)
            for box in (around_row, around_column):
                box.set(fill=False, edgecolor=colour, linewidth=1.2)
                axes.add_patch(box)
        axes.set(xlim=(-1.5, width), ylim=(height - 0.3, -1.5), aspect="equal")

    def mark(self, axes: Axes, snapshot: Snapshot, mistakes: Mistakes) -> None:
        rows, columns = self._margins()
        cells = np.argwhere(mistakes.pairs[np.ix_(rows.nodes, columns.nodes)]).tolist()
        row_headings = [(row, -1) for row in np.flatnonzero(mistakes.nodes[rows.nodes])]
        column_headings = [(-1, column) for column in np.flatnonzero(mistakes.nodes[columns.nodes])]
        places = [*cells, *row_headings, *column_headings]
        boxes = [Rectangle((column - 0.5, row - 0.5), 1, 1) for row, column in places]
        axes.add_collection(PatchCollection(boxes, fc=[_style.WRONG_SHADE], ec=_style.WRONG))

    def legend(self) -> Iterator[Artist]:
        if self._shade_name:
            values = self.sample.all_values(self._shade_name)
            lightest = f"{self._shade_name} = {format_number(values.min())}"
            darkest = f"{self._shade_name} = {format_number(values.max())}"
            yield _style.legend_entry(lightest, "s", _SHADES(0.0), _style.FAINT)
            yield _style.legend_entry(darkest, "s", _SHADES(1.0))
        if self._choice_name:
            yield _style.legend_entry(f"{self._choice_name} (in each cell)")
        if "msk" in self.sample.hints:
            yield _style.legend_entry("msk = 0", "s", _UNUSED)
        yield from self.cursor_entries("s", hollow=True)

    @property
    def _shade_name(self) -> str | None:
        return first_or_none(self.sample.computed_names(Location.EDGE, Type.SCALAR))

    @property
    def _choice_name(self) -> str | None:
        choices = self.sample.computed_names(Location.EDGE, Type.POINTER, Type.CATEGORICAL)
        return first_or_none(choices)

    def _cell_colours(self, snapshot: Snapshot) -> np.ndarray:
        """Red, green, blue and alpha for each pair of nodes, `[n, n, 4]`."""
        in_use = self._in_use(snapshot)[..., None]
        if self._shade_name not in snapshot:
            return np.where(in_use, _UNSHADED, _UNUSED)
        values = self.sample.all_values(self._shade_name)
        darkness = (snapshot[self._shade_name] - values.min()) / (np.ptp(values) or 1)
        return np.where(in_use, _SHADES(darkness), _UNUSED)

    def _write_cells(self, axes: Axes, values: np.ndarray, in_use: np.ndarray) -> None:
        symbols = self.roles.symbols
        size = min(10, 85 / values.shape[1])
        for row, column in np.argwhere(in_use):
            value = values[row, column]
            has_symbol = 0 <= value < len(symbols)  # A model may choose no class, or another.
            self.write(axes, column, row, symbols[value] if has_symbol else value, size=size)

    def _in_use(self, snapshot: Snapshot) -> np.ndarray:
        """The cells that the hint `msk` marks, `[n, n]`. The output has none, so it shows all."""
        if "msk" in snapshot and self.sample.kinds["msk"] == Kind(Location.EDGE, Type.MASK):
            return snapshot["msk"] > 0
        return np.ones((self.n, self.n), bool)

    def _margins(self) -> tuple[_Margin, _Margin]:
        """The rows and the columns. Each has every node, unless the problem is two strings."""
        inputs = self.sample.inputs
        symbols_name = first_or_none(self.sample.input_names(Location.NODE, Type.CATEGORICAL))
        if symbols_name is None or "string" not in inputs:
            every_node = _Margin(np.arange(self.n), [str(node) for node in range(self.n)])
            return every_node, every_node

        def margin(string: int) -> _Margin:
            nodes = np.flatnonzero(inputs["string"] == string)
            return _Margin(nodes, [format_symbol(symbol) for symbol in inputs[symbols_name][nodes]])

        return margin(0), margin(1)
