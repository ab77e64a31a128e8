"""A story's frames side by side, or one after another."""

from collections.abc import Sequence
from typing import Any

from matplotlib.animation import FuncAnimation
from matplotlib.axes import Axes

from clrs_data._plot import _style
from clrs_data._plot._plane import Graph, Points
from clrs_data._plot._roles import roles_of
from clrs_data._plot._rows import Bars, Symbols
from clrs_data._plot._story import Story
from clrs_data._plot._table import Table
from clrs_data._plot._view import View, brief

_VIEWS: dict[str, type[View]] = {
    "bars": Bars,
    "graph": Graph,
    "points": Points,
    "symbols": Symbols,
    "table": Table,
}
_COLUMNS = 4
_OUTPUT_FRAMES = 3  # An animation rests on the output before it starts again.


class _Animation(FuncAnimation):
    def _repr_html_(self) -> str:
        return self.to_jshtml()


def strip(story: Story, steps: Sequence[int]) -> _style.Page:
    view, panels = _view(story), [*steps, None]
    rows = -(-len(panels) // _COLUMNS)
    columns = -(-len(panels) // rows)
    page = _page(view, columns, rows)
    grid = page.add_gridspec(rows, columns, wspace=0.06, hspace=0.04)
    for number, step in enumerate(panels):
        _draw(view, page.add_subplot(grid[number]), step)
    page.keep_text_literal()
    return page


def animation(story: Story) -> FuncAnimation:
    view = _view(story)
    page = _page(view, 1.4, 1.3)
    axes = page.add_subplot()

    def show(step: int | None) -> tuple[()]:
        for artist in (*axes.collections, *axes.lines, *axes.patches, *axes.texts):
            artist.remove()  # Much quicker than `clear`, which builds the hidden ticks again.
        axes.containers.clear()
        _draw(view, axes, step)
        page.keep_text_literal()
        return ()

    show(0)
    page.draw_without_rendering()
    page.set_layout_engine(None)  # Laid out once, so that nothing jumps between frames.
    frames = [*range(story.rows), *[None] * _OUTPUT_FRAMES]
    return _Animation(page, show, frames, interval=max(150, min(700, 20_000 // story.rows)))


def _view(story: Story) -> View:
    roles = roles_of(story)
    return _VIEWS[roles.view](story, roles)


def _page(view: View, columns: float, rows: float) -> _style.Page:
    story, (width, height) = view.story, view.size
    title = f"{story.name}: {story.num_nodes} nodes, {story.length} steps"
    return _style.Page(title, (columns * width, rows * height), list(view.legend()))


def _draw(view: View, axes: Axes, step: int | None) -> None:
    frame = view.story.frame(step)
    notes = [f"{name} {brief(frame[name])}" for name in view.roles.notes if name in frame]
    axes.set_axis_off()
    axes.set_title(
        view.story.title(step), color=_style.INK, size=10, pad=14 if view.roles.notes else 4
    )
    style: dict[str, Any] = {"ha": "center", "va": "bottom", "color": _style.MUTED, "size": 8}
    axes.text(0.5, 1, "  ·  ".join(notes), transform=axes.transAxes, **style)
    view.draw(axes, frame)
