"""dm-clrs's stream of records for a seed, generated a batch at a time."""

import itertools
import random
from collections.abc import Iterable, Iterator, Mapping

from clrs_data.clrs_text._records._excluding import Excludable, Exclusion, Record
from clrs_data.clrs_text._records._printer import LARGEST_BATCH, Printer
from clrs_data.samplers.algorithms import registry
from clrs_data.samplers.engine import Algorithm
from clrs_data.samplers.random import Distribution, SeededRandom, draw_seeded
from clrs_data.samplers.runtime import bucket, checks, exact_arithmetic, require_unforked
from clrs_data.samplers.sources import is_mapping


def clrs_generator(
    algos_and_lengths: Mapping[str, Iterable[int]],
    num_samples: int | None = None,
    use_hints: bool = False,
    seed: int | None = 0,
    num_decimals_in_float: int | None = 3,
    *,
    exclude: Iterable[Excludable] = (),
    short_floats: bool = False,
) -> Iterator[Record]:
    """The records that dm-clrs 2.0.3's generator gives for the same arguments.

    The text is the same byte for byte, except that tied values are always taken lowest index first.
    dm-clrs's order of ties depends on the CPU.

    Args:
      algos_and_lengths: Such as `{"bfs": [4, 8]}`, or a `ConfigDict` of that. Each record picks
        one algorithm and length, and all such pairs are equally likely.
      num_samples: How many records, or `None` for no end.
      use_hints: Whether answers show the steps.
      seed: Decides both the picks and the problems. No global generator is touched.
      num_decimals_in_float: How many decimals float inputs keep. `None` or 0 keeps all. As in
        dm-clrs, a weight that is too light for them becomes 0, which is no edge.
      exclude: Records, questions or prompts, whose problems are skipped however their floats are
        printed. Once hardly any other problem is left, a ValueError says so. An item with no
        question is refused, and so is a used-up iterator. In the `gen_kwargs` of Hugging Face's
        `Dataset.from_generator` it is a tuple or a `Dataset`, since a list there means shards.
      short_floats: Whether to print three significant digits, as dm-clrs did until 2025. It had
        no truncation then, so pass `num_decimals_in_float=None` too.

    Returns:
      An iterator of dicts with `text`, `question`, `answer`, `algo_name`, `length` and `use_hints`.
      `text` is the question followed by the answer.
    """
    return seeded_records(
        algos_and_lengths,
        num_samples,
        use_hints,
        seed,
        num_decimals_in_float,
        Exclusion(exclude),
        short_floats,
    )


def seeded_records(
    algos_and_lengths: Mapping[str, Iterable[int]],
    num_samples: int | None,
    use_hints: bool,
    seed: int | None,
    decimals: int | None,
    excluded: Exclusion,
    short_floats: bool,
) -> Iterator[Record]:
    """The records of `clrs_generator`, for callers that use one `Exclusion` many times."""
    require_unforked()
    pairs = checked_pairs(algos_and_lengths)
    short_floats = checks.flag("short_floats", short_floats)
    if decimals is not None:
        decimals = checks.integer("num_decimals_in_float", decimals, -12, 100)
    if num_samples is not None:
        num_samples = checks.integer("num_samples", num_samples, 0, 2**63 - 1)
    if seed is not None:
        seed = checks.seed(seed)

    batch_size = LARGEST_BATCH
    if num_samples is not None and not excluded:
        batch_size = min(batch_size, bucket(num_samples // len(pairs) + 1))

    def endless_batches(
        algorithm: Algorithm, distribution: Distribution, length: int
    ) -> Iterator[list[Record]]:
        """One algorithm and length's records, which do not depend on the batch size."""
        printer = Printer(algorithm, distribution, length, use_hints)
        source = SeededRandom(seed, decimals)
        while True:
            # The context ends before the yield, since the caller's code must not run under it.
            with exact_arithmetic():
                problems = draw_seeded(distribution, source, min(batch_size, printer.largest_batch))
            yield printer.records(problems, short_floats=short_floats)

    streams = []
    for algorithm, length in pairs:
        batches = endless_batches(algorithm, algorithm.distribution(length), length)
        streams.append(excluded.filter(batches, decimals, short_floats))
    pick = random.Random(seed).choice
    turns = itertools.count() if num_samples is None else range(num_samples)
    return (next(pick(streams)) for _ in turns)


def checked_pairs(algos_and_lengths: Mapping[str, Iterable[int]]) -> list[tuple[Algorithm, int]]:
    """Each algorithm with each of its lengths, in the order given."""
    is_well_formed = is_mapping(algos_and_lengths) and all(
        isinstance(lengths, Iterable) for _, lengths in algos_and_lengths.items()
    )
    if not is_well_formed:
        raise TypeError(
            "algos_and_lengths must map names to lists of lengths, such as {'bfs': [4, 8]}, "
            f"got {algos_and_lengths!r}."
        )
    if any(is_mapping(lengths) for _, lengths in algos_and_lengths.items()):
        raise TypeError(
            f"algos_and_lengths takes lists of lengths, got {algos_and_lengths!r}. To weight "
            "lengths, pass tasks to TextDataset, such as make('bfs', {4: 1, 8: 3})."
        )
    pairs = [
        (registry.lookup(name), checks.integer(f"{name}'s length", length, 1))
        for name, lengths in algos_and_lengths.items()
        for length in lengths
    ]
    if not pairs:
        raise ValueError("algos_and_lengths is empty. Give at least one algorithm and length.")
    return pairs
