"""The training loop: whole or chunked, with validation and a checkpoint."""

import dataclasses
import functools
import pathlib
import time
from collections.abc import Callable, Sequence
from typing import TypedDict, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
import optax
import tqdm
from jax import Array

import clrs_data as cd
from clrs_data import supervision
from network.model import SHARED, Model, ModelParams, PartParams
from network.processors import PROCESSORS

Value = TypeVar("Value")

_GROUP_SIZE = 8
_VALIDATION_SAMPLES = 256
# On one flat vector these compile to a few kernels, and not to a few for each layer.
_ADAM = optax.flatten(optax.scale_by_adam())
_CLIP = optax.flatten(optax.clip_by_global_norm(1.0))


def _setting(default: Value, help: str) -> Value:
    """A field of `Settings`, with the help for its flag."""
    return dataclasses.field(default=default, metadata={"help": help})


@dataclasses.dataclass(frozen=True)
class Settings:
    """The choices that define a run. Each is a flag of train.py."""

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
    mixed: bool = _setting(False, "pad a name's five sizes to one: quicker to start, slower to run")
    validate_every: int = _setting(250, "steps between validations, and between checkpoints")

    @property
    def model(self) -> Model:
        """The network that these settings describe."""
        return Model(PROCESSORS[self.processor], self.width, self.mode)


class Part(TypedDict):
    """The processor's parameters, or one algorithm's, with their moments in Adam.

    Each part has its own moments, so that an algorithm's stay as they are while the others train.
    """

    params: PartParams
    moments: optax.OptState


State = TypedDict(
    "State",
    {
        "parts": dict[str, Part],
        "carries": dict[str, object],  # Of each chunk stream, by its task's number.
        "best": ModelParams,
        "best score": float,
    },
)
"""All that a checkpoint holds, apart from the loader's state."""


def train(
    tasks: Sequence[cd.Task], settings: Settings, checkpoint: pathlib.Path | None = None
) -> ModelParams:
    """Trains on the tasks, and returns the parameters that did best in validation.

    Each algorithm gets as many steps, however many of the tasks are its own. With a `checkpoint`
    folder, the run is saved there at each validation, and resumes from there.
    """
    loader = _make_loader(tasks, settings)
    validate = _make_validator(tasks, settings)
    final_share = 0 if settings.decay else 1
    schedule = optax.cosine_decay_schedule(settings.learning_rate, settings.steps, final_share)
    state = initial_state(tasks, settings)
    first_step = 0
    if checkpoint:
        from network.checkpoints import Checkpoints  # Only this needs Orbax.

        checkpoints = Checkpoints(checkpoint, dataclasses.asdict(settings))
        first_step, state = checkpoints.restore(state, loader)

    speed = _Speed()
    progress = tqdm.trange(first_step, settings.steps, desc="training", disable=None)
    for step in progress:
        start = time.perf_counter()
        task, batch = next(loader)
        stream = str(tasks.index(task))
        parts = {name: state["parts"][name] for name in (SHARED, task.name)}
        carry = state["carries"].get(stream)
        parts, carry, loss = update(settings, task, parts, carry, batch, step, schedule(step))
        state["parts"] |= parts
        if settings.chunk_length:
            state["carries"][stream] = carry
        if not np.isfinite(loss):
            raise FloatingPointError(f"Step {step} has the loss {loss}. Lower the learning rate.")
        speed.add(task, batch, time.perf_counter() - start)

        steps_done = step + 1
        if steps_done % settings.validate_every == 0 or steps_done == settings.steps:
            params = {name: part["params"] for name, part in state["parts"].items()}
            score = validate(params)
            if score >= state["best score"]:
                state["best"] = params
                state["best score"] = score
            progress.write(f"step {steps_done}: validation {score:.4f}, {speed}")
            if checkpoint:
                checkpoints.save(steps_done, state, loader)
    return state["best"]


def initial_state(tasks: Sequence[cd.Task], settings: Settings) -> State:
    """The state of a run before its first step."""
    params_key, _ = _root_keys(settings)
    params = jax.jit(settings.model.init)(params_key, tuple(tasks))

    parts = {name: Part(params=own, moments=_ADAM.init(own)) for name, own in params.items()}
    carries: dict[str, object] = {}
    if settings.chunk_length:
        for number, task in enumerate(tasks):
            hidden = settings.model.initial_hidden(task, settings.batch_size)
            carries[str(number)] = supervision.initial_carry(hidden, task, settings.mode)
    return {"parts": parts, "carries": carries, "best": params, "best score": -np.inf}


