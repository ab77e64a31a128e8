"""Users' paths, the files that they give us, and the files that we write for them."""

from clrs_data._files._input import distinct_keys, read_problems, read_text
from clrs_data._files._output import copy_permissions, output_file, sync_folder
from clrs_data._files._paths import descriptor_named, local_path
from clrs_data._files._shards import (
    MOST_SHARDS,
    Outcome,
    ShardedFolder,
    Share,
    missing_shards,
    require_executor,
)
