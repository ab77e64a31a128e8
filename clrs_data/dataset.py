"""Stored splits. It offers the names of dm-clrs's module of the same name."""

from clrs_data._loading import chunkify
from clrs_data._storage import (
    create_chunked_dataset,
    create_dataset,
    get_clrs_folder,
    get_dataset_gcp_url,
)

__all__ = [
    "chunkify",
    "create_chunked_dataset",
    "create_dataset",
    "get_clrs_folder",
    "get_dataset_gcp_url",
]
