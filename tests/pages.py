"""The code samples in the README and the manual."""

import contextlib
import re
import shlex
import unittest
from unittest import mock

from clrs_data._cli import main
from clrs_data.samplers.algorithms import registry
from tests import temporary
from tests.child import ROOT

PAGES = ["README.md", *sorted(f"docs/{path.name}" for path in ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text("utf-8"), re.M | re.S)


def python(page, with_extras):
    """A block that needs more than the default suite has says so on its first line."""
    return [each for each in blocks(page, "python") if each.startswith("# Needs:") == with_extras]


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", "").splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("clrs-data ")]


def run(test, page, samples, commands=()):
    """Runs a page's samples, their tests and its commands, in one namespace and an empty folder."""
    test.enterContext(contextlib.chdir(temporary.folder(test)))
    test.enterContext(mock.patch.dict(registry._algorithms))
    namespace = {"__name__": "__main__"}
    for sample in samples:
        exec(compile(sample, page, "exec"), namespace)
    for case in namespace.values():
        if isinstance(case, type) and issubclass(case, unittest.TestCase):
            result = unittest.defaultTestLoader.loadTestsFromTestCase(case).run(
                unittest.TestResult()
            )
            test.assertTrue(
                result.testsRun and result.wasSuccessful(), result.errors + result.failures
            )
    for command in commands:
        test.assertEqual(main(command), 0, command)
