"""A task as data, as text and as a flag."""

import dataclasses
import json
import pickle
import random

import ml_collections
import numpy as np
import omegaconf
import pytest
import yaml
from absl import flags
from absl.testing import absltest, flagsaver, parameterized

import clrs_data as cd
from clrs_data.distributions import Uniform
from clrs_data.samplers.distributions import families, sequences
from tests import own_algorithms, probes, temporary
from tests.child import ROOT

KEY = np.array([0, 1], np.uint32)
CARRIERS = {
    "json": lambda config: json.loads(json.dumps(config, allow_nan=False)),
    "yaml": lambda config: yaml.safe_load(yaml.safe_dump(config)),
    "ml_collections": ml_collections.ConfigDict,
    "omegaconf": lambda config: omegaconf.OmegaConf.create(omegaconf.OmegaConf.to_yaml(config)),
}
LENGTHS = [10, np.int64(12), (10, 14), range(10, 15, 2), {10: 3, 12: 0.1}, (10, 10), [12]]
CHANCES = [0.3, (0.4, 0.1 + 0.2), [0.5], Uniform(0.3, 0.6)]
VALUES = {
    **dict.fromkeys(("p", "q", "eps", "radius"), CHANCES),
    **{name: [2, 4, (2, 4), [4], range(2, 5, 2)] for name in ("k", "m", "degree", "blocks")},
    **{name: [None, 2, 4] for name in ("columns", "length_2", "max_deadline")},
    **{name: [False, True] for name in ("ring_order", "sparse", "directed", "random_pos")},
    **{name: [False, True] for name in ("permutations", "reverse_pointers")},
    "pred_as_input": [False, False, True],
    "low": [0, 1e-7, np.float32(0.25)],
    "high": [1, 3.5],
    "chars": [2, 4],
    "length_needle": [None, 2, -3, "fit"],
    "weight_levels": [(1, 2, 3), [0.5]],
    "weight_scale": [1, 1e-5],
    "share": [1, 2.5],
    "collineararity_eps": [1e-9],
    "collinearity_resampling_attempts": [7],
}


def random_task(name, rng):
    """Each option that the algorithm has is tried, and kept if the task can take it."""
    names = [families.DEFAULT, *families.FAMILIES]
    blend = [rng.choice(names), {"graph": "watts_strogatz", "k": 6, "share": 2}]
    arguments = {"length": rng.choice(LENGTHS)}
    task = cd.make(name, **arguments)
    changes = [{"graph": rng.choice([*names, blend, blend[:1]])}]
    for option, values in VALUES.items():
        changes.append({option: rng.choice(values)}) if rng.random() < 0.5 else None
    for change in changes:
        try:
            task, arguments = cd.make(name, **arguments | change), arguments | change
        except (TypeError, ValueError):
            continue
    return task


@dataclasses.dataclass(frozen=True)
class Doubled(sequences.UniformKeys):
    def __post_init__(self):
        super().__post_init__()
        vars(self).update(length=2 * self.length, high=2 * self.high)


def defined(default):
    values = flags.FlagValues()
    return values, cd.flags.DEFINE_task("task", default, "What to train on.", values)


