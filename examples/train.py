"""Trains the benchmark's baseline on any algorithms, and scores it beside the published table.

    python examples/train.py bfs bellman_ford --steps 2000 --checkpoint runs/first
    python examples/train.py 'bfs(length=range(4, 17), graph=tree)' --report scores.csv
    python examples/train.py dijkstra --chunk-length 8 --processor mpnn
    python examples/train.py insertion_sort --paper

The algorithms share a processor, and each has its own encoders and decoders. Those, and the loop,
are in `network/`. It needs optax, and orbax to checkpoint.
"""

import argparse
import dataclasses
import pathlib
from typing import Any

import jax

import clrs_data as cd
from network.loop import Settings, train
from network.processors import PROCESSORS

PAPER = Settings(  # Ibarz et al. (2022), as dm-clrs's run.py has it. Steps are for each algorithm.
    steps=10_000,
    width=128,
    learning_rate=1e-3,
    decay=False,
    uncut=1,
    mixed=False,
    validate_every=50,
)


def tasks_of(text: str, mixed: bool) -> tuple[cd.Task, ...]:
    """A name stands for the paper's training data."""
    if text.isidentifier():
        return cd.training_tasks(text, mixed=mixed)
    task = cd.Task.from_config(text)
    if task.num_edges is not None:
        raise ValueError("This network is dense. Drop sparse=True, or see train_sparse.py.")
    return (task,)


def settings_of(arguments: argparse.Namespace) -> Settings:
    given: dict[str, Any] = {}
    if arguments.paper:
        given = {x: getattr(PAPER, x) * len(arguments.tasks) for x in ("steps", "validate_every")}
    for field in dataclasses.fields(Settings):
        if (value := getattr(arguments, field.name)) is not None:
            given[field.name] = value
    return dataclasses.replace(PAPER if arguments.paper else Settings(), **given)


def parse(argv: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("tasks", metavar="TASK", nargs="*", help="names or texts (default: bfs)")
    parser.add_argument("--task", action="append", default=[], help="one more, as a flag")
    parser.add_argument(
        "--paper", action="store_true", help="take the paper's settings as defaults"
    )
    parser.add_argument(
        "--checkpoint", type=pathlib.Path, help="a folder to save in and resume from"
    )
    parser.add_argument("--report", help="a file for the scores: .csv, .json, .md or .tex")
    for field in dataclasses.fields(Settings):
        kind: dict[str, Any] = {"type": field.type}
        if field.type is bool:
            kind = {"action": argparse.BooleanOptionalAction}
        help = f"{field.metadata['help']} (default: {field.default})"
        parser.add_argument(f"--{field.name.replace('_', '-')}", help=help, **kind)
    arguments = parser.parse_args(argv)
    arguments.tasks = [*arguments.tasks, *arguments.task] or ["bfs"]
    if arguments.processor not in (None, *PROCESSORS):
        parser.error(f"--processor must be one of {', '.join(PROCESSORS)}.")
    if pathlib.Path(arguments.report or "a.md").suffix not in (".csv", ".json", ".md", ".tex"):
        parser.error("--report must end in .csv, .json, .md or .tex.")
    return arguments


def main(argv: list[str] | None = None) -> cd.suites.Report:
    arguments = parse(argv)
    settings = settings_of(arguments)
    groups = [tasks_of(text, settings.mixed) for text in arguments.tasks]
    suite = {
        f"{name} {part}": split
        for part in ("val", "test")
        for name, split in cd.suites.clrs30([group[-1] for group in groups], part).items()
    }
    tasks = list(dict.fromkeys(task for group in groups for task in group))
    params = train(tasks, settings, arguments.checkpoint)
    predict = jax.tree_util.Partial(settings.model.predict, params)
    print(report := cd.suites.run(predict, suite, batch_size=8))
    if arguments.report:
        report.save(arguments.report)
    return report


if __name__ == "__main__":
    main()
