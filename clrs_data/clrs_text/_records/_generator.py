"""Seeded records, generated a batch at a time."""

import itertools
import math
import random
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from clrs_data.clrs_text._printing import format_batch, text_form_of
from clrs_data.clrs_text._records._excluding import Exclusion, Record
from clrs_data.samplers.algorithms import registry
from clrs_data.samplers.engine import (
    Algorithm,
    Machine,
    Runner,
    SizedProblem,
    abstract_problem,
    sizes_of,
)
from clrs_data.samplers.random import Distribution, SeededRandom, draw_seeded
from clrs_data.samplers.runtime import bucket, checks, exact_arithmetic, require_unforked, to_host

_PATIENCE = 10_000
_LARGEST_BATCH = 256
_BATCH_BYTES = 2**22
_ROWS_PER_NODE = 8  # Enough for most trajectories.
_PRINTING_COST = 8  # Indices, words and text take about this many times a probe's own bytes.


def clrs_generator(
    algos_and_lengths: Mapping[str, Iterable[int]],
    num_samples: int | None = None,
    use_hints: bool = False,
    seed: int | None = 0,
    num_decimals_in_float: int | None = 3,
    *,
    exclude: Iterable[str | Mapping[str, Any]] = (),
    short_floats: bool = False,
) -> Iterator[dict[str, Any]]:
    """The records that dm-clrs 2.0.3's generator gives for the same arguments.

    Args:
      algos_and_lengths: Such as `{"bfs": [4, 8]}`. Each record picks one algorithm and length,
        and all such pairs are equally likely.
      num_samples: How many records, or `None` for no end.
      use_hints: Whether answers show the steps.
      seed: Decides both the picks and the problems.
      num_decimals_in_float: How many decimals float inputs keep. `None` or 0 keeps all.
      exclude: Records or questions, whose problems are skipped. Once hardly any other is left, a
        ValueError says so.
      short_floats: Whether to print three significant digits, as dm-clrs did until 2025. It had
        no truncation then, so pass `num_decimals_in_float=None` too.

    Returns:
      An iterator of dicts with `text`, `question`, `answer`, `algo_name`, `length` and `use_hints`.
      `text` is the question followed by the answer.
    """
    options = num_samples, use_hints, seed, num_decimals_in_float
    return generated(algos_and_lengths, *options, Exclusion(exclude), short_floats)


def generated(
    algos_and_lengths: Mapping[str, Iterable[int]],
    num_samples: int | None,
    use_hints: bool,
    seed: int | None,
    decimals: int | None,
    excluded: Exclusion,
    short_floats: bool = False,
) -> Iterator[Record]:
    require_unforked()
    pairs, decimals = checked_pairs(algos_and_lengths), checked_decimals(decimals)
    batch_size = _LARGEST_BATCH
    if num_samples is not None:
        num_samples = checks.integer("num_samples", num_samples, 0, 2**63 - 1)
    if num_samples is not None and not excluded:
        batch_size = min(batch_size, bucket(num_samples // len(pairs) + 1))
    if seed is not None:
        seed = checks.seed(seed)
    streams = [
        excluded.others(
            _records(
                algorithm,
                algorithm.distribution(length),
                length,
                use_hints,
                SeededRandom(seed, decimals),
                batch_size,
                short_floats,
            ),
            _PATIENCE,
        )
        for algorithm, length in pairs
    ]
    pick = random.Random(seed).choice
    turns = itertools.count() if num_samples is None else range(num_samples)
    return (next(pick(streams)) for _ in turns)


def checked_decimals(decimals: int | None) -> int | None:
    return None if decimals is None else checks.integer("num_decimals_in_float", decimals, -12, 100)


def checked_pairs(algos_and_lengths: Mapping[str, Iterable[int]]) -> list[tuple[Algorithm, int]]:
    if not isinstance(algos_and_lengths, Mapping) or not all(
        isinstance(lengths, Iterable) for lengths in algos_and_lengths.values()
    ):
        raise TypeError(
            "algos_and_lengths must map names to lists of lengths, such as {'bfs': [4, 8]}, "
            f"got {algos_and_lengths!r}."
        )
    pairs = [
        (registry.lookup(name), checks.integer(f"{name}'s length", length, 1))
        for name, lengths in algos_and_lengths.items()
        for length in lengths
    ]
    if not pairs:
        raise ValueError("algos_and_lengths is empty. Give at least one algorithm and length.")
    return pairs


class Printer:
    """Solves problems of one algorithm and size, and gives their records."""

    def __init__(
        self, algorithm: Algorithm, distribution: Distribution, length: int, use_hints: bool
    ) -> None:
        use_hints = checks.flag("use_hints", use_hints)
        self._fields = {"algo_name": algorithm.name, "length": length, "use_hints": use_hints}
        self._layout = layout = text_form_of(algorithm, use_hints)
        n = distribution.num_nodes
        machine = Machine(algorithm, n, printed=frozenset([*layout.inputs, *layout.trace]))
        with exact_arithmetic():
            sizes = sizes_of(machine, SizedProblem(abstract_problem(distribution)))
        rows = min(machine.max_steps, _ROWS_PER_NODE * n) if layout.trace else 0
        self.largest_batch = max(1, _BATCH_BYTES // sizes.of_batch(1, rows))
        as_text = sizes._replace(
            inputs_and_outputs=_PRINTING_COST * sizes.inputs_and_outputs,
            row=_PRINTING_COST * sizes.row,
        )
        self._runner = Runner(as_text, "Use a smaller length" + " or no hints" * bool(rows))
        self._runner.require(1, 0)
        if rows:
            self._runner.require_plausible()

    def records(self, problems: Any, short_floats: bool = False) -> list[Record]:
        batch = self._runner.run(problems, most=math.inf if self._layout.trace else 0)
        return [
            {"text": question + answer, "question": question, "answer": answer, **self._fields}
            for question, answer in format_batch(self._layout, to_host(batch), short_floats)
        ]


def _records(
    algorithm: Algorithm,
    distribution: Distribution,
    length: int,
    use_hints: bool,
    source: SeededRandom,
    batch_size: int,
    short_floats: bool,
) -> Iterator[Record]:
    """One algorithm and length's endless records. They do not depend on the batch size."""
    printer = Printer(algorithm, distribution, length, use_hints)

    def drawn() -> Any:
        with exact_arithmetic():  # Left before yielding: the caller's code must not run under it.
            return draw_seeded(distribution, source, min(batch_size, printer.largest_batch))

    while True:
        yield from printer.records(drawn(), short_floats)