class ConfigTest(parameterized.TestCase):
    def check(self, task):
        config = task.to_config()
        for name, carry in CARRIERS.items():
            again = cd.Task.from_config(carry(config))
            self.assertEqual((again, again.to_config()), (task, config), name)
        self.assertEqual(cd.make(task.name, **task.options), task)
        values, _ = defined(task)
        self.assertEqual(cd.Task.from_config(values["task"].serialize().partition("=")[2]), task)

    def test_every_algorithm_comes_back(self):
        rng = random.Random(0)
        for name in (own_algorithms.register(self), *cd.algorithm_names()):
            self.check(random_task(name, rng))

    @pytest.mark.slow
    def test_many_tasks_of_every_algorithm_come_back(self):
        rng, graphs = random.Random(1), set()
        for name in cd.algorithm_names() * 25:
            self.check(task := random_task(name, rng))
            graphs.add(str(task.options.get("graph")))
        self.assertContainsSubset(families.FAMILIES, graphs)

    @parameterized.parameters(cd.algorithm_names())
    @pytest.mark.slow
    def test_the_batches_are_the_same_with_no_program_shared(self, name):
        task = random_task(name, random.Random(name))
        batch = task.sample(KEY, 2, max_steps=3)
        cd.samplers.runtime.programs._kept.clear()
        again = cd.Task.from_config(CARRIERS["yaml"](task.to_config()))
        self.assertEqual(probes.digest(again.sample(KEY, 2, max_steps=3)), probes.digest(batch))

    def test_stored_configs_open(self):
        stored = json.loads((ROOT / "tests/stored/configs_v1.json").read_text())
        for config, shown in stored:
            self.assertEqual(repr(cd.Task.from_config(config)), shown)
            self.assertEqual(cd.Task.from_config(config).to_config(), config)

    @parameterized.parameters(
        ({"length": 4}, {"length": 4}),
        ({"length": {"4": 3, "8": 1}}, {"length": {4: 3, 8: 1}}),
        ({"length": [[4, 3], [8, 1]]}, {"length": {4: 3, 8: 1}}),
        ({"length": {"range": [4, 7]}}, {"length": (4, 5, 6)}),
        ("bfs(4)", {"length": 4}),
        (" bfs(length=range(4, 7), graph='tree')\n", {"length": (4, 5, 6), "graph": "tree"}),
        (
            "bfs({4: 3, 8: 1}, graph=tree, sparse=true)",
            {"length": {4: 3, 8: 1}, "graph": "tree", "sparse": True},
        ),
        ("bfs(4, p=Uniform(0.1, high=0.2), sparse=false)", {"length": 4, "p": Uniform(0.1, 0.2)}),
        ('{"name": "bfs", "length": [4], "random_pos": true}', {"length": [4], "random_pos": True}),
    )
    def test_what_people_write(self, config, arguments):
        task = cd.make("bfs", **arguments)
        config = config if isinstance(config, str) else {"name": "bfs"} | config
        self.assertEqual(
            (cd.Task.from_config(config), cd.Task.from_config(repr(task))), (task,) * 2
        )

    def test_exponents_that_pyyaml_reads_as_text(self):
        task = cd.make("dijkstra", {4: 1e-7, 5: 1}, p=Uniform(1e-5, 0.5), weight_scale=1e-6)
        self.assertEqual(cd.Task.from_config(yaml.safe_load(json.dumps(task.to_config()))), task)

    @parameterized.parameters(4, ((4, 6),))
    def test_a_distribution_that_changes_its_options_is_replaced_as_it_was_made(self, length):
        task = cd.make("minimum", length, distribution=Doubled, high=3, random_pos=True)
        again = pickle.loads(pickle.dumps(task)).replace(low=-1).replace(low=-2)
        expected = cd.make("minimum", length, distribution=Doubled, high=3, low=-2, random_pos=True)
        self.assertEqual((again, hash(again), again.options["high"]), (expected, hash(expected), 6))

    def test_negative_numbers(self):
        self.assertEqual(cd.Task.from_config("minimum(4, low=-2.5)").options["low"], -2.5)

    @parameterized.parameters(
        ("bsf", "Did you mean 'bfs'"),
        ("bfs", "no length"),
        ("bfs(lenght=4)", "Did you mean 'length'"),
        ("bfs(4, grahp=tree)", "Did you mean 'graph'"),
        ("bfs(4, graph=tere)", "Did you mean 'tree'"),
        ("bfs(4, p=uniform(0, 1))", "Did you mean 'Uniform'"),
        ("bfs(4, length=5)", "'length' is given twice"),
        ("bfs({4: 1, 4: 2})", "4 is given twice"),
        ("bfs(4, random_pos=no)", "True or False"),
        ("minimum(4, sparse='false')", "True or False"),
        ("bfs(9, graph=[{graph: watts_strogatz, ring_order: 'false'}])", "True or False"),
        ("bfs(4, sparse='false')", "True or False"),
        ("bfs(4, p=null)", "p must be a number, got None"),
        ("bfs(4, p=half)", "p must be a number, got 'half'"),
        ("bfs(4, p={0.1: 9, 0.9: 1})", "p takes no weights"),
        ("bfs(9, graph=watts_strogatz, k={2: 9, 4: 1})", "k takes no weights"),
        ("dijkstra(4, weight_levels={1: 9, 2: 1})", "weight_levels takes no weights"),
        ("bfs({range: 9})", "range needs its two ends"),
        ("bfs(4, p=Uniform(1))", "Uniform needs its two ends"),
        ("bfs(4, 5)", "Cannot read"),
        ("bfs(4", "Cannot read"),
        ("", "Cannot read"),
        ("bfs(2 ** 2)", "'2 \\*\\* 2' is no number"),
        ("bfs(**{'length': 4})", "is no number"),
        ("bfs(print('ran'))", "Unknown function 'print'"),
        ("bfs(4).replace(length=5)", "Cannot read"),
        ("bfs(4, p=range(10000000000000000000000))", "more than 4096 values"),
        ({"name": "bfs", "length": 4, "format_version": 2}, "format_version 2.*Upgrade"),
        ({"nmae": "bfs", "length": 4}, "Did you mean 'name'"),
        (["bfs"], "a dict or a text"),
    )
    def test_refusals(self, config, message):
        with self.assertRaisesRegex((TypeError, ValueError), message):
            cd.Task.from_config(config)

    def test_what_is_long_or_deep_is_refused(self):
        endless, wide = [], [1] * 100
        endless.append(endless)
        for config, message in (
            (f"bfs([{'4, ' * 10**6}])", "65536 characters"),
            (f"bfs({'[' * 9}4{']' * 9})", "nested 8 deep"),
            (f"bfs({'-' * 60_000}4)", "nested 8 deep"),
            (f"bfs(4{'+4' * 30_000})", "nested 8 deep|is no number"),
            ({"name": "bfs", "length": endless}, "nested 8 deep"),
            ({"name": "bfs", "length": [[[[wide] * 100] * 100] * 100] * 100}, "65536 values"),
        ):
            self.assertRaisesRegex(ValueError, message, cd.Task.from_config, config)

    @parameterized.parameters("grid", "erdos_renyi", "ring")
    def test_a_repr_never_reads_a_function_back_as_a_family(self, name):
        def function(key, n):
            return np.eye(n, k=1)

        function.__qualname__ = name
        for graph in (function, ["tree", function]):
            text = repr(cd.make("dfs", 4, graph=graph))
            self.assertIn(name, text)
            with self.assertRaisesRegex(ValueError, "Cannot read|Unknown graph family"):
                cd.Task.from_config(text)
        state = cd.Loader(cd.make("dfs", 4, graph=function), 1).get_state()
        self.assertEqual(state["settings"]["tasks[0].graph"], name)

    def test_code_is_refused_by_name(self):
        def ring(key, n):
            return np.eye(n, k=1)

        for options, message in (
            ({"graph": ring}, "graph=ring"),
            ({"graph": ["tree", ring]}, "graph=ring"),
            ({"distribution": cd.distributions.RandomGraphs}, "distribution=RandomGraphs"),
        ):
            self.assertRaisesRegex(TypeError, message, cd.make("dfs", 4, **options).to_config)


