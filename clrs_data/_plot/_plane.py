"""Views of nodes in the plane: graphs, and points."""

import abc
from collections.abc import Iterator

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection, LineCollection

from clrs_data._plot import _style
from clrs_data._plot._roles import first
from clrs_data._plot._story import Frame
from clrs_data._plot._view import View, stacked
from clrs_data.specs import Location, Type


class _Plane(View):
    """Round nodes between -1 and 1, with arrows for pointers and rings for cursors."""

    largest_radius = 0.115

    @abc.abstractmethod
    def places(self) -> np.ndarray:
        """`[n, 2]`."""

    @abc.abstractmethod
    def draw_lines(self, axes: Axes, frame: Frame, xy: np.ndarray) -> None:
        """Draws what lies under the nodes."""

    @property
    def radius(self) -> float:
        return min(self.largest_radius, 2.1 / max(self.n, 1))

    @property
    def fineness(self) -> float:
        """Lines get thinner as they get more numerous."""
        return min(1, 5 / max(self.n, 1) ** 0.55)

    def draw(self, axes: Axes, frame: Frame) -> None:
        xy, roles = self.places(), self.roles
        self.draw_lines(axes, frame, xy)
        if roles.pointer in frame:
            self.arrows(axes, xy, xy[frame[roles.pointer]], _style.ARROW, 0.019)
        self._discs(axes, xy, self.radius, fc=self.colours(frame).tolist(), ec="white", lw=0.6)
        for name in self.story.given(Location.NODE, Type.MASK_ONE):
            self._discs(axes, xy[[frame[name]]], self.radius, fc="none", ec=_style.INK, lw=1.3)
        for node, level, colour in stacked(self.cursors(frame)):
            ring = self.radius + 0.032 * (level + 1)
            self._discs(axes, xy[[node]], ring, fc="none", ec=colour, lw=1.5)
        for node, (x, y) in enumerate(xy):
            self.write(axes, x, y, self.story.labels[node])
            if roles.label in frame:
                angle, reach = np.arctan2(y, x), self.radius + 0.16
                beside = x + 1.25 * reach * np.cos(angle), y + reach * np.sin(angle)
                self.write(axes, *beside, frame[roles.label][node], color=_style.MUTED)
        edge = 1.45 if roles.label else 1.25
        axes.set(xlim=(-edge, edge), ylim=(0.05 - edge, edge - 0.05), aspect="equal")

    def legend(self) -> Iterator[Artist]:
        if self.roles.pointer:
            yield _style.key(self.roles.pointer, r"$\rightarrow$", _style.ARROW, markersize=13)
        if sources := self.story.given(Location.NODE, Type.MASK_ONE):
            yield _style.key(", ".join(sources), "o", "none", _style.INK, mew=1.3)
        yield from self.fill_keys("o")
        yield from self.cursor_keys("o", hollow=True)
        if self.roles.label:
            yield _style.key(f"{self.roles.label} (beside each node)", "", "none")

    def arrows(
        self, axes: Axes, tails: np.ndarray, heads: np.ndarray, colour: str, width: float
    ) -> None:
        """Arrows from rim to rim. A node that points to itself gets none."""
        distances = np.linalg.norm(heads - tails, axis=1)
        apart = distances > 2 * self.radius
        if apart.any():
            inset = (heads - tails)[apart] * (self.radius / distances[apart, None])
            starts, stops = tails[apart] + inset, heads[apart] - inset
            width, head = width * self.fineness, 0.1 * self.fineness
            axes.quiver(
                *starts.T,
                *(stops - starts).T,
                color=colour,
                width=width,
                units="xy",
                angles="xy",
                scale_units="xy",
                scale=1,
                headwidth=0.8 * head / width,
                headlength=head / width,
                headaxislength=0.85 * head / width,
            )

    def _discs(self, axes: Axes, xy: np.ndarray, radius: float, **style: object) -> None:
        style |= {"offsets": xy, "offset_transform": axes.transData, "zorder": 3}
        axes.add_collection(EllipseCollection(2 * radius, 2 * radius, 0, units="xy", **style))


