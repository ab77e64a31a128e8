"""Checks an algorithm: runs it alone and through the drivers, and holds both runs to its spec."""

import contextlib
import dataclasses
import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, NoReturn, TypeAlias, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.tree_util import KeyPath
from jax.typing import ArrayLike

from clrs_data._batches import Batch, pad, to_dense
from clrs_data.samplers.distributions import TaskGraphs
from clrs_data.samplers.engine import Machine, SizedProblem, abstract_problem, drivers, sizes_of
from clrs_data.samplers.random import Distribution, SeededRandom, draw_keyed, draw_seeded, threefry
from clrs_data.samplers.runtime import checks, exact_arithmetic, require_unforked, to_host
from clrs_data.samplers.sources import Task, algorithm_of, make, setup_of
from clrs_data.specs import AnyArray, Feedback, Stage, Type, names_in, probe_fault

Tree = TypeVar("Tree")
Result = TypeVar("Result")


def check_algorithm(
    name: str,
    *,
    lengths: Sequence[int] = (4, 9),
    batch_size: int = 8,
    seed: int = 0,
    **options: Any,
) -> None:
    """Checks that a registered algorithm keeps the rules that samplers and tasks rely on.

    Whether its answers are right is left to your own tests. The rules are:

    - Its distribution draws repeatably from both sources of random numbers, and within the
      preconditions.
    - States keep their shapes and dtypes, and no run passes `max_steps`.
    - The code also traces in float64, which samplers use.
    - Every probe has its spec's shape and valid values.
    - A batch equals single runs, repeats exactly, and is zero past `lengths`.
    - With `takes_padding`, padding a problem changes nothing.
    - With `takes_edge_list`, making it sparse changes nothing.

    Args:
      name: The algorithm.
      lengths: The sizes to try. Each compiles three small programs.
      batch_size: How many problems each source draws at each size.
      seed: The seed of both sources.
      **options: As for `make`, such as `p` or `graph`.

    Raises:
      AssertionError: Naming the first broken rule, with its sample, probe and step.
    """
    require_unforked()
    batch_size = checks.integer("batch_size", batch_size, 1)
    seed = checks.seed(seed)
    if np.ndim(lengths) != 1 or len(lengths) == 0:
        raise ValueError(f"lengths must list at least one size, such as (4, 9), got {lengths!r}.")

    tasks = [_without_transforms(make(name, length, **options)) for length in lengths]
    mixed = _mixed_task(tasks)
    for task in tasks:
        with jax.numpy_dtype_promotion("standard"):
            _Check(task, batch_size, seed).check_dense(mixed)
    if algorithm_of(name).takes_edge_list:
        _Check(tasks[-1], batch_size, seed).check_sparse()


def _without_transforms(task: Task) -> Task:
    """The dense task whose probes are just those of its algorithm's spec."""
    task = task.replace(
        random_pos=False, pred_as_input=False, permutations=False, reverse_pointers=False
    )
    return task if task.num_edges is None else task.replace(sparse=False)


def _mixed_task(tasks: list[Task]) -> Task | None:
    """A task that pads every one of these, or None if no code of the user's sees the padding."""
    algorithm = algorithm_of(tasks[0])
    distribution = tasks[0].options.get("distribution", algorithm.distribution)
    is_built_in = distribution.__module__.startswith("clrs_data.")
    draws_padded = vars(distribution).get("takes_padding", False) and not is_built_in
    if not (algorithm.takes_padding or draws_padded):
        return None
    lengths = [task.length for task in tasks]
    return tasks[0].replace(length=[*lengths, max(lengths) + 2])


class _Agreement(NamedTuple):
    """A rule that two runs agree: the words for each way to break it, and its tolerance."""

    lengths_differ: str  # A template for the two lengths.
    values_differ: str
    remedy: str
    tolerance: float = 1e-5


_PURE = "Make every method a pure function of one problem"
_REPEATED = _Agreement(
    "{} rows in one run but {} in the next", "differs between two runs", _PURE, tolerance=0
)
_BATCHED = _Agreement(
    "{} rows under vmap but {} alone", "differs between vmap and a single run", _PURE
)
_PADDED = _Agreement(
    "{} rows when padded but {} at its own size",
    "changes when the problem is padded",
    "Read the size from self.n, or leave out takes_padding",
)
_SPARSE = _Agreement(
    "{} rows on an edge list but {} on a matrix",
    "differs when it is sparse",
    "So an edge list does not give what a matrix does. Reach the graph through ops.as_graph alone",
    tolerance=1e-6,
)


