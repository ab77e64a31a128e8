"""Runs an algorithm alone and through the drivers, and holds both to the spec."""

import contextlib
import dataclasses
import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from clrs_data._batches import pad, to_dense
from clrs_data.samplers.algorithms import registry
from clrs_data.samplers.distributions import TaskGraphs
from clrs_data.samplers.engine import Machine, SizedProblem, abstract_problem, drivers, sizes_of
from clrs_data.samplers.random import Distribution, SeededRandom, draw_keyed, draw_seeded, threefry
from clrs_data.samplers.runtime import checks, exact_arithmetic, require_unforked
from clrs_data.samplers.sources import Task, make, setup_of
from clrs_data.specs import Feedback, Stage, Type, names_in, probe_fault


def check_algorithm(
    name: str,
    *,
    lengths: Sequence[int] = (4, 9),
    batch_size: int = 8,
    seed: int = 0,
    **options: Any,
) -> None:
    """Checks that a registered algorithm keeps the rules that samplers and tasks rely on.

    The rules: its distribution draws repeatably from both sources of random numbers, and within
    the preconditions; states keep their shapes and dtypes; every probe has its spec's shape and
    valid values; no run passes `max_steps`; a batch equals single runs, repeats exactly, and is
    zero past `lengths`; with `takes_padding`, padding a problem changes nothing; and with
    `takes_edge_list`, neither does making it sparse. Whether the answers are right is left to your
    own tests.

    Args:
      name: The algorithm.
      lengths: The sizes to try. Each compiles three small programs.
      batch_size: How many problems each source draws at each size.
      seed: For both sources.
      **options: As for `make`, such as `p` or `graph`.

    Raises:
      AssertionError: Naming the first broken rule, with its sample, probe and step.
    """
    require_unforked()
    batch_size, seed = checks.integer("batch_size", batch_size, 1), checks.seed(seed)
    if np.ndim(lengths) != 1 or len(lengths) == 0:
        raise ValueError(f"lengths must list at least one size, such as (4, 9), got {lengths!r}.")
    plain = dict.fromkeys(
        ("random_pos", "pred_as_input", "permutations", "reverse_pointers"), False
    )
    tasks = [make(name, length, **options).replace(**plain) for length in lengths]
    tasks = [task.replace(sparse=False) if task.num_edges else task for task in tasks]
    mixed = _mixed(tasks)
    for task in tasks:
        machine = setup_of(task).machine
        distribution = setup_of(task).distribution
        with jax.numpy_dtype_promotion("standard"):
            _Check(machine, distribution, mixed).run(batch_size, seed)
    if machine.algorithm.takes_edge_list:
        _Check(machine, distribution, mixed).run_sparse(tasks[-1], batch_size, seed)


def _mixed(tasks: list[Task]) -> Task | None:
    """A task that pads every one of these, unless the padding is all the library's own work."""
    algorithm = registry.lookup(tasks[0].name)
    chosen = tasks[0].options.get("distribution", algorithm.distribution)
    if not (
        algorithm.takes_padding
        or (vars(chosen).get("takes_padding") and not chosen.__module__.startswith("clrs_data."))
    ):
        return None
    lengths = [task.length for task in tasks]
    return tasks[0].replace(length=[*lengths, max(lengths) + 2])


class _Rule(NamedTuple):
    """The words for two runs that should agree."""

    lengths: str
    values: str
    remedy: str


_PURE = "Make every method a pure function of one problem"
_TWO_RUNS = _Rule("{} rows in one run but {} in the next", "differs between two runs", _PURE)
_VMAP = _Rule("{} rows under vmap but {} alone", "differs between vmap and a single run", _PURE)
_PADDED = _Rule(
    "{} rows when padded but {} at its own size",
    "changes when the problem is padded",
    "Read the size from self.n, or leave out takes_padding",
)
_SPARSE = _Rule(
    "{} rows on an edge list but {} on a matrix",
    "differs when it is sparse",
    "So an edge list does not give what a matrix does. Reach the graph through ops.as_graph alone",
)
_Sample = dict[tuple[str, int | None], np.ndarray]  # Values by name and step.


class _Run(NamedTuple):
    """One problem's values by stage and name, as the algorithm gave them."""

    values: dict[str, dict[str, Any]]  # Hints are [max_steps, ...].
    done: Any  # [max_steps]

    @property
    def length(self) -> int:
        return self.done.argmax() + 1


