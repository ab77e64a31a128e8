"""CLRS-Text in Hugging Face's datasets."""

import functools
import inspect
import itertools

import datasets
import pytest
from absl.testing import parameterized

import clrs_data as cd
from clrs_data import _cli
from clrs_data.clrs_text import clrs_generator, with_prompts
from tests import temporary

datasets.config.HF_HUB_OFFLINE = True  # Not in the environment: other tests download a model.

_OPTIONS = {"algos_and_lengths": {"minimum": [4, 5]}, "num_samples": 20, "use_hints": True}

pytestmark = pytest.mark.filterwarnings("ignore::ResourceWarning")  # It leaves JSON files open.


class HuggingFaceTest(parameterized.TestCase):
    def test_from_generator(self):
        cache = str(temporary.folder(self))
        dataset = datasets.Dataset.from_generator(
            clrs_generator, gen_kwargs=_OPTIONS, cache_dir=cache
        )
        self.assertEqual(dataset.to_list(), list(clrs_generator(**_OPTIONS)))

    @parameterized.parameters(cd, cd.clrs_text, cd.augment, cd.suites)
    def test_a_generator_that_calls_any_of_our_functions_can_be_hashed(self, module):
        def hash_of_caller(function):
            return datasets.fingerprint.Hasher.hash(eval("lambda: callee()", {"callee": function}))

        functions = set(filter(inspect.isfunction, vars(module).values()))
        self.assertLen(set(map(hash_of_caller, functions)), len(functions))

    def test_exclude_is_not_split_into_shards(self):
        test = list(clrs_generator(**_OPTIONS | {"num_samples": 5}))
        expected, cache = (
            list(clrs_generator(**_OPTIONS, exclude=test)),
            str(temporary.folder(self)),
        )

        def both(generator, options):
            yield datasets.Dataset.from_generator(generator, gen_kwargs=options, cache_dir=cache)
            yield datasets.IterableDataset.from_generator(generator, gen_kwargs=options)

        for generator, options in (
            (clrs_generator, _OPTIONS | {"exclude": tuple(test)}),
            (functools.partial(clrs_generator, exclude=test), _OPTIONS),
        ):
            self.assertEqual([*map(list, both(generator, options))], [expected] * 2)
        options = _OPTIONS | {"exclude": test}
        with self.assertRaises(datasets.exceptions.DatasetGenerationError) as caught:
            next(both(clrs_generator, options))
        self.assertIn("Pass exclude as a tuple", str(caught.exception.__cause__))
        with self.assertRaisesRegex(ValueError, "Pass exclude as a tuple"):
            list(datasets.IterableDataset.from_generator(clrs_generator, gen_kwargs=options))
        self.assertLen(list(clrs_generator(**_OPTIONS, exclude=test[:1])), 20)

    def test_no_shard_of_any_size_leaks(self):
        test = list(clrs_generator(**_OPTIONS | {"num_samples": 6}))
        options = _OPTIONS | {"exclude": test}
        streamed = datasets.IterableDataset.from_generator(clrs_generator, gen_kwargs=options)
        for dataset in (streamed.shard(2, 0), streamed.shard(3, 1), streamed.shuffle(seed=0)):
            self.assertRaisesRegex(ValueError, "Pass exclude as a tuple", list, dataset)

        def in_pairs(shards):
            for shard in shards:
                yield from clrs_generator(**_OPTIONS, exclude=shard)

        pairs = {"shards": [test[:3], test[3:]]}
        dataset = datasets.IterableDataset.from_generator(in_pairs, gen_kwargs=pairs)
        self.assertRaisesRegex(ValueError, "Pass exclude as a tuple", list, dataset)

    def test_a_dataset_is_excluded(self):
        test = list(clrs_generator(**_OPTIONS | {"num_samples": 5}))
        expected = list(clrs_generator(**_OPTIONS, exclude=test))
        chats = datasets.Dataset.from_list(list(with_prompts(test, "chat")))
        for exclude in (chats, chats["question"], chats.select_columns("prompt")):
            options = _OPTIONS | {"exclude": exclude}
            self.assertEqual(list(clrs_generator(**options)), expected)
        options = _OPTIONS | {"exclude": chats}
        streamed = datasets.IterableDataset.from_generator(clrs_generator, gen_kwargs=options)
        self.assertEqual(list(streamed), expected)

    def test_endless(self):
        options = _OPTIONS | {"num_samples": None}
        dataset = datasets.IterableDataset.from_generator(clrs_generator, gen_kwargs=options)
        self.assertEqual(list(itertools.islice(dataset, 20)), list(clrs_generator(**_OPTIONS)))

    @parameterized.parameters("text.jsonl", "text.jsonl.gz")
    def test_reads_our_files(self, name):
        folder = temporary.folder(self)
        line = "text minimum --lengths 4 5 --count 20 --hints --out"
        self.assertEqual(_cli.main([*line.split(), path := str(folder / name)]), 0)
        dataset = datasets.load_dataset("json", data_files=path, cache_dir=str(folder / "cache"))
        self.assertEqual(dataset["train"].to_list(), list(clrs_generator(**_OPTIONS)))
