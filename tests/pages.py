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


def read(page):
    return (ROOT / page).read_text("utf-8")


def blocks(text, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.M | re.S)


def python(text, with_extras=False):
    """A block that needs more than the default suite has says so on its first line."""
    return [each for each in blocks(text, "python") if each.startswith("# Needs:") == with_extras]


def commands(text):
    lines = "".join(blocks(text, "sh")).replace("\\\n", "").splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("clrs-data ")]


def run(test, text, with_extras=False):
    """Runs a page's samples, their tests and its commands, in one namespace and an empty folder."""
    test.enterContext(contextlib.chdir(temporary.folder(test)))
    test.enterContext(mock.patch.dict(registry._algorithms))
    namespace = {"__name__": "__main__"}
    for sample in python(text, with_extras):
        exec(compile(sample, "a sample", "exec"), namespace)
    for case in namespace.values():
        if isinstance(case, type) and issubclass(case, unittest.TestCase):
            result = unittest.defaultTestLoader.loadTestsFromTestCase(case).run(
                unittest.TestResult()
            )
            test.assertTrue(
                result.testsRun and result.wasSuccessful(), result.errors + result.failures
            )
    for command in () if with_extras else commands(text):
        test.assertEqual(main(command), 0, command)