@dataclasses.dataclass(frozen=True)
class _Check:
    machine: Machine
    distribution: Distribution
    mixed: Task | None

    def run(self, batch_size: int, seed: int) -> None:
        machine, rows = self.machine, self.machine.max_steps
        with self._blaming("its distribution fails on JAX's random numbers"):
            abstract = abstract_problem(self.distribution)
        with self._blaming("it cannot be traced"):
            sizes = sizes_of(machine, SizedProblem(abstract))
        sizes.require(2 * batch_size, rows, "Use a smaller batch_size or lengths")

        problems = self._problems(batch_size, seed)
        alone = _compiled(self._run_alone)
        with self._blaming("it cannot be traced"):
            runs = [jax.device_get(alone(problem)) for problem in _each(problems)]
        for sample, run in enumerate(runs):
            self._check_values(sample, run)

        together = _compiled(lambda problems: drivers.record(machine, SizedProblem(problems), rows))
        with self._blaming("it fails under vmap"):
            batch, again = jax.device_get((together(problems), together(problems)))
        self._check_same(batch, _samples(again), again.features.lengths, _TWO_RUNS, tolerance=0)
        self._check_same(batch, [*map(self._expanded, runs)], [run.length for run in runs], _VMAP)
        if self.mixed:
            self._check_mixed(self.mixed, together, abstract, len(runs), seed)

    def run_sparse(self, dense: Task, batch_size: int, seed: int) -> None:
        with self._blaming(f"it fails when it is sparse. {_SPARSE.remedy}"):
            sparse = dense.replace(sparse=True).sample(threefry.seed_key(seed), batch_size)
            listed = to_dense(sparse, dense)
            plain = dense.run(dense.problems_of(listed))
        listed, plain = jax.device_get((listed, plain))
        self._check_same(listed, _samples(plain), plain.features.lengths, _SPARSE, tolerance=1e-6)

    def _check_mixed(
        self, mixed: Task, run: Callable[[Any], Feedback], like: Any, count: int, seed: int
    ) -> None:
        if mixed.max_steps < self.machine.max_steps:
            self._fail(f"max_steps falls to {mixed.max_steps} on {mixed.num_nodes} nodes")
        with self._blaming("it fails when its size is traced"):
            fields = mixed.problems(threefry.seed_key(seed), count, length=self.distribution.length)
            padded = jax.device_get(mixed.run(fields))
        leaves, structure = jax.tree.flatten(like)
        cut = [
            np.asarray(values)[:, *map(slice, leaf.shape)]
            for values, leaf in zip(fields.values(), leaves, strict=False)
        ]
        self._check_preconditions("padding", problems := jax.tree.unflatten(structure, cut))
        plain = jax.device_get(pad(run(problems), mixed.num_nodes))
        self._check_same(padded, _samples(plain), plain.features.lengths, _PADDED)

    def _problems(self, count: int, seed: int) -> Any:
        """The keyed source's problems and then the seeded one's, in the dtypes of the first."""
        keys = np.random.default_rng(seed).integers(2**32, size=(count, 2), dtype=np.uint32)
        keyed = _compiled(functools.partial(draw_keyed, self.distribution))

        def seeded() -> Any:
            with exact_arithmetic():
                return draw_seeded(self.distribution, SeededRandom(seed), count)

        problems = self._drawn("JAX", lambda: jax.device_get(keyed(keys)))
        if isinstance(self.distribution, TaskGraphs):  # Only tasks have families.
            return problems
        exact = self._drawn("NumPy", seeded)
        shapes = [jax.tree.map(np.shape, each) for each in (problems, exact)]
        if shapes[0] != shapes[1]:
            self._fail(f"its distribution draws {shapes[0]} with JAX but {shapes[1]} with NumPy")
        with self._blaming("it fails in float64, which samplers use"), exact_arithmetic():
            jax.eval_shape(self._run_alone, next(_each(exact)))
        return jax.tree.map(lambda a, b: np.concatenate([a, b.astype(a.dtype)]), problems, exact)

    def _drawn(self, source: str, draw: Callable[[], Any]) -> Any:
        with self._blaming(f"its distribution fails on {source}'s random numbers"):
            problems, again = draw(), draw()
        same = jax.tree.map(functools.partial(np.array_equal, equal_nan=True), problems, again)
        if not jax.tree.all(same):
            self._fail("its distribution is not repeatable. Draw from the given `random` alone")
        self._check_preconditions(source, problems)
        return problems

    def _check_preconditions(self, source: str, problems: Any) -> None:
        for problem in _each(problems):
            for precondition in self.machine.algorithm.preconditions:
                with self._blaming(f"a problem drawn with {source} fails a precondition"):
                    precondition(problem)

    def _run_alone(self, problem: Any) -> _Run:
        machine, posed = self.machine, SizedProblem(problem)
        algorithm, constants, start = (
            machine.sized(posed),
            machine.constants(posed),
            machine.init(posed),
        )
        self._check_state(start, algorithm.step(problem, start))

        def probes(stage: Stage, values: dict[str, Any]) -> dict[str, Any]:
            return {name: jnp.asarray(values[name]) for name in names_in(algorithm.spec, stage)}

        def row(state: Any, _: None) -> tuple[Any, Any]:
            after, done = machine.advance(posed, state)
            hints = machine.hint_values(posed, algorithm.hints(problem, state))
            return after, (probes(Stage.HINT, hints), done)

        end, (hints, done) = lax.scan(row, start, length=machine.max_steps)
        inputs = probes(Stage.INPUT, constants)
        outputs = probes(Stage.OUTPUT, algorithm.outputs(problem, end))
        return _Run({Stage.INPUT: inputs, Stage.HINT: hints, Stage.OUTPUT: outputs}, done)

    def _check_state(self, start: Any, stepped: Any) -> None:
        def check(path: Any, before: Any, after: Any) -> None:
            after = jnp.asarray(after)
            # The drivers cast to the first state's dtypes, which would round without a word.
            rounds = after.dtype.kind == "f" and before.dtype.kind != "f"
            if rounds or before.shape != after.shape:
                self._fail(
                    f"state{jax.tree_util.keystr(path)} is {before.dtype}{list(before.shape)} "
                    f"after init but {after.dtype}{list(after.shape)} after step"
                )

        jax.tree.map_with_path(check, start, stepped)

    def _check_values(self, sample: int, run: _Run) -> None:
        spec, n = self.machine.algorithm.spec, self.machine.num_nodes
        if run.done.ndim != 1:
            self._fail(f"done() must give one boolean, but has shape {list(run.done.shape[1:])}")
        if not run.done.any():
            self._fail(f"sample {sample} is not done after max_steps({n}) = {len(run.done)} rows")
        for name, step, value in _in_order(run):
            if name in self.machine.algorithm.vector_inputs:
                value = np.abs(value).max(axis=-1)
            if fault := probe_fault(value, *spec[name][1:], n):
                self._fail(f"{self._place(sample, name, step)} {fault}")

    def _expanded(self, run: _Run) -> _Sample:
        spec, nodes = self.machine.algorithm.spec, np.arange(self.machine.num_nodes)
        return {
            (name, step): nodes == value if spec[name][2] == Type.MASK_ONE else value
            for name, step, value in _in_order(run)
        }

    def _check_same(
        self,
        batch: Feedback,
        expected: list[_Sample],
        lengths: Any,
        rule: _Rule,
        tolerance: float = 1e-5,
    ) -> None:
        """The one comparison: a batch holds these samples, of these lengths, and nothing else."""
        for sample, (found, wanted) in enumerate(zip(_samples(batch), expected, strict=True)):
            if (rows := batch.features.lengths[sample]) != lengths[sample]:
                counts = rule.lengths.format(rows, lengths[sample])
                self._fail(f"sample {sample} has {counts}. {rule.remedy}")
            for place, value in found.items():
                if not np.allclose(value, wanted[place], rtol=tolerance, atol=tolerance):
                    self._fail(f"{self._place(sample, *place)} {rule.values}. {rule.remedy}")
            self._check_padding(sample, batch)

    def _check_padding(self, sample: int, batch: Feedback) -> None:
        length = batch.features.lengths[sample]
        for hint in batch.features.hints:
            for step, *_ in np.argwhere(hint.data[length:, sample])[:1]:
                place = self._place(sample, hint.name, length + step)
                self._fail(f"{place} is not zero, though the trajectory has {length} rows")

    def _place(self, sample: int, name: str, step: int | None) -> str:
        at_step = "" if step is None else f" at step {step}"
        stage = self.machine.algorithm.spec.get(name, (Stage.INPUT,))[0]
        return f"sample {sample}'s {stage} {name!r}{at_step}"

    def _fail(self, message: str) -> None:
        name = self.machine.algorithm.name
        raise AssertionError(f"{name}, length {self.distribution.length}: {message.rstrip('.')}.")

    @contextlib.contextmanager
    def _blaming(self, what: str) -> Iterator[None]:
        try:
            yield
        except AssertionError:
            raise
        except Exception as error:
            self._fail(f"{what}: {type(error).__name__}: {error}")


