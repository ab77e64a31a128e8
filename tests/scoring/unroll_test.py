import dataclasses
import functools
import itertools

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from absl.testing import absltest, parameterized

import clrs_data as cd
from clrs_data import supervision
from tests import compilations, models
from tests.batches import every_kind_test

KEY = jax.random.key(0)
close = functools.partial(cd.compare_trees, rtol=1e-4, atol=1e-4)


def counters(lengths, rows):
    """A batch of one node, whose hint is 10, 20, ... and whose output is 0."""
    lengths = np.int32(lengths)
    row = np.arange(rows, dtype=np.float32)[:, None]
    one = np.ones((len(lengths), 1), np.float32)
    hints = (cd.DataPoint("h", "graph", "scalar", 10 * (row + 1) * (row < lengths[None])),)
    features = cd.Features((cd.DataPoint("x", "node", "scalar", one),), hints[:rows], lengths)
    return cd.Feedback(features, (cd.DataPoint("y", "graph", "scalar", 0 * one[:, 0]),))


def count(steps, view, by=1.0):
    """The next hint is one more than the last, and the output is the number of steps."""
    hint = {"h": view.graph[:, 0] + by} if view.graph.shape[1] else {}
    return steps + by, hint | {"y": steps + by}


def counted(batch, carry=None, by=1.0, **options):
    start = np.zeros(batch.features[-1].shape[-1], np.float32)
    return supervision.unroll(functools.partial(count, by=by), start, batch, carry, **options)


def with_hints(batch, change):
    hints = jax.tree.map(change, batch.features.hints)
    return batch._replace(features=batch.features._replace(hints=hints))


def first_row(batch):
    return with_hints(batch, lambda x: x[:1])


