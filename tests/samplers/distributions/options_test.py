"""Options and sizes are checked when a sampler or a task is built."""

import jax
import numpy as np
from absl.testing import absltest, parameterized

import clrs_data as cd

BAD_OPTIONS = [
    ("bfs", {"length": 0}, "length must be at least 1"),
    ("bfs", {"length": 4.0}, "length must be .* integer"),
    ("lcs_length", {"length": 1}, "length must be at least 2"),
    ("lcs_length", {"length_2": 0}, "length_2 must be at least 1"),
    ("kmp_matcher", {"length": 2}, "length must be at least 3"),
    ("strongly_connected_components", {"length": 3}, "too small for k=4"),
    ("strongly_connected_components", {"eps": 2}, "eps must be between 0 and 1"),
    ("bfs", {"p": ()}, "p is empty"),
    ("bfs", {"p": (0.5, 1.5)}, "between 0 and 1"),
    ("bfs", {"p": (float("nan"),)}, "between 0 and 1"),
    ("bfs", {"p": 1}, "ambiguous"),
    ("bipartite_matching", {"p": (-0.1,)}, "between 0 and 1"),
    ("lcs_length", {"chars": 0}, "chars must be between 1 and 4"),
    ("kmp_matcher", {"chars": 5}, "chars must be between 1 and 4"),
    ("kmp_matcher", {"length_needle": 8}, "length of at least 17"),
    ("kmp_matcher", {"length_needle": -8}, "length of at least 17"),
    ("naive_string_matcher", {"length_needle": 0}, "cannot be 0"),
    ("bellman_ford", {"low": -1}, "NaN weights"),
    ("quicksort", {"low": 2}, "above high"),
    ("quicksort", {"high": float("inf")}, "high must be between"),
    ("matrix_chain_order", {"high": 1e30}, "high must be between"),
    ("segments_intersect", {"low": 1, "high": 1}, "no room"),
    ("task_scheduling", {"max_deadline": 0}, "max_deadline must be between"),
    ("graham_scan", {"radius": 0}, "radius must be between"),
    ("graham_scan", {"collineararity_eps": 1.0}, "Lower it"),
    ("jarvis_march", {"collinearity_resampling_attempts": 0}, "attempts must be between"),
    ("matrix_chain_order", {"low": -1}, "negative values.*negative sizes"),
    ("matrix_chain_order", {"high": 1e-14}, "underflow"),
    ("matrix_chain_order", {"length": 400, "low": 1e12, "high": 1e12}, "overflow"),
    ("task_scheduling", {"low": -1}, "negative penalties"),
    ("optimal_task_scheduling", {"low": -2, "high": -1}, "negative penalties"),
    ("edmonds_karp", {"low": -1}, "low must be between 0"),
    ("dag_shortest_paths", {"high": 1e-40}, "can round to 0"),
    ("graham_scan", {"origin_x": 5e3, "radius": 1}, "collinear points.*float32"),
]


class Digraphs(cd.distributions.RandomWeightedGraphs):
    directed = rooted = True


class Dags(Digraphs):
    acyclic = True


class Redrawn(Digraphs):
    def draw(self, random):
        return super().draw(random)


class Magnitudes(Digraphs):
    def build(self, draws, xp):
        problems = super().build(draws, xp)
        return problems._replace(A=abs(problems.A))


class PreconditionsTest(parameterized.TestCase):
    @parameterized.product(
        [
            {"name": "bellman_ford", "reason": "negative cycles"},
            {"name": "floyd_warshall", "reason": "negative cycles"},
            {"name": "dijkstra", "reason": "negative values"},
        ],
        high=[-1.0, 1.0],
        options=[
            {},
            {"length": (4, 8), "weight_scale": 2},
            {"graph": "tree"},
            {"graph": ["geometric", "path"]},
            {"p": cd.distributions.Uniform(0.1, 0.2)},
        ],
    )
    def test_negative_directed_weights_are_refused(self, name, reason, high, options):
        with self.assertRaisesRegex(ValueError, f"{name} cannot take {reason}.*low=-2.0"):
            cd.make(name, **{"length": 8} | options, directed=True, low=-2.0, high=high)

    @parameterized.parameters(
        ("dijkstra", Digraphs, {"low": -1}, "negative values"),
        ("dijkstra", Dags, {"low": -1, "graph": "delaunay"}, "negative values"),
        ("bfs", Digraphs, {"low": -1}, "negative values"),
        ("mst_prim", Digraphs, {}, "one-way edges"),
        ("mst_prim", Redrawn, {}, "one-way edges"),
        ("dijkstra", Redrawn, {"low": -2, "high": -1}, "negative values"),
        ("dag_shortest_paths", Digraphs, {}, "cycles"),
        ("topological_sort", cd.distributions.RandomGraphs, {"graph": "tree"}, "cycles"),
        ("bipartite_matching", cd.distributions.RandomGraphs, {}, "arbitrary edges"),
        ("dijkstra", Digraphs, {"low": -1, "directed": False}, "NaN weights"),
    )
    def test_a_distribution_that_breaks_them_is_refused(self, name, kind, options, message):
        with self.assertRaisesRegex(ValueError, message):
            cd.make(name, 5, distribution=kind, **options)

    @parameterized.parameters(
        ("dag_shortest_paths", {"low": -2, "high": 1}),
        ("dag_shortest_paths", {"low": -2, "high": -1, "graph": "tree", "sparse": True}),
        ("dijkstra", {"low": -2, "high": -1}),  # An undirected weight is a positive root.
        ("bellman_ford", {"low": -1, "distribution": Dags}),
        ("dijkstra", {"low": -1, "distribution": Magnitudes}),
        ("graham_scan", {"origin_x": 100}),
    )
    def test_what_is_sound_is_taken(self, name, options):
        task = cd.make(name, 5, **options)
        self.assertEqual(task.options | options, task.options)


