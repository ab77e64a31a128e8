"""Reshaping a batch: taking it apart, padding it and joining it to others."""

from clrs_data._batches import flat
from clrs_data._batches._batch import Batch
from clrs_data._batches._dense import to_dense
from clrs_data._batches._frames import (
    Frame,
    per_sample,
    probes_of,
    require_indices_fit,
    require_pointers_fit,
    supervised_rows,
    where_entries,
    without_hints,
)
from clrs_data._batches._joining import concatenate
from clrs_data._batches._linked_lists import in_list_order, pointers_to_order
from clrs_data._batches._meshes import batch_program, lanes_of, on_own_mesh, split_as
from clrs_data._batches._padding import dense_sample_of, pad, sample_of, unpad
from clrs_data._batches._recognising import algorithms_fitting, named_algorithm, possible_probes
from clrs_data._batches.flat import LENGTHS, Flat, is_hint