class Graph(_Plane):
    def places(self) -> np.ndarray:
        if self.roles.network:
            return self._columns()
        angles = 2 * np.pi * np.arange(self.n) / self.n
        return np.stack([np.sin(angles), np.cos(angles)], axis=1)

    def draw_lines(self, axes: Axes, frame: Frame, xy: np.ndarray) -> None:
        if matrix := self._matrix():
            weights = np.abs(frame[matrix].astype(float))
            edges = np.argwhere(weights)
            if (weights != weights.T).any():
                self.arrows(axes, xy[edges[:, 0]], xy[edges[:, 1]], _style.FAINT, 0.009)
            else:
                widths = weights[weights != 0] / (weights.max() or 1)
                widths = 0.3 + 1.9 * widths if self._is_weighted() else 0.9
                axes.add_collection(
                    LineCollection(
                        list(xy[edges]), color=_style.FAINT, lw=widths * self.fineness**3, zorder=0
                    )
                )
        if (chosen := self._chosen_edges()) in frame:
            ends = xy[np.argwhere(frame[chosen] > 0)]
            axes.add_collection(
                LineCollection(list(ends), color=_style.HIGHLIGHT, lw=4, zorder=0.5)
            )

    def legend(self) -> Iterator[Artist]:
        if matrix := self._matrix():
            label = f"{matrix} (wider is heavier)" if self._is_weighted() else matrix
            yield _style.key(label, "", "none", linestyle="-", color=_style.FAINT)
        if chosen := self._chosen_edges():
            yield _style.key(chosen, "", "none", linestyle="-", color=_style.HIGHLIGHT, lw=4)
        yield from super().legend()

    def _matrix(self) -> str | None:
        return first(self.story.given(Location.EDGE, Type.SCALAR, Type.MASK))

    def _is_weighted(self) -> bool:
        """Whether widths show weights, as they do for undirected edges."""
        weights = self.story.inputs[self._matrix() or ""]
        return bool((weights == weights.T).all()) and len(np.unique(weights[weights != 0])) > 1

    def _chosen_edges(self) -> str:
        masks = self.story.computed(Location.EDGE, Type.MASK)
        return next((name for name in masks if name in self.story.outputs), "")

    def _columns(self) -> np.ndarray:
        inputs = self.story.inputs
        column = np.where(inputs["A"][inputs["s"]] != 0, 1, 2)
        column[[inputs["s"], inputs["t"]]] = 0, 3
        y = np.zeros(self.n)
        for side in (1, 2):
            count = np.count_nonzero(column == side)
            y[column == side] = np.linspace(1.25, -1.25, 2 * count + 1)[1::2]
        return np.stack([np.array([-1, -0.45, 0.45, 1])[column], y], axis=1)


class Points(_Plane):
    largest_radius = 0.09

    def places(self) -> np.ndarray:
        xy = np.stack([self.story.inputs["x"], self.story.inputs["y"]], axis=1).astype(float)
        low, high = xy.min(axis=0, keepdims=True), xy.max(axis=0, keepdims=True)
        return (2 * xy - low - high) / ((high - low).max() or 1)

    def draw_lines(self, axes: Axes, frame: Frame, xy: np.ndarray) -> None:
        for ends in self.roles.segments:
            axes.plot(*xy[list(ends)].T, color=_style.ARROW, linewidth=1.5)
        corners = xy[self.colours(frame) != _style.BLANK]
        if self.roles.hull and len(corners) > 1:
            x, y = (corners - corners.mean(axis=0, keepdims=True)).T
            outline = corners[np.argsort(np.arctan2(y, x))].T
            axes.fill(*outline, facecolor=(_style.FILLS[0], 0.2), edgecolor=_style.ARROW)
