"""The samples and batches of a stored split."""

import functools
import itertools
import math
from collections.abc import Iterable, Iterator
from typing import TypeVar

import numpy as np

from clrs_data._batches import LENGTHS, Flat, flat
from clrs_data._loading import Dataset, sized_dataset
from clrs_data._storage import _order
from clrs_data._storage.metadata import Shard, Stored, damaged, unchanged
from clrs_data.records import TFRecordDataset, parse_example
from clrs_data.samplers.algorithms import registry
from clrs_data.samplers.runtime import aligned, memory
from clrs_data.specs import Feedback, Spec, Stage

Item = TypeVar("Item")

CACHE_BYTES = 2**28  # A split up to this size is decoded once and kept, as TFDS keeps it.
_VALUE_BYTES = 4


def spec_of(stored: Stored, algorithm: str) -> Spec:
    """The probes that are stored, in spec order. An older folder may lack hints."""
    spec = stored.spec or registry.lookup(algorithm).spec
    keys = flat.keys_of(spec)
    if unknown := stored.shapes.keys() - {*keys, LENGTHS}:
        raise damaged(stored.folder, f"{algorithm} has no probes {sorted(unknown)}")
    needed = {key for key, name in keys.items() if spec[name][0] != Stage.HINT} | {LENGTHS}
    if missing := needed - stored.shapes.keys():
        raise damaged(stored.folder, f"it lacks {sorted(missing)}")
    if stored.shapes[LENGTHS]:
        raise damaged(stored.folder, f"{LENGTHS!r} is not a scalar")
    if len({shape[0] for key, shape in stored.shapes.items() if flat.is_hint(key)}) > 1:
        raise damaged(stored.folder, "its hints differ in their number of rows")
    return {name: spec[name] for key, name in keys.items() if key in stored.shapes}


def by_name(spec: Spec) -> Spec:
    """The order in which dm-clrs delivers stored probes."""
    return dict(sorted(spec.items()))


def in_reading_order(stored: Stored, shards: Iterable[Iterable[Item]]) -> Iterator[Item]:
    return (_order.interleave if stored.interleaved else itertools.chain.from_iterable)(shards)


def shard_samples(stored: Stored, shard: Shard) -> Iterator[Flat]:
    records = iter(TFRecordDataset(shard.path))
    with unchanged(stored, shard):  # Once the file is open, a rename no longer affects it.
        records = itertools.chain(list(itertools.islice(records, 1)), records)
    for number in range(shard.length):
        record = next(records, None)
        # Looking past the last record first, since a reader may stop as soon as it has that one.
        if record is None or (number == shard.length - 1 and next(records, None) is not None):
            raise miscounted(shard)
        yield decode(stored, shard, record)


def miscounted(shard: Shard) -> ValueError:
    return damaged(shard.path, f"it does not hold the {shard.length} records that are declared")


def decode(stored: Stored, shard: Shard, record: bytes) -> Flat:
    """One sample, in the dtypes that it is stored in."""
    try:
        features = parse_example(record)
    except ValueError:
        raise damaged(shard.path, "a record is not a tf.train.Example") from None
    for key, shape in stored.shapes.items():
        values = features.get(key)
        if values is None or values.size != math.prod(shape) or values.dtype.kind == "O":
            raise damaged(shard.path, f"a record's {key!r} is not numbers of shape {shape}")
    return {key: features[key].reshape(shape) for key, shape in stored.shapes.items()}


def require_batch(stored: Stored, batch_size: int) -> None:
    memory.require(
        batch_size * stored.values_per_sample * _VALUE_BYTES,
        f"A batch of {batch_size} from {stored.folder}",
        "Use a smaller batch",
    )


def endless_batches(stored: Stored, spec: Spec, batch_size: int) -> Dataset:
    """The samples again and again, in batches that wrap round."""
    require_batch(stored, batch_size)
    fits = stored.num_samples * stored.values_per_sample * _VALUE_BYTES <= CACHE_BYTES
    batches = _from_memory if fits else _from_disk
    return sized_dataset(functools.partial(batches, stored, by_name(spec), batch_size), math.inf)


def _from_disk(stored: Stored, spec: Spec, batch_size: int) -> Iterator[Feedback]:
    samples = itertools.chain.from_iterable(map(_one_pass, itertools.repeat(stored)))
    while True:
        yield flat.unflatten(_stack(stored, spec, samples, batch_size), spec)


def _from_memory(stored: Stored, spec: Spec, batch_size: int) -> Iterator[Feedback]:
    whole = _stack(stored, spec, _one_pass(stored), stored.num_samples)
    for start in itertools.count(0, batch_size):
        numbers = np.arange(start, start + batch_size) % stored.num_samples
        batch = _empty_batch(stored, spec, batch_size)
        for key, column in batch.items():
            axis = int(flat.is_hint(key))  # Swapped back, both arrays are contiguous.
            whole[key].swapaxes(0, axis).take(numbers, axis, column.swapaxes(0, axis), "clip")
        yield flat.unflatten(batch, spec)


def _one_pass(stored: Stored) -> Iterator[Flat]:
    return in_reading_order(stored, (shard_samples(stored, shard) for shard in stored.shards))


def _stack(stored: Stored, spec: Spec, samples: Iterator[Flat], count: int) -> Flat:
    batch = _empty_batch(stored, spec, count)
    for lane, sample in enumerate(itertools.islice(samples, count)):
        for key, column in batch.items():
            column[lane] = sample[key]
    return batch


def _empty_batch(stored: Stored, spec: Spec, count: int) -> Flat:
    """Columns `[count, ...]`, laid out as Feedback needs them: hints are time-major in memory."""
    batch = {}
    for key, dtype in flat.dtypes_of(spec).items():
        shape = stored.shapes[key]
        if flat.is_hint(key):
            batch[key] = aligned((shape[0], count, *shape[1:]), dtype).swapaxes(0, 1)
        else:
            batch[key] = aligned((count, *shape), dtype)
    return batch
