"""Prints docs/algorithms.md from the specs: `python docs/algorithms.py > docs/algorithms.md`."""

import dataclasses
import inspect
from collections.abc import Iterator

import clrs_data as cd
from clrs_data.samplers.algorithms import registry

_INTRODUCTION = """\
# Algorithms and their probes

This page is generated from the specs by `python docs/algorithms.py > docs/algorithms.md`.

A probe's location gives its trailing axes: `[n]` for `node`, `[n, n]` for `edge`, none for `graph`.
A `categorical` adds a one-hot axis. `pointer` and `should_be_permutation` are int32 node indices,
and everything else is float32. Masks and categoricals hold -1 where a value does not count.

`n` is the `length`, except that optimal_bst has one node more, bipartite_matching two more, and
segments_intersect always four. `length_2` adds the nodes of a second string or side; without it,
`length` is split in two. Each sample picks one of the edge probabilities `p`. A `length_needle` of
-k draws needles of 1 to k symbols, and the default is a fifth of the length.

Nine algorithms are not dm-clrs's, and so not in `SPECS`:

| Algorithms | Source | Note |
|---|---|---|
| fast_mis | [SALSA-CLRS](https://github.com/jkminder/SALSA-CLRS), Minder et al., 2023 | The input `randomness` is `[n, 2 * rounds]`, with each round's draws twice. Any later round uses the last again. Self loops do not count. |
| eccentricity | The same | Within the source's component. |
| parallel_search, odd_even_transp_sort, parallel_scc | [Engelmayer et al., 2023](https://github.com/valerie-engel/clrs_par) | parallel_search has one node more, for the target. |
| edmonds_karp | The textbook, in the form of [Numeroso et al.'s code](https://github.com/danilonumeroso/dar) | `f` is antisymmetric, and class 0 of `c` is the source's side. Capacities are rounded up to eighths. |
| knapsack | The textbook, in the two phases of KNARsack (arXiv 2509.15239) | A column of the table is a node, so the capacity is below `n`. `trace` adds worthless items until it is. |
| tarjan_scc, optimal_task_scheduling | The textbook | |

The first five equal recorded runs of their authors' code on every probe."""  # noqa: E501


def _section(name: str) -> Iterator[str]:
    algorithm = registry.lookup(name)
    fields = dataclasses.fields(algorithm.distribution)[1:]
    options = ", ".join(f"`{field.name}={field.default}`" for field in fields) or "none"
    arguments = ", ".join(f"`{each}`" for each in inspect.signature(algorithm.problem).parameters)
    bounds = " and ".join(str(cd.make(name, length).max_steps) for length in (16, 64))
    yield f"\n### {name}\n"
    if name not in cd.CLRS_30_ALGS:
        yield "Not part of CLRS-30."
    yield f"Options: {options}."
    yield f"`trace` takes {arguments}. At most {bounds} steps at lengths 16 and 64.\n"
    yield "| Stage | Location | Type | Probes |\n|---|---|---|---|"
    for kind in dict.fromkeys(algorithm.spec.values()):
        probes = ", ".join(f"`{probe}`" for probe, own in algorithm.spec.items() if own == kind)
        yield f"| {' | '.join(kind)} | {probes} |"


def page() -> str:
    lines = [_INTRODUCTION]
    for family, members in registry.built_in().items():
        lines.append(f"\n## {family.replace('_', ' ').capitalize()}")
        lines += [line for each in members for line in _section(each.name)]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    print(page(), end="")
