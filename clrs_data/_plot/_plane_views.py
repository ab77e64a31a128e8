"""Views of nodes in the plane: graphs, and points."""

import abc
from collections.abc import Iterator

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection, LineCollection

from clrs_data._plot import _style
from clrs_data._plot._attempt import Mistakes
from clrs_data._plot._roles import first_or_none
from clrs_data._plot._sample import Snapshot
from clrs_data._plot._view import View
from clrs_data.specs import Location, Type


class _PlaneView(View):
    """Round nodes between -1 and 1, with arrows for pointers and rings for cursors."""

    largest_radius = 0.115

    @abc.abstractmethod
    def positions(self) -> np.ndarray:
        """The centre of each node, `[n, 2]`."""

    @abc.abstractmethod
    def draw_lines(self, axes: Axes, snapshot: Snapshot, xy: np.ndarray) -> None:
        """Draws what lies under the nodes, whose centres are `xy`."""

    @property
    def radius(self) -> float:
        """The radius of a node, which shrinks so that all fit on a circle."""
        return min(self.largest_radius, 2.1 / max(self.n, 1))

    @property
    def line_scale(self) -> float:
        """A factor that makes lines thinner as they get more numerous."""
        return min(1, 5 / max(self.n, 1) ** 0.55)

    def draw(self, axes: Axes, snapshot: Snapshot) -> None:
        xy = self.positions()
        self.draw_lines(axes, snapshot, xy)
        if self.roles.pointer in snapshot:
            self.draw_arrows(axes, xy, xy[snapshot[self.roles.pointer]], _style.ARROW, 0.019)
        self._draw_nodes(axes, snapshot, xy)
        self._write_labels(axes, snapshot, xy)
        limit = 1.45 if self.roles.label else 1.25
        axes.set(xlim=(-limit, limit), ylim=(0.05 - limit, limit - 0.05), aspect="equal")

    def mark(self, axes: Axes, snapshot: Snapshot, mistakes: Mistakes) -> None:
        xy = self.positions()
        has_mistake = mistakes.nodes | mistakes.pairs.diagonal()
        _draw_discs(axes, xy[has_mistake], 1.9 * self.radius, fc=[_style.WRONG_SHADE], zorder=0.2)
        ends = xy[np.argwhere(np.triu(mistakes.pairs | mistakes.pairs.T, 1))]
        width = 8 * self.line_scale**3
        lines = LineCollection(list(ends), color=[_style.WRONG_SHADE], lw=width, zorder=0.2)
        axes.add_collection(lines)

    def legend(self) -> Iterator[Artist]:
        if self.roles.pointer:
            yield _style.arrow_entry(self.roles.pointer)
        sources = self.sample.input_names(Location.NODE, Type.MASK_ONE)
        if sources:
            yield _style.legend_entry(", ".join(sources), "o", edge=_style.INK, mew=1.3)
        yield from self.fill_entries("o")
        yield from self.cursor_entries("o", hollow=True)
        if self.roles.label:
            yield _style.legend_entry(f"{self.roles.label} (beside each node)")

    def draw_arrows(
        self, axes: Axes, tails: np.ndarray, heads: np.ndarray, colour: str, width: float
    ) -> None:
        """Draws arrows from rim to rim. Nodes that touch, or are the same node, get none."""
        distances = np.linalg.norm(heads - tails, axis=1)
        apart = distances > 2 * self.radius
        if not apart.any():
            return
        inset = (heads - tails)[apart] * (self.radius / distances[apart, None])
        starts = tails[apart] + inset
        stops = heads[apart] - inset
        width *= self.line_scale
        head_length = 0.1 * self.line_scale / width  # matplotlib measures heads in shaft widths.
        axes.quiver(
            *starts.T,
            *(stops - starts).T,
            color=colour,
            width=width,
            units="xy",
            angles="xy",
            scale_units="xy",
            scale=1,
            headwidth=0.8 * head_length,
            headlength=head_length,
            headaxislength=0.85 * head_length,
        )

    def _draw_nodes(self, axes: Axes, snapshot: Snapshot, xy: np.ndarray) -> None:
        colours = self.node_colours(snapshot).tolist()
        _draw_discs(axes, xy, self.radius, fc=colours, ec="white", lw=0.6)
        for source in self.sample.input_names(Location.NODE, Type.MASK_ONE):
            _draw_discs(axes, xy[[snapshot[source]]], self.radius, fc="none", ec=_style.INK, lw=1.3)
        for node, level, colour in self.cursors(snapshot):
            ring_radius = self.radius + 0.032 * (level + 1)
            _draw_discs(axes, xy[[node]], ring_radius, fc="none", ec=colour, lw=1.5)

    def _write_labels(self, axes: Axes, snapshot: Snapshot, xy: np.ndarray) -> None:
        """Writes each node's name on it, and its number on the side away from the middle."""
        distance = self.radius + 0.16
        for node, (x, y) in enumerate(xy):
            self.write(axes, x, y, self.sample.labels[node])
            if self.roles.label in snapshot:
                angle = np.arctan2(y, x)
                beside = (x + 1.25 * distance * np.cos(angle), y + distance * np.sin(angle))
                self.write(axes, *beside, snapshot[self.roles.label][node], color=_style.MUTED)


