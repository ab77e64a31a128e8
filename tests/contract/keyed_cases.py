"""The keyed data whose digests are stored."""

import json

import jax
import numpy as np

import clrs_data as cd
from tests.child import ROOT

BATCH, LENGTH, LENGTHS = 8, 7, (4, 7, 9)
FIXED, MIXED = (
    json.loads((ROOT / f"tests/stored/{kind}_digests.json").read_text())
    for kind in ("keyed", "mixed")
)


def key():
    return jax.random.fold_in(jax.random.key(7), 0)


def fixed_task(name):
    """A task whose trajectories vary in length as much as the algorithm allows."""
    known = cd.make(name, LENGTH).options
    options = {"p": (0.2, 0.5, 0.9), "length_needle": -3, "chars": 2}
    return cd.make(name, LENGTH, **{option: x for option, x in options.items() if option in known})


def mixed_task(name):
    task = fixed_task(name)
    return task.replace(length=(7, 8, 9) if "length_needle" in task.options else LENGTHS)


def mixed_sample(name):
    task = mixed_task(name)
    return task.sample(key(), BATCH, length=np.resize(task.length, BATCH))
