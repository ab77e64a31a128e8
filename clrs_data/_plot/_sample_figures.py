"""The pictures of a sample: its steps side by side, or one after another."""

import math
import textwrap
from collections.abc import Sequence

from matplotlib.animation import FuncAnimation
from matplotlib.axes import Axes

from clrs_data._plot import _style
from clrs_data._plot._attempt import Attempt
from clrs_data._plot._plane_views import Graph, Points
from clrs_data._plot._roles import roles_of
from clrs_data._plot._row_views import Bars, Symbols
from clrs_data._plot._sample import Sample, Snapshot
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
_LETTERS_PER_INCH = 13  # In a panel's title.
_OUTPUT_FRAMES = 3  # An animation rests on the output before it starts again.


class _NotebookAnimation(FuncAnimation):
    """An animation that a notebook plays, whatever matplotlib's settings are."""

    def _repr_html_(self) -> str:
        return self.to_jshtml()


def draw_strip(sample: Sample, steps: Sequence[int], attempt: Attempt | None) -> _style.Page:
    """A page with a panel for each of these steps, and a last one for the output.

    Each panel of a model's `attempt` stands under the true one.
    """
    view = _view_of(sample, attempt)
    shown = [*steps, None]
    rows = math.ceil(len(shown) / _MAX_COLUMNS)
    columns = math.ceil(len(shown) / rows)
    depth = 1 if attempt is None else 2
    page = _empty_page(view, attempt, columns, depth * rows)
    grid = page.add_gridspec(depth * rows, columns, wspace=0.06, hspace=0.04)
    for number, step in enumerate(shown):
        row, column = divmod(number, columns)
        _draw_truth(view, page.add_subplot(grid[depth * row, column]), step)
        if attempt is not None and step in attempt.panels:
            _draw_attempt(view, page.add_subplot(grid[depth * row + 1, column]), attempt, step)
    page.keep_text_literal()
    return page


def draw_animation(sample: Sample, attempt: Attempt | None) -> FuncAnimation:
    """An animation of every step and then the output, paced to last about 20 seconds.

    A model's `attempt` runs beside the truth.
    """
    view = _view_of(sample, attempt)
    count = 1 if attempt is None else 2
    page = _empty_page(view, attempt, columns=1.4 * count, rows=1.3)
    sides = [page.add_subplot(1, count, side + 1) for side in range(count)]

    def draw_frame(step: int | None) -> tuple[()]:
        for axes in sides:
            _erase(axes)
        _draw_truth(view, sides[0], step)
        if attempt is not None and step in attempt.panels:
            _draw_attempt(view, sides[1], attempt, step)
        page.keep_text_literal()
        return ()

    # The page is laid out once, so that nothing jumps between frames.
    draw_frame(0)
    page.draw_without_rendering()
    page.set_layout_engine(None)

    frames = [*range(sample.rows), *[None] * _OUTPUT_FRAMES]
    milliseconds = max(150, min(700, 20_000 // sample.rows))
    return _NotebookAnimation(page, draw_frame, frames, interval=milliseconds)


def _view_of(sample: Sample, attempt: Attempt | None) -> View:
    roles = roles_of(sample)
    panels = attempt.panels.values() if attempt else ()
    return _VIEWS[roles.view](sample, roles, [panel.snapshot for panel in panels])


def _empty_page(view: View, attempt: Attempt | None, columns: float, rows: float) -> _style.Page:
    """A page with its title and legend, and room for so many columns and rows of panels."""
    sample = view.sample
    title = f"{sample.algorithm_name}: {sample.num_nodes} nodes, {sample.length} steps"
    legend = list(view.legend())
    if attempt is not None:
        legend.append(_style.legend_entry("wrong", "s", _style.WRONG_SHADE))
        if attempt.first_mistake is not None:
            title += f", first mistake at step {attempt.first_mistake}"
    width, height = view.panel_size
    return _style.Page(title, columns * width, rows * height, legend)


def _erase(axes: Axes) -> None:
    """Empties a panel. It is much quicker than `clear`, which builds the hidden ticks again."""
    for artist in (*axes.collections, *axes.lines, *axes.patches, *axes.texts):
        artist.remove()
    axes.containers.clear()
    axes.set_title("")


def _draw_truth(view: View, axes: Axes, step: int | None) -> None:
    """Draws a step, or for `None` the output."""
    _draw_panel(view, axes, view.sample.snapshot(step), view.sample.panel_title(step), _style.INK)


def _draw_attempt(view: View, axes: Axes, attempt: Attempt, step: int | None) -> None:
    """Draws a model's panel. Its title names the wrong probes, whether or not they are drawn."""
    snapshot, mistakes = attempt.panels[step]
    if mistakes.names:
        line = f"model: wrong {', '.join(mistakes.names)}"
        title = textwrap.shorten(
            line, int(_LETTERS_PER_INCH * view.panel_size[0]), placeholder=" …"
        )
        _draw_panel(view, axes, snapshot, title, _style.WRONG)
    else:
        _draw_panel(view, axes, snapshot, "given" if step == 0 else "model: right", _style.MUTED)
    view.mark(axes, snapshot, mistakes)


def _draw_panel(view: View, axes: Axes, snapshot: Snapshot, title: str, colour: str) -> None:
    """Draws a snapshot under a title of this colour, and under its graph-level values."""
    notes = [
        f"{name} {format_number(float(snapshot[name]))}"
        for name in view.roles.notes
        if name in snapshot
    ]
    axes.set_axis_off()
    room_for_notes = 14 if view.roles.notes else 4
    axes.set_title(title, color=colour, size=10, pad=room_for_notes)
    text = axes.text(0.5, 1, "  ·  ".join(notes), transform=axes.transAxes)
    text.set(ha="center", va="bottom", color=_style.MUTED, size=8)
    view.draw(axes, snapshot)