class ByHandTest(parameterized.TestCase):
    @parameterized.parameters(
        ({}, [0, 11, 12, 13]),
        ({"mode": "hard"}, [0, 11, 12, 13]),
        ({"mode": "none"}, [0, 1, 1, 1]),
        ({"teacher_forcing": 1}, [0, 11, 21, 31]),
    )
    def test_what_each_step_sees(self, options, longest):
        logits, carry = counted(counters([4, 2, 1], 4), **options)
        self.assertEqual(logits["h"].T.tolist(), [longest, [*longest[:2], 0, 0], [0] * 4])
        self.assertEqual([logits["y"].tolist(), carry.hidden.tolist()], [[3, 1, 1]] * 2)

    @parameterized.parameters(0, 1, 3)
    def test_a_trajectory_runs_on_past_the_rows(self, rows):
        logits, _ = counted(counters([500, 3, 1], rows))
        self.assertEqual(logits["y"].tolist(), [499, 2, 1])
        self.assertLen(logits.get("h", ()), rows)

    @parameterized.parameters((3, None, [0, 2, 1]), (1, None, [0, 0, 1]), (0, 5, [4, 2, 1]))
    def test_only_kept_rows_give_a_gradient(self, rows, max_steps, expected):
        batch = counters([5, 3, 1], rows)
        slopes = jax.jacrev(lambda by: counted(batch, by=by, max_steps=max_steps)[0]["y"])(1.0)
        self.assertEqual(slopes.tolist(), expected)

    def test_a_gradient_without_rows_is_refused(self):
        with self.assertRaisesRegex(ValueError, "max_steps=task.max_steps"):
            jax.grad(lambda by: counted(counters([5], 0), by=by)[0]["y"][0])(1.0)

    @parameterized.parameters(("soft", 3), ("hard", 1))
    def test_only_soft_hints_pass_a_gradient(self, mode, expected):
        last = jax.grad(lambda by: counted(counters([4], 4), by=by, mode=mode)[0]["h"][3, 0])
        self.assertEqual(last(1.0), expected)

    def test_teacher_forcing_is_drawn_for_each_sample_and_row(self):
        forcing = jax.jit(lambda x: counted(counters([4] * 2000, 4), teacher_forcing=x, key=KEY))
        forced = np.asarray(forcing(0.25)[0]["h"][2:]) == [[21], [31]]
        np.testing.assert_allclose(
            [*forced.mean(1), forced.all(0).mean()], [0.25, 0.25, 0.0625], 0.2
        )

    def test_each_row_has_a_key_of_its_own(self):
        def step(_, view):
            return None, dict.fromkeys("hy", jax.random.uniform(view.key, (1,)))

        logits, _ = supervision.unroll(step, None, counters([5], 5), key=KEY)
        self.assertLen(np.unique(logits["h"]), 5)

    def test_a_steps_draws_say_nothing_of_which_rows_are_forced(self):
        lanes, rows = 2000, 4

        def step(_, view):  # The logit shows whether the step saw a true hint, and its own draw.
            draws = jax.random.uniform(view.key, (lanes,))
            return None, dict.fromkeys("hy", draws + 2 * (view.graph[:, 0] >= 10))

        batch = counters([rows] * lanes, rows)
        logits, _ = supervision.unroll(step, None, batch, teacher_forcing=0.5, key=KEY)
        was_forced, draws = np.divmod(np.asarray(logits["h"]), 2)
        correlations = np.corrcoef([*was_forced[2:], *draws[1:]])
        self.assertLess(np.abs(correlations - np.eye(5)).max(), 0.1)

    def test_a_chunk_resets_on_first_rows_and_carries_over_its_ends(self):
        chunks = list(cd.chunkify([counters([n], 4) for n in (3, 1, 3)], 2))
        carry, hints, outputs = None, [], []
        run = jax.jit(counted)
        for chunk in chunks:
            logits, carry = run(chunk, carry)
            hints += logits["h"][:, 0].tolist()
            outputs += logits["y"][:, 0].tolist()
        self.assertEqual((hints, outputs), ([0, 11, 12, 0, 0, 11, 12, 0], [1, 1, 2, 1, 1, 1, 2, 0]))
        lost = run(chunks[1], None)[0]["y"][:, 0]
        np.testing.assert_array_equal(lost, [np.nan, 1])

    def test_a_lost_carry_shows_in_later_chunks_too(self):
        _, second, third = itertools.islice(cd.chunkify([counters([4], 4)], 1), 3)
        self.assertTrue(np.isnan(counted(third, counted(second)[1])[0]["y"]))

    def test_a_chunks_first_row_gives_a_gradient(self):
        first, second = cd.chunkify([counters([2], 2)], 1)
        carry = counted(first)[1]
        self.assertEqual(jax.grad(lambda by: counted(second, carry, by)[0]["h"][0, 0])(1.0), 1)

    @parameterized.parameters(
        ({"mode": "Soft"}, "Did you mean 'soft'"),
        ({"carry": "hard"}, "Write mode='hard'"),
        ({"teacher_forcing": 0.5}, "Pass a key"),
        ({"teacher_forcing": 2}, "between 0 and 1"),
        ({"teacher_forcing": 1, "mode": "none"}, "feeds no hints back"),
        ({"max_steps": 3}, "without hints"),
        ({"hidden": {"w": np.ones((3, 2))}}, r"hidden\['w'\] has shape \(3, 2\)"),
        ({"step": lambda x, view: x}, r"must return \(hidden, logits\)"),
        ({"step": lambda x, view: (x[:, None], {})}, r"like the one it got: float32\[2\]"),
        ({"step": lambda x, view: (x, {"y": x})}, "no result of the step for 'h'"),
        ({"step": lambda x, view: (x, {"h": x, "y": x[:1]})}, r"'y' has shape \(1,\)"),
        ({"step": lambda x, view: (x, {"h": x, "y": x, "z": x})}, "hint or output 'z'"),
        ({"feedback": next(cd.chunkify([counters([2, 2], 2)], 1)), "carry": (0, {})}, "this task"),
    )
    def test_refusals(self, changes, message):
        arguments = {"step": count, "hidden": np.float32([0, 0]), "feedback": counters([2, 2], 2)}
        with self.assertRaisesRegex((TypeError, ValueError), message):
            supervision.unroll(**arguments | changes)

    @parameterized.parameters(((2, 4, 1), None), ((4,), None), ((2, 4, 4), 50), ((2, 4, 4), [[2]]))
    def test_sinkhorn_refuses_other_shapes(self, shape, mask):
        mask = mask and np.array(mask)
        self.assertRaisesRegex(ValueError, "must be", supervision.sinkhorn, np.zeros(shape), mask)

    def test_a_stored_batchs_view_has_its_probes_in_the_tasks_order(self):
        batch = cd.make("minimum", (2, 3)).signature(1).shape_dtype_structs()
        inputs = tuple(sorted(batch.features.inputs, key=lambda probe: probe.name))
        stored = batch._replace(features=batch.features._replace(inputs=inputs))
        for each in (batch, stored):
            names = [probe.name for probe in jax.eval_shape(supervision.view, each).probes]
            self.assertEqual(names[:3], ["pos", "key", "node_mask"])


