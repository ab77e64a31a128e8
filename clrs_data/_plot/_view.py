"""What all views share: the colours of nodes and cursors, and their legend."""

import abc
import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from clrs_data._plot import _style
from clrs_data._plot._roles import MOST_LABELS, Roles
from clrs_data._plot._story import Frame, Story


class View(abc.ABC):
    """Draws any frame of one story, always to the same scale and with the same colours."""

    size = (2.7, 2.9)  # Of a panel, in inches.

    def __init__(self, story: Story, roles: Roles) -> None:
        self.story, self.roles, self.n = story, roles, story.num_nodes
        classes = [
            (name, int(value))
            for name in roles.fills
            for value in np.unique(story.values(name))
            if value > 0
        ]
        self._fills = dict(zip(classes, itertools.cycle(_style.FILLS)))
        self._cursors = dict(zip(roles.cursors, itertools.cycle(_style.CURSORS)))

    @abc.abstractmethod
    def draw(self, axes: Axes, frame: Frame) -> None:
        """Draws one frame on empty axes."""

    @abc.abstractmethod
    def legend(self) -> Iterator[Artist]:
        """A key to all that any frame shows."""

    def colours(self, frame: Frame, blank: str = _style.BLANK) -> np.ndarray:
        colours = np.full(self.n, blank, object)
        for (name, value), colour in self._fills.items():
            if name in frame:
                colours[frame[name] == value] = colour
        return colours

    def cursors(self, frame: Frame) -> list[tuple[int, str]]:
        """The node and colour of each cursor in this frame."""
        shown = [name for name in self._cursors if frame.get(name, -1) >= 0]
        return [(int(frame[name]), self._cursors[name]) for name in shown]

    def fill_keys(self, marker: str) -> Iterator[Artist]:
        for (name, value), colour in self._fills.items():
            is_mask = self.story.kinds[name][1] == "mask"
            yield _style.key(name if is_mask else f"{name} = {value}", marker, colour)

    def cursor_keys(self, marker: str, hollow: bool = False) -> Iterator[Artist]:
        for name, colour in self._cursors.items():
            yield _style.key(name, marker, "none" if hollow else colour, colour, mew=1.5 * hollow)

    def write(self, axes: Axes, x: float, y: float, value: Any, **style: Any) -> None:
        if self.n <= MOST_LABELS:
            text = axes.text(x, y, brief(value), ha="center", va="center_baseline", zorder=5)
            text.set_parse_math(False)  # A label may hold dollar signs.
            text.set(**{"size": 9.6 - self.n / 5, "color": _style.INK} | style)


def brief(value: Any) -> str:
    if isinstance(value, str):
        return value
    return f"{value:.2f}".rstrip("0").removesuffix(".") if abs(value) < 1e4 else f"{value:.2g}"


def stacked(cursors: list[tuple[int, str]]) -> Iterator[tuple[int, int, str]]:
    """Each cursor's node, how many earlier cursors share that node, and its colour."""
    for number, (node, colour) in enumerate(cursors):
        yield node, sum(other == node for other, _ in cursors[:number]), colour
