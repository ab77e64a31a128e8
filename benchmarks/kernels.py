"""The kernels in a step, as XLA compiles it for an H100. No GPU is needed, and nothing is run."""

import os
import pathlib
import re
import statistics
from collections.abc import Callable, Iterator, Sequence
from unittest import mock

import jax
import jax.numpy as jnp
from jax.experimental import topologies

import clrs_data as cd
from benchmarks import timing
from benchmarks.timing import Row
from clrs_data import supervision

_BATCH_SIZE = 32
_HIDDEN_WIDTH = 8
_SUMMARIES: dict[str, Callable[[list[int]], float]] = {"median": statistics.median, "worst": max}
# The operations of XLA that launch no kernel of their own.
_FREE = {"parameter", "constant", "tuple", "get-tuple-element", "bitcast", "while", "conditional"}


def measure(names: Sequence[str], target: pathlib.Path) -> Iterator[Row]:
    """A row for each algorithm's `Task.sample`, and for a few other programs.

    `target` describes the GPU, as the files of XLA's `backends/gpu/target_config/specs` do.
    """
    yield from timing.in_new_process(_rows, names, target.read_text())


def _rows(names: Sequence[str], target: str) -> list[Row]:
    os.environ["JAX_SKIP_CUDA_CONSTRAINTS_CHECK"] = "1"
    jax.config.update("jax_platforms", "cpu")
    gpu = topologies.get_topology_desc("h100", "cuda", topology="1x1x1", target_config=target)
    on_gpu = jax.sharding.SingleDeviceSharding(gpu.devices[0])

    def count(program: Callable[[jax.Array], object], scope: str) -> Row:
        key = jax.ShapeDtypeStruct((2,), jnp.uint32, sharding=on_gpu)
        hlo = jax.jit(program).lower(key).compile().as_text()
        assert hlo is not None
        return _count_kernels(hlo, scope)

    rows = {name: count(_sample_program(cd.make(name, 16)), "block") for name in names}
    for label, summarise in _SUMMARIES.items():
        rows[label] = {
            column: summarise([rows[name][column] for name in names])
            for column in ("kernels", "copies")
        }
    task = cd.make("dijkstra", 16)
    rows["dijkstra, a chunk"] = count(
        lambda key: task.next_chunk(task.init_chunks(key, _BATCH_SIZE), 16), "rows"
    )
    sparse_task = task.replace(length=1600, graph="watts_strogatz", sparse=True)
    rows["dijkstra, sparse"] = count(_sample_program(sparse_task, hints=False), "block")
    # `unroll` chooses how often to test for the end by the default back end.
    with mock.patch.object(jax, "default_backend", return_value="gpu"):
        rows["bfs, unroll"] = count(_unroll_program, "rows")
    rows["dijkstra, sample_tokens"] = count(
        lambda key: cd.clrs_text.sample_tokens(task, key, _BATCH_SIZE, use_hints=True), "rows"
    )
    return [{"program": label, **row} for label, row in rows.items()]


def _sample_program(task: cd.Task, hints: bool = True) -> Callable[[jax.Array], cd.Feedback]:
    return lambda key: task.sample(key, _BATCH_SIZE, hints=hints)


def _unroll_program(key: jax.Array) -> object:
    """Unrolls a model of next to nothing over bfs, so that the kernels are `unroll`'s own."""

    def step(hidden: jax.Array, view: supervision.View) -> tuple[jax.Array, dict[str, jax.Array]]:
        hidden = hidden + view.nodes.sum(-1, keepdims=True)
        pointers = view.edges.sum(-1)
        return hidden, {"pi": pointers, "pi_h": pointers, "reach_h": hidden.sum(-1)}

    batch = cd.make("bfs", 16).sample(key, _BATCH_SIZE)
    return supervision.unroll(step, jnp.zeros((_BATCH_SIZE, 16, _HIDDEN_WIDTH)), batch)


def _count_kernels(hlo: str, scope: str) -> Row:
    """The kernels in one pass of the largest loop that lies directly in a `jax.named_scope`.

    Copies are kernels too, an inner loop counts once, and a branch counts as its largest case.
    """
    computations = dict(re.findall(r"^(%\S+) .*?\n(.*?)^}", hlo, re.M | re.S))

    def kernels_of(name: str) -> list[str]:
        operations = re.findall(r" = .*? ([a-z-]+)\(", computations[name])
        kernels = [operation for operation in operations if operation not in _FREE]
        for inner in re.findall(r"(?:body|condition)=(%[\w.-]+)", computations[name]):
            kernels += kernels_of(inner)
        for branches in re.findall(r"branch_computations=\{(.*?)\}", computations[name]):
            cases = [kernels_of(branch) for branch in branches.split(", ")]
            largest_case = max(cases, key=len)
            kernels += largest_case
        return kernels

    loop_bodies = re.findall(rf'body=(%[\w.-]+).*\b{scope}\)*/while"', hlo)
    largest = max(map(kernels_of, loop_bodies), key=len)
    return {"kernels": len(largest), "copies": largest.count("copy")}
