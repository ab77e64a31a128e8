import functools
import hashlib
import json
from unittest import mock

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from absl.testing import absltest, parameterized

import clrs_data as cd
from clrs_data import clrs_text
from clrs_data.clrs_text import END, PAD, START
from clrs_data.clrs_text._tokens import _decimals
from clrs_data.samplers.algorithms import registry
from tests import own_algorithms
from tests.child import ROOT

KEY = np.array([0, 3], np.uint32)
SORTS = cd.make("insertion_sort", (1, 3, 11), low=-0.02, high=0.02, permutations=True)


@functools.cache
def sampled(task, use_hints=True, max_tokens=None, batch_size=8, decimals=3):
    width = max_tokens or clrs_text.tokens_needed(task, None, use_hints, decimals)
    return jax.device_get(
        clrs_text.sample_tokens(task, KEY, batch_size, width, use_hints, decimals)
    )


def records_of(task, use_hints=True, **options):
    batch = sampled(task, use_hints, **options)[1]
    for index in range(len(batch.features.lengths)):
        question, answer = clrs_text.format_clrs_example(task.name, batch, use_hints, index=index)
        yield {"question": question, "answer": answer, "algo_name": task.name}


class AllMasked(own_algorithms.Countdown):
    """It always takes `max_steps`, and prints only -1, the widest value of a mask."""

    spec = {  # noqa: RUF012
        "pos": ("input", "node", "scalar"),
        "given": ("input", "node", "mask"),
        "mark_h": ("hint", "node", "mask"),
        "mark": ("output", "node", "mask"),
    }

    def inputs(self, problem):
        return {"given": jnp.full(len(problem.key), -1)}

    def done(self, problem, state):
        return state == 0

    def hints(self, problem, state):
        return {"mark_h": jnp.full(len(problem.key), -1)}

    def outputs(self, problem, state):
        return {"mark": jnp.full(len(problem.key), -1)}


class Checks(parameterized.TestCase):
    def check(self, task, use_hints=True, **options):
        tokens, batch = sampled(task, use_hints, **options)
        records = list(records_of(task, use_hints, **options))
        for row, record in zip(zip(*tokens, strict=True), records, strict=True):
            ids, loss_mask, step, length, asked = row
            self.assertEqual(clrs_text.decode(ids), record["question"] + record["answer"])
            np.testing.assert_array_equal(ids[:length], clrs_text.encode(clrs_text.decode(ids)))
            self.assertEqual((asked, ids[length:].sum()), (len(record["question"]) + 1, 0))
            self.assertEqual(np.flatnonzero(loss_mask).tolist(), list(range(asked, length)))
            rows = np.unique(step[loss_mask & (step >= 0)])
            printed = [clrs_text.decode(ids[loss_mask & (step == x)]).lstrip(", |") for x in rows]
            has_trace = "initial_trace" in record["question"]
            self.assertEqual(printed, clrs_text.steps(record) if has_trace else [])
        columns = {name: [record[name] for record in records] for name in records[0]}
        self.assertEqual(set(clrs_text.reward(columns["answer"], **columns)), {1})
        return batch