class _Place(NamedTuple):
    """Where a value stands in a trajectory."""

    name: str
    step: int | None = None  # None for an input or an output.


_Values: TypeAlias = dict[_Place, AnyArray]


class _Sample(NamedTuple):
    """One trajectory, in the form in which two are compared."""

    length: int
    values: _Values


class _SingleRun(NamedTuple):
    """One problem's values by name, as the algorithm gave them: a `mask_one` is an index."""

    inputs: dict[str, Array]
    hints: dict[str, Array]  # [max_steps, ...]
    outputs: dict[str, Array]
    done: Array  # [max_steps]

    @property
    def length(self) -> int:
        return int(self.done.argmax()) + 1

    def values(self) -> _Values:
        """The inputs, then each step's hints, then the outputs."""
        values: _Values = {_Place(name): value for name, value in self.inputs.items()}
        for step in range(self.length):
            values |= {_Place(name, step): rows[step] for name, rows in self.hints.items()}
        return values | {_Place(name): value for name, value in self.outputs.items()}


@dataclasses.dataclass(frozen=True)
class _Check:
    """The checks of an algorithm at one length, which is that of a task without transforms."""

    task: Task
    batch_size: int
    seed: int

    @property
    def machine(self) -> Machine:
        return setup_of(self.task).machine

    @property
    def distribution(self) -> Distribution:
        return setup_of(self.task).distribution

    def check_dense(self, mixed: Task | None) -> None:
        """Checks single runs, then a batch against them, then a padded batch of `mixed`."""
        machine = self.machine
        with self._blaming("its distribution fails on JAX's random numbers"):
            shapes = abstract_problem(self.distribution)
        with self._blaming("it cannot be traced"):
            sizes = sizes_of(machine, SizedProblem(shapes))
        sizes.require(2 * self.batch_size, machine.max_steps, "Use a smaller batch_size or lengths")

        problems = self._draw_from_both_sources()
        run_alone = _jit_unoptimized(self._run_alone)
        with self._blaming("it cannot be traced"):
            runs = [to_host(run_alone(problem)) for problem in _unstack(problems)]
        for lane, run in enumerate(runs):
            self._check_values(lane, run)

        run_batch = _jit_unoptimized(self._run_batch)
        with self._blaming("it fails under vmap"):
            batch = to_host(run_batch(problems))
            again = to_host(run_batch(problems))
        self._check_agreement(_REPEATED, batch, _samples_of(again))
        self._check_agreement(_BATCHED, batch, [self._as_sample(run) for run in runs])
        if mixed is not None:
            self._check_padded(mixed, run_batch, shapes, len(runs))

    def check_sparse(self) -> None:
        """Checks a sparse batch against the dense one of the same graphs."""
        key = threefry.seed_key(self.seed)
        with self._blaming(f"it fails when it is sparse. {_SPARSE.remedy}"):
            sparse = self.task.replace(sparse=True).sample(key, self.batch_size)
            found = to_dense(sparse, self.task)
            expected = self.task.run(self.task.problems_of(found))
        self._check_agreement(_SPARSE, to_host(found), _samples_of(to_host(expected)))

    def _check_padded(
        self, mixed: Task, run_batch: Callable[[object], Feedback], shapes: object, count: int
    ) -> None:
        """Checks `count` padded runs against those of the same problems cut to `shapes`."""
        if mixed.max_steps < self.machine.max_steps:
            self._fail(f"max_steps falls to {mixed.max_steps} on {mixed.num_nodes} nodes")
        key = threefry.seed_key(self.seed)
        with self._blaming("it fails when its size is traced"):
            fields = mixed.problems(key, count, length=self.distribution.length)
        problems = _without_padding(fields, shapes)
        self._check_preconditions("padding", problems)
        with self._blaming("it fails when its size is traced"):
            padded = to_host(mixed.run(fields))
        expected = to_host(pad(run_batch(problems), mixed.num_nodes))
        self._check_agreement(_PADDED, padded, _samples_of(expected))

    def _draw_from_both_sources(self) -> object:
        """The keyed source's problems and then the seeded one's, in the dtypes of the first."""
        generator = np.random.default_rng(self.seed)
        keys = generator.integers(2**32, size=(self.batch_size, 2), dtype=np.uint32)
        draw_from_keys = _jit_unoptimized(functools.partial(draw_keyed, self.distribution))

        def draw_from_seed() -> object:
            with exact_arithmetic():
                return draw_seeded(self.distribution, SeededRandom(self.seed), self.batch_size)

        keyed = self._draw_checked("JAX", lambda: to_host(draw_from_keys(keys)))
        if isinstance(self.distribution, TaskGraphs):  # Only tasks have families of graphs.
            return keyed
        seeded = self._draw_checked("NumPy", draw_from_seed)

        jax_shapes = jax.tree.map(np.shape, keyed)
        numpy_shapes = jax.tree.map(np.shape, seeded)
        if jax_shapes != numpy_shapes:
            self._fail(
                f"its distribution draws {jax_shapes} with JAX but {numpy_shapes} with NumPy"
            )
        with self._blaming("it fails in float64, which samplers use"), exact_arithmetic():
            jax.eval_shape(self._run_alone, next(_unstack(seeded)))
        return jax.tree.map(lambda a, b: np.concatenate([a, b.astype(a.dtype)]), keyed, seeded)

    def _draw_checked(self, source: str, draw: Callable[[], Tree]) -> Tree:
        """The problems that `draw` gives, if it repeats them and they meet the preconditions."""
        with self._blaming(f"its distribution fails on {source}'s random numbers"):
            problems = draw()
            again = draw()
        same = jax.tree.map(functools.partial(np.array_equal, equal_nan=True), problems, again)
        if not jax.tree.all(same):
            self._fail("its distribution is not repeatable. Draw from the given `random` alone")
        self._check_preconditions(source, problems)
        return problems

    def _check_preconditions(self, source: str, problems: object) -> None:
        for problem in _unstack(problems):
            for precondition in self.machine.algorithm.preconditions:
                with self._blaming(f"a problem drawn with {source} fails a precondition"):
                    precondition(problem)

    def _run_batch(self, problems: object) -> Feedback:
        return drivers.record(self.machine, SizedProblem(problems), self.machine.max_steps)

    def _run_alone(self, problem: object) -> _SingleRun:
        """Runs one problem for `max_steps` rows, with no driver and no `vmap`."""
        machine = self.machine
        sized = SizedProblem(problem)
        algorithm = machine.sized(sized)
        constants = machine.constants(sized)
        start = machine.init(sized)
        self._check_state(start, algorithm.step(problem, start))

        def of_stage(stage: Stage, values: Mapping[str, ArrayLike]) -> dict[str, Array]:
            return {name: jnp.asarray(values[name]) for name in names_in(algorithm.spec, stage)}

        def row(state: object, _: None) -> tuple[object, tuple[dict[str, Array], Array]]:
            next_state, done = machine.advance(sized, state)
            hints = machine.hint_values(sized, algorithm.hints(problem, state))
            return next_state, (of_stage(Stage.HINT, hints), done)

        end, (hints, done) = lax.scan(row, start, length=machine.max_steps)
        inputs = of_stage(Stage.INPUT, constants)
        outputs = of_stage(Stage.OUTPUT, algorithm.outputs(problem, end))
        return _SingleRun(inputs, hints, outputs, done)

    def _check_state(self, start: object, stepped: object) -> None:
        """Checks that a step keeps the state's shapes, and makes no float of an integer."""

        def check_leaf(path: KeyPath, before: Array, leaf: ArrayLike) -> None:
            after = jnp.asarray(leaf)
            # The drivers cast to the first state's dtypes, which would round without a word.
            would_round = after.dtype.kind == "f" and before.dtype.kind != "f"
            if would_round or before.shape != after.shape:
                self._fail(
                    f"state{jax.tree_util.keystr(path)} is {before.dtype}{list(before.shape)} "
                    f"after init but {after.dtype}{list(after.shape)} after step"
                )

        jax.tree.map_with_path(check_leaf, start, stepped)

    def _check_values(self, lane: int, run: _SingleRun) -> None:
        """Checks that a run ends, and that each value suits its probe's location and type."""
        algorithm = self.machine.algorithm
        n = self.machine.num_nodes
        if run.done.ndim != 1:
            self._fail(f"done() must give one boolean, but has shape {list(run.done.shape[1:])}")
        if not run.done.any():
            self._fail(f"sample {lane} is not done after max_steps({n}) = {len(run.done)} rows")
        for place, value in run.values().items():
            if place.name in algorithm.vector_inputs:
                value = np.abs(value).max(axis=-1)
            _, location, type_ = algorithm.spec[place.name]
            fault = probe_fault(np.asarray(value), location, type_, n)
            if fault:
                self._fail(f"{self._describe(lane, place)} {fault}")

    def _as_sample(self, run: _SingleRun) -> _Sample:
        """A single run as a batch would hold it, with each `mask_one` as a one-hot."""
        nodes = np.arange(self.machine.num_nodes)
        values = run.values()
        for place, value in values.items():
            _, _, type_ = self.machine.algorithm.spec[place.name]
            if type_ == Type.MASK_ONE:
                values[place] = nodes == value
        return _Sample(run.length, values)

    def _check_agreement(self, rule: _Agreement, batch: Feedback, expected: list[_Sample]) -> None:
        """Checks that a batch holds the expected samples, and zeros past their ends."""
        for lane, (single, wanted) in enumerate(zip(_split_lanes(batch), expected, strict=True)):
            found = _sample_of(single)
            if found.length != wanted.length:
                lengths = rule.lengths_differ.format(found.length, wanted.length)
                self._fail(f"sample {lane} has {lengths}. {rule.remedy}")
            for place, value in found.values.items():
                if not np.allclose(value, wanted.values[place], rule.tolerance, rule.tolerance):
                    self._fail(f"{self._describe(lane, place)} {rule.values_differ}. {rule.remedy}")
            self._check_zero_past_end(lane, single)

    def _check_zero_past_end(self, lane: int, single: Batch) -> None:
        length = int(single.lengths)
        for hint in single.hints:
            nonzero_rows, *_ = np.nonzero(hint.data[length:])
            if nonzero_rows.size:
                place = self._describe(lane, _Place(hint.name, length + nonzero_rows[0]))
                self._fail(f"{place} is not zero, though the trajectory has {length} rows")

    def _describe(self, lane: int, place: _Place) -> str:
        """Words such as "sample 2's hint 'pi_h' at step 3"."""
        stage, *_ = self.machine.algorithm.spec.get(place.name, (Stage.INPUT,))
        at_step = "" if place.step is None else f" at step {place.step}"
        return f"sample {lane}'s {stage} {place.name!r}{at_step}"

    def _fail(self, message: str) -> NoReturn:
        name = self.machine.algorithm.name
        raise AssertionError(f"{name}, length {self.distribution.length}: {message.rstrip('.')}.")

    @contextlib.contextmanager
    def _blaming(self, fault: str) -> Iterator[None]:
        """Turns an error from the user's code into a failed check, which names this fault."""
        try:
            yield
        except AssertionError:
            raise
        except Exception as error:
            self._fail(f"{fault}: {type(error).__name__}: {error}")