@functools.cache
def padded_path(sparse):
    """0 - 1 - 2 and one node of padding. Sparse, it lists 00 01 10 11 12 21 22 and a spare."""
    batch = cd.trace("bfs", A=[[0, 1, 0], [1, 0, 1], [0, 1, 0]], s=0, sparse=sparse)
    return jax.device_get(cd.pad(batch, 4, 8 if sparse else None))


def with_aux(batch, carry=None, by=1.0, **options):
    def step(steps, view):
        return *count(steps, view, by), {"steps": steps + by, "ran": jnp.ones_like(steps, bool)}

    start = np.zeros(batch.features[-1].shape[-1], np.float32)
    return supervision.unroll(step, start, batch, carry, has_aux=True, **options)


class AuxTest(parameterized.TestCase):
    @parameterized.parameters(None, 2)
    def test_aux_lines_up_with_the_hints(self, group_size):
        logits, _, aux = with_aux(counters([4, 1, 2], 5), group_size=group_size)
        self.assertEqual(aux["steps"].T.tolist(), [[0, 1, 2, 3, 0], [0] * 5, [0, 1, 0, 0, 0]])
        self.assertEqual(aux["ran"].dtype, bool)
        np.testing.assert_array_equal(aux["ran"], logits["h"] > 0)

    def test_aux_of_chunks_and_its_gradient(self):
        chunks = cd.chunkify(iter([counters([3], 3)] * 2), 2)
        _, carry, first = with_aux(next(chunks))
        second = next(chunks)
        self.assertEqual(first["steps"].T.tolist(), [[0, 1]])
        self.assertEqual(with_aux(second, carry)[2]["steps"].T.tolist(), [[2, 0]])
        self.assertEqual(jax.grad(lambda by: with_aux(second, carry, by)[2]["steps"].sum())(1.0), 1)
        np.testing.assert_array_equal(with_aux(second)[2]["steps"].T, [[np.nan, 0]])

    def test_the_gradient_of_whole_trajectories(self):
        slope = jax.grad(lambda by: with_aux(counters([4, 2], 4), by=by)[2]["steps"].sum())
        self.assertEqual(slope(1.0), 1 + 2 + 3 + 1)

    @parameterized.parameters(
        (False, (1.0,), TypeError, "Pass has_aux=True"),
        (True, (), TypeError, r"\(hidden, logits, aux\), got 2 values"),
        (True, ({"norm": 1.0},), ValueError, r"aux\['norm'\] has shape \(\).*each lane"),
    )
    def test_refusals(self, has_aux, rest, error, message):
        with self.assertRaisesRegex(error, message):
            supervision.unroll(
                lambda *given: (*count(*given), *rest),
                np.zeros(1, np.float32),
                counters([2], 2),
                has_aux=has_aux,
            )


class InitialCarryTest(parameterized.TestCase):
    @parameterized.parameters(
        ("soft", False, False), ("none", False, False), ("hard", True, False), ("soft", False, True)
    )
    @pytest.mark.slow_except("'soft', False, False")
    def test_an_update_compiles_once_and_a_lost_carry_shows(self, mode, sparse, sharded):
        task = cd.make("bfs", 4, graph="path", sparse=sparse)
        sharding = None
        if sharded:
            mesh = jax.sharding.Mesh(jax.devices()[:2], ("data",))
            sharding = jax.NamedSharding(mesh, jax.P("data"))
        loader = cd.Loader(task, 2, seed=0, chunk_length=2, sharding=sharding)
        first, second = next(loader)[1], next(loader)[1]
        with jax.debug_nans(True):
            initial = supervision.initial_carry(models.start(first), task, mode, sharding=sharding)

        @jax.jit
        def update(chunk, carry):
            def loss(scale):
                logits, after = models.unrolled(chunk, carry, scale, mode=mode)
                return sum(supervision.losses(chunk, logits).values()), after

            return jax.value_and_grad(loss, has_aux=True)(1.0)

        (first_loss, carry), first_slope = update(first, initial)
        with compilations.counted() as compiled:
            (second_loss, _), _ = update(second, carry)
            (lost_loss, _), _ = update(second, initial)
        self.assertEmpty(compiled)
        self.assertTrue(np.isfinite([first_loss, first_slope, second_loss]).all())
        self.assertTrue(np.isnan(lost_loss))

    def test_the_state_is_unknown_too_since_no_hint_may_show_a_lost_carry(self):
        hidden = {"latents": np.ones((2, 3), np.float32), "count": np.int32([4, 5])}
        carry = supervision.initial_carry(hidden, cd.make("bfs", 4), "none")
        np.testing.assert_array_equal(carry.hidden["latents"], np.full((2, 3), np.nan))
        self.assertEqual((carry.hidden["count"].tolist(), carry.hints), ([4, 5], {}))

    @parameterized.parameters((None,), (1.0,), ((np.zeros(2), np.zeros(3)),))
    def test_hidden_must_tell_the_lanes(self, hidden):
        with self.assertRaisesRegex(ValueError, "start with the batch size"):
            supervision.initial_carry(hidden, cd.make("bfs", 4))


