"""Users' paths and files."""

from clrs_data._files._graphs import FORMATS, is_graph, read_graph
from clrs_data._files._listing import Choices, Needs
from clrs_data._files._output import copy_permissions, output_file, sync_folder
from clrs_data._files._paths import descriptor_named, local_path
from clrs_data._files._problems import read_problems, read_text