class Graph(_PlaneView):
    """Nodes on a circle, or a flow network's in columns, joined by the first edge input."""

    def positions(self) -> np.ndarray:
        if self.roles.network:
            return self._network_positions()
        angles = 2 * np.pi * np.arange(self.n) / self.n
        return np.stack([np.sin(angles), np.cos(angles)], axis=1)

    def draw_lines(self, axes: Axes, snapshot: Snapshot, xy: np.ndarray) -> None:
        if self._matrix_name:
            self._draw_edges(axes, snapshot[self._matrix_name], xy)
        if self._highlighted_name in snapshot:
            edges = np.argwhere(snapshot[self._highlighted_name] > 0)
            lines = LineCollection(list(xy[edges]), color=_style.HIGHLIGHT, lw=4, zorder=0.5)
            axes.add_collection(lines)

    def legend(self) -> Iterator[Artist]:
        if self._matrix_name:
            label = self._matrix_name
            if _widths_show_weights(self.sample.inputs[self._matrix_name]):
                label += " (wider is heavier)"
            yield _style.legend_entry(label, linestyle="-", color=_style.FAINT)
        if self._highlighted_name:
            label = self._highlighted_name
            yield _style.legend_entry(label, linestyle="-", color=_style.HIGHLIGHT, lw=4)
        yield from super().legend()

    @property
    def _matrix_name(self) -> str | None:
        """The input whose nonzero entries are the graph's edges."""
        return first_or_none(self.sample.input_names(Location.EDGE, Type.SCALAR, Type.MASK))

    @property
    def _highlighted_name(self) -> str | None:
        """The output that picks out some of the edges."""
        masks = self.sample.computed_names(Location.EDGE, Type.MASK)
        return first_or_none([name for name in masks if name in self.sample.outputs])

    def _draw_edges(self, axes: Axes, matrix: np.ndarray, xy: np.ndarray) -> None:
        weights = np.abs(matrix.astype(float))
        edges = np.argwhere(weights)
        if (weights != weights.T).any():
            senders, receivers = edges.T
            self.draw_arrows(axes, xy[senders], xy[receivers], _style.FAINT, 0.009)
            return
        widths = 0.9
        if _widths_show_weights(matrix):
            widths = 0.3 + 1.9 * (weights[weights != 0] / weights.max())
        widths *= self.line_scale**3
        axes.add_collection(
            LineCollection(list(xy[edges]), color=_style.FAINT, lw=widths, zorder=0)
        )

    def _network_positions(self) -> np.ndarray:
        """Four columns: the source, its neighbours, the other nodes, and the sink."""
        source = self.sample.inputs["s"]
        sink = self.sample.inputs["t"]
        column = np.where(self.sample.inputs["A"][source] != 0, 1, 2)
        column[source] = 0
        column[sink] = 3
        x = np.array([-1, -0.45, 0.45, 1])[column]
        y = np.zeros(self.n)
        for side in (1, 2):
            count = np.count_nonzero(column == side)
            y[column == side] = np.linspace(1.25, -1.25, 2 * count + 1)[1::2]
        return np.stack([x, y], axis=1)


class Points(_PlaneView):
    """Nodes at their inputs `x` and `y`, with any segments between them or hull around them."""

    largest_radius = 0.09

    def positions(self) -> np.ndarray:
        xy = np.stack([self.sample.inputs["x"], self.sample.inputs["y"]], axis=1).astype(float)
        low = xy.min(axis=0, keepdims=True)
        high = xy.max(axis=0, keepdims=True)
        return (2 * xy - low - high) / ((high - low).max() or 1)

    def draw_lines(self, axes: Axes, snapshot: Snapshot, xy: np.ndarray) -> None:
        for ends in self.roles.segments:
            axes.plot(*xy[list(ends)].T, color=_style.ARROW, linewidth=1.5)
        corners = xy[self.node_colours(snapshot) != _style.BLANK]
        if self.roles.hull and len(corners) > 1:
            x, y = (corners - corners.mean(axis=0, keepdims=True)).T
            outline = corners[np.argsort(np.arctan2(y, x))]
            axes.fill(*outline.T, facecolor=(_style.FILLS[0], 0.2), edgecolor=_style.ARROW)


def _widths_show_weights(matrix: np.ndarray) -> bool:
    """Whether a graph is undirected, and its edges differ in weight."""
    return np.array_equal(matrix, matrix.T) and len(np.unique(matrix[matrix != 0])) > 1


def _draw_discs(axes: Axes, xy: np.ndarray, radius: float, **style: object) -> None:
    if len(xy) == 0:  # With no offsets, matplotlib would draw one disc at the origin.
        return
    style = {"offsets": xy, "offset_transform": axes.transData, "zorder": 3} | style
    axes.add_collection(EllipseCollection(2 * radius, 2 * radius, 0, units="xy", **style))
