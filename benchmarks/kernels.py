"""The kernels in a step, as XLA compiles it for an H100. No GPU is needed, and nothing is run."""

import os
import pathlib
import re
import statistics
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax.experimental import topologies

import clrs_data as cd
from benchmarks import timing
from benchmarks.timing import Row
from clrs_data import supervision

_BATCH_SIZE, _WIDTH = 32, 8
_SUMMARIES: dict[str, Callable[..., Any]] = {"median": statistics.median, "worst": max}
_FREE = {"parameter", "constant", "tuple", "get-tuple-element", "bitcast", "while", "conditional"}


def measure(names: Sequence[str], target: pathlib.Path) -> Iterator[Row]:
    """`target` describes the GPU, as the files of XLA's `backends/gpu/target_config/specs` do."""
    yield from timing.isolated(_rows, names, target.read_text())["rows"]


def _rows(names: Sequence[str], target: str) -> Row:
    os.environ["JAX_SKIP_CUDA_CONSTRAINTS_CHECK"] = "1"
    jax.config.update("jax_platforms", "cpu")
    gpu = topologies.get_topology_desc("h100", "cuda", topology="1x1x1", target_config=target)
    on_gpu = jax.sharding.SingleDeviceSharding(gpu.devices[0])

    def count(program: Callable[[Any], Any], loop: str = "block") -> Row:
        key = jax.ShapeDtypeStruct((2,), jnp.uint32, sharding=on_gpu)
        return _counted(jax.jit(program).lower(key).compile().as_text() or "", loop)

    rows = {name: count(_sampling(cd.make(name, 16))) for name in names}
    for label, summary in _SUMMARIES.items():
        rows[label] = {x: summary(rows[name][x] for name in names) for x in ("kernels", "copies")}
    task = cd.make("dijkstra", 16)
    rows["dijkstra, a chunk"] = count(
        lambda key: task.next_chunk(task.init_chunks(key, _BATCH_SIZE), 16), "rows"
    )
    sparse = task.replace(length=1600, graph="watts_strogatz", sparse=True)
    rows["dijkstra, sparse"] = count(_sampling(sparse, hints=False))
    rows["bfs, unroll"] = count(_unrolled, "rows")
    rows["dijkstra, sample_tokens"] = count(
        lambda key: cd.clrs_text.sample_tokens(task, key, _BATCH_SIZE, use_hints=True), "rows"
    )
    return {"rows": [{"program": label, **row} for label, row in rows.items()]}


def _sampling(task: cd.Task, hints: bool = True) -> Callable[[Any], cd.Feedback]:
    return lambda key: task.sample(key, _BATCH_SIZE, hints=hints)


def _unrolled(key: jax.Array) -> Any:
    """With a model of next to nothing, so that the kernels are `unroll`'s own."""

    def step(hidden: jax.Array, view: Any) -> tuple[jax.Array, dict[str, jax.Array]]:
        hidden, pointers = hidden + view.nodes.sum(-1, keepdims=True), view.edges.sum(-1)
        return hidden, {"pi": pointers, "pi_h": pointers, "reach_h": hidden.sum(-1)}

    batch = cd.make("bfs", 16).sample(key, _BATCH_SIZE)
    return supervision.unroll(step, jnp.zeros((_BATCH_SIZE, 16, _WIDTH)), batch)


def _counted(program: str, loop: str) -> Row:
    """In the loop of this scope. Copies are kernels too, and an inner loop counts once."""
    bodies = dict(re.findall(r"^(%\S+) .*?\n(.*?)^}", program, re.M | re.S))

    def launches(name: str) -> list[str]:
        own = re.findall(r" = .*? ([a-z-]+)\(", bodies[name])
        inner = re.findall(r"(?:body|condition)=(%[\w.-]+)", bodies[name])
        return [x for x in own if x not in _FREE] + [x for each in inner for x in launches(each)]

    loops = re.findall(rf'body=(%[\w.-]+).*\b{loop}\)*/while"', program)
    found = max(map(launches, loops), key=len)
    return {"kernels": len(found), "copies": found.count("copy")}
