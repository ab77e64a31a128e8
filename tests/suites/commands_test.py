"""The subcommands take a task where they take an algorithm's name."""

import contextlib
import io
import json
import pathlib

import jax
import numpy as np
import pytest
from absl.testing import absltest, parameterized

import clrs_data as cd
from clrs_data._cli import main
from tests import temporary


class CommandsTest(parameterized.TestCase):
    def setUp(self):
        self.enterContext(contextlib.chdir(temporary.folder(self)))
        pathlib.Path("task.json").write_text('{"name": "bfs", "length": [3, 5], "graph": "path"}')

    def run_command(self, *arguments, status=0):
        with contextlib.redirect_stdout(out := io.StringIO()), contextlib.redirect_stderr(out):
            self.assertEqual(main([*arguments, "--no-cache"]), status, out.getvalue())
        return out.getvalue()

    def test_sample(self):
        expected = cd.make("bfs", 5).sample(jax.random.key(3), 4, hints=False).features.lengths
        printed = self.run_command("sample", "bfs(length=9)", "--length", "5", "--seed", "3")
        self.assertIn(f"lengths: {' '.join(map(str, expected))}", printed)

    @pytest.mark.slow
    def test_chunks_and_pictures_of_mixed_sizes(self):
        self.assertRegex(
            self.run_command("sample", "task.json", "--chunk-length", "7"),
            r"node_mask.*\[7, 4, 5\]",
        )
        for number, task in enumerate(("task.json", "bfs(graph=grid, sparse=true)")):
            self.run_command("show", task, "--out", f"{number}.png")
            self.assertStartsWith(pathlib.Path(f"{number}.png").read_bytes(), b"\x89PNG")

    def test_a_repeated_length_counts_once(self):
        def written(*lengths):
            command = "text minimum(high=2.0) --count 12 --out out.jsonl --overwrite --lengths"
            self.run_command(*command.split(), *lengths)
            return pathlib.Path("out.jsonl").read_text()

        self.assertEqual(written("4", "4", "4", "5"), written("4", "--lengths", "5"))

    def test_a_second_exclude_adds_to_the_first(self):
        command = ["text", "minimum", "--lengths", "4", "--count", "5"]
        self.run_command(*command, "--out", "first.jsonl")
        self.run_command(*command, "--seed", "1", "--out", "second.jsonl")
        self.run_command(
            *command, "--exclude", "first.jsonl", "--exclude", "second.jsonl", "--out", "o"
        )
        first, kept = (pathlib.Path(name).read_text().splitlines() for name in ("first.jsonl", "o"))
        self.assertNoCommonElements(first, kept)

    def test_two_tasks_of_one_length_do_not_repeat_each_other(self):
        tasks = "minimum({4: 9, 5: 1})", "minimum(4)"
        self.run_command("text", *tasks, "--count", "12", "--out", "out.jsonl")
        self.assertLen(set(pathlib.Path("out.jsonl").read_text().splitlines()), 12)

    @pytest.mark.slow
    def test_build(self):
        self.run_command(
            "build",
            "data",
            "--algorithms",
            "task.json",
            "minimum(high=9)",
            "--splits",
            "val",
            "--num-samples",
            "8",
        )
        trees, keys = (
            next(iter(cd.create_dataset("data", x, "val", 8)[0])) for x in ("bfs", "minimum")
        )
        nodes = trees.probe("node_mask").data.sum(1)
        np.testing.assert_array_equal(trees.probe("A").data.sum((1, 2)), 2 * (nodes - 1))
        self.assertEqual(
            (keys.probe("key").data.shape, keys.probe("key").data.max() > 1), ((8, 16), True)
        )

    @pytest.mark.slow
    def test_text(self):
        def written(*arguments):
            self.run_command("text", "task.json", *arguments, "--out", "a.jsonl", "--overwrite")
            records = map(json.loads, pathlib.Path("a.jsonl").read_text().splitlines())
            return [(x["algo_name"], x["length"]) for x in records]

        self.assertEqual(written("--each", "--count", "2"), [("bfs", 3)] * 2 + [("bfs", 5)] * 2)
        self.assertEqual(
            written("minimum", "--lengths", "3", "--count", "3"),
            [("bfs", 3), ("minimum", 3), ("bfs", 3)],
        )

    @parameterized.parameters(
        (["sample", "bfs(grahp=tree)"], "Did you mean 'graph'"),
        (["sample", "absent.json"], "absent.json"),
        (["build", "data", "--algorithms", "bfs", "task.json"], "one bfs of each split"),
        (["build", "data", "--algorithms", "{'length': 4}"], "no name"),
        (["text", "task.json", "--preset", "val", "--out", "a"], "not tasks"),
        (["show", "task.json", "task.json", "--out", "a.png"], "draws its own graphs"),
    )
    def test_refusals(self, arguments, message):
        self.assertIn(message, self.run_command(*arguments, status=2))
        self.assertEqual([path.name for path in pathlib.Path().iterdir()], ["task.json"])


if __name__ == "__main__":
    absltest.main()
