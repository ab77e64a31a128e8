"""Streams of batches: the `Loader`, chunks, and the small `Dataset`."""

from clrs_data._loading._batching import as_column
from clrs_data._loading._chunkify import chunkify, chunks_of
from clrs_data._loading._config_file import read_config
from clrs_data._loading._dataset import Dataset, known_size, sized_dataset
from clrs_data._loading._loader import Loader
from clrs_data._loading._pyg_dataset import PygDataset
from clrs_data._loading._random_access import RandomAccess, TaskSource
from clrs_data._loading._recipe import training_options, training_tasks
from clrs_data._loading._salsa import (
    SALSA_ALGORITHMS,
    SALSA_SPLITS,
    salsa_batches,
    salsa_split,
    salsa_task,
)
from clrs_data._loading._sketch import sketch_digest, sketch_of
from clrs_data._loading._split import TRAINING_STREAM, Reader, Split