class TokensTest(Checks):
    def test_signs_ties_padding_and_cycles(self):
        keys = self.check(SORTS).probe("key").data
        self.assertTrue(any(len(set(x[x != 0])) < np.count_nonzero(x) for x in keys))
        self.assertLess(keys.min(), 0)

    def test_matrices_and_masked_entries(self):
        self.assertEqual(self.check(cd.make("bridges", (2, 3))).probe("is_bridge").data.min(), -1)

    def test_a_vector_input_is_printed_whole_even_if_it_is_as_wide_as_the_nodes(self):
        self.check(cd.make("fast_mis", (2, 4), rounds=2), use_hints=False)

    def test_steps_by_hand(self):
        tokens, _ = sampled(SORTS)
        (row, *_) = (x for x in zip(*tokens, strict=True) if x[2].max() == 2)
        text = "".join("." if x < 0 else str(x) for x in row[2][: row[3]])
        self.assertRegex(text, r"^\.+0+\.{15}1+2+\.{3}$")  # 15 are "\ntrace | pred:\n".

    def test_the_problems_are_the_tasks_own_truncated(self):
        own = np.asarray(SORTS.problems(KEY, 8)["key"], float)
        batch = sampled(SORTS)[1]
        expected = np.where(batch.probe("node_mask").data, np.trunc(own * 1000) / 1000, 0)
        np.testing.assert_array_equal(batch.probe("key").data, np.float32(expected))

    def test_a_cut_row_has_its_true_length_and_no_end(self):
        whole, _ = sampled(SORTS)
        width = int(np.median(whole.lengths[whole.lengths < whole.lengths.max()]))
        width = int(whole.lengths[whole.lengths >= width].min()) - 1
        cut, _ = sampled(SORTS, max_tokens=width)
        cd.compare_trees(cut, jax.tree.map(lambda x: x[:, :width] if x.ndim > 1 else x, whole))
        np.testing.assert_array_equal((cut.ids == END).any(1), cut.lengths <= width)

    def test_questions_hold_no_answer(self):
        asked = jax.device_get(sampled(SORTS)[0].questions())
        for ids, length, record in zip(asked.ids, asked.lengths, records_of(SORTS), strict=True):
            np.testing.assert_array_equal(
                ids[:length], clrs_text.encode(record["question"], end=False)
            )
            self.assertFalse(ids[length:].any())
        self.assertEqual((asked.loss_mask.any(), asked.step.max()), (False, 0))

    def test_outside_jit_what_cannot_be_printed_is_refused(self):
        with self.assertRaisesRegex(ValueError, r"\d+ of 64 samples .* cannot be printed"):
            clrs_text.tokens_needed(cd.make("minimum", 2, high=2e7), 1, num_samples=64)

    def test_the_bound_holds_a_text_that_fills_its_slots(self):
        task = cd.make(own_algorithms.register(self, AllMasked), 8)
        bound = clrs_text.tokens_needed(task, None, use_hints=True)
        tokens, _ = sampled(task)
        one_step = len(", [-1 -1 -1 -1 -1 -1 -1 -1]")
        self.assertBetween(bound - tokens.lengths.max(), 0, one_step - 1)

    def test_the_default_rows_hold_the_longest_sample(self):
        task = cd.make("dijkstra", 24)
        tokens, _ = jax.eval_shape(lambda: clrs_text.sample_tokens(task, KEY, 2, use_hints=True))
        self.assertEqual(tokens.ids.shape, (2, clrs_text.tokens_needed(task, use_hints=True)))
        self.assertGreater(tokens.ids.shape[1], 2 * 24**2)  # The matrix alone.

    def test_the_vocabulary_never_changes(self):
        stored = json.loads((ROOT / "tests/stored/vocabulary_v1.json").read_text())
        self.assertEqual((PAD, START, END, list(clrs_text.VOCABULARY)), (0, 1, 2, stored))
        self.assertEqual(clrs_text.encode("\n 0A~").tolist(), [1, 3, 4, 20, 37, 98, 2])
        self.assertEqual(clrs_text.decode([1, 20, 0, 21, 2, 22, 500]), "01")

    def test_a_key_keeps_its_tokens(self):
        text = "".join(map(clrs_text.decode, sampled(SORTS)[0].ids))
        self.assertEqual(hashlib.sha256(text.encode()).hexdigest()[:16], "f0c1bff05fe9f629")

    @parameterized.parameters(
        (lambda: clrs_text.encode("é"), "'é' is no token"),
        (lambda: clrs_text.decode([99]), "99 is no token"),
        (lambda: clrs_text.decode([[4]]), "one row"),
        (lambda: sampled("bfs"), "must be a Task"),
        (lambda: sampled(cd.make("bfs", 4, sparse=True)), "cannot be sparse"),
        (lambda: sampled(SORTS, decimals=0), "between 1 and 4"),
        (lambda: sampled(SORTS, max_tokens=2**29), "memory limit"),
        (lambda: sampled(SORTS, max_tokens=9, batch_size=2**28), "length or max_tokens"),
        (lambda: clrs_text.pack_tokens(sampled(SORTS), 2, 8), "without its graphs"),
        (lambda: clrs_text.pack_tokens(sampled(SORTS)[0], 2, 8, ()), "last result's carry"),
        (lambda: clrs_text.pack_tokens(lengths_only([1], 5), 2, 8, lengths_only([1], 4)), "empty"),
        (lambda: clrs_text.pack_tokens(sampled(SORTS)[0], 2**15, 2**15), "memory limit"),
    )
    def test_refusals(self, call, message):
        self.assertRaisesRegex((TypeError, ValueError), message, call)


