import jax
import numpy as np
from absl.testing import absltest, parameterized

import clrs_data as cd
from tests import own_algorithms, probes


class ProcessTest(parameterized.TestCase):
    @parameterized.parameters(
        ([2, 1, 1], [2, 0, 1], 1),
        ([0, 0], [1, 0], 0),
        ([0], [0], 0),
    )
    def test_cyclic_predecessors(self, pointers, cycle, first):
        identity = np.eye(len(pointers), dtype=np.float32)
        got = cd.predecessor_to_cyclic_predecessor_and_first(np.array([pointers] * 2))
        cd.compare_trees(got, (identity[[cycle] * 2, :], identity[[first] * 2]))

    def test_the_pointers_of_a_stopped_run_give_a_cycle_of_nan(self):
        cycle, first = cd.predecessor_to_cyclic_predecessor_and_first(np.array([[-1, -1], [0, 0]]))
        self.assertEqual(np.isnan(cycle).all((1, 2)).tolist(), [True, False])
        self.assertEqual(np.isnan(first).any(1).tolist(), [True, False])

    def test_permutations(self):
        batch, spec = cd.trace("insertion_sort", key=[3, 1, 2]), cd.SPECS["insertion_sort"]
        loose_spec, (loose,) = cd.process_permutations(spec, [batch], False)
        self.assertEqual((loose_spec["pred"][2], loose.outputs[0].type_), ("pointer", "pointer"))
        strict_spec, (strict,) = cd.process_permutations(spec, [batch], True)
        self.assertEqual(list(strict_spec)[2:4], ["pred", "pred_mask"])
        self.assertEqual([p.type_ for p in strict.outputs], ["permutation_pointer", "mask_one"])
        self.assertEqual([p.data.argmax(-1).tolist() for p in strict.outputs], [[[2, 0, 1]], [1]])

    def test_a_hints_cycle_leaves_out_padding_and_dead_rows(self):
        task = cd.make(own_algorithms.register(self), (2, 3), high=0.5, permutations=True)
        batch = task.sample(jax.random.key(0), 1, length=2)
        cycle, first = [[0, 1, 0], [1, 0, 0], [0, 0, 0]], [0, 1, 0]
        self.assertEqual(batch.probe("order_h").data[:, 0].tolist(), [cycle, cycle, [[0] * 3] * 3])
        self.assertEqual(batch.probe("order_h_mask").data[:, 0].tolist(), [first, first, [0] * 3])

    def test_pred_as_input(self):
        batch = cd.trace("naive_string_matcher", text=["abb", "bba"], pattern="a")
        spec, (moved,) = cd.process_pred_as_input(cd.SPECS["naive_string_matcher"], [batch])
        self.assertEqual(spec["pred"], ("input", "node", "pointer"))
        self.assertEqual(moved.features.inputs[-1].data.tolist(), [[0, 0, 1, 3]] * 2)
        self.assertNotIn("pred_h", [*spec, *probes.arrays(moved)])

    def test_a_changing_pred_is_refused(self):
        _, stream = cd.process_pred_as_input({}, [cd.trace("insertion_sort", key=[3, 1, 2])])
        with self.assertRaisesRegex(ValueError, "pred_h changes"):
            next(stream)

    def test_a_batch_without_its_pred_hint_is_refused(self):
        batch = cd.trace("minimum", key=[3, 1, 2], hints=False)
        _, stream = cd.process_pred_as_input(cd.SPECS["minimum"], [batch])
        with self.assertRaisesRegex(ValueError, "no hint pred_h.*transform"):
            next(stream)

    def test_random_pos_sorts_each_string_and_leaves_the_batch_alone(self):
        batch = cd.trace("naive_string_matcher", text=["abb", "bba"], pattern="a")
        before, uniform = probes.digest(batch), np.random.RandomState(0).uniform(size=(2, 2, 4))
        uniform[..., :3].sort()
        shuffled = cd.process_random_pos([batch, batch], np.random.RandomState(0))
        cd.compare_trees(
            [probes.arrays(each)["pos"] for each in shuffled], list(uniform.astype("f4"))
        )
        self.assertEqual(probes.digest(batch), before)


if __name__ == "__main__":
    absltest.main()