class PrintingTest(absltest.TestCase):
    def test_a_view_prints_its_shapes_and_names(self):
        lines = repr(supervision.view(counters([2, 2], 2))).splitlines()
        self.assertContainsSubset(["  nodes=float32[2, 1, 1]", "  probes: x, h"], lines)
        self.assertLess(len(lines), 10)


class ViewTest(parameterized.TestCase):
    def fed_back(self, batch, mode, **logits):
        """The hints that the second step sees."""
        given = {name: np.float32([x]) for name, x in logits.items()}
        given["pi"] = given["pi_h"]
        carry = supervision.unroll(lambda *_: (None, given), None, batch, mode=mode)[1]
        return {name: np.asarray(x[0]) for name, x in carry.hints.items()}

    @parameterized.parameters(
        ("soft", [0.25, 0.75, 0.5, 0], [[0.25, 0.5, 0.25, 0], [1, 0, 0, 0], [np.nan] * 4]),
        ("hard", [0, 1, 0, 0], [[0, 1, 0, 0], [1, 0, 0, 0], [np.nan] * 4]),
    )
    def test_dense_feedback(self, mode, reach, parents):
        pointers = [[0, np.log(2), 0, 9], [0, -np.inf, -np.inf, np.nan], [np.nan] * 4, [np.nan] * 4]
        masks = [-np.log(3), np.log(3), 0, np.nan]
        hints = self.fed_back(padded_path(False), mode, reach_h=masks, pi_h=pointers)
        np.testing.assert_allclose(hints["reach_h"], reach, 1e-6)
        np.testing.assert_allclose(hints["pi_h"], [*parents, [0] * 4], 1e-6)

    @parameterized.parameters(
        ("soft", [0.25, 0.5, 0.75, 0.25, np.nan, 0.25, np.nan, 0]),
        ("hard", [0, 1, 1, 0, np.nan, 0, np.nan, 0]),
    )
    def test_sparse_feedback(self, mode, expected):
        logits = np.log([1, 2, 3, 1, np.nan, 1, 1, np.nan])
        hints = self.fed_back(padded_path(True), mode, reach_h=[0] * 4, pi_h=logits)
        np.testing.assert_allclose(hints["pi_h"], expected, 1e-6)

    @parameterized.parameters("soft", "hard")
    def test_a_permutation_is_fed_back_through_sinkhorn(self, mode):
        cycle = np.float32(np.eye(3)[[1, 2, 0]])
        hint = cd.DataPoint("p", "node", "permutation_pointer", np.stack([cycle[None]] * 2))
        keys = cd.DataPoint("x", "node", "scalar", np.ones((1, 3), np.float32))
        batch = cd.Feedback(cd.Features((keys,), (hint,), np.int32([2])), ())
        given = {"p": cycle.T[None] + 5 * np.eye(3)[None]}
        carry = supervision.unroll(lambda *_: (None, given), None, batch, mode=mode)[1]
        np.testing.assert_allclose(carry.hints["p"][0], cycle.T, atol=1e-3)

    def test_the_first_view(self):
        dense, sparse = (jax.device_get(supervision.view(padded_path(x))) for x in (False, True))
        self.assertEqual(dense.nodes[0, :, 1:].tolist(), [[1, 1], [0, 0], [0, 0], [0, 0]])
        np.testing.assert_array_equal(dense.edges[0, ..., -1], np.diag([1, 1, 1, 0]))
        self.assertEqual(dense.links[0].sum(1).tolist(), [2, 3, 2, 0])
        self.assertEqual(dense.node_mask.tolist(), [[True, True, True, False]])
        self.assertEqual(dense.probes[-1].type_, cd.Type.SOFT_POINTER)
        self.assertEqual(sparse.links.tolist(), [[True] * 7 + [False]])
        on_edges = dense.edges[0, sparse.senders[0, :7], sparse.receivers[0, :7]]
        np.testing.assert_array_equal(sparse.edges[0, :7], on_edges)

    def test_pointers_add_links(self):
        links = supervision.view(cd.trace("insertion_sort", key=[3.0, 1.0, 2.0])).links
        self.assertEqual(np.int32(links[0]).tolist(), [[1, 1, 0], [1, 1, 1], [0, 1, 1]])

    def test_a_stored_batch_gives_the_same_view(self):
        batch = padded_path(False)
        inputs, hints = (tuple(sorted(x, key=lambda p: p.name)) for x in batch.features[:2])
        stored = batch._replace(features=batch.features._replace(inputs=inputs, hints=hints))
        cd.compare_trees(supervision.view(stored)[:5], supervision.view(batch)[:5])

    def test_sinkhorns_steps_and_noise(self):
        logits = np.random.default_rng(0).normal(size=(4, 4)).astype(np.float32) / 5
        once, often = (np.exp(supervision.sinkhorn(logits, steps=x)).sum(1) for x in (1, 200))
        np.testing.assert_allclose(often, 1, 1e-3)
        self.assertGreater(abs(once - 1).max(), 0.1)
        noisy = supervision.sinkhorn(logits + jax.random.gumbel(KEY, (4, 4)))
        np.testing.assert_allclose(supervision.sinkhorn(logits, key=KEY), noisy, 1e-3, 1e-3)


