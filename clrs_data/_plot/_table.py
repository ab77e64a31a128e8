"""The view of values on pairs of nodes, as in dynamic programming."""

from collections.abc import Iterator

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, to_rgba
from matplotlib.patches import Rectangle

from clrs_data._plot import _style
from clrs_data._plot._roles import first
from clrs_data._plot._rows import letter
from clrs_data._plot._story import Frame
from clrs_data._plot._view import View, brief
from clrs_data.specs import Location, Type

_SHADES = LinearSegmentedColormap.from_list("shades", ["#f1f7fd", "#4f9bdb"])
_UNUSED, _UNSHADED = to_rgba("#e0e3e8"), to_rgba("#fff0cc")


class Table(View):
    """A cell's shade is a scalar, and its text a choice: a pointer or a class."""

    def draw(self, axes: Axes, frame: Frame) -> None:
        (rows, row_names), (columns, column_names) = self._margins()
        cells = np.ix_(rows, columns)
        shade, choice = self._probes()
        known = self._known(frame)[cells]
        if shade in frame:
            values = self.story.values(shade)
            scaled = (frame[shade][cells] - values.min()) / (np.ptp(values) or 1)
            colours = np.where(known[..., None], _SHADES(scaled), _UNUSED)
        else:
            colours = np.where(known[..., None], _UNSHADED, _UNUSED)
        x, y = np.arange(len(columns) + 1) - 0.5, np.arange(len(rows) + 1) - 0.5
        axes.pcolormesh(x, y, colours, edgecolors="white", linewidth=min(1, 8 / self.n))
        size = min(10, 85 / len(columns))
        if (written := choice or shade) in frame:
            for (row, column), value in np.ndenumerate(frame[written][cells]):
                if known[row, column]:
                    symbols = self.roles.symbols
                    self.write(axes, column, row, symbols[value] if symbols else value, size=size)
        for row, name in enumerate(row_names):
            self.write(axes, -1, row, name, color=_style.MUTED)
        for column, name in enumerate(column_names):
            self.write(axes, column, -1, name, color=_style.MUTED)
        for node, colour in self.cursors(frame):
            for box in ((-0.5, node - 0.5), self.n, 1), ((node - 0.5, -0.5), 1, self.n):
                axes.add_patch(Rectangle(*box, fill=False, edgecolor=colour, linewidth=1.2))
        axes.set(xlim=(-1.5, len(columns)), ylim=(len(rows) - 0.3, -1.5), aspect="equal")

    def legend(self) -> Iterator[Artist]:
        shade, choice = self._probes()
        if shade:
            values = self.story.values(shade)
            yield _style.key(f"{shade} = {brief(values.min())}", "s", _SHADES(0.0), _style.FAINT)
            yield _style.key(f"{shade} = {brief(values.max())}", "s", _SHADES(1.0))
        if choice:
            yield _style.key(f"{choice} (in each cell)", "", "none")
        if "msk" in self.story.hints:
            yield _style.key("msk = 0", "s", _UNUSED)
        yield from self.cursor_keys("s", hollow=True)

    def _probes(self) -> tuple[str, str]:
        shades = self.story.computed(Location.EDGE, Type.SCALAR)
        choices = self.story.computed(Location.EDGE, Type.POINTER, Type.CATEGORICAL)
        return first(shades) or "", first(choices) or ""

    def _known(self, frame: Frame) -> np.ndarray:
        """The cells in use. The output has no mask, so it shows all."""
        has_mask = "msk" in frame and self.story.kinds["msk"] == (Location.EDGE, Type.MASK)
        return frame["msk"] > 0 if has_mask else np.ones((self.n, self.n), bool)

    def _margins(self) -> list[tuple[np.ndarray, list[str]]]:
        """The nodes and names of the rows, then of the columns. Two strings give one each."""
        inputs, symbols = self.story.inputs, self.story.given(Location.NODE, Type.CATEGORICAL)
        if symbols and "string" in inputs:
            strings = [np.flatnonzero(inputs["string"] == which) for which in (0, 1)]
            return [(nodes, list(map(letter, inputs[symbols[0]][nodes]))) for nodes in strings]
        return [(np.arange(self.n), list(map(str, range(self.n))))] * 2
