"""The public API. After adding to it, run `python -m tests.api_test --pin`."""

import argparse
import doctest
import enum
import importlib.metadata
import inspect
import re
import sys

import jax
from absl.testing import absltest, parameterized

import clrs_data as cd
from clrs_data import _cli, compat
from tests import child
from tests.child import ROOT

_BUILT_BY_A_FUNCTION = (cd.Task, cd.Sampler, cd.Random)
_PIN = ROOT / "tests/stored/api.txt"


def public(owner=cd, prefix=""):
    """Each public name with its value: modules' `__all__`, and the members of classes."""
    if inspect.ismodule(owner):
        names = owner.__all__
    else:
        ours = [base for base in owner.__mro__ if base.__module__.startswith("clrs_data")]
        declared = [[*vars(base), *inspect.get_annotations(base)] for base in ours]
        names = sorted({name for each in declared for name in each if not name.startswith("_")})
    for name in names:
        value = getattr(owner, name, None)
        yield prefix + name, value
        if inspect.ismodule(value) or (
            inspect.isclass(value) and not prefix.startswith(("samplers.", "specs."))
        ):
            yield from public(value, f"{prefix}{name}.")


def is_ours(value):
    return callable(value) and getattr(value, "__module__", "").startswith("clrs_data")


def described():
    for name, value in (*public(), *public(compat, "compat.")):
        if (
            is_ours(value)
            and value not in _BUILT_BY_A_FUNCTION
            and not isinstance(value, enum.EnumType)
            and value is not compat.probing.ProbeError
        ):
            parameters = inspect.signature(value).parameters.values()
            name += str(inspect.Signature([p.replace(annotation=p.empty) for p in parameters]))
        yield re.sub(r" at 0x\w+", "", name)
    for command, module in _cli._COMMANDS.items():
        module.add_arguments(parser := argparse.ArgumentParser(add_help=False))
        flags = [
            " ".join(x.option_strings) or x.dest.upper() + "?" * (x.nargs == "?")
            for x in parser._actions
        ]
        yield " ".join(["clrs-data", command, *flags])


class ApiTest(parameterized.TestCase):
    def test_names_and_signatures_are_pinned(self):
        self.assertCountEqual(described(), _PIN.read_text().splitlines())

    def test_the_version_is_the_packages(self):
        self.assertEqual(cd.__version__, importlib.metadata.version("clrs-data"))
        self.assertIn(f"\nversion: {cd.__version__}\n", (ROOT / "CITATION.cff").read_text("utf-8"))

    def test_every_function_and_class_has_a_docstring(self):
        self.assertEmpty(
            [name for name, value in public() if is_ours(value) and not inspect.getdoc(value)]
        )

    def test_the_docstrings_examples_run(self):
        finder, runner = doctest.DocTestFinder(recurse=False), doctest.DocTestRunner()
        for value in {value for _, value in public() if is_ours(value)}:
            for test in finder.find(value, globs={"cd": cd, "jax": jax}):
                runner.run(test)
        self.assertEqual(runner.failures, 0)
        self.assertGreater(runner.tries, 10)

    def test_importing_is_light(self):
        code = """
            import sys, jax, clrs_data
            from jax._src import xla_bridge
            heavy = {"tensorflow", "matplotlib", "scipy.spatial", "google.protobuf", "torch"}
            heavy |= {"google_crc32c"}
            print(xla_bridge.backends_are_initialized(), heavy & sys.modules.keys())
        """
        self.assertEqual(child.run(code), "False set()\n")


if __name__ == "__main__":
    if sys.argv[1:] == ["--pin"]:
        _PIN.write_text("".join(f"{line}\n" for line in described()))
    else:
        absltest.main()