class DecimalsTest(parameterized.TestCase):
    @parameterized.parameters(1, 2, 3, 4)
    @pytest.mark.optimized
    @pytest.mark.slow_except("3")
    def test_every_number_of_six_digits(self, decimals):
        units = np.arange(10**6, dtype=np.int32)
        exact = np.float32(units / 10**decimals)

        @jax.jit
        def found(x):
            above, below = jnp.nextafter(x, np.inf), jnp.nextafter(x[1:], 0)
            truncated = [_decimals.truncate(y, decimals) for y in (x, -above, below)]
            return *truncated, _decimals.round_to(below, decimals), _decimals.digits_of(x, decimals)

        expected = exact, -exact, exact[:-1], exact[1:], np.divmod(units, 10**decimals)
        for ours, theirs in zip(found(exact), expected, strict=True):
            np.testing.assert_array_equal(ours, theirs)


def lengths_only(lengths, width):
    """Sample `i` is made of the token `i + 3`."""
    lengths = np.int32(lengths)
    live = np.arange(width)[None] < lengths[:, None]
    ids = np.int32(live * (np.arange(len(lengths))[:, None] + 3))
    return clrs_text.Tokens(ids, live & (np.arange(width)[None] > 0), ids - 1, lengths, lengths)


class PackingTest(parameterized.TestCase):
    def test_by_hand(self):
        packed = jax.device_get(clrs_text.pack_tokens(lengths_only([2, 9, 3, 4, 2, 3, 1], 5), 2, 6))
        self.assertEqual(packed.ids.tolist(), [[6, 6, 6, 6, 3, 3], [5, 5, 5, 7, 7, 0]])
        self.assertEqual(packed.segments.tolist(), [[1, 1, 1, 1, 2, 2], [1, 1, 1, 2, 2, 0]])
        self.assertEqual(packed.positions.tolist(), [[0, 1, 2, 3, 0, 1], [0, 1, 2, 0, 1, 0]])
        np.testing.assert_array_equal(packed.samples, np.maximum(packed.ids - 3, -1))
        np.testing.assert_array_equal(packed.loss_mask, packed.positions > 0)
        np.testing.assert_array_equal(packed.step, packed.ids - 1)
        self.assertEqual((packed.left_out, packed.too_long), (3, 1))
        cd.compare_trees(packed.carry.lengths, np.int32([3, 1, 0, 0, 0, 0, 0]))

    def test_the_carry_goes_first_and_is_numbered_last(self):
        tokens = lengths_only([2, 9, 3, 4, 2, 3, 1], 5)
        carry = clrs_text.pack_tokens(tokens, 2, 6).carry
        packed = jax.device_get(clrs_text.pack_tokens(tokens, 2, 6, carry))
        self.assertEqual(packed.ids.tolist(), [[8, 8, 8, 5, 5, 5], [3, 3, 9, 0, 0, 0]])
        self.assertEqual(packed.samples.tolist(), [[7, 7, 7, 2, 2, 2], [0, 0, 8, -1, -1, -1]])
        self.assertEqual(packed.carry.ids[:, 0].tolist(), [6, 7, 8, 9, 0, 0, 0])
        self.assertEqual(packed.carry.step[-1].tolist(), [-1] * 5)

    @parameterized.parameters(1, 2, 8)
    @pytest.mark.slow_except("1")
    def test_the_carry_keeps_the_mix_of_lengths(self, rows):
        drawn = np.random.default_rng(0).choice([3, 8], (4000, 5 * rows))
        batches = jax.tree.map(lambda *x: np.stack(x), *(lengths_only(x, 8) for x in drawn))

        def step(carry, tokens):
            packed = clrs_text.pack_tokens(tokens, rows, 12, carry)
            return packed.carry, packed.positions

        _, positions = jax.lax.scan(step, clrs_text.Tokens.empty(4, 8), batches)
        positions = np.asarray(positions)
        share_long = np.sum(positions == 7) / np.sum(positions == 2)
        self.assertAlmostEqual(share_long, np.mean(drawn == 8), delta=0.015)

    def test_a_sample_that_was_cut_is_left_out_even_where_it_would_fit(self):
        packed = jax.device_get(clrs_text.pack_tokens(lengths_only([6, 2, 9, 9, 9, 9, 9], 5), 2, 6))
        self.assertEqual((set(packed.samples.ravel()), packed.left_out), ({1, -1}, 6))

    @pytest.mark.slow
    def test_each_device_may_pack_its_own(self):
        def ids(tokens):
            return clrs_text.pack_tokens(tokens, 1, 6).ids

        mesh = jax.make_mesh((2,), ("data",))
        split = jax.device_put(
            lengths_only([2, 3, 5, 2], 5), jax.NamedSharding(mesh, jax.P("data"))
        )
        found = jax.shard_map(ids, mesh=mesh, in_specs=jax.P("data"), out_specs=jax.P("data"))(
            split
        )
        self.assertEqual(found.tolist(), [[4, 4, 4, 3, 3, 0], [5, 5, 5, 5, 5, 0]])

    def test_short_samples_are_not_dropped_for_later_long_ones(self):
        packed = clrs_text.pack_tokens(lengths_only([2, 5, 5, 1, 1, 1, 1], 5), 2, 6)
        self.assertEqual(set(np.ravel(packed.samples)), {-1, 0, 1})

    @parameterized.parameters(range(20))
    def test_each_sample_is_whole_or_counted(self, seed):
        lengths = np.random.default_rng(seed).integers(1, 7 + seed, 9)
        packed = jax.device_get(clrs_text.pack_tokens(lengths_only(lengths, 14), 3, 12))
        held = np.bincount(packed.samples.ravel() + 1, minlength=10)[1:]
        np.testing.assert_array_equal(held[held > 0], lengths[held > 0])
        self.assertEqual(packed.left_out, np.sum(held == 0))
        for sample in np.flatnonzero(held):
            rows, places = np.nonzero(packed.samples == sample)
            self.assertEqual((np.ptp(rows), np.ptp(places) + 1), (0, lengths[sample]))

    @parameterized.parameters("minimum", "insertion_sort", "dijkstra")
    @pytest.mark.slow
    def test_under_a_tenth_is_padding_and_the_mix_of_lengths_stays(self, name):
        task = cd.make(name, range(4, 17))
        longest = clrs_text.tokens_needed(task, 1, True, num_samples=128)
        tokens, _ = sampled(task, max_tokens=2 * longest, batch_size=128)
        packed = clrs_text.pack_tokens(tokens, 8, 2 * longest)
        self.assertLess(np.mean(packed.segments == 0), 0.1)
        kept = np.unique(packed.samples)[1:]
        self.assertLen(kept, kept.max() + 1)


