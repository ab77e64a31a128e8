"""What a task does with batches that it did not make: stored, traced or seeded ones."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from clrs_data.samplers.engine import SizedProblem
from clrs_data.samplers.random import pad_to
from clrs_data.samplers.runtime import namespace_of, own_transfers, program, to_device
from clrs_data.samplers.sources import _fields, _keyed
from clrs_data.samplers.sources._setup import ProblemDraw, Setup
from clrs_data.samplers.transforms import as_edge_lists
from clrs_data.specs import (
    NODE_MASK,
    SENDERS,
    DataPoint,
    Features,
    FeaturesChunked,
    Feedback,
    Stage,
    Type,
    count_node_axes,
    dtype_of,
    is_chunk,
    is_sparse,
    names_in,
    node_mask_of,
    num_nodes_of,
)


def transformed(setup: Setup, feedback: Any, key: Array | None) -> Feedback:
    transforms, plain = setup.transforms, setup.machine.spec
    feedback = _as_ours(setup, feedback)
    given = {probe.name: probe.data for probe in feedback.features.inputs}
    with own_transfers():
        real, inputs = node_mask_of(feedback), {}
        if transforms.moves_pred(plain) and "pred" not in given:
            inputs["pred"] = _pred(setup, feedback)
        if transforms.node_mask and real is None:
            shape = *feedback.features[-1].shape, num_nodes_of(feedback)
            inputs[NODE_MASK] = np.ones(shape, np.float32)
        if transforms.random_pos and key is not None and "pos" in given:
            if is_chunk(feedback):
                raise ValueError("A chunk cannot get new positions. Transform before chunkify.")
            inputs["pos"] = _keyed.new_pos(key, given["pos"], real)
        return to_device(transforms.apply(plain, feedback, inputs))


def problems_of(setup: Setup, feedback: Any) -> dict[str, Array]:
    if is_chunk(feedback):
        raise TypeError("A chunk repeats its problems from row to row. Pass whole trajectories.")
    feedback = _as_ours(setup, feedback)
    n, real = num_nodes_of(feedback), node_mask_of(feedback)
    sizes = setup.mixture.sizes if setup.mixture else (setup.num_nodes,)
    if real is not None and not setup.mixture:
        raise ValueError("The batch is padded. Use a task of mixed lengths, or unpad a sample.")
    if n > setup.num_nodes or (real is None and n not in sizes):
        raise ValueError(
            f"The batch has {n} nodes, and the task's problems {', '.join(map(str, sizes))}. "
            "Use task.replace(length=...)."
        )
    with own_transfers():
        drawn, faithful = _read_back(feedback.features.inputs, setup=setup)
        if not isinstance(faithful, jax.core.Tracer) and not faithful:
            raise ValueError(
                f"The batch's inputs do not fit the problems of this {setup.name} task: they would "
                "come back changed. Make a task with the options that they were drawn with, or use "
                "trace."
            )
    return _fields.to_fields(drawn)


def _as_ours(setup: Setup, feedback: Any) -> Feedback:
    """In our containers and dtypes, once it is known to be of the task's algorithm."""
    container = FeaturesChunked if is_chunk(feedback) else Features
    (inputs, hints, *markers), outputs = feedback
    plain = setup.algorithm.spec
    if is_sparse(feedback) and not setup.machine.sparse:
        raise ValueError("The batch is sparse. Use to_dense, or task.replace(sparse=True).")
    names = {probe.name for probe in (*inputs, *hints, *outputs)}
    needed = {*names_in(plain, Stage.INPUT), *names_in(plain, Stage.OUTPUT)}
    if differing := (needed - names) | (names - {*plain, *setup.spec, NODE_MASK}):
        raise ValueError(
            f"The batch and {setup.name} differ in the probes {sorted(differing)}. Is it another "
            "algorithm's, or transformed in another way?"
        )

    def ours(probes: Any) -> tuple[DataPoint, ...]:
        return tuple(
            DataPoint(p.name, p.location, p.type_, _cast(p.data, dtype_of(p.type_))) for p in probes
        )

    markers = [_cast(marker, np.dtype(np.int32)) for marker in markers]
    feedback = Feedback(container(ours(inputs), ours(hints), *markers), ours(outputs))
    if setup.machine.sparse and not is_sparse(feedback):
        with own_transfers():
            return as_edge_lists(feedback, two_way=setup.algorithm.two_way)
    return feedback