def _compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """The problems are tiny, so compiling is all that takes time."""
    return jax.jit(function, compiler_options={"xla_backend_optimization_level": 0})


def _each(problems: Any) -> Iterator[Any]:
    leaves, structure = jax.tree.flatten(problems)
    for each in zip(*leaves, strict=True):
        yield jax.tree.unflatten(structure, map(np.asarray, each))


def _in_order(run: _Run) -> Iterator[tuple[str, int | None, np.ndarray]]:
    """Each value with its name and step, from the inputs to the outputs."""
    yield from ((name, None, value) for name, value in run.values[Stage.INPUT].items())
    for step in range(run.length):
        yield from ((name, step, rows[step]) for name, rows in run.values[Stage.HINT].items())
    yield from ((name, None, value) for name, value in run.values[Stage.OUTPUT].items())


def _samples(batch: Feedback) -> list[_Sample]:
    return [_sample_of(batch, sample) for sample in range(len(batch.features.lengths))]


def _sample_of(batch: Feedback, sample: int) -> _Sample:
    (inputs, hints, lengths), outputs = batch
    return {
        **{(probe.name, None): probe.data[sample] for probe in inputs},
        **{
            (probe.name, step): row
            for probe in hints
            for step, row in enumerate(probe.data[: lengths[sample], sample])
        },
        **{(probe.name, None): probe.data[sample] for probe in outputs},
    }
