import re
import runpy

import pytest
from absl.testing import absltest, parameterized

from tests import pages
from tests.child import ROOT


class DocsTest(parameterized.TestCase):
    @parameterized.parameters(
        page for page in pages.PAGES if pages.blocks(pages.read(page), "python")
    )
    @pytest.mark.slow_except("README")
    def test_the_samples_run(self, page):
        pages.run(self, pages.read(page))

    @parameterized.parameters(*pages.PAGES)
    def test_links_lead_somewhere(self, page):
        path = ROOT / page
        prose = re.sub(r"^```.*?^```", "", path.read_text("utf-8"), flags=re.M | re.S)
        for target in re.findall(r"\]\((?!https:)([^)#]+)", prose):
            self.assertTrue((path.parent / target).exists(), target)

    def test_the_readme_lists_every_page(self):
        listed = re.findall(r"\((docs/\w+\.md)\)", (ROOT / "README.md").read_text("utf-8"))
        self.assertContainsSubset(pages.PAGES[1:], listed)

    def test_the_algorithms_page_is_current(self):
        generated = runpy.run_path(str(ROOT / "docs/algorithms.py"))["page"]()
        self.assertEqual((ROOT / "docs/algorithms.md").read_text("utf-8"), generated)


if __name__ == "__main__":
    absltest.main()