class TogetherTest(parameterized.TestCase):
    def check_chunks(self, task, **options):
        batches = [jax.device_get(task.sample(jax.random.key(x), 2)) for x in range(3)]
        run = jax.jit(functools.partial(models.unrolled, **options))
        wholes = [jax.device_get(run(batch)[0]) for batch in batches]
        for chunk_length in (1, 3):
            chunks, pieces = jax.device_get(list(cd.chunkify(batches, chunk_length))), []
            carry = jax.tree.map(jnp.zeros_like, jax.eval_shape(run, chunks[0])[1])
            for chunk in chunks:
                logits, carry = run(chunk, carry)
                pieces.append(jax.device_get(logits))
            stream = jax.tree.map(lambda *parts: np.concatenate(parts), *pieces)
            for lane in range(2):
                start = 0
                for batch, whole in zip(batches, wholes, strict=True):
                    end = start + batch.features.lengths[lane]
                    for probe in batch.features.hints:
                        expected = whole[probe.name][: end - start, lane]
                        close(stream[probe.name][start:end, lane], expected)
                    for probe in batch.outputs:
                        close(stream[probe.name][end - 1, lane], whole[probe.name][lane])
                    start = end

    @parameterized.parameters(cd.CLRS_30_ALGS)
    @pytest.mark.slow_except("'binary_search'")
    def test_chunks_give_the_logits_of_whole_trajectories(self, name):
        self.check_chunks(models.small_task(name))

    @parameterized.product(
        name=["bfs", "topological_sort"],
        options=[{"mode": "hard"}, {"mode": "none"}, {"teacher_forcing": 1.0}, {}],
    )
    @pytest.mark.slow
    def test_and_so_do_sparse_ones_in_every_mode(self, name, options):
        self.check_chunks(cd.make(name, (4, 5), sparse=True), **options)

    @parameterized.product(name=["bellman_ford", "floyd_warshall"], mode=["soft", "hard"])
    @pytest.mark.slow
    def test_padding_and_dead_rows_reach_no_logit_or_gradient(self, name, mode):
        batch = jax.device_get(cd.make(name, 4).sample(KEY, 3))
        live = batch.features.live_rows

        def spoiled(x):
            rows = live.reshape(*live.shape, *[1] * (x.ndim - 2))
            return np.where(rows, x, np.nan if x.dtype.kind == "f" else -7).astype(x.dtype)

        @jax.jit
        @jax.value_and_grad
        def loss(scale, batch):
            logits, _ = models.unrolled(batch, None, scale, mode=mode, teacher_forcing=0.5, key=KEY)
            return sum(supervision.losses(batch, logits).values())

        expected = loss(1.0, batch)
        self.assertNotEqual(expected[1], 0)
        close(loss(1.0, with_hints(jax.device_get(cd.pad(batch, 7)), spoiled)), expected)

    @pytest.mark.slow
    def test_a_chunks_dead_rows_give_a_finite_gradient(self):
        chunk = next(cd.chunkify([cd.make("minimum", (2, 3)).sample(KEY, 2)], 5))

        def loss(scale):
            def step(hidden, view):
                mean = jnp.mean(scale * view.nodes[..., 0], 1, where=view.node_mask)
                return models.step_for(chunk)(hidden * mean[:, None, None], view)

            logits, _ = supervision.unroll(step, models.start(chunk), chunk)
            return sum(supervision.losses(chunk, logits).values())

        self.assertTrue(np.isfinite(jax.grad(loss)(1.0)))

    @parameterized.parameters(jnp.bfloat16, jnp.float16)
    @pytest.mark.slow
    def test_half_precision_logits_name_nodes_past_their_range(self, dtype):
        batch = first_row(cd.make("minimum", 300).sample(KEY, 1))
        last = {"pred_h": np.eye(300)[None, [299] * 300], "min_h": np.eye(300)[-1:]}
        given = jax.tree.map(
            lambda x: x.astype(dtype), last | dict.fromkeys(("i", "min"), last["min_h"])
        )
        logits, carry = supervision.unroll(lambda *_: (None, given), None, batch, mode="hard")
        self.assertEqual(logits["min"].dtype, np.float32)
        np.testing.assert_array_equal(carry.hints["pred_h"], last["pred_h"])

    @pytest.mark.slow
    def test_evaluation_plans_no_memory_for_rows(self):
        batch = jax.eval_shape(lambda: cd.make("heapsort", 160).sample(KEY, 2, max_steps=1))
        planned = jax.jit(models.unrolled).lower(batch).compile().memory_analysis()
        self.assertLess(planned.temp_size_in_bytes, 40 * 2 * 160**2 * 4)

    @pytest.mark.slow
    def test_it_runs_under_shard_map_and_vmap(self):
        batch = jax.device_get(cd.make("bfs", (3, 4)).sample(KEY, 4))
        lanes, mesh = jax.P("data"), jax.sharding.Mesh(jax.devices()[:2], ("data",))
        specs = cd.Feedback(cd.Features(lanes, jax.P(None, "data"), lanes), lanes)

        def parents(batch):
            return models.unrolled(batch)[0]["pi"]

        split = jax.shard_map(parents, mesh=mesh, in_specs=(specs,), out_specs=lanes)
        close(jax.jit(split)(batch), parents(batch))
        close(jax.vmap(parents)(jax.tree.map(lambda x: x[None], batch))[0], parents(batch))

    @pytest.mark.slow
    def test_hints_in_half_precision_and_x64_change_nothing(self):
        batch = cd.make("bfs", 4).sample(KEY, 2)
        expected = models.unrolled(batch)[0]
        close(models.unrolled(with_hints(batch, lambda x: x.astype(jnp.bfloat16)))[0], expected)
        with jax.enable_x64():
            close(models.unrolled(batch)[0], expected)

    @pytest.mark.slow
    def test_a_state_of_one_number_for_each_lane_follows_an_explicit_mesh(self):
        mesh, batch = jax.make_mesh((2,), ("data",)), counters([4, 2], 4)
        logits, _ = counted(every_kind_test.split(batch, (), mesh)[0], teacher_forcing=0.5, key=KEY)
        self.assertEqual(jax.typeof(logits["h"]).sharding.spec, jax.P(None, "data"))
        close(logits, counted(batch, teacher_forcing=0.5, key=KEY)[0])

    def test_a_view_holds_no_answer(self):
        batch = padded_path(False)
        blank = tuple(dataclasses.replace(p, data=0 * p.data + 2) for p in batch.outputs)
        hidden = first_row(batch)._replace(outputs=blank)
        cd.compare_trees(supervision.view(hidden), supervision.view(batch))


if __name__ == "__main__":
    absltest.main()
