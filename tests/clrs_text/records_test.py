import json
import pickle
import re

import numpy as np
import pytest
from absl.testing import absltest, parameterized

import clrs_data as cd
from clrs_data import clrs_text
from tests import temporary
from tests.cli.cli_test import run


class DatasetTest(parameterized.TestCase):
    def test_items_are_seeded_and_take_options(self):
        lengths, options = (
            {"dijkstra": [4], "mst_prim": [5]},
            {"graph": "path", "weight_levels": (2,)},
        )
        dataset = clrs_text.TextDataset(lengths, 6, **options)
        self.assertEqual(
            [(x["algo_name"], x["question"].count("2.0")) for x in dataset],
            [("dijkstra", 6), ("mst_prim", 8)] * 3,
        )
        self.assertEqual(clrs_text.TextDataset(lengths, 99, **options)[5], dataset[-1])
        self.assertNotEqual(
            list(clrs_text.TextDataset(lengths, 6, seed=1, **options)), list(dataset)
        )
        self.assertEqual(
            [dataset.score_answer(x, dataset[0]) for x in (dataset[0]["answer"], None)], [1, 0]
        )
        with self.assertRaises(IndexError):
            dataset[6]

    @pytest.mark.slow
    def test_a_tasks_records_follow_its_family_and_weights(self):
        task = cd.make("dijkstra", {4: 1, 5: 9}, graph="path", random_pos=True)
        records = list(clrs_text.task_records([task], 100, False, 0, 1, clrs_text.Exclusion(()))[0])
        self.assertBetween(sum(x["length"] == 5 for x in records), 78, 99)
        self.assertGreater(len({x["question"] for x in records}), 90)
        for x in records:
            weights = np.array(re.findall(r"\d\.\d+", x["question"]), float)
            self.assertLen(weights, x["length"] ** 2)
            self.assertBetween(np.count_nonzero(weights), 0, 2 * (x["length"] - 1))
            np.testing.assert_array_equal(weights, weights.round(1))
        (fewer,) = clrs_text.task_records([task], 3, False, 0, 1, clrs_text.Exclusion(()))
        self.assertEqual(list(fewer), records[:3])

    def test_the_repr_shows_all_that_decides_the_items(self):
        test = list(clrs_text.clrs_generator({"minimum": [4]}, 3))
        arguments = {"algos_and_lengths": {"minimum": [4]}, "size": 5, "exclude": test}
        dataset = clrs_text.TextDataset(**arguments)
        same = clrs_text.TextDataset(**arguments | {"exclude": test[::-1]})
        self.assertEqual({repr(same), repr(pickle.loads(pickle.dumps(dataset)))}, {repr(dataset)})
        for change in (
            {"algos_and_lengths": {"minimum": [5]}},
            {"size": 6},
            {"use_hints": True},
            {"seed": 1},
            {"num_decimals_in_float": 2},
            {"exclude": test[1:]},
            {"high": 2.0},
            {"exclude_validation": False},
            {"exclude_trivial": True},
        ):
            self.assertNotEqual(repr(clrs_text.TextDataset(**arguments | change)), repr(dataset))

    def test_a_config_that_is_no_mapping_is_taken(self):
        class ConfigDict:
            def items(self):
                return [("minimum", (4,))]

        for make in (clrs_text.clrs_generator, clrs_text.TextDataset):
            self.assertEqual(list(make(ConfigDict(), 2)), list(make({"minimum": [4]}, 2)))

    @parameterized.parameters(["--each"], [])
    def test_tasks_that_differ_in_a_transform_repeat_no_record(self, *flags):
        tasks = ["minimum(length=4)", "minimum(length=4, random_pos=True)"]
        lines = run("text", *tasks, "--count", 6, *flags, "--out", "-")[1].splitlines()
        self.assertLen(set(lines), 12 if flags else 6)

    def test_truncation_leaves_no_collinear_points(self):
        for item in clrs_text.TextDataset({"graham_scan": [6]}, 20, num_decimals_in_float=1):
            x, y = (
                np.array(part.split("]")[0].split(), float)
                for part in item["question"].split("[")[1:]
            )
            self.assertEqual(
                cd.trace("graham_scan", x=x, y=y).outputs[0].data.sum(), item["answer"].count("1")
            )

    @parameterized.parameters(clrs_text.clrs_generator, clrs_text.TextDataset)
    def test_exclusion_ends_with_a_message(self, make):
        with_hints = {x["question"] for x in clrs_text.clrs_generator({"dfs": [2]}, 300, True)}
        self.assertLen(with_hints, 16)
        (left,) = {x["question"] for x in make({"dfs": [2]}, 5, exclude=sorted(with_hints)[1:])}
        self.assertIn("[[0 0], [0 0]]", left)
        with self.assertRaisesRegex(ValueError, "dfs at length 2 has no new question left"):
            list(make({"dfs": [2]}, 1, exclude=with_hints))

    def test_exclude_and_presets(self):
        file = temporary.folder(self) / "test.jsonl.gz"
        run("text", "dfs", "--lengths", 2, "--count", 300, "--out", file)
        self.assertIn(
            "no new question",
            run("text", "dfs", "--lengths", 2, "--exclude", file, "--out", "-")[2],
        )
        self.assertIn(
            "--preset settles --seed",
            run("text", "dfs", "--preset", "val", "--seed", 0, "--out", "-")[2],
        )
        records = list(
            map(json.loads, run("text", "bridges", "--preset", "val", "--out", "-")[1].splitlines())
        )
        self.assertEqual(
            [(x["length"], x["seed"]) for x in records[::125]],
            [(n, seed) for n in range(4, 8) for seed in (3, 14, 35, 81, 94)],
        )


if __name__ == "__main__":
    absltest.main()
