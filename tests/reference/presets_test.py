from unittest import mock

from absl import flags
from absl.testing import absltest, flagsaver, parameterized
from clrs._src.clrs_text import generate_clrs_text as theirs

from clrs_data.clrs_text._records import _presets
from tests import temporary
from tests.cli.cli_test import run


class PresetTest(parameterized.TestCase):
    @parameterized.parameters("train", "val")
    def test_lengths_seeds_and_counts(self, preset):
        lengths, seeds, count = (
            getattr(theirs, f"_DEFAULT_{preset.upper()}_{x}")
            for x in ("ALGOS_AND_LENGTHS", "SEEDS", "NUMBER_OF_SAMPLES")
        )
        self.assertEqual(_presets.preset_lengths(preset), lengths)
        self.assertEqual(_presets.SEEDS_AND_COUNT[preset], (tuple(seeds), count))

    @parameterized.parameters(("train", False), ("val", True))
    def test_the_files_are_the_same(self, preset, hints):
        """With two records of each length and seed."""
        folder, lengths = (
            temporary.folder(self),
            _presets.preset_lengths(preset, ["mst_kruskal", "optimal_bst"]),
        )
        self.enterContext(
            mock.patch.object(theirs, f"_DEFAULT_{preset.upper()}_ALGOS_AND_LENGTHS", lengths)
        )
        self.enterContext(
            mock.patch.dict(
                _presets.SEEDS_AND_COUNT, {preset: (_presets.SEEDS_AND_COUNT[preset][0], 2)}
            )
        )
        flags.FLAGS.mark_as_parsed()
        with flagsaver.flagsaver(
            split_name=preset,
            use_hints=hints,
            number_of_samples=2,
            path_to_save=str(folder / "theirs"),
        ):
            theirs.main([])
        run(
            "text",
            *lengths,
            "--preset",
            preset,
            "--layout",
            "dm-clrs",
            "--out",
            folder / "ours",
            *["--hints"] * hints,
        )
        for name in lengths:
            self.assertEqual(
                *(
                    (folder / side / preset / f"{name}.json").read_text()
                    for side in ("ours", "theirs")
                )
            )


if __name__ == "__main__":
    absltest.main()
