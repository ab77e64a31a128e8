"""Every function of a batch, on every kind of batch: it works, or it is refused by name.

A kind is a layout, which settles the values, and a placement, which must not change them.
"""

import contextlib
import dataclasses
import functools
import itertools

import jax
import numpy as np
import pytest
from absl.testing import absltest, parameterized

import clrs_data as cd
from clrs_data import supervision
from tests import models
from tests.scoring.scores_test import noise

KEY = np.array([0, 5], np.uint32)
TASKS = {
    "plain": cd.make("bfs", 3),
    "sparse": cd.make("bridges", (3, 4), sparse=True, p=0.7),
    "cycles": cd.make("insertion_sort", (2, 3), permutations=True),
    "tables": cd.make("matrix_chain_order", (3, 4)),
}
FORMS = ("whole", "chunk", "hintless", "stored")


@functools.cache
def laid_out(name, form):
    """The batch, logits and predictions, in NumPy."""
    batch = TASKS[name].sample(KEY, 4)
    (inputs, hints, lengths), outputs = batch
    if form == "chunk":
        batch = next(cd.chunkify([batch] * 3, int(lengths.max()) + 1))
    elif form == "hintless":
        batch = cd.Feedback(cd.Features(inputs, (), lengths), outputs)
    elif form == "stored":
        by_name = [tuple(sorted(x, key=lambda p: p.name)) for x in (inputs, hints, outputs)]
        batch = cd.Feedback(cd.Features(*by_name[:2], lengths), by_name[2])
        return jax.device_get(batch), *laid_out(name, "whole")[1:]
    logits = noise(batch)
    return jax.device_get((batch, logits, supervision.predictions(batch, logits)))


def gradients(task, batch, logits, predictions):
    def loss(logits, batch):
        return sum(supervision.losses(batch, logits).values())

    return jax.jit(jax.grad(loss))(logits, batch)


def unrolled(task, batch, logits, predictions):
    def loss(batch):
        logits, carry = models.unrolled(batch)
        again, _ = models.unrolled(batch, carry, mode="hard", teacher_forcing=1)
        return sum(supervision.losses(batch, logits).values()), again, carry

    return jax.jit(loss)(jax.device_put(batch))


def scores(task, batch, logits, predictions):
    one = cd.Scores.of(batch, predictions, algorithm=task)
    return (one + one).result(), one.per_graph()


def evaluate_hints(task, batch, logits, predictions):
    inputs, hints, lengths = batch.features
    rows = jax.device_get(predictions)
    steps = [{p.name: rows[p.name][t] for p in hints} for t in range(1, task.max_steps)]
    masks = {p.name: p for p in inputs if p.name in ("node_mask", "edge_mask")}
    return cd.evaluate_hints(hints, lengths, steps, **masks)


def through_jraph(task, batch, logits, predictions):
    fields = cd.to_jraph(batch)
    return fields, cd.from_jraph(batch, fields["nodes"] | fields["edges"])


def through_edge_list(task, batch, logits, predictions):
    edges = cd.to_edge_list(batch)
    return edges[:-1], cd.from_edge_list(batch, edges.hints | edges.outputs, layout="edge_list")


def node_mask(batch):
    return next((p.data for p in batch.features.inputs if p.name == "node_mask"), None)


def permutations(task, batch, logits, predictions):
    """Any pointers will do for lists."""
    hints = tuple(
        dataclasses.replace(p, type_=cd.Type.SHOULD_BE_PERMUTATION) if p.name == "pred_h" else p
        for p in batch.features.hints
    )
    batch = batch._replace(features=batch.features._replace(hints=hints))
    return next(cd.process_permutations(task.spec, [batch], True)[1])


def recipe(task, batch, logits, predictions):
    _, moved = cd.process_pred_as_input(task.spec, [batch])
    return next(cd.process_random_pos(moved, np.random.RandomState(0)))


