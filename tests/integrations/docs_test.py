from absl.testing import absltest, parameterized

from tests import pages


class DocsTest(parameterized.TestCase):
    @parameterized.parameters(page for page in pages.PAGES if pages.python(page, with_extras=True))
    def test_the_samples_run(self, page):
        pages.run(self, page, pages.python(page, with_extras=True))


if __name__ == "__main__":
    absltest.main()
