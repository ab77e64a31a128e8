"""The training loop: whole or chunked, with validation and a checkpoint."""

import dataclasses
import functools
import pathlib
import time
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
import tqdm
from jax import Array

import clrs_data as cd
from clrs_data import supervision
from network.layers import Params
from network.model import SHARED, Model
from network.processors import PROCESSORS

_VALIDATION_SAMPLES = 256
_ADAM, _CLIP = optax.scale_by_adam(), optax.clip_by_global_norm(1.0)


def _setting(default: Any, help: str) -> Any:
    return dataclasses.field(default=default, metadata={"help": help})


@dataclasses.dataclass(frozen=True)
class Settings:
    steps: int = _setting(2000, "updates, over all algorithms")
    seed: int = _setting(0, "of the parameters and the data")
    processor: str = _setting("triplet_gmpnn", f"one of {', '.join(PROCESSORS)}")
    width: int = _setting(32, "of every layer")
    batch_size: int = _setting(32, "trajectories, or lanes of a chunk")
    learning_rate: float = _setting(5e-3, "Adam's")
    decay: bool = _setting(True, "lower the learning rate along a cosine")
    mode: str = _setting("soft", "how hints are fed back: soft, hard or none")
    teacher_forcing: float = _setting(0.0, "the chance that a step sees the true hints")
    chunk_length: int = _setting(0, "rows in a chunk, or 0 for whole trajectories")
    uncut: float = _setting(0.99, "the share of whole trajectories that get all their rows")
    mixed: bool = _setting(True, "pad a name's five sizes to one, which compiles once")
    validate_every: int = _setting(250, "steps between validations, and between checkpoints")

    @property
    def model(self) -> Model:
        return Model(PROCESSORS[self.processor], self.width, self.mode)


def train(
    tasks: Sequence[cd.Task], settings: Settings, checkpoint: pathlib.Path | None = None
) -> Params:
    """The parameters that did best in validation. Each algorithm gets as many steps."""
    loader, validate = _loader(tasks, settings), _validation(tasks, settings)
    state, first = initial_state(tasks, settings), 0
    if checkpoint:
        from network.checkpoints import Checkpoints

        saved = Checkpoints(checkpoint, dataclasses.asdict(settings))
        first, state = saved.restore(state, loader)
    rates = optax.cosine_decay_schedule(settings.learning_rate, settings.steps, not settings.decay)
    compiled, rows, seconds = set(), 0, 0.0
    for number in (progress := tqdm.trange(first, settings.steps, desc="training", disable=None)):
        start, (task, batch) = time.perf_counter(), next(loader)
        parts = {part: state["parts"][part] for part in (SHARED, task.name)}
        carry = state["carries"].get(stream := str(tasks.index(task)))
        parts, carry, loss = update(settings, task, parts, carry, batch, number, rates(number))
        state["parts"] |= parts
        if settings.chunk_length:
            state["carries"][stream] = carry
        if not np.isfinite(loss):
            raise FloatingPointError(f"Step {number} has the loss {loss}. Lower the learning rate.")
        if task in compiled:
            rows, seconds = rows + _live_rows(batch), seconds + time.perf_counter() - start
        compiled.add(task)
        if (number + 1) % settings.validate_every == 0 or number + 1 == settings.steps:
            params = {name: part["params"] for name, part in state["parts"].items()}
            if (score := validate(params)) >= state["best score"]:
                state |= {"best": params, "best score": score}
            speed = f"{rows / seconds:.0f}" if seconds else "no count of"
            progress.write(f"step {number + 1}: validation {score:.4f}, {speed} live rows a second")
            if checkpoint:
                saved.save(number + 1, state, loader)
    return state["best"]


@functools.partial(jax.jit, static_argnames="settings")
def update(
    settings: Settings,
    task: cd.Task,
    parts: dict[str, Any],
    carry: Any,
    batch: cd.Feedback,
    number: int,
    rate: float,
) -> tuple[dict[str, Any], Any, Array]:
    """Each part has its own moments, so that an algorithm's rest while the others train."""
    key = jax.random.fold_in(_keys(settings)[1], number)

    def loss(params: Params) -> tuple[Array, Any]:
        logits, after = settings.model.unroll(
            params, task, batch, carry=carry, teacher_forcing=settings.teacher_forcing, key=key
        )
        return jnp.stack(list(supervision.losses(batch, logits).values())).sum(), after

    params = {name: part["params"] for name, part in parts.items()}
    (value, carry), gradients = jax.value_and_grad(loss, has_aux=True)(params)
    updated = {}
    for name, own in _CLIP.update(gradients, _CLIP.init(params))[0].items():
        direction, moments = _ADAM.update(own, parts[name]["moments"])
        moved = jax.tree.map(lambda x, by: x - rate * by, params[name], direction)
        updated[name] = {"params": moved, "moments": moments}
    return updated, carry, value


def _keys(settings: Settings) -> Array:
    """For the parameters and for noise. The loader folds in the tasks' numbers, from 0."""
    return jax.random.split(jax.random.fold_in(jax.random.key(settings.seed), 2**31 - 1))


def _loader(tasks: Sequence[cd.Task], settings: Settings) -> cd.Loader:
    names = [task.name for task in tasks]
    rows = None if settings.chunk_length else [x.estimate_steps(settings.uncut) for x in tasks]
    return cd.Loader(
        tasks,
        settings.batch_size,
        settings.seed,
        settings.chunk_length or None,
        max_steps=rows,
        weights=[1 / names.count(name) for name in names],
    )


def initial_state(tasks: Sequence[cd.Task], settings: Settings) -> dict[str, Any]:
    params = jax.jit(settings.model.init)(_keys(settings)[0], tuple(tasks))

    def carry(task: cd.Task) -> Any:
        """Any values will do, since a stream begins with first rows."""
        shapes = jax.eval_shape(
            lambda key: settings.model.unroll(params, task, task.sample(key, settings.batch_size)),
            jax.random.key(0),
        )
        return jax.tree.map(jnp.zeros_like, shapes[1])

    return {
        "parts": {name: {"params": x, "moments": _ADAM.init(x)} for name, x in params.items()},
        "carries": {str(i): carry(task) for i, task in enumerate(tasks) if settings.chunk_length},
        "best": params,
        "best score": -np.inf,
    }


def _validation(tasks: Sequence[cd.Task], settings: Settings) -> Callable[[Params], float]:
    """The mean score at each algorithm's largest training size."""
    largest = {task.name: task for task in sorted(tasks, key=lambda task: task.num_nodes)}
    batches = {}
    for task in largest.values():
        task = task.replace(length=task.length[-1]) if isinstance(task.length, tuple) else task
        (split,) = cd.suites.sweep(task, _VALIDATION_SAMPLES, settings.seed).values()
        batches[task] = list(split.batches(32, max_steps=1))

    @jax.jit
    def scores(params: Params, task: cd.Task, batch: cd.Feedback) -> cd.Scores:
        return cd.Scores.of(batch, settings.model.predict(params, task, batch))

    def score(params: Params, task: cd.Task) -> float:
        total = functools.reduce(
            cd.Scores.__add__, (scores(params, task, x) for x in batches[task])
        )
        is_an_error = any(x.type_ == cd.Type.SCALAR for x in batches[task][0].outputs)
        return total.result()["score"] * (-1 if is_an_error else 1)

    return lambda params: float(np.mean([score(params, task) for task in batches]))


def _live_rows(batch: cd.Feedback) -> int:
    if isinstance(batch.features, cd.FeaturesChunked):
        return batch.features.is_first.size
    return int(np.sum(batch.features.live_rows))
