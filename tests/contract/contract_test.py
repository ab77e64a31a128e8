"""What every built-in algorithm must do. Each in the catalogue gets a class of its own.

Tracing and compiling are nearly all of the time. So a class keeps to a few programs, each at one
shape, and makes its comparisons in NumPy.
"""

import functools
import itertools

import jax
import numpy as np
import pytest
from absl.testing import absltest

import clrs_data as cd
from clrs_data import Location, Type
from clrs_data.samplers.algorithms import registry
from tests import probes, seeded_cases, solvers
from tests.contract import keyed_cases, on_host, tied_cases, worst_cases
from tests.contract.keyed_cases import BATCH

JUDGED = 256  # The answers in one call of is_valid.
POINTERS = (Type.POINTER, Type.SHOULD_BE_PERMUTATION)
same = functools.partial(cd.compare_trees, rtol=0, atol=0)


class Batches:
    """One algorithm's data, on the host. Each part is made once."""

    def __init__(self, algorithm):
        self.algorithm, self.name = algorithm, algorithm.name

    @functools.cached_property
    def seeded(self):
        return {case: seeded_cases.pool(cd, self.name, case) for case in seeded_cases.CASES}

    @functools.cached_property
    def fixed_task(self):
        return keyed_cases.fixed_task(self.name)

    @functools.cached_property
    def mixed_task(self):
        return keyed_cases.mixed_task(self.name)

    @functools.cached_property
    def fixed_problems(self):
        return jax.device_get(self.fixed_task.problems(keyed_cases.key(), BATCH))

    @functools.cached_property
    def mixed_problems(self):
        return self.drawn(self.mixed_task.length)

    @functools.cached_property
    def fixed(self):
        return jax.device_get(self.fixed_task.run(self.fixed_problems))

    @functools.cached_property
    def mixed(self):
        return jax.device_get(self.mixed_task.run(self.mixed_problems))

    def drawn(self, lengths):
        lengths = np.resize(lengths, BATCH)
        return jax.device_get(self.mixed_task.problems(keyed_cases.key(), BATCH, length=lengths))

    def traced(self, problems):
        """Repeated to the size of a seeded pool, so that its program serves."""
        filled = list(itertools.islice(itertools.cycle(problems), seeded_cases.POOL))
        fields = {field: np.array([each[field] for each in filled]) for field in problems[0]}
        return jax.device_get(cd.trace(self.name, **fields))

    def edges(self, batch):
        weights = batch.probe("A" if "A" in self.algorithm.spec else "adj").data
        return on_host.EdgeList.of(weights, on_host.sizes(batch), self.algorithm.two_way)

    def judged(self, batch, predictions):
        """`is_valid` of a padded batch. As an edge list it must get the same verdicts."""
        count, verdicts = len(batch.features.lengths), []
        for start in range(0, count, JUDGED):
            chosen = np.arange(start, start + JUDGED) % count
            block = on_host.lanes(on_host.without_hints(batch), chosen)
            answers = {name: x[chosen] for name, x in predictions.items()}
            verdicts.append(np.asarray(cd.is_valid(self.name, block, answers)))
            if self.algorithm.takes_edge_list:
                self._judge_listed(block, answers, verdicts[-1])
        return np.concatenate(verdicts)[:count]

    def _judge_listed(self, batch, answers, expected):
        edges, listed, fits = self.edges(batch), dict(answers), np.ones(JUDGED, bool)
        real = batch.probe("node_mask").data > 0
        for probe in (each for each in batch.outputs if each.location == Location.EDGE):
            wrong = (answers[probe.name] != probe.data) & real[:, None] & real[:, :, None]
            fits &= wrong.sum(axis=(1, 2)) == edges.values(wrong).sum(axis=1)  # None off the list.
            listed[probe.name] = edges.values(answers[probe.name])
        found = np.asarray(cd.is_valid(self.name, edges.batch(batch), listed))
        np.testing.assert_array_equal(found[fits], expected[fits], "As an edge list")


def outputs_of(batch):
    return {probe.name: np.array(probe.data) for probe in batch.outputs}