class OptionsTest(parameterized.TestCase):
    @parameterized.parameters(BAD_OPTIONS)
    def test_bad_options(self, name, options, message):
        options = {"length": 16} | options
        with self.assertRaisesRegex((TypeError, ValueError), message):
            cd.make(name, **options)
        with self.assertRaisesRegex((TypeError, ValueError), message):
            cd.build_sampler(name, -1, track_max_steps=False, **options)

    def test_a_task_refuses_an_unknown_option(self):
        with self.assertRaisesRegex(TypeError, "Did you mean 'length_needle'"):
            cd.make("kmp_matcher", 16, length_neelde=3)

    @parameterized.parameters("insertion_sort", "quickselect")
    def test_a_changing_order_cannot_be_an_input(self, name):
        with self.assertRaisesRegex(ValueError, "pred_as_input=False"):
            cd.make(name, 8, pred_as_input=True)

    @parameterized.product(p=[0.25, [0.25], np.array([0.25]), np.float32(0.25)])
    def test_forms_of_p(self, p):
        self.assertEqual(cd.make("bfs", 8, p=p), cd.make("bfs", np.int64(8), p=(0.25,)))

    def test_chunk_length_is_checked_before_any_chunk(self):
        with self.assertRaisesRegex(ValueError, "chunk_length must be at least 1"):
            cd.chunkify([], 0)
        with self.assertRaisesRegex(ValueError, "chunk_length must be at least 1"):
            cd.Loader(cd.make("bfs", 4), chunk_length=0)


class MemoryLimitTest(parameterized.TestCase):
    @parameterized.named_parameters(
        ("task", lambda: cd.make("floyd_warshall", 4096).sample(jax.random.key(0), 1)),
        ("loader", lambda: cd.Loader(cd.make("floyd_warshall", 4096), 1)),
        ("pool", lambda: cd.build_sampler("floyd_warshall", 1, 4096)),
        ("on_the_fly", lambda: cd.build_sampler("floyd_warshall", -1, 4096)),
        ("trace", lambda: cd.trace("floyd_warshall", A=np.ones((4096, 4096)))),
    )
    def test_the_refusal_gives_the_size_and_the_remedy(self, request):
        with self.assertRaisesRegex(ValueError, r"768\.\d GiB.*8\.0 GiB.*smaller"):
            request()

    @parameterized.parameters(name for name in cd.SPECS if name != "segments_intersect")
    def test_an_absurd_length_is_refused_before_anything_is_allocated(self, name):
        options = {"collineararity_eps": 0} if name in ("graham_scan", "jarvis_march") else {}
        with self.assertRaisesRegex(ValueError, "memory limit"):
            cd.make(name, 10**10, **options).sample(jax.random.key(0), 1)
        with self.assertRaisesRegex(ValueError, "memory limit"):
            cd.build_sampler(name, 1, 10**10, **options)

    def test_the_limit_is_adjustable(self):
        task, key = cd.make("minimum", 16), jax.random.key(0)
        state = task.init_chunks(key, 4)
        task.sample(key, 4)
        self.addCleanup(cd.set_memory_limit, cd.set_memory_limit(10_000))
        with self.assertRaisesRegex(ValueError, "over the memory limit of 9.8 KiB"):
            task.sample(key, 4)
        with self.assertRaisesRegex(ValueError, "shorter chunk"):
            task.next_chunk(state, 100)
        self.assertEqual(task.sample(key, 4, hints=False).features.hints, ())


if __name__ == "__main__":
    absltest.main()
