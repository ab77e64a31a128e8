import contextlib
import io
import json

from absl.testing import absltest, parameterized

import clrs_data as cd
from clrs_data._cli import main
from tests import temporary


def run(*arguments):
    printed, errors = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(printed), contextlib.redirect_stderr(errors):
        status = main(list(map(str, arguments)))
    return status, printed.getvalue(), errors.getvalue()


class CommandTest(parameterized.TestCase):
    def test_list(self):
        _, printed, _ = run("list")
        self.assertContainsSubset(
            [*cd.SPECS, "knapsack"], [line.split()[0] for line in printed.splitlines()]
        )
        self.assertRegex(printed, r"bipartite_matching +graphs +no +length_2 p")

    def test_spec(self):
        self.assertRegex(run("spec", "bfs")[1], r"hint +reach_h +node +mask\n")

    def test_sample(self):
        _, printed, _ = run("sample", "minimum", "--length", 3, "--batch-size", 2)
        self.assertRegex(printed, r"hint +pred_h +node +pointer +\[3, 2, 3\] +int32")
        self.assertIn("lengths: 3 3\n", printed)

    def test_sample_chunk(self):
        _, printed, _ = run(
            "sample", "minimum", "--length", 3, "--batch-size", 2, "--chunk-length", 7
        )
        self.assertIn("lane 1  [.][.][\n", printed)

    def test_the_memory_limit_holds_for_one_command(self):
        command = ("sample", "minimum", "--length", 3, "--batch-size", 200)
        status, _, errors = run(*command, "--memory-limit", 2**-20)
        self.assertEqual(status, 2)
        self.assertRegex(errors, "limit of 1.0 KiB.* with --memory-limit")
        self.assertNotIn("set_memory_limit", errors)
        self.assertEqual(run(*command)[0], 0)

    @parameterized.parameters(
        ("list --memory-limit 0", "--memory-limit must be"),
        ("spec quiksort", "Did you mean 'quicksort'?"),
        ("sample Dijkstra", "Did you mean 'dijkstra'?"),
        ("sample bfs --batch-size 0", "--batch-size must be at least 1"),
        ("sample bfs --seed -1", "seed must be between"),
        ("trace bfs absent.json", "absent.json"),
        ("trace bfs absent.json --overwrite", "Add --out"),
    )
    def test_bad_input_is_one_line(self, command, message):
        status, printed, errors = run(*command.split())
        self.assertEqual((status, printed, errors.count("\n")), (2, "", 1))
        self.assertIn(message, errors)

    def test_a_repeated_flag_adds_to_the_first(self):
        flags = "--algorithms minimum --algorithms minimum(length=3) --splits val --splits test"
        errors = run("build", temporary.folder(self), *flags.split())[2]
        self.assertIn("A folder holds one minimum", errors)


class TraceCommandTest(parameterized.TestCase):
    def file(self, content):
        path = temporary.folder(self) / "problems.json"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    @parameterized.parameters(
        '{"key": [3, 1]}\n{"key": [1, 3]}',
        '\r\n{"key": [3, 1]}\r\n\r\n{"key": [1e0, 3.0]}\r\n',
        '{\n  "key": [3, 1]\n}\n{\n  "key": [1, 3]\n}\n',
        '[{"key": [3, 1]}, {"key": [1, 3]}]',
        '{"key": [[3, 1], [1, 3]]}',
        '{"key": [[3, 1], [1, 3]]}'.encode("utf-8-sig"),
        '{"key": [[3, 1], [1, 3]]}'.encode("utf-16"),
    )
    def test_forms_of_a_file(self, content):
        _, printed, _ = run("trace", "minimum", self.file(content))
        self.assertEqual(
            [line for line in printed.splitlines() if line.startswith("min:")],
            ["min: node 1", "min: node 0"],
        )

    @parameterized.parameters(([], True), (["--no-hints"], False))
    def test_hints_can_be_left_out(self, flags, has_hints):
        path = self.file('{"key": [3, 1], "hints": true}')  # The flag wins over the file.
        saved = json.loads(run("trace", "minimum", path, "--out", "-", *flags)[1])
        self.assertEqual((bool(saved.get("hints")), saved["outputs"]["min"]), (has_hints, [0, 1]))
        printed = run("trace", "minimum", path, *flags)[1]
        self.assertIn("min: node 1", printed)
        self.assertEqual("min_h" in printed, has_hints)

    def test_saving_problems_of_different_sizes(self):
        path = self.file('{"key": [0.1]}\n{"key": [3, 1]}')
        out = path.with_name("out.jsonl")
        self.assertEqual(run("trace", "minimum", path, "--out", out), (0, "", ""))
        first, second = map(json.loads, out.read_text().splitlines())
        self.assertEqual(first["inputs"]["key"], [0.1])
        self.assertEqual((second["length"], second["hints"]["i"]), (2, [[1, 0], [0, 1]]))
        self.assertIn("--overwrite", run("trace", "minimum", path, "--out", out)[2])

    @parameterized.parameters(
        ("", "is empty"),
        ("[3, 1]", "item 0: expected an object"),
        ('{"key": [3, 1]}\n{"key": [3, 1', "line 2"),
        ('{"key": [3, 1]}\n\n{"key": [3, NaN]}', "line 3: minimum: key[1] is nan"),
        ('{"key": [1], "key": [2]}', "given 2 times"),
        ('{"key": [1], "name": "x"}', "Unknown argument 'name'"),
        (b'{"key": "\xff"}', "UTF-8"),
    )
    def test_a_bad_file_leaves_the_output_alone(self, content, message):
        path = self.file(content)
        out = path.with_name("out.jsonl")
        out.write_text("kept")
        status, _, errors = run("trace", "minimum", path, "--out", out, "--overwrite")
        self.assertEqual((status, out.read_text()), (2, "kept"))
        self.assertIn(message, errors)
        self.assertCountEqual(path.parent.iterdir(), [path, out])


if __name__ == "__main__":
    absltest.main()
