"""What a task does with batches that it did not make: stored, traced or seeded ones."""

import dataclasses
import functools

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
    AnyArray,
    DataPoint,
    Feedback,
    Layout,
    Stage,
    Trajectory,
    Type,
    as_feedback,
    count_node_axes,
    dtype_of,
    names_in,
)


def transform(setup: Setup, given: object, key: Array | None) -> Feedback:
    """The work of `Task.transform`."""
    transforms = setup.transforms
    spec = setup.machine.spec
    feedback = _conformed(setup, as_feedback(given))
    layout = Layout.of(feedback)
    names = {probe.name for probe in feedback.features.inputs}
    inputs: dict[str, AnyArray] = {}
    with own_transfers():
        if transforms.moves_pred(spec) and "pred" not in names:
            inputs["pred"] = _pred(setup, feedback, layout)
        if transforms.node_mask and not layout.padded:
            inputs[NODE_MASK] = np.ones((*layout.leading_shape(Stage.INPUT), layout.n), np.float32)
        if transforms.random_pos and key is not None and "pos" in names:
            if layout.chunked:
                raise ValueError("A chunk cannot get new positions. Transform before chunkify.")
            pos = feedback.probe("pos").data
            inputs["pos"] = _keyed.new_pos(key, pos, layout.real_nodes(feedback))
        return to_device(transforms.apply(spec, feedback, inputs))


def problems_of(setup: Setup, given: object) -> dict[str, Array]:
    """The work of `Task.problems_of`."""
    feedback = as_feedback(given)
    layout = Layout.of(feedback)
    layout.require_whole("problems_of")
    feedback = _conformed(setup, feedback)
    sizes = setup.mixture.sizes if setup.mixture else (setup.num_nodes,)
    if layout.padded and not setup.mixture:
        raise ValueError("The batch is padded. Use a task of mixed lengths, or unpad a sample.")
    if layout.n > setup.num_nodes or not (layout.padded or layout.n in sizes):
        raise ValueError(
            f"The batch has {layout.n} nodes, and the task's problems "
            f"{', '.join(map(str, sizes))}. Use task.replace(length=...)."
        )
    with own_transfers():
        draw, is_faithful = _read_back(feedback.features.inputs, setup=setup, size=layout.n)
        if not isinstance(is_faithful, jax.core.Tracer) and not is_faithful:
            raise ValueError(
                f"The batch's inputs do not fit the problems of this {setup.name} task: they would "
                "come back changed. Make a task with the options that they were drawn with, or use "
                "trace."
            )
    return _fields.to_fields(draw)


def _conformed(setup: Setup, feedback: Feedback) -> Feedback:
    """The batch in our dtypes, and sparse if the task is. Another algorithm's is refused."""
    is_sparse = Layout.of(feedback).sparse
    if is_sparse and not setup.is_sparse:
        raise ValueError("The batch is sparse. Use to_dense, or task.replace(sparse=True).")
    _require_same_probes(setup, feedback)
    feedback = jax.tree.map(_in_our_dtype, feedback, is_leaf=lambda x: isinstance(x, DataPoint))
    if setup.is_sparse and not is_sparse:
        with own_transfers():
            return as_edge_lists(feedback, two_way=setup.algorithm.two_way)
    return feedback


def _require_same_probes(setup: Setup, feedback: Feedback) -> None:
    spec = setup.algorithm.spec
    probes = (*feedback.features.inputs, *feedback.features.hints, *feedback.outputs)
    names = {probe.name for probe in probes}
    needed = {*names_in(spec, Stage.INPUT), *names_in(spec, Stage.OUTPUT)}
    allowed = {*spec, *setup.spec, NODE_MASK}
    differing = (needed - names) | (names - allowed)
    if differing:
        raise ValueError(
            f"The batch and {setup.name} differ in the probes {sorted(differing)}. Is it another "
            "algorithm's, or transformed in another way?"
        )


def _in_our_dtype(part: DataPoint | AnyArray) -> DataPoint | AnyArray:
    """A probe in the dtype of its type, or the lengths or a chunk's markers as int32."""
    if isinstance(part, DataPoint):
        return dataclasses.replace(part, data=_cast(part.data, dtype_of(part.type_)))
    return _cast(part, np.dtype(np.int32))


def _cast(values: AnyArray, dtype: np.dtype) -> AnyArray:
    return values if values.dtype == dtype else values.astype(dtype)


