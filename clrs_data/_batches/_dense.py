"""Turns a sparse batch's edge probes into matrices."""

import dataclasses
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from clrs_data.samplers.algorithms import registry
from clrs_data.samplers.runtime import memory, own_transfers, program
from clrs_data.specs import (
    EDGE_INPUTS,
    DataPoint,
    Feedback,
    Location,
    OutputClass,
    Stage,
    Trajectory,
    is_chunk,
    is_sparse,
    names_in,
    num_nodes_of,
)


def to_dense(feedback: Feedback) -> Feedback:
    """The batch that a dense task gives for the same graphs, with edge probes `[..., n, n]`.

    It takes a batch, a chunk or a single sample, and works under `jit`. A dense one is returned.
    """
    is_chunk(feedback)  # It refuses what is no Feedback.
    if not is_sparse(feedback):
        return feedback
    (inputs, hints, *_), outputs = feedback
    n, num_edges = num_nodes_of(feedback), feedback.probe("senders").data.shape[-1]
    on_edges = [p for p in (*inputs, *hints, *outputs) if p.location == Location.EDGE]
    values = sum(p.data.size // num_edges for p in on_edges if p.name not in EDGE_INPUTS)
    remedy = "Keep it sparse, or take fewer samples or rows"
    memory.require(4 * values * n * n, f"A dense batch on {n} nodes", remedy)
    with own_transfers():
        return _dense(feedback, masked=_masked_off_edges({p.name for p in outputs}))


def _masked_off_edges(outputs: set[str]) -> frozenset[str]:
    """A batch does not name its algorithm, but has its outputs."""
    return frozenset(
        name
        for algorithm in map(registry.lookup, registry.algorithm_names())
        if outputs.issuperset(names_in(algorithm.spec, Stage.OUTPUT))
        for name in algorithm.masked_off_edges
    )


@program()
def _dense(feedback: Feedback, *, masked: frozenset[str]) -> Feedback:
    features, n = feedback.features, num_nodes_of(feedback)
    senders, receivers, mask = (feedback.probe(name).data for name in EDGE_INPUTS)

    def matrices(probe: DataPoint, values: Array, shown: Any = True) -> Array:
        def one(values: Array, senders: Array, receivers: Array, mask: Array, shown: Any) -> Array:
            senders, classes = jnp.where(mask > 0, senders, n), values.shape[1:]
            blank = jnp.zeros((n, n, *classes), values.dtype)
            if probe.name in masked:
                real = jnp.zeros(n, bool).at[senders].set(shown, mode="drop")
                pairs = (real[:, None] & real[None, :]).reshape(n, n, *[1] * len(classes))
                blank = jnp.where(pairs, int(OutputClass.MASKED), blank)
            return blank.at[senders, receivers].set(values, mode="drop")

        function: Any = one
        for _ in range(senders.ndim - 1):
            function = jax.vmap(function)
        return function(values, senders, receivers, mask, jnp.broadcast_to(shown, mask.shape[:-1]))

    def dense(probes: Trajectory, timed: bool = False) -> Trajectory:
        def data(probe: DataPoint) -> Array:
            if timed:
                return jax.vmap(lambda *row: matrices(probe, *row))(probe.data, features.live_rows)
            return matrices(probe, probe.data)

        return tuple(
            dataclasses.replace(probe, data=data(probe))
            if probe.location == Location.EDGE
            else probe
            for probe in probes
            if probe.name not in EDGE_INPUTS
        )

    hints = dense(features.hints, timed=not is_chunk(feedback))
    return Feedback(
        features._replace(inputs=dense(features.inputs), hints=hints), dense(feedback.outputs)
    )
