"""A checkout as Git makes it on Windows, where a link is a text file."""

import pathlib
import shutil

import pytest
from absl.testing import absltest, parameterized

from tests import child, temporary
from tests.child import ROOT

LINKED = ("specs", "samplers")


@pytest.mark.slow
class CheckoutTest(parameterized.TestCase):
    def test_it_imports_its_own_folders_without_links(self):
        root = temporary.folder(self)
        shutil.copytree(
            ROOT / "clrs_data", root / "clrs_data", ignore=shutil.ignore_patterns(*LINKED)
        )
        for name in LINKED:
            shutil.copytree(ROOT / name, root / name)
            (root / "clrs_data" / name).write_text(f"../{name}")
        code = """
            import sys
            sys.path[0] = sys.argv[1]
            from clrs_data import samplers, specs
            print(specs.__path__[0], samplers.__path__[0], sep="\\n")
        """
        found = map(pathlib.Path, child.run(code, root).splitlines())
        self.assertEqual(list(found), [root / name for name in LINKED])


if __name__ == "__main__":
    absltest.main()