def update(
    settings: Settings,
    task: cd.Task,
    parts: dict[str, Part],
    carry: object,
    batch: cd.Feedback,
    step: int,
    learning_rate: float,
) -> tuple[dict[str, Part], object, Array]:
    """One step of Adam on a batch or a chunk. It returns the new parts, the carry and the loss.

    It is two programs, so that all the sizes of an algorithm share the optimizer's.
    """
    params = {name: part["params"] for name, part in parts.items()}
    (loss, next_carry), gradients = _gradients(settings, task, params, carry, batch, step)
    return _apply_gradients(parts, gradients, learning_rate), next_carry, loss


@functools.partial(jax.jit, static_argnames="settings")
def _gradients(
    settings: Settings,
    task: cd.Task,
    params: ModelParams,
    carry: object,
    batch: cd.Feedback,
    step: int,
) -> tuple[tuple[Array, object], ModelParams]:
    """The loss and the next carry, and the loss's gradient."""
    _, noise_key = _root_keys(settings)
    key = jax.random.fold_in(noise_key, step)
    group_size = None if settings.chunk_length else _group_size(task)

    def loss_and_carry(params: ModelParams) -> tuple[Array, object]:
        logits, next_carry = settings.model.unroll(
            params, task, batch, carry, settings.teacher_forcing, key, group_size
        )
        losses = supervision.losses(batch, logits)
        return jnp.stack(list(losses.values())).sum(), next_carry

    return jax.value_and_grad(loss_and_carry, has_aux=True)(params)


@jax.jit
def _apply_gradients(
    parts: dict[str, Part], gradients: ModelParams, learning_rate: float
) -> dict[str, Part]:
    gradients, _ = _CLIP.update(gradients, _CLIP.init(gradients))
    updated = {}
    for name, part in parts.items():
        direction, moments = _ADAM.update(gradients[name], part["moments"])
        moved = jax.tree.map(lambda x, slope: x - learning_rate * slope, part["params"], direction)
        updated[name] = Part(params=moved, moments=moments)
    return updated


def _group_size(task: cd.Task) -> int | None:
    """How many whole trajectories to run at a time, or None for all.

    Groups save the steps of lanes that have ended, and run each step in smaller kernels. That pays
    on a CPU, if a quarter of the trajectories are well short of a batch's longest.
    """
    if jax.default_backend() != "cpu":
        return None
    short, longest = (task.estimate_steps(share, num_samples=256) for share in (0.25, 0.97))
    return _GROUP_SIZE if short < 0.6 * longest else None


def _root_keys(settings: Settings) -> tuple[Array, Array]:
    """The key of the parameters, and that of the noise in training."""
    # The loader folds the tasks' numbers, from 0, into the same seed. This one is far from those.
    key = jax.random.fold_in(jax.random.key(settings.seed), 2**31 - 1)
    params_key, noise_key = jax.random.split(key)
    return params_key, noise_key


def _make_loader(tasks: Sequence[cd.Task], settings: Settings) -> cd.Loader:
    names = [task.name for task in tasks]
    weights = [1 / names.count(name) for name in names]
    chunk_length = settings.chunk_length or None
    return cd.Loader(tasks, settings.batch_size, settings.seed, chunk_length, weights=weights)


def _make_validator(tasks: Sequence[cd.Task], settings: Settings) -> Callable[[ModelParams], float]:
    """A function that gives the mean over algorithms of the score at the largest training size."""
    largest = {task.name: task for task in sorted(tasks, key=lambda task: task.num_nodes)}
    suite = {}
    for name, task in largest.items():
        if isinstance(task.length, tuple):
            task = task.replace(length=max(task.length))
        (suite[name],) = cd.suites.sweep(task, _VALIDATION_SAMPLES, settings.seed).values()

    def validate(params: ModelParams) -> float:
        predict = functools.partial(settings.model.predict, params)
        report = cd.suites.run(predict, suite, progress=False)
        return float(np.mean([row["score"] for row in report.rows]))

    return validate


class _Speed:
    """A count of live rows a second. It leaves out each task's first step, which compiles."""

    def __init__(self) -> None:
        self._compiled: set[cd.Task] = set()
        self._rows = 0
        self._seconds = 0.0

    def add(self, task: cd.Task, batch: cd.Feedback, seconds: float) -> None:
        """Counts one step."""
        if task not in self._compiled:
            self._compiled.add(task)
            return
        self._seconds += seconds
        if isinstance(batch.features, cd.FeaturesChunked):
            self._rows += batch.features.is_first.size
        else:
            self._rows += int(np.sum(batch.features.live_rows))

    def __str__(self) -> str:
        rate = f"{self._rows / self._seconds:.0f}" if self._seconds else "no count of"
        return f"{rate} live rows a second"