class FlagTest(absltest.TestCase):
    def test_the_command_line_files_and_flagsaver(self):
        folder, wanted = temporary.folder(self), cd.salsa_task("dijkstra", "train")
        values, holder = defined("bfs(length=16)")
        values(["program"])
        self.assertEqual(holder.value, cd.make("bfs", 16))
        (folder / "task.json").write_text(json.dumps(wanted.to_config()), "utf-8-sig")
        saved = flagsaver.save_flag_values(values)
        values(["program", f"--task={folder}/task.json"])
        values.append_flags_into_file(str(folder / "flags"))
        flagsaver.restore_flag_values(saved, values)
        self.assertEqual(holder.value, cd.make("bfs", 16))
        values(["program", f"--flagfile={folder}/flags"])
        self.assertEqual(holder.value, wanted)
        self.assertEqual(values.find_module_defining_flag("task"), __name__)

    def test_a_function_is_not_read_back_as_the_family_of_its_name(self):
        def grid(key, n):
            return np.eye(n, k=1)

        grid.__qualname__ = "grid"
        values, _ = defined(cd.make("dfs", 4, graph=grid))
        with self.assertRaisesRegex(flags.IllegalFlagValueError, "Cannot read"):
            values(["program", values["task"].serialize()])

    def test_a_bad_value_is_a_bad_flag(self):
        values, _ = defined(None)
        for text, message in (("bsf(4)", "Did you mean 'bfs'"), ("missing.json", "missing.json")):
            with self.assertRaisesRegex(flags.IllegalFlagValueError, message):
                values(["program", "--task", text])


if __name__ == "__main__":
    absltest.main()
