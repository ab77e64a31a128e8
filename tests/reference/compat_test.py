"""`clrs_data.compat` has live dm-clrs's types, dtypes and values."""

import copy

import clrs
import numpy as np
import pytest
import yaml
from absl.testing import absltest, parameterized
from clrs._src import probing, samplers

from clrs_data import compat
from tests import temporary


class CompatTest(parameterized.TestCase):
    def assert_same(self, ours, theirs, where=""):
        if hasattr(theirs, "type_"):
            self.assertIs(type(ours), compat.DataPoint)
            fields = ("name", "location", "type_", "data")
            return self.assert_same(
                *([getattr(x, f) for f in fields] for x in (ours, theirs)), theirs.name
            )
        if hasattr(theirs, "shape") and not isinstance(theirs, np.generic):
            self.assertTrue(type(ours) is np.ndarray and ours.flags.writeable, where)
            return np.testing.assert_allclose(
                ours, np.asarray(theirs), 0, 1e-12, err_msg=where, strict=True
            )
        if hasattr(theirs, "_fields"):
            self.assertEqual(ours._fields, theirs._fields)
        else:
            self.assertIs(type(ours), type(theirs), where)
        if isinstance(theirs, dict):
            ours, theirs = list(ours.items()), list(theirs.items())
            where = f"{where} {[name for name, _ in theirs]}"
        if isinstance(theirs, list | tuple):
            for pair in zip(ours, theirs, strict=True):
                self.assert_same(*pair, where)
        else:
            self.assertAlmostEqual(ours, theirs, 12, where)
        return None

    @parameterized.parameters(list(clrs.SPECS))
    def test_samplers_transforms_and_chunks(self, name):
        def results(library):
            sampler, spec = library.build_sampler(name, 6, 7, seed=1)
            batches = iter(lambda: sampler.next(3), None)
            found = [
                spec,
                next(batches),
                next(batches := library.process_random_pos(batches, np.random.RandomState(0))),
            ]
            if not (name.endswith("sort") and "key" in spec) and name != "quickselect":
                spec, batches = library.process_pred_as_input(spec, batches)
                found += [spec, next(batches)]
            spec, batches = library.process_permutations(spec, batches, True)
            return [*found, spec, next(batches), next(library.chunkify(batches, 9))]

        self.assert_same(results(compat), results(clrs))
        self.assertEqual(
            *(x.SAMPLERS[name].CAN_TRUNCATE_INPUT_DATA for x in (compat.samplers, samplers))
        )

    @parameterized.parameters(list(clrs.SPECS))
    @pytest.mark.optimized
    def test_algorithms_and_text(self, name):
        sampler, spec = clrs.build_sampler(name, -1, 7, seed=2, track_max_steps=False)
        for _ in range(3):
            theirs = sampler._sample_data(7)
            ours = copy.deepcopy(theirs)
            results = (
                getattr(compat.algorithms, name)(*ours),
                getattr(clrs.algorithms, name)(*theirs),
            )
            self.assert_same((ours, results[0]), (theirs, results[1]))
            self.assert_same(
                compat.probing.split_stages(results[0][1], spec),
                probing.split_stages(results[1][1], spec),
            )
        if name in clrs.CLRS_30_ALGS_SETTINGS:
            texts = (
                x.clrs_text.clrs_utils.sample_to_str(
                    name,
                    x.build_sampler(name, -1, 7, seed=3, track_max_steps=False)[0].next(1),
                    True,
                )
                for x in (compat, clrs)
            )
            self.assertEqual(*texts)

    @parameterized.parameters("bfs", "segments_intersect")
    def test_stored_splits(self, name):
        folder = str(temporary.folder(self))
        self.enterContext(
            absltest.mock.patch.dict(clrs.CLRS_30_ALGS_SETTINGS[name], num_samples_multiplier=1)
        )
        theirs, ours = (x.create_dataset(folder, name, "val", 4) for x in (clrs, compat))
        self.assert_same(*((next(x[0].as_numpy_iterator()), *x[1:]) for x in (ours, theirs)))
        self.assert_same(
            *(next(x.create_chunked_dataset(folder, name, "val", 4, 5)[0]) for x in (compat, clrs))
        )

    def test_a_spec_is_plain(self):
        spec, _ = compat.process_permutations(compat.SPECS["heapsort"], [], True)
        self.assertEqual(
            yaml.safe_load(yaml.safe_dump(spec))["pred_mask"], ["output", "node", "mask_one"]
        )


if __name__ == "__main__":
    absltest.main()
