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
    algorithm = registry.lookup(name)
    fields = dataclasses.fields(algorithm.distribution)[1:]
    options = ", ".join(f"`{field.name}={field.default}`" for field in fields) or "none"
    arguments = ", ".join(f"`{each}`" for each in inspect.signature(algorithm.problem).parameters)
    bounds = "{} rows at length 16, and {} at 64".format(
        *(cd.make(name, n).max_steps for n in (16, 64))
    )
    yield f"\n### {name}\n"
    about, meanings = algorithm.description, meanings_of(algorithm.spec, algorithm.description)
    yield about["task"] + " Not part of CLRS-30." * (name not in cd.CLRS_30_ALGS)
    yield f"\n**One step:** {about['step']} A run has at most {bounds}.\n"
    yield f"![Steps of {name}](images/algorithms/{name}.png)\n"
    yield f"Options: {options}. `trace` takes {arguments}.\n"
    yield "| Probe | Kind | Holds |\n|---|---|---|"
    for probe, kind in algorithm.spec.items():
        meaning = meanings[probe].replace("[", "\\[")
        yield f"| `{probe}` | {' '.join(kind)} | {meaning} |"


def page() -> str:
    lines = [_INTRODUCTION]
    for family, members in registry.built_in().items():
        lines.append(f"\n## {family.replace('_', ' ').capitalize()}")
        lines += [line for each in members for line in _section(each.name)]
    return "\n".join(lines) + "\n"


def _picture(figure: Figure) -> Image.Image:
    figure.savefig(drawn := io.BytesIO(), dpi=80)
    return Image.open(drawn).convert("RGB")


def _save(path: str, *pictures: Image.Image) -> None:
    """One above another, in few colours, which keeps the files small."""
    width, height = max(x.width for x in pictures), max(x.height for x in pictures)
    whole = Image.new("RGB", (width, height * len(pictures)), "white")
    for row, picture in enumerate(pictures):
        whole.paste(picture, (0, row * height))
    (_DOCS / path).parent.mkdir(exist_ok=True)
    whole.quantize(64).save(_DOCS / path, optimize=True)


def _draw() -> None:
    for name in cd.algorithm_names():
        batch = cd.build_sampler(name, 8, 7, seed=0)[0].next()
        longest = int(batch.features.lengths.argmax())
        _save(
            f"images/algorithms/{name}.png", _picture(cd.plot(name, batch, index=longest, steps=3))
        )
    task, key = cd.make("topological_sort", 5), jax.random.key(1)
    problems = task.problems(key, 8)
    larger, rows = cd.augment.causal(task, problems, key, extra=2)
    index = int(rows.argsort()[4])
    steps = [1, int(rows[index]) - 1, int(rows[index])]
    pair = task.run(problems), task.replace(length=7).run(larger)
    _save(
        "images/causal.png",
        *(_picture(cd.plot(task.name, x, index=index, steps=steps)) for x in pair),
    )


if __name__ == "__main__":
    (_DOCS / "algorithms.md").write_text(page(), "utf-8")
    _draw()
