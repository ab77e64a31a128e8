"""Writes docs/algorithms.md and the manual's pictures: `python docs/algorithms.py`."""

import dataclasses
import inspect
import io
import pathlib
from collections.abc import Iterator

import jax
from matplotlib.figure import Figure
from PIL import Image

import clrs_data as cd
from clrs_data.samplers.algorithms import registry
from clrs_data.samplers.engine import meanings_of

_DOCS = pathlib.Path(__file__).parent
_INTRODUCTION = """\
# Algorithms and their probes

This page is generated from what the algorithms declare, by `python docs/algorithms.py`. Each picture
shows three steps of one problem, and its output.

A probe's location gives its trailing axes: `[n]` for `node`, `[n, n]` for `edge`, none for `graph`.
A `categorical` adds a one-hot axis. `pointer` and `should_be_permutation` are int32 node indices,
and everything else is float32. Masks and categoricals hold -1 where a value does not count.

`n` is the `length`, except that optimal_bst has one node more, bipartite_matching two more, and
segments_intersect always four. `length_2` adds the nodes of a second string or side; without it,
`length` is split in two. Each sample picks one of the edge probabilities `p`. A `length_needle` of
-k draws needles of 1 to k symbols, and the default is a fifth of the length.

Twelve algorithms are outside CLRS-30. dm-clrs has two of them, find_maximum_subarray and
bipartite_matching. The other ten are not in `SPECS`, its table of specs:

| Algorithms | Source | Note |
|---|---|---|
| fast_mis | [SALSA-CLRS](https://github.com/jkminder/SALSA-CLRS), Minder et al., 2023 | The input `randomness` is `[n, 2 * rounds]`, with each round's draws twice. Any later round uses the last again. Self loops do not count. |
| eccentricity | The same | Within the source's component. |
| parallel_search, odd_even_transp_sort, parallel_scc | [Engelmayer et al., 2023](https://github.com/valerie-engel/clrs_par) | parallel_search has one node more, for the target. |
| edmonds_karp | The textbook, in the form of [Numeroso et al.'s code](https://github.com/danilonumeroso/dar) | `f` is antisymmetric, and class 0 of `c` is the source's side. Capacities are rounded up to eighths. |
| knapsack | The textbook, in the two phases of KNARsack (arXiv 2509.15239) | A column of the table is a node, so the capacity is below `n`. `trace` adds worthless items until it is. |
| vertex_cover | [Primal-Dual Neural Algorithmic Reasoning](https://github.com/dransyhe/pdnar) | The cover weighs at most 2 / 0.9 times the lightest. For the paper's graphs, give `make` `graph="barabasi_albert", m=range(1, 10)`. |
| tarjan_scc, optimal_task_scheduling | The textbook | |

The first five equal recorded runs of their authors' code on every probe."""  # noqa: E501


def _section(name: str) -> Iterator[str]:
    """The lines that describe one algorithm."""
    algorithm = registry.lookup(name)
    description = algorithm.description
    fields = [
        field for field in dataclasses.fields(algorithm.distribution) if field.name != "length"
    ]
    options = ", ".join(f"`{field.name}={field.default}`" for field in fields) or "none"
    arguments = ", ".join(f"`{each}`" for each in inspect.signature(algorithm.problem).parameters)
    rows_at_16 = cd.make(name, 16).max_steps
    rows_at_64 = cd.make(name, 64).max_steps
    bounds = f"{rows_at_16} rows at length 16, and {rows_at_64} at 64"
    remark = "" if name in cd.CLRS_30_ALGS else " Not part of CLRS-30."

    yield f"\n### {name}\n"
    yield description["task"] + remark
    yield f"\n**One step:** {description['step']} A run has at most {bounds}.\n"
    yield f"![Steps of {name}](images/algorithms/{name}.png)\n"
    yield f"Options: {options}. `trace` takes {arguments}.\n"
    yield "| Probe | Kind | Holds |\n|---|---|---|"
    meanings = meanings_of(algorithm.spec, description)
    for probe, kind in algorithm.spec.items():
        meaning = meanings[probe].replace("[", "\\[")
        yield f"| `{probe}` | {' '.join(kind)} | {meaning} |"


def page() -> str:
    """The text of docs/algorithms.md."""
    lines = [_INTRODUCTION]
    for family, algorithms in registry.built_in().items():
        lines.append(f"\n## {family.replace('_', ' ').capitalize()}")
        for algorithm in algorithms:
            lines.extend(_section(algorithm.name))
    return "\n".join(lines) + "\n"


def _to_image(figure: Figure) -> Image.Image:
    png = io.BytesIO()
    figure.savefig(png, dpi=80)
    return Image.open(png).convert("RGB")


def _save(path: str, *figures: Figure) -> None:
    """Saves figures one above another, in few colours, which keeps the file small."""
    images = [_to_image(figure) for figure in figures]
    width = max(image.width for image in images)
    height = max(image.height for image in images)
    stack = Image.new("RGB", (width, height * len(images)), "white")
    for row, image in enumerate(images):
        stack.paste(image, (0, row * height))
    (_DOCS / path).parent.mkdir(exist_ok=True)
    stack.quantize(64).save(_DOCS / path, optimize=True)


def _draw_algorithm(name: str) -> None:
    """Draws three steps of the longest run among eight problems."""
    sampler, _ = cd.build_sampler(name, num_samples=8, length=7, seed=0)
    batch = sampler.next()
    longest = int(batch.features.lengths.argmax())
    _save(f"images/algorithms/{name}.png", cd.plot(name, batch, index=longest, steps=3))


def _draw_causal_augmentation() -> None:
    """Draws a run above that of its larger problem, up to the step at which they part."""
    task = cd.make("topological_sort", 5)
    key = jax.random.key(1)
    problems = task.problems(key, 8)
    larger, rows = cd.augment.causal(task, problems, key, extra=2)
    median = int(rows.argsort()[4])
    parting_step = int(rows[median])
    steps = [1, parting_step - 1, parting_step]
    above = cd.plot(task, task.run(problems), index=median, steps=steps)
    below = cd.plot(task, task.replace(length=7).run(larger), index=median, steps=steps)
    _save("images/causal.png", above, below)


def main() -> None:
    """Writes the page and draws the pictures."""
    (_DOCS / "algorithms.md").write_text(page(), "utf-8")
    for name in cd.algorithm_names():
        _draw_algorithm(name)
    _draw_causal_augmentation()


if __name__ == "__main__":
    main()
