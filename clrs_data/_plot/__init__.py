"""Pictures of trajectories and chunks.

matplotlib is optional, so the modules that import it are imported only when a picture is drawn.
"""

import importlib.util
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from clrs_data._batches import Batch
from clrs_data._plot._attempt import Attempt
from clrs_data._plot._limits import require_drawable
from clrs_data._plot._sample import Sample
from clrs_data.clrs_text import Result
from clrs_data.samplers.runtime import checks
from clrs_data.samplers.sources import Task, algorithm_of
from clrs_data.specs import Feedback

if TYPE_CHECKING:
    from matplotlib.animation import FuncAnimation
    from matplotlib.figure import Figure

__all__ = ["accuracy_figure", "animate", "plot", "require_drawable", "require_matplotlib"]

_DEFAULT_STEPS = 7
_COMPARED_STEPS = 3  # With the output, they fill one row of panels.


def plot(
    name: str | Task,
    feedback: Feedback,
    *,
    index: int = 0,
    steps: int | Sequence[int] | None = None,
    labels: Sequence[object] | None = None,
    predictions: Mapping[str, object] | None = None,
    atol: float = 0.0,
) -> "Figure":
    """Draws a trajectory as a strip of steps and its output, or a chunk as its lanes.

    The view follows from the probes. It is the first of these that fits:

    | Probes | View |
    |---|---|
    | An edge output that is not a mask | A table, shaded by the first edge scalar |
    | An edge input | A graph, with an edge mask output highlighted |
    | Node inputs `x` and `y` | Points |
    | A categorical node input | Lettered tiles, with a row for each string |
    | Another scalar node input | Bars, in the order of `pred_h` |
    | None of these | Nodes with no edges |

    Masks and classes colour the nodes, `mask_one` probes are rings or triangles, and the graph's
    values stand under the title, at most four of each sort. The first node pointer is drawn as
    arrows, and a table's pointers or classes stand in its cells. In the legend, `x` also covers its
    hint `x_h`.

    A picture holds at most 128 nodes and 48 steps, or 128 lanes of 512 rows. Up to 20 nodes are
    labelled.

    Args:
      name: The algorithm, or a task of it. A batch with another algorithm's probes is refused.
      feedback: A batch with hints `[T, B, ...]`, or a chunk `[chunk_length, B, ...]`. Without
        hints, the strip is the input and the output.
      index: Which sample of a batch.
      steps: How many evenly spaced steps to draw, by default 7, or a list of which, counted from 0.
      labels: What to write for each node, in place of its index.
      predictions: A model's hints for the whole batch, and any outputs, as `first_mistake` takes
        them. They are drawn under the true ones, with what is wrong shaded. The steps are then by
        default the three around the first mistake.
      atol: By how much a predicted scalar may miss, as in `first_mistake`.

    Returns:
      A matplotlib figure, made without pyplot. A notebook shows it, and `savefig` writes it. In a
      chunk's, `is_first` and `is_last` are marked, and each new sample changes the colour.
    """
    require_matplotlib()
    from clrs_data._plot import _chunk_figure, _sample_figures

    batch = Batch.of(feedback, name)
    if batch.layout.chunked:
        if index != 0 or steps is not None or labels is not None or predictions is not None:
            raise ValueError(
                "A chunk is drawn whole. Leave out index, steps, labels and predictions."
            )
        return _chunk_figure.draw_lanes(algorithm_of(name).name, batch.feedback.features)
    sample = Sample.of(batch, name, index, labels)
    attempt = None
    if predictions is not None:
        attempt = Attempt.of(sample, batch, name, index, predictions, atol)
    if attempt is not None and steps is None:
        steps = _steps_around(attempt.first_mistake, sample.rows)
    return _sample_figures.draw_strip(sample, _choose_steps(steps, sample.rows), attempt)


def animate(
    name: str | Task,
    feedback: Feedback,
    *,
    index: int = 0,
    labels: Sequence[object] | None = None,
    predictions: Mapping[str, object] | None = None,
    atol: float = 0.0,
) -> "FuncAnimation":
    """Animates every step of a trajectory, up to 500, and then its output.

    Args:
      name: The algorithm, or a task of it. A batch with another algorithm's probes is refused.
      feedback: A batch with hints `[T, B, ...]`.
      index: Which sample of the batch.
      labels: As in `plot`.
      predictions: As in `plot`. The model's steps run beside the true ones.
      atol: As in `plot`.

    Returns:
      A matplotlib animation. A notebook plays it, and `save("x.gif", writer="pillow")` writes it.
    """
    require_matplotlib()
    from clrs_data._plot import _sample_figures

    batch = Batch.of_whole(feedback, "animate", name)
    sample = Sample.of(batch, name, index, labels)
    require_drawable("frames", sample.rows)
    attempt = None
    if predictions is not None:
        attempt = Attempt.of(sample, batch, name, index, predictions, atol)
    return _sample_figures.draw_animation(sample, attempt)


def accuracy_figure(results: Sequence[Result]) -> "Figure":
    """Draws a language model's accuracy by length, with a panel for each algorithm."""
    from clrs_data._plot import _accuracy_figure

    return _accuracy_figure.draw_accuracy(results)


def require_matplotlib() -> None:
    """Raises an ImportError that says how to install matplotlib, if it is missing."""
    if importlib.util.find_spec("matplotlib") is None:
        raise ImportError(
            "Pictures need matplotlib, from the `plot` extra. In the checkout, run: "
            'pip install ".[plot]"'
        )


def _steps_around(mistake: int | None, rows: int) -> int | range:
    """The argument `steps` that shows a first mistake, if there is one, and the step before it."""
    if mistake is None:
        return _COMPARED_STEPS
    return range(mistake - 1, min(mistake - 1 + _COMPARED_STEPS, rows))


def _choose_steps(steps: int | Sequence[int] | None, rows: int) -> list[int]:
    """The steps that a strip shows, for the `steps` argument of `plot`."""
    if isinstance(steps, Iterable):
        chosen = [checks.integer("Each step", step, 0, rows - 1) for step in steps]
    else:
        count = _DEFAULT_STEPS if steps is None else checks.integer("steps", steps, 1)
        chosen = [round(step) for step in np.linspace(0, rows - 1, min(count, rows))]
    require_drawable("steps", len(chosen))
    return chosen
