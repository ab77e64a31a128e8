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
from clrs_data.specs import Feedback, Spec

Item = TypeVar("Item")

CACHE_BYTES = 2**28  # A split up to this size is decoded once and kept, as TFDS keeps it.
_VALUE_BYTES = 4


def spec_of(stored: Stored, algorithm: str) -> Spec:
    """The probes that are stored, in spec order. An older folder may lack hints."""
    spec = stored.spec or registry.lookup(algorithm).spec
    keys = flat.keys_of(spec)
    unknown = stored.shapes.keys() - {*keys, LENGTHS}
    if unknown:
        raise damaged(stored.folder, f"{algorithm} has no probes {sorted(unknown)}")
    needed = {key for key in keys if not flat.is_hint(key)} | {LENGTHS}
    missing = needed - stored.shapes.keys()
    if missing:
        raise damaged(stored.folder, f"it lacks {sorted(missing)}")
    if stored.shapes[LENGTHS]:
        raise damaged(stored.folder, f"{LENGTHS!r} is not a scalar")
    if len({shape[0] for key, shape in stored.shapes.items() if flat.is_hint(key)}) > 1:
        raise damaged(stored.folder, "its hints differ in their number of rows")
    return {name: spec[name] for key, name in keys.items() if key in stored.shapes}


def by_name(spec: Spec) -> Spec:
    """The spec sorted by name, which is the order in which dm-clrs delivers stored probes."""
    return dict(sorted(spec.items()))


def in_reading_order(stored: Stored, shards: Iterable[Iterable[Item]]) -> Iterator[Item]:
    """The items of all shards, in the order in which TFDS reads this split."""
    if stored.interleaved:
        return _order.interleave(shards)
    return itertools.chain.from_iterable(shards)


def shard_samples(stored: Stored, shard: Shard) -> Iterator[Flat]:
    """A shard's samples, which must be as many as the metadata declares."""
    records = iter(TFRecordDataset(shard.path))
    with unchanged(stored, shard):  # Once the file is open, a rename does not affect it.
        record = next(records, None)
    for number in range(shard.length):
        if number > 0:
            record = next(records, None)
        if record is None:
            raise miscounted(shard)
        # A reader may stop as soon as it has the last sample, so look for a surplus before that.
        if number == shard.length - 1 and next(records, None) is not None:
            raise miscounted(shard)
        yield decode(stored, shard, record)


def miscounted(shard: Shard) -> ValueError:
    """The error for a shard with too few or too many records."""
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
    """Refuses a batch that would pass the memory limit."""
    memory.require(
        batch_size * stored.values_per_sample * _VALUE_BYTES,
        f"A batch of {batch_size} from {stored.folder}",
        "Use a smaller batch",
    )


def endless_batches(stored: Stored, spec: Spec, batch_size: int) -> Dataset[Feedback]:
    """The samples again and again, in batches that wrap round."""
    require_batch(stored, batch_size)
    fits = stored.num_samples * stored.values_per_sample * _VALUE_BYTES <= CACHE_BYTES
    batches = _batches_from_memory if fits else _batches_from_disk
    return sized_dataset(functools.partial(batches, stored, by_name(spec), batch_size), math.inf)


def _batches_from_disk(stored: Stored, spec: Spec, batch_size: int) -> Iterator[Feedback]:
    samples = itertools.chain.from_iterable(map(_one_pass, itertools.repeat(stored)))
    while True:
        yield flat.unflatten(_stack(stored, spec, samples, batch_size), spec)


def _batches_from_memory(stored: Stored, spec: Spec, batch_size: int) -> Iterator[Feedback]:
    whole = _stack(stored, spec, _one_pass(stored), stored.num_samples)
    for start in itertools.count(0, batch_size):
        numbers = np.arange(start, start + batch_size) % stored.num_samples
        batch = _empty_batch(stored, spec, batch_size)
        for key, column in batch.items():
            # Hints are time-major in memory. Seen that way, both arrays are contiguous.
            axis = 1 if flat.is_hint(key) else 0
            source = whole[key].swapaxes(0, axis)
            source.take(numbers, axis, out=column.swapaxes(0, axis), mode="clip")
        yield flat.unflatten(batch, spec)


def _one_pass(stored: Stored) -> Iterator[Flat]:
    """Each sample of the split once, in reading order."""
    return in_reading_order(stored, (shard_samples(stored, shard) for shard in stored.shards))


def _stack(stored: Stored, spec: Spec, samples: Iterator[Flat], count: int) -> Flat:
    """The next `count` samples as one batch."""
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
