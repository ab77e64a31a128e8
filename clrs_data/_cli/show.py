"""Draw a trajectory as a strip of steps or an animation, or a chunk as its lanes."""

import argparse
import pathlib
import tempfile
from typing import Any

from clrs_data._cli import _graph_file, _out, _tasks
from clrs_data._files import output_file, read_text
from clrs_data._plot import animate, plot, require_drawable, require_matplotlib
from clrs_data.samplers.runtime import checks
from clrs_data.samplers.sources import Task
from clrs_data.specs import Feedback

_FORMATS = ("png", "svg", "pdf", "gif")
_LANES = 4


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("name", metavar="NAME", help=_tasks.HELP)
    add("file", metavar="FILE", nargs="?", help="a graph to run on, in place of a random problem")
    add("--out", metavar="FILE", required=True, help=".png, .svg or .pdf; .gif to animate")
    add("--length", type=int, help="the problem size (default: the task's, or 8)")
    add("--seed", type=int, default=0, help="(default: 0)")
    add("--steps", type=steps, help="how many steps (default: 7), or which, such as 0,2,5")
    add("--chunk-length", type=int, help="draw a first chunk of this many rows")
    add("--batch-size", type=int, help=f"the chunk's lanes (default: {_LANES})")
    _graph_file.add_arguments(parser)
    _out.add_overwrite(parser)


def steps(text: str) -> int | list[int]:
    return [int(step) for step in text.split(",") if step] if "," in text else int(text)


def run(arguments: argparse.Namespace) -> None:
    task, out = _tasks.task_of(arguments.name, arguments.length, 8), _out.checked(arguments)
    if out is None:
        raise ValueError("A picture cannot go to standard output. Name a file, such as steps.png.")
    kind = out.suffix.lower().removeprefix(".")
    _check(arguments, task, out, kind)
    with output_file(out) as file:
        feedback, labels = _drawn(arguments, task) if arguments.file is None else _read(arguments)
        if kind == "gif":
            with tempfile.TemporaryDirectory() as folder:  # The writer goes by the suffix.
                animation = animate(task.name, feedback, labels=labels)
                animation.save(gif := f"{folder}/frames.gif", writer="pillow")
                file.write(pathlib.Path(gif).read_bytes())
        else:
            figure = plot(task.name, feedback, steps=arguments.steps, labels=labels)
            figure.savefig(file, format=kind, dpi=130)


def _drawn(arguments: argparse.Namespace, task: Task) -> tuple[Feedback, None]:
    _graph_file.require_unused(arguments)
    lanes = 1 if arguments.chunk_length is None else arguments.batch_size or _LANES
    return _tasks.first_batch(arguments, task, lanes), None


def _read(arguments: argparse.Namespace) -> tuple[Feedback, list[Any]]:
    if arguments.chunk_length is not None:
        raise ValueError("A graph file is one sample, and makes no chunk. Drop --chunk-length.")
    if not _tasks.is_name(arguments.name):
        raise ValueError("A task draws its own graphs. With a file, give the algorithm's name.")
    graph = _graph_file.problem_of(arguments, read_text(arguments.file))
    require_drawable("nodes", len(graph.labels))
    return graph.traced(), graph.labels


def _check(arguments: argparse.Namespace, task: Task, out: pathlib.Path, kind: str) -> None:
    """Refuses what cannot be drawn or written, before anything is generated."""
    require_matplotlib()
    if kind not in _FORMATS:
        raise ValueError(f"Cannot write {out}. End its name in .png, .svg, .pdf or .gif.")
    if kind == "gif" and (arguments.steps, arguments.chunk_length) != (None, None):
        raise ValueError("A GIF shows every step of one sample. Drop --steps and --chunk-length.")
    require_drawable("nodes", task.num_nodes)
    if arguments.chunk_length is not None:
        require_drawable("chunk rows", arguments.chunk_length)
    if arguments.batch_size is not None:
        if arguments.chunk_length is None:
            raise ValueError("--batch-size counts a chunk's lanes. Add --chunk-length.")
        require_drawable("lanes", checks.integer("--batch-size", arguments.batch_size, 1))