def _pred(setup: Setup, feedback: Feedback, layout: Layout) -> AnyArray:
    """The input `pred`: the constant hint `pred_h`, or without hints the order of the nodes."""
    for hint in feedback.features.hints:
        if hint.name == "pred_h":
            return hint.data if layout.chunked else namespace_of(hint).asarray(hint.data)[0]

    machine = setup.machine
    own_inputs = jax.eval_shape(
        lambda sized: machine.sized(sized).inputs(sized.problem), setup.sized_shapes
    )
    xp = namespace_of(feedback)
    node = np.arange(layout.n, dtype=np.int32)
    is_first = xp.broadcast_to(node == 0, (*layout.leading_shape(Stage.INPUT), layout.n))
    if "pred_h" in own_inputs:
        # The algorithm has an order of its own, which the inputs show only for two strings.
        which_string = setup.algorithm.distribution.which_string
        if which_string not in own_inputs:
            raise ValueError(f"{setup.name}'s pred comes from its hint pred_h. Keep the hints.")
        string = xp.asarray(feedback.probe(which_string).data)
        is_first = is_first | (xp.diff(string, prepend=0) > 0)
    pred = xp.broadcast_to(node, is_first.shape) - (~is_first).astype(np.int32)
    real = layout.real_nodes(feedback)
    return pred if real is None else xp.where(real, pred, 0)


@program()
def _read_back(inputs: Trajectory, *, setup: Setup, size: int) -> tuple[ProblemDraw, Array]:
    """The problems of inputs with `size` nodes, and whether they all give these inputs again."""
    senders = next((probe.data for probe in inputs if probe.name == SENDERS), None)
    like = _fields.with_capacity(setup.drawn_shapes, senders)
    draw, is_faithful = jax.vmap(functools.partial(_read_one, setup, like, size))(inputs)
    return draw, is_faithful.all()


def _read_one(
    setup: Setup, like: ProblemDraw, size: int, inputs: Trajectory
) -> tuple[ProblemDraw, Array]:
    """As `_read_back`, for one sample whose draws have the shapes of `like`."""
    machine = setup.machine
    given = {probe.name: jnp.asarray(probe.data) for probe in inputs}
    n = None
    length = None
    if setup.mixture:
        n = jnp.sum(given.get(NODE_MASK, jnp.ones(size)) > 0, dtype=jnp.int32)
        has_size = jnp.array(setup.mixture.sizes) == n
        length = jnp.sum(has_size * jnp.array(setup.mixture.lengths), dtype=jnp.int32)
        given = {probe.name: _padded(setup, probe) for probe in inputs}

    indices = {p.name: given[p.name].argmax() for p in inputs if p.type_ == Type.MASK_ONE}
    fields = machine.sized(SizedProblem(None, n)).fields(given | indices, like.problem)
    problem = machine.cleared(SizedProblem(_problem_like(setup, like.problem, fields), n)).problem

    is_faithful = jnp.bool_(True)
    for again in machine.inputs(SizedProblem(machine.indexed(problem), n)):
        if again.name != "pos" and again.data.shape == given[again.name].shape:
            is_faithful &= jnp.allclose(again.data, given[again.name])
    pos = given["pos"] if setup.draws_pos else None
    return ProblemDraw(problem, length, pos), is_faithful


def _problem_like(setup: Setup, like: object, fields: dict[str, Array]) -> object:
    """A problem with the structure, shapes and dtypes of `like`, from its fields by name."""
    leaves = []
    for name, wanted in _fields.by_name(like).items():
        if name not in fields or fields[name].shape != wanted.shape:
            raise ValueError(
                f"{setup.name}'s inputs do not show its problems' field {name!r}, of shape "
                f"{list(wanted.shape)}. Give the algorithm a fields() method."
            )
        leaves.append(jnp.asarray(fields[name], wanted.dtype))
    return jax.tree.unflatten(jax.tree.structure(like), leaves)


def _padded(setup: Setup, probe: DataPoint) -> Array:
    """One sample's probe, with zeros up to the task's number of nodes."""
    node_axes = count_node_axes(probe.location, probe.type_, setup.is_sparse)
    shape = (setup.num_nodes,) * node_axes + probe.data.shape[node_axes:]
    return pad_to(probe.data, shape)
