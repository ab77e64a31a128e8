"""Users' paths and files."""

from clrs_data._files._output import copy_permissions, output_file, sync_folder
from clrs_data._files._paths import descriptor_named, local_path
from clrs_data._files._problems import distinct_keys, read_problems, read_text
