"""Draw a trajectory as a strip of steps or an animation, or a chunk as its lanes."""

import argparse
import pathlib
import tempfile

from clrs_data._cli import _graph_file, _out, _tasks
from clrs_data._files import output_file
from clrs_data._graph_files import Label, read_graph_text
from clrs_data._plot import animate, plot, require_drawable, require_matplotlib
from clrs_data.samplers.runtime import checks
from clrs_data.samplers.sources import Task
from clrs_data.specs import Feedback

_FORMATS = ("png", "svg", "pdf", "gif")
_LENGTH = 8
_LANES = 4
_FOR_RANDOM_PROBLEMS = ("length", "seed", "chunk_length", "batch_size")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Adds the arguments of `clrs-data show`."""
    add = parser.add_argument
    add("name", metavar="NAME", help=_tasks.HELP)
    add("file", metavar="FILE", nargs="?", help="a graph to run on, in place of a random problem")
    add("--out", metavar="FILE", required=True, help=".png, .svg or .pdf; .gif to animate")
    add("--length", type=int, help=f"the problem size (default: the task's, or {_LENGTH})")
    add("--seed", type=int, help="(default: 0)")
    add("--steps", type=steps, help="how many steps (default: 7), or which, such as 0,2,5 or 4,")
    add("--chunk-length", type=int, help="draw a first chunk of this many rows")
    add("--batch-size", type=int, help=f"the chunk's lanes (default: {_LANES})")
    _graph_file.add_arguments(parser)
    _out.add_overwrite(parser)


def steps(text: str) -> int | list[int]:
    """Parses `--steps`. argparse puts this function's name in its errors."""
    if "," in text:
        return [int(step) for step in text.split(",") if step]
    return int(text)


def run(arguments: argparse.Namespace) -> None:
    """Writes the picture of a random problem, or of the graph in a file."""
    task = _tasks.task_of(arguments.name, arguments.length, _LENGTH)
    out = _out.checked(arguments)
    if out is None:
        raise ValueError("A picture cannot go to standard output. Name a file, such as steps.png.")
    require_matplotlib()
    kind = out.suffix.lower().removeprefix(".")
    if kind not in _FORMATS:
        raise ValueError(f"Cannot write {out}. End its name in .png, .svg, .pdf or .gif.")
    if kind == "gif" and (arguments.steps is not None or arguments.chunk_length is not None):
        raise ValueError("A GIF shows every step of one sample. Drop --steps and --chunk-length.")

    with output_file(out) as file:
        if arguments.file is None:
            feedback = _random_run(arguments, task)
            labels = None
        else:
            feedback, labels = _graph_run(arguments)
        if kind == "gif":
            with tempfile.TemporaryDirectory() as folder:  # The GIF writer needs a file's name.
                gif = pathlib.Path(folder, "frames.gif")
                animate(task.name, feedback, labels=labels).save(gif, writer="pillow")
                file.write(gif.read_bytes())
        else:
            figure = plot(task.name, feedback, steps=arguments.steps, labels=labels)
            figure.savefig(file, format=kind, dpi=130)


def _random_run(arguments: argparse.Namespace, task: Task) -> Feedback:
    """One sample or a first chunk. What is too large to draw is refused before it is made."""
    _graph_file.require_unused(arguments)
    require_drawable("nodes", task.num_nodes)
    seed = 0 if arguments.seed is None else arguments.seed
    if arguments.chunk_length is None:
        if arguments.batch_size is not None:
            raise ValueError("--batch-size counts a chunk's lanes. Add --chunk-length.")
        return _tasks.first_batch(arguments, task, seed, 1)
    lanes = _LANES if arguments.batch_size is None else arguments.batch_size
    require_drawable("chunk rows", arguments.chunk_length)
    require_drawable("lanes", checks.integer("--batch-size", lanes, 1))
    return _tasks.first_batch(arguments, task, seed, lanes)


def _graph_run(arguments: argparse.Namespace) -> tuple[Feedback, list[Label]]:
    """The run on the graph in the file, and its nodes' labels."""
    given = [name for name in _FOR_RANDOM_PROBLEMS if getattr(arguments, name) is not None]
    if given:
        flag = given[0].replace("_", "-")
        raise ValueError(f"--{flag} is for random problems. With a graph file, leave it out.")
    if not _tasks.is_name(arguments.name):
        raise ValueError("A task draws its own graphs. With a file, give the algorithm's name.")
    graph = _graph_file.problem_of(arguments, read_graph_text(arguments.file))
    require_drawable("nodes", len(graph.labels))
    return graph.solve().feedback, graph.labels
