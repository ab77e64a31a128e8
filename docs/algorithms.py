"""Prints docs/algorithms.md from the specs: `python docs/algorithms.py > docs/algorithms.md`."""

import dataclasses
import inspect
from collections.abc import Iterator

import clrs_data as cd
from clrs_data.samplers.algorithms import registry
from clrs_data.specs import FAMILIES

_INTRODUCTION = """\
# Algorithms and their probes

This page is generated from the specs by `python docs/algorithms.py > docs/algorithms.md`.

A probe's location gives its trailing axes: `[n]` for `node`, `[n, n]` for `edge`, none for `graph`.
A `categorical` adds a one-hot axis. `pointer` and `should_be_permutation` are int32 node indices,
and everything else is float32. Masks and categoricals hold -1 where a value does not count.

`n` is the `length`, except that optimal_bst has one node more, bipartite_matching two more, and
segments_intersect always four. `length_2` adds the nodes of a second string or side; without it,
`length` is split in two. Each sample picks one of the edge probabilities `p`. A `length_needle` of
-k draws needles of 1 to k symbols, and the default is a fifth of the length."""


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
    for family, specs in FAMILIES.items():
        lines.append(f"\n## {family.replace('_', ' ').capitalize()}")
        lines += [line for name in specs for line in _section(name)]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    print(page(), end="")
