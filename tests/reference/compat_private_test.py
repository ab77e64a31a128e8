"""The private names of dm-clrs's data side that public programs use, against live dm-clrs."""

import importlib
import inspect

import clrs
import numpy as np
from absl.testing import absltest, parameterized

from clrs_data import compat
from tests.reference import compat_test

LIBRARIES = compat, clrs
OPTIONS = {"p": (0.3, 0.7), "low": 0.25, "length_2": 3, "length_needle": -3, "max_deadline": 3}


class PrivateNamesTest(parameterized.TestCase):
    assert_same = compat_test.CompatTest.assert_same

    def assert_alike(self, program):
        self.assert_same(*map(program, LIBRARIES))

    @parameterized.parameters(
        "samplers", "specs", "probing", "algorithms.graphs", "clrs_text.clrs_utils"
    )
    def test_imports(self, name):
        self.assertIs(
            importlib.import_module(f"clrs_data.compat._src.{name}"),
            importlib.import_module(f"clrs_data.compat.{name}"),
        )

    @parameterized.parameters(list(clrs.SPECS))
    def test_sample_data(self, name):
        def program(library):
            kind = library._src.samplers.SAMPLERS[name]
            self.assertIs(getattr(library._src.samplers, kind.__name__), kind)
            parameters = inspect.signature(kind._sample_data).parameters
            options = {option: x for option, x in OPTIONS.items() if option in parameters}
            found = [kind.__name__, list(parameters)]
            for decimals in (None, 2):
                sampler = kind(lambda *_: (None, {}), {}, 1, 9, seed=4, truncate_decimals=decimals)
                found += [sampler._sample_data(9), sampler._sample_data(length=10, **options)]
                found += [sampler._trunc_array(found[-1]), sampler._rng.rand()]
            return found

        self.assert_alike(program)

    @parameterized.product(num_samples=(5, -1), track_max_steps=(True, False))
    def test_draws_and_batches_share_one_stream(self, num_samples, track_max_steps):
        def program(library):
            sampler, _ = library.build_sampler(
                "bellman_ford", num_samples, 5, seed=1, track_max_steps=track_max_steps, chars=4
            )
            found = [sampler.next(3), sampler.next(2), sampler._sample_data(6), sampler.next(4)]
            sampler._rng = np.random.RandomState(7)
            return [*found, sampler.next(2)]

        self.assert_alike(program)

    @parameterized.parameters(4, -1)
    def test_a_subclass_draws_its_own_problems(self, num_samples):
        def program(library):
            class Own(library._src.samplers.Sampler):
                CAN_TRUNCATE_INPUT_DATA = True

                def _sample_data(self, length, scale=1):
                    graph = self._random_er_graph(length, 0.6, weighted=True)
                    return [scale * graph, self._rng.choice(length)]

            run = library._src.algorithms.mst_prim, library.SPECS["mst_prim"], num_samples
            sampler = Own(*run, length=5, scale=3, seed=2, truncate_decimals=4)
            found = [sampler.next(3), sampler.next(1)]
            found += [sampler._random_sequence(3, -1, 2), sampler._random_string(5, 3)]
            for flags in np.ndindex(2, 2, 2):
                found.append(sampler._random_er_graph(5, 0.7, *flags, 0.5, 2))
            return [*found, sampler.next() if num_samples > 0 else sampler.max_steps]

        self.assert_alike(program)

    def test_batching_recorded_runs(self):
        def program(library):
            samplers, spec = library._src.samplers, library.SPECS["bfs"]
            runs = (library._src.algorithms.bfs(np.eye(4, k=1), source) for source in (0, 3, 1))
            stages = (library._src.probing.split_stages(probes, spec) for _, probes in runs)
            inputs, outputs, hints = map(list, zip(*stages, strict=True))
            padded = [samplers._batch_hints(hints, least) for least in (0, 9)]
            picked = samplers._subsample_data(padded[0][0], [2, 0], axis=1)
            return [samplers._batch_io(inputs), samplers._batch_io(outputs), padded, picked]

        self.assert_alike(program)


if __name__ == "__main__":
    absltest.main()