def _jit_unoptimized(function: Callable[..., Result]) -> Callable[..., Result]:
    """As `jax.jit`, without XLA's optimizer. On tiny problems only compiling takes time."""
    return jax.jit(function, compiler_options={"xla_backend_optimization_level": 0})


def _unstack(problems: Tree) -> Iterator[Tree]:
    """Each problem of a batch, in NumPy."""
    leaves, structure = jax.tree.flatten(problems)
    for sample_leaves in zip(*leaves, strict=True):
        yield jax.tree.unflatten(structure, map(np.asarray, sample_leaves))


def _without_padding(fields: Mapping[str, Array], shapes: Tree) -> Tree:
    """A mixed task's problems, cut to the shapes of one problem. Its `length` field is dropped."""
    leaves, structure = jax.tree.flatten(shapes)
    cut = [
        np.asarray(values)[:, *map(slice, leaf.shape)]
        for values, leaf in zip(fields.values(), leaves, strict=False)
    ]
    return jax.tree.unflatten(structure, cut)


def _split_lanes(feedback: Feedback) -> list[Batch]:
    """Each sample of a batch, without the batch axis."""
    batch = Batch.of(feedback)
    return [batch.take(B=np.asarray(lane)) for lane in range(len(batch.lengths))]


def _samples_of(feedback: Feedback) -> list[_Sample]:
    return [_sample_of(single) for single in _split_lanes(feedback)]


def _sample_of(single: Batch) -> _Sample:
    length = int(single.lengths)
    values = {_Place(probe.name): probe.data for probe in single.inputs}
    for hint in single.hints:
        values |= {_Place(hint.name, step): row for step, row in enumerate(hint.data[:length])}
    values |= {_Place(probe.name): probe.data for probe in single.outputs}
    return _Sample(length, values)
