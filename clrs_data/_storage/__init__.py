"""The benchmark's splits, and the TensorFlow Datasets (TFDS) folders that dm-clrs reads."""

from clrs_data._storage import metadata, reading, writing
from clrs_data._storage._folder_source import FolderSource
from clrs_data._storage._opening import (
    create_chunked_dataset,
    create_dataset,
    get_clrs_folder,
    get_dataset_gcp_url,
)
from clrs_data._storage._saving import save_dataset
from clrs_data._storage._sharding import ShardedSplit
from clrs_data._storage._splits import SeededSplit, benchmark_batches, benchmark_split
from clrs_data._storage.metadata import DATASET, INFO_FILE, VERSION, Stored
