"""Scores a plain baseline for bfs. Run: python examples/baseline.py examples/baseline.yaml"""

import pathlib
import sys

import jax.numpy as jnp
import yaml
from jax import Array

import clrs_data as cd


def predict(task: cd.Task, batch: cd.Feedback) -> dict[str, Array]:
    """A node's parent is the source if that is itself or a neighbour, else its first neighbour."""
    is_neighbour = batch.probe("A").data * (1 - jnp.eye(task.num_nodes)[None])
    is_adjacent_source = batch.probe("adj").data * batch.probe("s").data[:, None]
    return {"pi": jnp.argmax(is_neighbour + 2 * is_adjacent_source, axis=-1)}


config = yaml.safe_load(pathlib.Path(sys.argv[1]).read_bytes())
suite = cd.suites.sweep(cd.Task.from_config(config["task"]), **config["suite"])
report = cd.suites.run(predict, suite)
print(report)
report.save("scores.md")
report.plot("scores.png")
