"""What all views share: the colours of nodes and cursors, their legend, and writing a value."""

import abc
import collections
import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from clrs_data._plot import _style
from clrs_data._plot._attempt import Mistakes
from clrs_data._plot._roles import MAX_LABELLED_NODES, Roles
from clrs_data._plot._sample import Sample, Snapshot
from clrs_data.specs import Type


class Cursor(NamedTuple):
    """The mark of a `mask_one` probe in one panel."""

    node: int
    level: int  # How many earlier cursors mark the same node. Each level is drawn further out.
    colour: str


class View(abc.ABC):
    """A way to draw the snapshots of one sample, all to one scale and in the same colours.

    The classes in a model's snapshots, `predicted`, get colours too. The scale is the truth's.
    """

    panel_size = (2.7, 2.9)  # Width and height, in inches.

    def __init__(self, sample: Sample, roles: Roles, predicted: Sequence[Snapshot] = ()) -> None:
        self.sample = sample
        self.roles = roles
        self.n = sample.num_nodes

        def classes(name: str) -> np.ndarray:
            chosen = [snapshot[name] for snapshot in predicted if name in snapshot]
            return np.unique(np.concatenate([sample.all_values(name), *chosen]))

        filled_classes = [
            (name, int(value)) for name in roles.fills for value in classes(name) if value > 0
        ]
        self._fill_colours = dict(zip(filled_classes, itertools.cycle(_style.FILLS)))
        self._cursor_colours = dict(zip(roles.cursors, itertools.cycle(_style.CURSORS)))

    @abc.abstractmethod
    def draw(self, axes: Axes, snapshot: Snapshot) -> None:
        """Draws one snapshot on empty axes."""

    @abc.abstractmethod
    def mark(self, axes: Axes, snapshot: Snapshot, mistakes: Mistakes) -> None:
        """Shades what is wrong in a model's snapshot, once that is drawn."""

    @abc.abstractmethod
    def legend(self) -> Iterator[Artist]:
        """The legend's entries, for all that any snapshot shows."""

    def node_colours(self, snapshot: Snapshot, blank: str = _style.BLANK) -> np.ndarray:
        """Each node's colour, `[n]`: that of the last fill which covers it, or else `blank`."""
        colours = np.full(self.n, blank, object)
        for (name, value), colour in self._fill_colours.items():
            if name in snapshot:
                colours[snapshot[name] == value] = colour
        return colours

    def cursors(self, snapshot: Snapshot) -> Iterator[Cursor]:
        """The cursors that mark a node in this snapshot."""
        levels = collections.Counter[int]()
        for name, colour in self._cursor_colours.items():
            node = int(snapshot.get(name, -1))
            if node >= 0:
                yield Cursor(node, levels[node], colour)
                levels[node] += 1

    def fill_entries(self, marker: str) -> Iterator[Artist]:
        """The legend's entries for the colours of nodes."""
        for (name, value), colour in self._fill_colours.items():
            is_mask = self.sample.kinds[name].type_ == Type.MASK
            yield _style.legend_entry(name if is_mask else f"{name} = {value}", marker, colour)

    def cursor_entries(self, marker: str, hollow: bool = False) -> Iterator[Artist]:
        """The legend's entries for the cursors."""
        for name, colour in self._cursor_colours.items():
            if hollow:
                yield _style.legend_entry(name, marker, edge=colour, mew=1.5)
            else:
                yield _style.legend_entry(name, marker, face=colour, edge=colour, mew=0)

    def write(self, axes: Axes, x: float, y: float, value: str | float, **style: object) -> None:
        """Writes a text or a number centred on a point, unless the nodes are too many to read."""
        if self.n > MAX_LABELLED_NODES:
            return
        shown = value if isinstance(value, str) else format_number(value)
        text = axes.text(x, y, shown, ha="center", va="center_baseline", zorder=5)
        text.set_parse_math(False)  # A label may hold dollar signs.
        text.set(size=9.6 - self.n / 5, color=_style.INK)
        text.set(**style)


def format_number(value: float) -> str:
    """A number with at most two decimals, or from 10,000 with two digits and an exponent."""
    if abs(value) < 1e4:
        return f"{value:.2f}".rstrip("0").removesuffix(".")
    return f"{value:.2g}"


def format_symbol(symbol: int) -> str:
    """A class as a capital letter, or past Z as its number."""
    return chr(ord("A") + symbol) if 0 <= symbol < 26 else str(symbol)
