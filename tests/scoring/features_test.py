"""A model's inputs and the shapes of its outputs, wherever a batch is from."""

from unittest import mock

import jax
import numpy as np
import pytest
from absl.testing import absltest, parameterized

import clrs_data as cd
from clrs_data import supervision
from clrs_data.samplers.algorithms import registry
from clrs_data.supervision import _features
from tests import temporary

KEY = np.array([0, 3], np.uint32)
BUILT_IN = [each.name for family in registry.built_in().values() for each in family]
SPARSE = [name for name in BUILT_IN if registry.lookup(name).takes_edge_list]


def labelled(spec, sparse=False):
    """A batch with these probes and no values to speak of: 3 nodes, and 5 edges if it is sparse."""
    spec = cd.specs.sparse_spec(spec) if sparse else spec
    shapes = {"graph": (1,), "node": (1, 3), "edge": (1, 5) if sparse else (1, 3, 3)}
    inputs, hints, outputs = (
        tuple(
            cd.DataPoint(name, location, type_, np.zeros(rows + shapes[location]))
            for name, (stage, location, type_) in spec.items()
            if stage == wanted
        )
        for wanted, rows in (("input", ()), ("hint", (2,)), ("output", ()))
    )
    return cd.Feedback(cd.Features(inputs, hints, np.ones(1, np.int32)), outputs)


def by_name(spec):
    return dict(sorted(spec.items()))


def channels(batch, *probes, **options):
    """The names of the probes, in the order in which they become channels."""
    with mock.patch.object(
        _features, "features_in_order", lambda _, probes: [p.name for p in probes]
    ):
        return supervision.features(batch, *probes, **options)


def everything(batch):
    return *batch.features.inputs, *batch.features.hints, *batch.outputs


def registered(name, spec):
    algorithm = type(name, (type(registry.lookup("minimum")),), {"name": name, "spec": spec})
    return mock.patch.dict(registry._algorithms, {name: algorithm()})


class OrderTest(parameterized.TestCase):
    @parameterized.parameters(*BUILT_IN)
    def test_a_stored_split_gets_its_tasks_order(self, name):
        spec = registry.lookup(name).spec
        own, stored = labelled(spec), labelled(by_name(spec))
        self.assertEqual(channels(own), [probe.name for probe in own.features.inputs])
        self.assertEqual(channels(stored), channels(own))
        hintless = stored._replace(features=stored.features._replace(hints=()))
        self.assertEqual(channels(hintless), channels(own))
        for batch in (own, stored):
            self.assertEqual(channels(batch, everything(batch)), [p.name for p in everything(own)])

    def test_what_is_added_to_a_stored_split_comes_last(self):
        spec, node = by_name(cd.SPECS["task_scheduling"]), ("input", "node", "pointer")
        del spec["pred_h"]
        stored = labelled(spec | {"pred": node, "colour": node})
        self.assertEqual(channels(stored), ["pos", "d", "w", "pred", "colour"])

    def test_a_selection_keeps_its_order(self):
        batch = labelled(cd.SPECS["bfs"])
        for names in (["A", "pos"], ["s", "pos", "adj", "A"]):
            self.assertEqual(channels(batch, map(batch.probe, names)), names)

    def test_an_algorithm_of_ones_own(self):
        spec = dict.fromkeys("zab", ("input", "node", "scalar")) | {
            "min": cd.SPECS["minimum"]["min"]
        }
        stored = labelled(by_name(spec))
        with registered("mine", spec):
            self.assertEqual(channels(stored), list("zab"))
            with registered("twin", {name: spec[name] for name in (*"bza", "min")}):
                with self.assertRaisesRegex(ValueError, "mine or twin.*algorithm="):
                    channels(stored)
                self.assertEqual(channels(stored, algorithm="twin"), list("bza"))


class SoftPointerTest(parameterized.TestCase):
    @parameterized.product(location=("graph", "node", "edge"), type_=("pointer", "soft_pointer"))
    def test_one_hots_give_the_hard_pointers_features(self, location, type_):
        batch = cd.pad(labelled(cd.SPECS["bfs"]), 4)
        shape = (1, *[4] * cd.specs.NODE_AXES[location])
        hard = cd.DataPoint(
            "x", location, "pointer", np.random.default_rng(0).integers(3, size=shape)
        )
        soft = cd.DataPoint("x", location, type_, np.eye(4)[hard.data])
        cd.compare_trees(supervision.features(batch, [soft]), supervision.features(batch, [hard]))

    def test_all_rows_of_a_hint_are_refused(self):
        batch = labelled(cd.SPECS["bfs"])
        with self.assertRaisesRegex(ValueError, "'pi_h' has shape.*one row"):
            supervision.features(batch, [batch.probe("pi_h")])


class LogitShapesTest(parameterized.TestCase):
    @parameterized.parameters(
        ("bfs", "pi", (1, 5)),
        ("dag_shortest_paths", "pi_h", (2, 1, 5)),
        ("dag_shortest_paths", "topo_h", (2, 1, 3, 3)),
        ("topological_sort", "topo", (1, 3, 3)),
        ("strongly_connected_components", "scc_id", (1, 3, 3)),
        ("mst_kruskal", "pi", (2, 1, 3, 3)),
    )
    def test_only_a_pointer_along_edges_has_a_logit_for_each(self, name, probe, shape):
        with registered("copy", cd.SPECS[name]):  # It declares nothing, and changes nothing.
            self.assertEqual(supervision.logit_shapes(labelled(cd.SPECS[name], True))[probe], shape)

    def test_an_unknown_algorithms_pointer_may_go_anywhere(self):
        spec = cd.SPECS["bfs"] | {"far": ("output", "node", "pointer")}
        self.assertEqual(supervision.logit_shapes(labelled(spec, True))["far"], (1, 3, 3))


@pytest.mark.slow
class RealDataTest(parameterized.TestCase):
    @parameterized.named_parameters((f"_{name}", name) for name in SPARSE)
    def test_sparse_shapes_give_finite_losses_in_half_precision(self, name):
        task = cd.make(name, (4, 9), sparse=True, p=(0.2, 0.4, 0.8))
        batch = task.sample(KEY, 64)
        logits = {
            k: np.zeros(x, jax.numpy.bfloat16) for k, x in supervision.logit_shapes(batch).items()
        }
        losses = supervision.losses(batch, logits)
        self.assertEmpty([name for name, loss in losses.items() if not np.isfinite(loss)])
        cd.Scores.of(batch, supervision.predictions(batch, logits), algorithm=task)

    def test_a_saved_task(self):
        task, folder = cd.make("kmp_matcher", (8, 9), pred_as_input=True), temporary.folder(self)
        cd.save_dataset(folder, task, "val", num_samples=2)
        stored = next(iter(cd.create_dataset(folder, task.name, "val", 2)[0]))
        self.assertNotEqual(
            *([p.name for p in x.features.inputs] for x in (stored, task.transform(stored)))
        )
        cd.compare_trees(supervision.features(stored), supervision.features(task.transform(stored)))


if __name__ == "__main__":
    absltest.main()
