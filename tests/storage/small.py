"""Small splits that share their compiled programs, and ways to edit their folders."""

import contextlib
import functools
import json
import pathlib
import shutil

import jax
import numpy as np

from clrs_data import Feedback, build_sampler
from clrs_data._storage import metadata, save_dataset
from tests import temporary

NAME, LENGTH, COUNT = "bellman_ford", 4, 40
STORED = pathlib.Path(__file__).parents[1] / "stored" / "folder_v1"


def save(root, **changes):
    return save_dataset(root, NAME, "val", **{"length": LENGTH, "num_samples": COUNT} | changes)


@functools.cache
def pool():
    return build_sampler(NAME, COUNT, LENGTH, seed=2)[0].next()


def picked(feedback, numbers):
    """These samples of a batch, with probes sorted by name."""
    numbers = np.asarray(numbers)

    def pick(probes, axis):
        probes = tuple(sorted(probes, key=lambda probe: probe.name))
        return jax.tree.map(lambda data: np.asarray(data).take(numbers, axis), probes)

    (inputs, hints, lengths), outputs = feedback
    features = pick(inputs, 0), pick(hints, 1), np.asarray(lengths)[numbers]
    return Feedback(feedback.features._make(features), pick(outputs, 0))


def copy_of_stored(test):
    """A root that may be edited, and the folder of its one split."""
    root = shutil.copytree(STORED, temporary.folder(test) / "root")
    return root, metadata.split_folder(root, NAME, "val")


@contextlib.contextmanager
def edited(path):
    document = json.loads(path.read_text())
    yield document
    path.write_text(json.dumps(document))


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}
