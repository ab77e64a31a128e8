"""Inside jit, a problem is void just where the host refuses it."""

import itertools

import jax
import numpy as np
import pytest
from absl.testing import absltest, parameterized

import clrs_data as cd
from clrs_data.samplers.algorithms import TRACED_PRECONDITIONS, registry

KEY = np.array([0, 1], np.uint32)
ALGORITHMS = [registry.lookup(name) for name in cd.algorithm_names()]
WITH_PRECONDITIONS = [algorithm.name for algorithm in ALGORITHMS if algorithm.preconditions]
SPARSE = [name for name in WITH_PRECONDITIONS if registry.lookup(name).takes_edge_list]


def is_void(task, problems):
    lengths = jax.jit(lambda given: task.observe(task.start(given)).features.lengths)(problems)
    return np.asarray(lengths) > task.max_steps


def refusals(task, problems):
    """The host's message for each problem, or None."""
    messages = []
    for lane in range(len(next(iter(problems.values())))):
        try:
            task.start({name: values[lane : lane + 1] for name, values in problems.items()})
            messages.append(None)
        except ValueError as error:
            messages.append(str(error))
    return messages


def spoilt(task, count):
    """Drawn problems, in each of which up to two entries are changed, on the padding or not."""
    rng = np.random.default_rng(0)
    problems = jax.tree.map(np.array, task.problems(KEY, count))
    names = [name for name in problems if name not in ("length", "senders", "receivers")]
    for lane in range(count):
        for name in rng.choice(names, lane % 3):
            values = problems[name][lane : lane + 1].reshape(-1)
            choices = [-1, 0, 1, 4, rng.choice(values)]
            if values.dtype.kind == "f":
                choices += [-0.125, np.nan]
            values[rng.integers(len(values))] = rng.choice(choices)
    return problems


class AgreementTest(parameterized.TestCase):
    def check(self, task, problems):
        messages = refusals(task, problems)
        is_refused = [message is not None for message in messages]
        self.assertBetween(np.mean(is_refused), 0.01, 0.99)
        for lane, void in enumerate(is_void(task, problems)):
            problem = {name: values[lane] for name, values in problems.items()}
            self.assertEqual(void, is_refused[lane], (messages[lane], problem))

    def test_each_built_in_precondition_has_a_traced_form(self):
        used = {each for algorithm in ALGORITHMS for each in algorithm.preconditions}
        self.assertEqual(used, set(TRACED_PRECONDITIONS))

    @parameterized.parameters(*WITH_PRECONDITIONS, "quicksort")
    @pytest.mark.slow_except("'binary_search'")
    def test_spoilt_problems(self, name):
        # The padding of lcs_length marks where a string ends, so it cannot hold just anything.
        task = cd.make(name, 6 if name == "lcs_length" else (5, 6))
        self.check(task, spoilt(task, 96))

    @parameterized.parameters(SPARSE)
    @pytest.mark.slow
    def test_spoilt_edge_lists(self, name):
        task = cd.make(name, (5, 6), sparse=True)
        self.check(task, spoilt(task, 96))

    @parameterized.parameters("bellman_ford", "floyd_warshall")
    @pytest.mark.slow
    def test_cycles_of_whole_weights(self, name):
        rng = np.random.default_rng(0)
        A = rng.integers(-3, 6, (200, 5, 5)) * (rng.random((200, 5, 5)) < 0.3)
        A[0] = 0
        A[0, [0, 1, 2], [1, 2, 1]] = 2**40, 1, -2  # Sums from the source round this cycle away.
        sources = {"s": np.zeros(200, int)} if name == "bellman_ford" else {}
        self.check(cd.make(name, 5), {"A": A.astype(np.float32)} | sources)

    @parameterized.parameters("bellman_ford", "floyd_warshall")
    @pytest.mark.slow
    def test_cycles_of_weight_zero_in_the_hosts_arithmetic(self, name):
        tenths = np.array(list(itertools.product(range(1, 10), repeat=2))) / 10
        A = np.zeros((len(tenths), 3, 3))
        A[:, 0, 1], A[:, 1, 2] = tenths.T
        A[:, 2, 1] = -A[:, 1, 2]
        sources = {"s": np.zeros(len(A), int)} if name == "bellman_ford" else {}
        with jax.enable_x64():
            self.check(cd.make(name, 3), {"A": A} | sources)

    @parameterized.parameters(
        ("segments_intersect", {"x": [0, 1, 0, 1], "y": [0, 1, 1, 0]}),
        ("matrix_chain_order", {"p": [1, 2, 3, 4]}),
    )
    @pytest.mark.slow
    def test_products_that_underflow(self, name, fields):
        scales = np.array([1, 1e-80, 1e-160])
        with jax.enable_x64():
            self.check(cd.make(name, 4), {k: np.outer(scales, x) for k, x in fields.items()})

    @pytest.mark.slow
    @pytest.mark.optimized
    def test_points_on_a_grid_are_void_if_collinear_and_random_ones_never(self):
        x, y = np.random.default_rng(0).integers(-4, 5, (2, 200, 5)).astype(np.float32)
        self.check(cd.make("graham_scan", 5), {"x": x, "y": y})
        task = cd.make("graham_scan", 64)
        self.assertFalse(is_void(task, task.problems(KEY, 1024)).any())

    @pytest.mark.slow
    def test_a_long_path_with_an_edge_back(self):
        n = 2000
        node = np.arange(2 * n) % n
        A = np.stack([np.arange(2 * n) < n - 1, np.arange(2 * n) < n]).astype(np.float32)
        ends = {"senders": np.stack([node] * 2), "receivers": np.stack([(node + 1) % n] * 2)}
        task = cd.make("topological_sort", n, graph="path", sparse=True)
        self.assertEqual(is_void(task, {"A": A} | ends).tolist(), [False, True])


if __name__ == "__main__":
    absltest.main()
