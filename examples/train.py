"""Trains the benchmark's baseline on any algorithms, and scores it beside the published table.

    python examples/train.py bfs bellman_ford --steps 2000 --checkpoint runs/first
    python examples/train.py 'bfs(length=range(4, 17), graph=tree)' --report scores.csv
    python examples/train.py dijkstra --chunk-length 8 --processor mpnn
    python examples/train.py insertion_sort --paper

The algorithms share a processor, and each has its own `supervision.Coders`. The processor and the
loop are in `network/`. It needs optax, and orbax to checkpoint.
"""

import argparse
import dataclasses
import functools
import pathlib

import clrs_data as cd
from network.loop import Settings, train
from network.processors import PROCESSORS

PROBE_FLAGS = ("pred_as_input", "permutations", "reverse_pointers")
REPORT_FORMATS = (".csv", ".json", ".md", ".tex")

# The settings of Ibarz et al. (2022), as dm-clrs's run.py has them. Steps are for each algorithm.
PAPER = Settings(
    steps=10_000,
    width=128,
    learning_rate=1e-3,
    decay=False,
    validate_every=50,
)


def tasks_of(text: str, mixed: bool) -> tuple[cd.Task, ...]:
    """The tasks that an argument names. A bare name stands for the paper's training data."""
    if text.isidentifier():
        return cd.training_tasks(text, mixed=mixed)
    task = cd.Task.from_config(text)
    if task.num_edges is not None:
        raise ValueError("This network is dense. Drop sparse=True, or see train_sparse.py.")
    return (task,)


def benchmark_task(task: cd.Task) -> cd.Task:
    """The task that has this one's probes, and the benchmark's own problems."""
    flags = {flag: task.options.get(flag, False) for flag in PROBE_FLAGS}
    return cd.make(task.name, task.length, **flags)


def settings_of(arguments: argparse.Namespace) -> Settings:
    """The defaults, or under --paper the paper's settings, changed by the flags that are given."""
    defaults = Settings()
    if arguments.paper:
        count = len(arguments.tasks)
        defaults = dataclasses.replace(
            PAPER, steps=PAPER.steps * count, validate_every=PAPER.validate_every * count
        )
    flags = {field.name: getattr(arguments, field.name) for field in dataclasses.fields(Settings)}
    given = {name: value for name, value in flags.items() if value is not None}
    return dataclasses.replace(defaults, **given)


def parse(argv: list[str] | None) -> argparse.Namespace:
    """Reads the command line, which has a flag for each field of `Settings`."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add = parser.add_argument
    add("tasks", metavar="TASK", nargs="*", default=["bfs"], help="names or texts (default: bfs)")
    add("--paper", action="store_true", help="take the paper's settings as defaults")
    add("--checkpoint", type=pathlib.Path, help="a folder to save in and resume from")
    add("--report", type=pathlib.Path, help="a file for the scores: .csv, .json, .md or .tex")
    for field in dataclasses.fields(Settings):
        flag = f"--{field.name.replace('_', '-')}"
        help = f"{field.metadata['help']} (default: {field.default})"
        if field.type is bool:
            add(flag, action=argparse.BooleanOptionalAction, help=help)
        else:
            add(flag, type=field.type, help=help)
    arguments = parser.parse_args(argv)
    if arguments.processor is not None and arguments.processor not in PROCESSORS:
        parser.error(f"--processor must be one of {', '.join(PROCESSORS)}.")
    if arguments.report is not None and arguments.report.suffix not in REPORT_FORMATS:
        parser.error("--report must end in .csv, .json, .md or .tex.")
    return arguments


def main(argv: list[str] | None = None) -> cd.suites.Report:
    """Trains, then prints and returns the scores on the benchmark's validation and test splits."""
    arguments = parse(argv)
    settings = settings_of(arguments)
    groups = [tasks_of(text, settings.mixed) for text in arguments.tasks]
    benchmark_tasks = [benchmark_task(group[-1]) for group in groups]
    suite = {
        f"{name} {part}": split
        for part in ("val", "test")
        for name, split in cd.suites.clrs30(benchmark_tasks, part).items()
    }
    tasks = list(dict.fromkeys(task for group in groups for task in group))
    params = train(tasks, settings, arguments.checkpoint)
    predict = functools.partial(settings.model.predict, params)
    report = cd.suites.run(predict, suite, batch_size=8)
    print(report)
    if arguments.report:
        report.save(arguments.report)
    return report


if __name__ == "__main__":
    main()