def only_if(applies):
    """Gives a test only to the algorithms for which `applies(algorithm)`."""

    def decorate(test):
        test.applies = applies
        return test

    return decorate


class Contract:
    data: Batches

    def test_the_probes_are_the_specs(self):
        for batch in (self.data.seeded["defaults"], self.data.fixed):
            stages = {
                "input": batch.features.inputs,
                "hint": batch.features.hints,
                "output": batch.outputs,
            }
            found = {p.name: (s, p.location, p.type_) for s in stages for p in stages[s]}
            self.assertEqual(found, dict(self.data.algorithm.spec))
            self.assertEqual({type(each) for each in stages.values()}, {tuple})
            self.assertEqual(batch.features.lengths.dtype, np.int32)
            for probe in probes.all_probes(batch):
                dtype = np.int32 if probe.type_ in POINTERS else np.float32
                self.assertEqual(probe.data.dtype, dtype, probe.name)
        for leaf in jax.tree.leaves(self.data.seeded["defaults"]):
            self.assertIsInstance(leaf, jax.Array)

    def test_trajectories_end_within_the_bound_and_are_zero_after(self):
        lengths = self.data.mixed.features.lengths
        self.assertBetween(lengths.min(), 1, lengths.max())
        self.assertLessEqual(lengths.max(), self.data.mixed_task.max_steps)
        for hint in self.data.mixed.features.hints:
            self.assertLen(hint.data, self.data.mixed_task.max_steps)
            self.assertFalse(hint.data[np.arange(len(hint.data))[:, None] >= lengths].any())

    @only_if(lambda algorithm: algorithm.name in worst_cases.ATTAINED)
    def test_the_worst_case_attains_the_bound(self):
        batch = self.data.traced([worst_cases.ATTAINED[self.data.name]])
        bound = self.data.algorithm.max_steps(batch.probe("pos").data.shape[1])
        self.assertEqual(batch.features.lengths[0], bound)

    @only_if(lambda algorithm: algorithm.name in seeded_cases.DIGESTS)
    def test_digests(self):
        name = self.data.name
        seeded = {case: probes.digest(batch) for case, batch in self.data.seeded.items()}
        self.assertEqual(seeded, seeded_cases.DIGESTS[name])
        self.assertEqual(probes.digest(self.data.fixed, scalars=False), keyed_cases.FIXED[name])
        self.assertEqual(probes.digest(self.data.mixed, scalars=False), keyed_cases.MIXED[name])

    @only_if(lambda algorithm: solvers.solver_of(algorithm.name))
    def test_answers_agree_with_an_independent_solver(self):
        mixed = self.data.mixed
        each_size = (
            on_host.unpadded(on_host.lanes(mixed, [lane]), n)
            for lane, n in enumerate(on_host.sizes(mixed))
        )
        for batch in (*self.data.seeded.values(), self.data.fixed, *each_size):
            for sample in probes.samples(batch):
                solvers.check(self.data.name, sample)

    def test_a_padded_sample_is_the_unpadded_run_with_zeros(self):
        problems, task = self.data.drawn(self.data.fixed_task.length), self.data.mixed_task
        cut = {k: problems[k][*map(slice, x.shape)] for k, x in self.data.fixed_problems.items()}
        plain = on_host.padded(jax.device_get(self.data.fixed_task.run(cut)), task.num_nodes)

        def to_the_bound(x, _, first):
            rows = [(0, task.max_steps - len(x))] + [(0, 0)] * (x.ndim - 1)
            return np.pad(x, rows) if first == 2 else x

        same(task.run(problems), on_host.mapped(to_the_bound, plain))

    @only_if(lambda algorithm: algorithm.padding_value == 0)  # Another marks where a string ends.
    def test_whatever_the_padding_holds_is_ignored(self):
        problems = self.data.drawn(self.data.fixed_task.length)
        spoilt = {field: np.full_like(x, 3) for field, x in problems.items()}
        for field, x in problems.items():
            real = tuple(map(slice, self.data.fixed_problems.get(field, x).shape))
            spoilt[field][real] = x[real]
        same(self.data.mixed_task.run(spoilt), self.data.mixed_task.run(problems))

    @only_if(lambda algorithm: algorithm.takes_edge_list)
    def test_an_edge_list_gives_what_the_matrix_does(self):
        problems, edges = self.data.mixed_problems, self.data.edges(self.data.mixed)
        ends = {"senders": edges.senders, "receivers": edges.receivers}
        listed = problems | ends | {"A": edges.values(problems["A"])}
        found = self.data.mixed_task.replace(sparse=True).run(listed)
        same(found, edges.batch(self.data.mixed))

    def test_its_own_answers_are_valid_and_spoilt_ones_are_not(self):
        batch = self.data.mixed
        self.assertTrue(self.data.judged(batch, outputs_of(batch)).all())
        inverted = {name: abs(1 - x) for name, x in outputs_of(batch).items()}
        self.assertLess(self.data.judged(batch, inverted).mean(), 0.5)

    @only_if(lambda algorithm: any(_is_output(kind, POINTERS) for kind in algorithm.spec.values()))
    def test_no_pointer_may_lead_into_the_padding(self):
        """Not even in a cell of a table that the algorithm leaves unused."""
        n = on_host.sizes(self.data.mixed)[0]
        single = on_host.lanes(on_host.without_hints(self.data.mixed), [0])
        for probe in (each for each in single.outputs if each.type_ in POINTERS):
            entries = list(np.ndindex((n,) * on_host.node_axes(probe)))
            batch = on_host.lanes(single, [0] * len(entries))
            answers = outputs_of(batch)
            for lane, entry in enumerate(entries):
                answers[probe.name][lane, *entry] = n
            self.assertFalse(self.data.judged(batch, answers).any())

    @only_if(lambda algorithm: algorithm.name in tied_cases.CASES)
    def test_it_accepts_the_right_answers_and_not_their_neighbours(self):
        self.check_against_brute_force(num_problems=4, most=4 * JUDGED)

    @only_if(lambda algorithm: algorithm.name in tied_cases.CASES)
    @pytest.mark.slow
    def test_it_accepts_the_right_answers_and_no_other(self):
        self.check_against_brute_force(num_problems=10, most=2**16)

    def check_against_brute_force(self, num_problems, most):
        name, n, rng = self.data.name, self.data.mixed_task.num_nodes, np.random.default_rng(0)
        _, fields = tied_cases.CASES[name]
        problems = [{k: draw(rng) for k, draw in fields.items()} for _ in range(num_problems)]
        traced = on_host.without_hints(self.data.traced(problems))
        for lane, problem in enumerate(problems):
            single = on_host.lanes(traced, [lane])
            answers, right = tied_cases.answers(name, single, problem, most)
            answers = {p.name: on_host.widened(answers[p.name], p, 1, n, 7) for p in single.outputs}
            batch = on_host.lanes(on_host.padded(single, n), [0] * len(right))
            np.testing.assert_array_equal(self.data.judged(batch, answers), right, str(problem))


def _is_output(kind, types):
    return kind[0] == "output" and kind[2] in types


def _class_for(algorithm):
    left_out = {
        name: None
        for name, test in vars(Contract).items()
        if hasattr(test, "applies") and not test.applies(algorithm)
    }
    name = algorithm.name.title().replace("_", "") + "Test"
    members = {"data": Batches(algorithm), "__module__": __name__} | left_out
    return name, type(name, (Contract, absltest.TestCase), members)


globals().update(map(_class_for, itertools.chain(*registry.built_in().values())))


class CoverageTest(absltest.TestCase):
    def test_no_released_algorithm_loses_a_check_for_want_of_a_case(self):
        self.assertContainsSubset(cd.SPECS, keyed_cases.MIXED)
        for name in keyed_cases.MIXED:
            self.assertIn(name, seeded_cases.DIGESTS.keys() & tied_cases.CASES.keys())
            self.assertIsNotNone(solvers.solver_of(name), name)


if __name__ == "__main__":
    absltest.main()