FUNCTIONS = {
    "features": lambda task, batch, *_: supervision.features(batch),
    "features_of_outputs": lambda task, batch, *_: supervision.features(batch, batch.outputs),
    "logit_shapes": lambda task, batch, *_: supervision.logit_shapes(batch),
    "losses": lambda task, batch, logits, _: supervision.losses(batch, logits),
    "gradients": gradients,
    "unroll": unrolled,
    "view": lambda task, batch, *_: supervision.view(batch)[:5],
    "predictions": lambda task, batch, logits, _: supervision.predictions(batch, logits),
    "sinkhorn": lambda task, batch, logits, _: supervision.sinkhorn(
        logits["pred"], node_mask(batch)
    ),
    "scores": scores,
    "is_valid": lambda task, batch, _, predictions: cd.is_valid(task, batch, predictions),
    "evaluate": lambda task, batch, _, predictions: cd.evaluate(batch, predictions),
    "evaluate_hints": evaluate_hints,
    "pad": lambda task, batch, *_: cd.pad(batch, 6),
    "unpad": lambda task, batch, *_: cd.unpad(batch, 1),
    "concatenate": lambda task, batch, *_: cd.concatenate([batch, batch]),
    "chunkify": lambda task, batch, *_: next(cd.chunkify([batch], 2)),
    "to_dense": lambda task, batch, *_: cd.to_dense(batch),
    "to_edge_list": through_edge_list,
    "jraph": through_jraph,
    "pointers_to_order": lambda task, batch, _, given: cd.pointers_to_order(
        given["pi"], node_mask(batch)
    ),
    "transform": lambda task, batch, *_: task.replace(
        reverse_pointers=not task.num_edges
    ).transform(batch),
    "process_permutations": permutations,
    "recipe": recipe,
    "problems": lambda task, batch, *_: task.problems_of(batch),
    "live_rows": lambda task, batch, *_: getattr(batch.features, "live_rows", ()),
}
ONLY = {"recipe": "tables", "sinkhorn": "cycles", "pointers_to_order": "plain"}
ANY_ORDER = ("features", "features_of_outputs", "losses", "scores", "unroll", "view")
MEANINGLESS = {("evaluate_hints", "chunk"), ("recipe", "hintless"), ("live_rows", "hintless")}
WHOLE_ONLY = ("unpad", "concatenate", "chunkify", "to_edge_list", "jraph", "recipe", "problems")


def split(batch, arrays, mesh):
    """Over the lanes: the second axis of a chunk's arrays and of hints, and else the first."""
    is_chunk = isinstance(batch.features, cd.FeaturesChunked)

    def put(tree, timed=False):
        spec = jax.P(None, "data") if is_chunk or timed else jax.P("data")
        return jax.device_put(tree, jax.NamedSharding(mesh, spec))

    hints = put(batch.features.hints, timed=True)
    features = put(batch.features._replace(hints=()))._replace(hints=hints)
    timed = {probe.name for probe in hints}
    named = ({name: put(x, name in timed) for name, x in each.items()} for each in arrays)
    return cd.Feedback(features, put(batch.outputs)), *named


@contextlib.contextmanager
def placed(placement, batch, *arrays):
    kind = jax.sharding.AxisType.Auto if "auto" in placement else jax.sharding.AxisType.Explicit
    mesh = jax.make_mesh((2,), ("data",), axis_types=(kind,))
    if "explicit" in placement or "auto" in placement:
        batch, *sharded = split(batch, arrays, mesh)
        arrays = arrays if "batch_only" in placement else sharded
    elif "host" not in placement:
        batch, *arrays = jax.device_put((batch, *arrays))
    with (
        jax.set_mesh(mesh) if "set" in placement else contextlib.nullcontext(),
        jax.transfer_guard("disallow" if "guard" in placement else "allow"),
    ):
        yield batch, *arrays


PLACEMENTS = (
    "guard",
    "host_guard",
    "explicit_guard",
    "explicit_set",
    "explicit_batch_only",
    "auto_guard",
    "auto_set",
)


class Checks(parameterized.TestCase):
    def check(self, function, name, form, placements):
        task, call = TASKS[name], FUNCTIONS[function]
        given = laid_out(name, form)
        if form == "chunk" and function in WHOLE_ONLY:
            with self.assertRaisesRegex((TypeError, ValueError), "(?i)chunk"):
                call(task, *given)
            return
        if function == "jraph" and name != "sparse":
            with self.assertRaisesRegex(ValueError, "sparse=True"):
                call(task, *given)
            return
        expected = jax.device_get(call(task, *given))
        if form == "stored" and function in ANY_ORDER:
            cd.compare_trees(expected, jax.device_get(call(task, *laid_out(name, "whole"))))
        for placement in placements:
            if function == "gradients" and placement == "host_guard":
                continue  # The caller's own `jit` would refuse them.
            with self.subTest(placement):
                with placed(placement, *given) as arguments:
                    found = call(task, *arguments)
                cd.compare_trees(jax.device_get(found), expected, rtol=1e-4, atol=1e-5)


class CoreTest(Checks):
    @parameterized.parameters(
        ("features", "plain", "chunk", "explicit_guard"),
        ("losses", "plain", "chunk", "explicit_batch_only"),
        ("scores", "plain", "chunk", "explicit_guard"),
        ("features", "plain", "stored", "host_guard"),
        ("pad", "plain", "whole", "guard"),
        ("evaluate", "plain", "chunk", "guard"),
    )
    def test_it_works(self, function, name, form, placement):
        self.check(function, name, form, [placement])


@pytest.mark.slow
class MatrixTest(Checks):
    @parameterized.named_parameters(
        (f"_{function}_{name}_{form}", function, name, form)
        for name, form, function in itertools.product(TASKS, FORMS, FUNCTIONS)
        if ONLY.get(function, name) == name and (function, form) not in MEANINGLESS
    )
    def test_it_works(self, function, name, form):
        self.check(function, name, form, PLACEMENTS if form in FORMS[:2] else PLACEMENTS[2:3])


if __name__ == "__main__":
    absltest.main()