def _cast(values: Any, dtype: np.dtype) -> Any:
    return values if values.dtype == dtype else values.astype(dtype)


def _pred(setup: Setup, feedback: Feedback) -> Any:
    for hint in feedback.features.hints:
        if hint.name == "pred_h":
            return hint.data if is_chunk(feedback) else namespace_of(hint).asarray(hint.data)[0]
    machine, posed = setup.machine, setup.posed_shapes
    own = jax.eval_shape(lambda posed: machine.sized(posed).inputs(posed.problem), posed)
    which = getattr(setup.algorithm.distribution, "which_string", None)
    if "pred_h" in own and which not in own:
        raise ValueError(f"{setup.name}'s pred comes from its hint pred_h. Keep the hints.")
    xp, real = namespace_of(feedback), node_mask_of(feedback)
    node = np.arange(num_nodes_of(feedback), dtype=np.int32)
    starts = xp.broadcast_to(node == 0, (*feedback.features[-1].shape, len(node)))
    if "pred_h" in own:  # Each string has its own first node.
        starts = starts | (xp.diff(xp.asarray(feedback.probe(str(which)).data), prepend=0) > 0)
    pred = xp.broadcast_to(node, starts.shape) - (~starts).astype(np.int32)
    return pred if real is None else xp.where(real, pred, 0)


@program()
def _read_back(inputs: tuple[DataPoint, ...], *, setup: Setup) -> tuple[ProblemDraw, Array]:
    """The problems, and whether they give these inputs again."""
    machine, mixture, like = setup.machine, setup.mixture, setup.drawn_shapes
    sparse = machine.sparse
    like = _fields.with_capacity(like, {p.name: p.data for p in inputs}.get(SENDERS))
    expected = _fields.by_name(like.problem)

    def one(inputs: tuple[DataPoint, ...]) -> tuple[ProblemDraw, Array]:
        given = {probe.name: probe.data for probe in inputs}
        n, length, faithful = None, None, jnp.bool_(True)
        if mixture:
            size = max(len(p.data) for p in inputs if count_node_axes(p.location, p.type_, sparse))
            n = jnp.sum(given.get(NODE_MASK, jnp.ones(size)) > 0, dtype=jnp.int32)
            matches = jnp.array(mixture.sizes) == n
            length = jnp.sum(matches * jnp.array(mixture.lengths), dtype=jnp.int32)
            given = {probe.name: _at_capacity(probe, setup.num_nodes, sparse) for probe in inputs}
        values = {
            p.name: given[p.name].argmax() if p.type_ == Type.MASK_ONE else given[p.name]
            for p in inputs
        }
        fields = machine.sized(SizedProblem(None, n)).fields(values, like.problem)
        for name, wanted in expected.items():
            if name not in fields or fields[name].shape != wanted.shape:
                raise ValueError(
                    f"{setup.name}'s inputs do not show its problems' field {name!r}, of shape "
                    f"{list(wanted.shape)}. Give the algorithm a fields() method."
                )
        leaves = [jnp.asarray(fields[name], wanted.dtype) for name, wanted in expected.items()]
        posed = machine.cleared(
            SizedProblem(jax.tree.unflatten(jax.tree.structure(like.problem), leaves), n)
        )
        for again in machine.inputs(SizedProblem(machine.indexed(posed.problem), n)):
            if again.name != "pos" and again.data.shape == given[again.name].shape:
                faithful &= jnp.allclose(again.data, given[again.name])
        return ProblemDraw(
            posed.problem, length, None if like.pos is None else given["pos"]
        ), faithful

    drawn, faithful = jax.vmap(one)(inputs)
    return drawn, faithful.all()


def _at_capacity(probe: DataPoint, n: int, sparse: bool) -> Array:
    axes = count_node_axes(probe.location, probe.type_, sparse)
    return pad_to(probe.data, (*[n] * axes, *probe.data.shape[axes:]))
