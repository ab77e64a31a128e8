from absl.testing import absltest, parameterized

from tests import pages


class DocsTest(parameterized.TestCase):
    @parameterized.parameters(
        x for x in pages.PAGES if pages.python(pages.read(x), with_extras=True)
    )
    def test_the_samples_run(self, page):
        pages.run(self, pages.read(page), with_extras=True)


if __name__ == "__main__":
    absltest.main()