@pytest.mark.slow
class EveryAlgorithmTest(Checks):
    @parameterized.product(name=cd.algorithm_names(), use_hints=[True, False])
    def test_rows_are_the_hosts_text(self, name, use_hints):
        self.check(cd.make(name, (5, 11) if use_hints else 6), use_hints)


@pytest.mark.slow
class TogetherTest(Checks):
    @parameterized.parameters((2e3, 3), (3e5, 4), (1.6e7, 1), (1e-3, 4), (9.0, 2))
    def test_numbers_of_any_size(self, high, decimals):
        self.check(cd.make("minimum", 160, low=-high, high=high), False, decimals=decimals)

    def test_what_cannot_be_printed_is_empty_and_too_long(self):
        task = cd.make("minimum", 2, low=1e8, high=1e9)
        tokens, _ = jax.device_get(jax.jit(lambda: clrs_text.sample_tokens(task, KEY, 8, 500))())
        self.assertEqual((tokens.ids.max(), tokens.loss_mask.any()), (PAD, False))
        self.assertEqual(set(tokens.lengths), {2**30})

    def test_a_hint_that_is_no_list_is_not_printed(self):
        class Broken(type(registry.lookup("insertion_sort"))):
            name, spec = "broken", cd.SPECS["insertion_sort"]

            def hints(self, problem, state):
                return super().hints(problem, state) | {"pred_h": jnp.arange(3)}

        self.enterContext(mock.patch.dict(registry._algorithms, broken=Broken()))
        self.assertRaisesRegex(ValueError, "cannot be printed", sampled, cd.make("broken", 3))

    @parameterized.parameters("graham_scan", "jarvis_march")
    def test_points_that_truncation_puts_on_a_line_are_drawn_again(self, name):
        task = cd.make(name, (4, 7))
        batch = self.check(task, False, decimals=1, batch_size=64)
        for index in range(64):
            x, y = (
                np.round(np.float64(cd.unpad(batch, index).probe(k).data[0]) * 10) for k in "xy"
            )
            exact = cd.trace(name, x=x, y=y).probe("in_hull").data[0]  # It refuses a line.
            np.testing.assert_array_equal(batch.probe("in_hull").data[index, : len(x)], exact)
        np.testing.assert_array_equal(
            batch.probe("node_mask").data.sum(1), task.problems(KEY, 64)["length"]
        )

    @parameterized.parameters(SORTS, cd.make("graham_scan", (4, 5)))
    def test_jit_vmap_sharding_x64_and_a_batch_of_one_change_nothing(self, task):
        def sample(key, size=8, **options):
            return clrs_text.sample_tokens(task, key, size, 700, True, **options)[0]

        expected, mesh = sample(KEY), jax.make_mesh((2,), ("data",))
        same = functools.partial(cd.compare_trees, rtol=0, atol=0)
        first = functools.partial(jax.tree.map, lambda x: x[0])
        same(first(jax.jit(jax.vmap(sample))(KEY[None])), expected)
        same(first(sample(KEY, 1)), first(expected))
        with jax.transfer_guard_device_to_host("disallow"):
            split = sample(KEY, sharding=jax.NamedSharding(mesh, jax.P("data")))
            packed, asked = clrs_text.pack_tokens(split, 2, 900), split.questions()
        self.assertEqual(packed.ids.addressable_shards[0].data.shape, (1, 900))
        same((split, asked), (expected, expected.questions()))
        same(packed, clrs_text.pack_tokens(expected, 2, 900))
        for carry in (packed.carry, clrs_text.Tokens.empty(3, 700)):
            again = clrs_text.pack_tokens(split, 2, 900, carry)
            self.assertEqual(
                jax.typeof(again.carry.ids).sharding.spec, jax.typeof(carry.ids).sharding.spec
            )
            same(again, clrs_text.pack_tokens(expected, 2, 900, jax.device_get(carry)))
        with jax.enable_x64():
            same(clrs_text.pack_tokens(sample(KEY), 2, 900), packed)

    def test_rounding_does_not_decide_whether_segments_meet(self):
        _, batch = sampled(cd.make("segments_intersect", 4), False, 128, 2000, decimals=1)
        x, y = (np.rint(10 * batch.probe(name).data).T for name in "xy")
        a, b, c, d = (
            (x[j] - x[i]) * (y[k] - y[i]) - (y[j] - y[i]) * (x[k] - x[i])
            for i, j, k in ((0, 1, 2), (0, 1, 3), (2, 3, 0), (2, 3, 1))
        )
        self.assertTrue((a * b * c * d).all())
        np.testing.assert_array_equal(batch.probe("intersect").data, (a * b < 0) & (c * d < 0))

    def test_a_traced_length_compiles_once(self):
        draw = jax.jit(lambda n: clrs_text.sample_tokens(SORTS, KEY, 2, 200, length=n)[0].ids[0])
        spaces = [clrs_text.decode(draw(n)).splitlines()[-2].count(" ") for n in (3, 11)]
        self.assertEqual((spaces, draw._cache_size()), ([2, 10], 1))

    def test_the_estimate_holds_its_share(self):
        task = cd.make("bfs", (3, 9))
        most = jax.jit(lambda: clrs_text.tokens_needed(task, 0.75, True))()
        self.assertBetween(np.mean(sampled(task, batch_size=512)[0].lengths <= most), 0.65, 0.95)

    def test_the_recipes_transforms_change_no_text(self):
        plain = cd.make("minimum", 4)
        changed = plain.replace(random_pos=True, pred_as_input=True, reverse_pointers=True)
        cd.compare_trees(sampled(changed)[0], sampled(plain)[0])


if __name__ == "__main__":
    absltest.main()
