"""The pictures of a sample: its steps side by side, or one after another."""

import math
from collections.abc import Sequence

from matplotlib.animation import FuncAnimation
from matplotlib.axes import Axes

from clrs_data._plot import _style
from clrs_data._plot._plane_views import Graph, Points
from clrs_data._plot._roles import roles_of
from clrs_data._plot._row_views import Bars, Symbols
from clrs_data._plot._sample import Sample
from clrs_data._plot._table_view import Table
from clrs_data._plot._view import View, format_number

_VIEWS: dict[str, type[View]] = {
    "bars": Bars,
    "graph": Graph,
    "points": Points,
    "symbols": Symbols,
    "table": Table,
}
_MAX_COLUMNS = 4
_OUTPUT_FRAMES = 3  # An animation rests on the output before it starts again.


class _NotebookAnimation(FuncAnimation):
    """An animation that a notebook plays, whatever matplotlib's settings are."""

    def _repr_html_(self) -> str:
        return self.to_jshtml()


def draw_strip(sample: Sample, steps: Sequence[int]) -> _style.Page:
    """A page with a panel for each of these steps, and a last one for the output."""
    view = _view_of(sample)
    panels = [*steps, None]
    rows = math.ceil(len(panels) / _MAX_COLUMNS)
    columns = math.ceil(len(panels) / rows)
    page = _empty_page(view, columns, rows)
    grid = page.add_gridspec(rows, columns, wspace=0.06, hspace=0.04)
    for number, step in enumerate(panels):
        _draw_panel(view, page.add_subplot(grid[number]), step)
    page.keep_text_literal()
    return page


def draw_animation(sample: Sample) -> FuncAnimation:
    """An animation of every step and then the output, paced to last about 20 seconds."""
    view = _view_of(sample)
    page = _empty_page(view, columns=1.4, rows=1.3)
    axes = page.add_subplot()

    def draw_frame(step: int | None) -> tuple[()]:
        for artist in (*axes.collections, *axes.lines, *axes.patches, *axes.texts):
            artist.remove()  # Much quicker than `clear`, which builds the hidden ticks again.
        axes.containers.clear()
        _draw_panel(view, axes, step)
        page.keep_text_literal()
        return ()

    # The page is laid out once, so that nothing jumps between frames.
    draw_frame(0)
    page.draw_without_rendering()
    page.set_layout_engine(None)

    frames = [*range(sample.rows), *[None] * _OUTPUT_FRAMES]
    milliseconds = max(150, min(700, 20_000 // sample.rows))
    return _NotebookAnimation(page, draw_frame, frames, interval=milliseconds)


def _view_of(sample: Sample) -> View:
    roles = roles_of(sample)
    return _VIEWS[roles.view](sample, roles)


def _empty_page(view: View, columns: float, rows: float) -> _style.Page:
    """A page with its title and legend, and room for so many columns and rows of panels."""
    sample = view.sample
    title = f"{sample.algorithm_name}: {sample.num_nodes} nodes, {sample.length} steps"
    width, height = view.panel_size
    return _style.Page(title, columns * width, rows * height, list(view.legend()))


def _draw_panel(view: View, axes: Axes, step: int | None) -> None:
    """Draws a step, or for `None` the output, under its title and its graph-level values."""
    snapshot = view.sample.snapshot(step)
    notes = [
        f"{name} {format_number(float(snapshot[name]))}"
        for name in view.roles.notes
        if name in snapshot
    ]
    axes.set_axis_off()
    room_for_notes = 14 if view.roles.notes else 4
    axes.set_title(view.sample.panel_title(step), color=_style.INK, size=10, pad=room_for_notes)
    text = axes.text(0.5, 1, "  ·  ".join(notes), transform=axes.transAxes)
    text.set(ha="center", va="bottom", color=_style.MUTED, size=8)
    view.draw(axes, snapshot)
