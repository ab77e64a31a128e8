"""Pictures of trajectories and chunks. Only the modules below this one import matplotlib."""

import importlib.util
import numbers
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from clrs_data._plot._story import Story, require_drawable, story_of
from clrs_data.clrs_text import Result
from clrs_data.samplers.runtime import checks
from clrs_data.samplers.sources import Task, algorithm_of
from clrs_data.specs import is_chunk

if TYPE_CHECKING:
    from matplotlib.animation import FuncAnimation
    from matplotlib.figure import Figure

__all__ = ["accuracy_figure", "animate", "plot", "require_drawable", "require_matplotlib"]

_DEFAULT_STEPS = 7


def plot(
    name: str | Task,
    feedback: Any,
    *,
    index: int = 0,
    steps: int | Sequence[int] | None = None,
    labels: Sequence[Any] | None = None,
) -> "Figure":
    """Draws a trajectory as a strip of steps and its output, or a chunk as its lanes.

    Args:
      name: The algorithm, or a task of it.
      feedback: A batch with hints `[T, B, ...]`, or a chunk `[chunk_length, B, ...]`. Without
        hints, the strip is the input and the output.
      index: Which sample of a batch.
      steps: How many evenly spaced steps to draw, by default 7, or a list of which, counted from 0.
      labels: What to write for each node, in place of its index.

    Returns:
      A matplotlib figure. A notebook shows it, and `savefig` writes it.
    """
    require_matplotlib()
    from clrs_data._plot import _figures, _lanes

    if is_chunk(feedback):
        if index != 0 or steps is not None or labels is not None:
            raise ValueError("A chunk is drawn whole. Leave out index, steps and labels.")
        return _lanes.lanes(algorithm_of(name).name, feedback.features)
    story = story_of(name, feedback, index, labels)
    return _figures.strip(story, _chosen(story, _DEFAULT_STEPS if steps is None else steps))


def animate(
    name: str | Task, feedback: Any, *, index: int = 0, labels: Sequence[Any] | None = None
) -> "FuncAnimation":
    """Animates every step of a trajectory, then its output.

    Args:
      name: The algorithm, or a task of it.
      feedback: A batch with hints `[T, B, ...]`.
      index: Which sample of the batch.
      labels: As in `plot`.

    Returns:
      A matplotlib animation. A notebook plays it, and `save("x.gif", writer="pillow")` writes it.
    """
    require_matplotlib()
    from clrs_data._plot import _figures

    story = story_of(name, feedback, index, labels)
    require_drawable("frames", story.rows)
    return _figures.animation(story)


def accuracy_figure(results: Sequence[Result]) -> "Figure":
    from clrs_data._plot import _accuracy

    return _accuracy.figure_of(results)


def require_matplotlib() -> None:
    if importlib.util.find_spec("matplotlib") is None:
        raise ImportError(
            "Pictures need matplotlib, from the `plot` extra. In the checkout, run: "
            'pip install ".[plot]"'
        )


def _chosen(story: Story, steps: int | Sequence[int]) -> list[int]:
    if isinstance(steps, numbers.Number):
        count = min(checks.integer("steps", steps, 1), story.rows)
        steps = np.linspace(0, story.rows - 1, count).round().astype(int).tolist()
    chosen = [checks.integer("Each step", step, 0, story.rows - 1) for step in steps]  # type: ignore[union-attr]
    require_drawable("steps", len(chosen))
    return chosen
