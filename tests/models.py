"""A small step for any task, in which every input, hint and link moves every logit."""

import functools
import zlib

import jax
import jax.numpy as jnp
import numpy as np

import clrs_data as cd
from clrs_data import supervision

WIDTH = 4


def small_task(name):
    return cd.training_tasks(name, lengths=(9, 10) if "matcher" in name else (4, 5), mixed=True)[0]


def project(values, name, width=WIDTH):
    rng = np.random.default_rng(zlib.crc32(name.encode()))
    return values @ rng.normal(size=(values.shape[-1], width)).astype(np.float32)


def start(batch):
    nodes = jax.eval_shape(supervision.view, batch).node_mask
    return np.full((*nodes.shape, WIDTH), 0.5, np.float32)


def step_for(batch, scale=1.0):
    """It ignores padding, and takes dense and sparse batches alike."""
    probes = (*batch.features.hints, *batch.outputs)
    is_chunk = len(batch.features) == 4
    shapes = supervision.logit_shapes(batch)
    ranks = {p.name: len(shapes[p.name]) - (is_chunk or p not in batch.outputs) for p in probes}
    return functools.partial(step, probes, ranks, scale)


def step(probes, ranks, scale, hidden, view):
    real, links = view.node_mask[..., None], view.links[..., None]
    own = project(view.nodes, "nodes") + project(view.graph, "graph")[:, None] + hidden
    if view.senders is None:
        tails, heads = own[:, :, None], own[:, None]
        edges = jnp.sin(project(view.edges, "edges") + tails - heads / 2)
        received = jnp.sum(edges * links, 1)
    else:
        nodes = np.arange(own.shape[1])[None, None]
        tails, heads = (x[..., None] == nodes for x in (view.senders, view.receivers))
        edges = jnp.sin(project(view.edges, "edges") + tails @ own - heads @ own / 2)
        received = heads.mT @ (edges * links)
    hidden = jnp.where(real, jnp.tanh(scale * own / 4 + received / 8), 0)
    states = {"node": hidden, "edge": edges + links, "graph": hidden.sum(1)}

    def logits(probe):
        state = states[probe.location]
        if probe.type_ == "categorical":
            return project(state, probe.name, probe.data.shape[-1])
        if probe.type_ in ("scalar", "mask", "mask_one"):
            return project(state, probe.name, 1)[..., 0]
        if ranks[probe.name] == 2 and probe.location == "node":
            return project(edges, probe.name, 1)[..., 0]
        return jnp.einsum("b...w,bnw->b...n", project(state, probe.name), hidden)

    return hidden, {probe.name: logits(probe) for probe in probes}


def unrolled(batch, carry=None, scale=1.0, **options):
    return supervision.unroll(step_for(batch, scale), start(batch), batch, carry, **options)


def predict(task, batch, **options):
    return supervision.predictions(batch, unrolled(batch, **options)[0])
