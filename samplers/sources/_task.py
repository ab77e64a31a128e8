"""Tasks: an algorithm with its options, as pure functions of a JAX key."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import jax
from jax import Array
from jax.sharding import NamedSharding
from numpy.typing import ArrayLike

from clrs_data.samplers.algorithms import registry
from clrs_data.samplers.distributions import Options
from clrs_data.samplers.engine import Lanes
from clrs_data.samplers.random import Distribution, threefry
from clrs_data.samplers.runtime import checks, require_alive, retire
from clrs_data.samplers.sources import (
    _config,
    _fields,
    _foreign,
    _keyed,
    _options,
    _refusals,
    _running,
    _stepping,
    _stream_state,
)
from clrs_data.samplers.sources._arguments import Arguments
from clrs_data.samplers.sources._making import make_setup
from clrs_data.samplers.sources._requests import checked_length, checked_rows, count_rows
from clrs_data.samplers.sources._setup import Setup
from clrs_data.samplers.sources._stepping import RunState
from clrs_data.samplers.sources._survey import surveyed_quantile
from clrs_data.specs import SENDERS, Feedback, Signature, Spec, Type, signature_of


@jax.tree_util.register_static
class Task:
    """An algorithm with its size and options. Build one with `make`.

    It is frozen, hashable and picklable, and can be passed to a jitted function as it is. Its
    methods are pure, and work under `jit`, `vmap`, `scan` and `shard_map`.

    Where a method takes `sharding`, that is a `NamedSharding` whose one entry splits the batch,
    which is axis 1 of hints and chunks. Each device then generates its own lanes, with no
    communication, and the data is the same as without it.

    A task has the distribution of `build_sampler`, with two limits of precision. Its uniform
    numbers have 24 bits. In float32 it also skips the hulls' test for collinear points where the
    tolerance is finer than float32 can tell, as the default is. Turning on x64 keeps the problems,
    and solves them in float64 before the result is rounded.

    Rounding depends on the processor. A CPU without fused multiply-add, which x86-64 has had since
    2013, can change the last bit of weights, and the edges of a large sparse Erdős-Rényi graph.
    Under `XLA_FLAGS=--xla_cpu_max_isa=AVX`, 3 of 300 graphs like SALSA-CLRS's "er_1600" changed,
    and none of 300 like its graphs of 160 nodes. A GPU or TPU may differ likewise, and in the last
    bit of a mixed task's `pos`. That is unmeasured.
    """

    __slots__ = ("__weakref__", "_setup")

    def __init__(self, setup: Setup) -> None:
        self._setup = setup

    @property
    def name(self) -> str:
        """The algorithm's name."""
        return self._setup.name

    @property
    def length(self) -> Any:
        """The `length` that the task was made with, or a mixed task's as an ascending tuple."""
        setup = self._setup
        return setup.mixture.lengths if setup.mixture else setup.distribution.length

    @property
    def options(self) -> Options:
        """The arguments, defaults included, for which `make(task.name, **options)` gives it."""
        return _options.options_of(self._setup)

    @property
    def spec(self) -> Spec:
        """The probes, after the task's transforms."""
        return self._setup.spec

    @property
    def num_nodes(self) -> int:
        """The `n` in the shapes of the probes."""
        return self._setup.num_nodes

    @property
    def num_edges(self) -> int | None:
        """The `E` in the shapes of a sparse task's edge probes. None if the task is dense.

        Where the number of edges is random, `E` is six standard deviations over its mean, and a
        graph that has more is drawn again.
        """
        if not self._setup.is_sparse:
            return None
        return len(_fields.by_name(self._setup.drawn_shapes.problem)[SENDERS])

    @property
    def num_classes(self) -> dict[str, int]:
        """The size of the last axis of each categorical probe, by name."""
        signature = self.signature(1)
        return {
            tensor.name: tensor.shape[-1]  # type: ignore[index, misc]
            for tensor in (*signature.inputs.values(), *signature.outputs.values())
            if Type.CATEGORICAL in self.spec.get(tensor.name, ())
        }

    @property
    def max_steps(self) -> int:
        """A proven bound on the length of any trajectory."""
        return self._setup.machine.max_steps

    def replace(self, **changes: object) -> "Task":
        """The task that `make` gives with these arguments changed.

        An option that has its default value counts as not given, so it takes the new default.
        With another `graph` or `distribution`, the options of the old one are dropped.
        """
        return make(**_options.with_changes(self._setup, changes))

    def to_config(self) -> Options:
        """The task as plain data, which JSON and YAML can hold. Defaults are left out.

        Equal tasks have equal configs. A config holds `name`, `length`, the other arguments of
        `make`, and `"format_version": 1`.

        A function or a class of your own cannot be written, and is a TypeError. Store the task
        without it, and put it back with `replace`.

        Examples:
          >>> cd.make("bfs", {4: 3, 8: 1}, graph="tree").to_config()["length"]
          [[4, 3.0], [8, 1.0]]
        """
        return _config.to_config({"name": self.name} | _options.arguments_of(self._setup))

    @staticmethod
    def from_config(config: object) -> "Task":
        """The task that a config gives, in this release and in any later one.

        | In Python | In a config |
        |---|---|
        | A tuple | A list |
        | `range(4, 17)` | A list, or `{"range": [4, 17]}` |
        | Weighted lengths, `{4: 3, 8: 1}` | `[[4, 3], [8, 1]]`, or a dict, whose keys may be text |
        | `Uniform(0.1, 0.2)` | `{"Uniform": [0.1, 0.2]}` |
        | A mixture of families | `["tree", {"graph": "regular", "degree": 6, "share": 2}]` |
        | `0.001` | Also the text `1e-3`, which is how PyYAML reads that number |
        | `False` | `false`, `0` or `null`, but not the text `"false"` |
        | A registered algorithm | Its name. Register it before the config is read. |

        `format_version` may be left out, and a newer one is refused.

        In a text, a bare word is a string, except `true`, `false`, `null` and Python's spellings of
        those. A config's JSON is read too. So is the `repr` of a task with no code of your own, but
        a `repr` fixes the defaults that follow the length, such as a grid's `columns`.

        The limits are 65,536 characters or values, 4,096 values in a range, and 8 levels of
        nesting.

        Args:
          config: What `to_config` gave, or any mapping of `name`, `length` and other arguments of
            `make`, such as a `ConfigDict` or an OmegaConf node. Or the same as text, which is
            parsed and never run: `"dijkstra(length=range(4, 17), graph='tree')"`.
        """
        return make(**_config.to_arguments(config))

    def sample(
        self,
        key: Array,
        batch_size: int,
        *,
        max_steps: int | None = None,
        hints: bool = True,
        sharding: NamedSharding | None = None,
        length: ArrayLike | None = None,
        into: Feedback | None = None,
    ) -> Feedback:
        """A batch: inputs and outputs `[B, ...]`, hints `[T, B, ...]`, lengths `[B]`.

        Sample `i` has the key `fold_in(key, i)`. A mixed task's length folds `2**32 - 2` into that
        key, and a random `pos` folds in `2**32 - 1`. The numbers are hashed from the key by our own
        Threefry, so JAX's random flags do not change them.

        Outside `jit` on the CPU, the first calls compile quickly and run more slowly. Within 512
        calls, and sooner for large batches, one call pauses to compile well. The bits are the same.
        With `into` or JAX's cache, the task is compiled well at once.

        Args:
          key: A JAX key. Sample `i` depends on it and on `i` alone.
          batch_size: `B`.
          max_steps: `T`, by default `self.max_steps`. A longer trajectory loses its last hints but
            keeps its true length and outputs, so `lengths > max_steps` shows the cut.
          hints: If false, `hints` is empty and memory does not depend on the lengths.
          sharding: See the class.
          length: For a mixed task, one of its lengths `[]` or one per sample `[B]`, in place of a
            random pick. It may be traced, and is then rounded down to one of the task's lengths,
            or up to the shortest.
          into: An earlier batch of the same shapes, whose memory this one takes. Touching it
            afterwards raises. Inside `jit` it does nothing: donate the batch to your own function.
        """
        lanes = Lanes(batch_size, sharding)
        rows = checked_rows(self, lanes, max_steps, hints)
        lengths = checked_length(self, length, lanes)
        if into is not None:
            require_alive(into)
        batch = _keyed.sample(into, key, lengths, setup=self._setup, lanes=lanes, rows=rows)
        if not isinstance(batch.features.lengths, jax.core.Tracer):
            retire(into)
        return batch

    def problems(
        self,
        key: Array,
        batch_size: int,
        *,
        sharding: NamedSharding | None = None,
        length: ArrayLike | None = None,
    ) -> dict[str, Array]:
        """The problems that `sample` would solve: their fields `[B, ...]`, by name.

        `run` of these problems equals `sample` bit for bit. The fields are the arguments of
        `trace`, except that the matchers have `symbols` and `split`. There is also `"pos"` `[B, n]`
        under `random_pos`, and `"length"` `[B]` in a mixed task.
        """
        lanes = Lanes(batch_size, sharding)
        self._setup.sizes.require(lanes.per_device, 0, "Use a smaller batch or length")
        lengths = checked_length(self, length, lanes)
        fields = _fields.to_fields(_keyed.problems(key, lengths, setup=self._setup, lanes=lanes))
        _refusals.remember_drawn(self._setup, fields)
        return fields

    def run(
        self,
        problems: Mapping[str, ArrayLike],
        *,
        max_steps: int | None = None,
        hints: bool = True,
        sharding: NamedSharding | None = None,
    ) -> Feedback:
        """Solves problems like those of `problems`. The other arguments are as in `sample`.

        Names, shapes and dtypes are checked, and 0 and 1 will do for booleans. A sparse task takes
        edges in any order, and at any `E` that leaves room for a self loop on each node, and for
        each edge's reverse if the algorithm walks backwards.

        Outside `jit` and other transformations, it refuses what `trace` refuses, a length that the
        task lacks, and an edge that is repeated, lacks room or is no pair of nodes.

        Traced values cannot be refused. A sample with such a problem, or whose run had to be
        stopped, is *void*: its length is `self.max_steps + 1`, and its outputs are NaN, or -1 in a
        pointer. Preconditions of your own are NumPy functions, so there the program calls the host.

        The very arrays that `problems` returned are never checked. A copy is, like any problem.
        """
        draw, lanes = _running.read_problems(self._setup, problems, sharding)
        rows = checked_rows(self, lanes, max_steps, hints)
        return _running.run(self._setup, draw, lanes, rows)

    def start(
        self, problems: Mapping[str, ArrayLike], *, sharding: NamedSharding | None = None
    ) -> RunState:
        """The runs of these problems at their first row, as a pytree of arrays `[B, ...]`.

        The problems are checked as in `run`, and a void one is done at once. The state keeps its
        `sharding`, so the other methods take none.

        Examples:
          >>> task = cd.make("insertion_sort", length=3)
          >>> state = task.start({"key": [[0.3, 0.1, 0.2]]})
          >>> while not task.done(state).all():
          ...     state = task.step(state)
          ...     print(task.observe(state).probe("pred_h").data[0, 0])
          [1 1 0]
          [2 1 1]
        """
        draw, lanes = _running.read_problems(self._setup, problems, sharding)
        checked_rows(self, lanes, max_steps=1)
        return _stepping.start(self, self._setup, draw, lanes)

    def step(self, state: RunState) -> RunState:
        """The runs one row on. One that has ended stays on its last row."""
        _stepping.require_state_of(self, state)
        return _stepping.step(self._setup, state)

    def done(self, state: RunState) -> Array:
        """Booleans `[B]`: which runs are on their last row, or void.

        A run that passes `self.max_steps` rows is void, so a loop that waits for all of them ends.
        """
        _stepping.require_state_of(self, state)
        return _stepping.done(self._setup, state)

    def observe(self, state: RunState) -> Feedback:
        """A batch whose hints `[1, B, ...]` are the row that each run is on.

        `lengths` counts the rows so far, this one included. Outputs are NaN, or -1 in a pointer,
        until a run has ended. Its length and outputs are then those of `run`.
        """
        _stepping.require_state_of(self, state)
        return _stepping.observe(self._setup, state)

    def intervene(self, state: RunState, problems: Mapping[str, ArrayLike]) -> RunState:
        """The runs on the same rows, with other problems for their next steps and for `observe`.

        A run keeps what it has worked out, such as mst_kruskal's order of the edges, so its outputs
        need not solve either problem. To solve another problem, call `start`. A run's rows before
        and after count towards one bound, `self.max_steps`.

        The problems are checked as in `run`. Each must also keep its length, and in a sparse task
        its edges, whose weights may change. It must keep any field that only the start reads, such
        as a search's source, or the weights that floyd_warshall and the flows copy. Inside `jit` a
        run whose problem breaks one of these rules is void.
        """
        _stepping.require_state_of(self, state)
        return _stepping.intervene(self._setup, state, problems)

    def problems_of(self, feedback: Feedback) -> dict[str, Array]:
        """The problems of a batch from any source, read off its inputs and ready for `run`."""
        return _foreign.problems_of(self._setup, feedback)

    def transform(self, feedback: Feedback, key: Array | None = None) -> Feedback:
        """Gives a batch or a chunk from any source, of any size, the probes of this task's own.

        `pos` is made random only if the task has `random_pos` and a `key` is given. A sparse task
        lists a dense batch's edges at `E = n * n`.
        """
        return _foreign.transform(self._setup, feedback, key)

    def init_chunks(
        self, key: Array, batch_size: int, *, sharding: NamedSharding | None = None
    ) -> dict[str, Array]:
        """The start of an endless chunk stream: a dict of arrays `[B, ...]` for `next_chunk`.

        The stream is `chunkify` of `self.sample(jax.random.fold_in(key, k), batch_size)` for
        k = 0, 1, ..., but its memory does not depend on the lengths of the trajectories.

        Any checkpointer can store the state, which holds 2 to 16 solved problems for each lane.
        Its fields are private, and may change between releases. A `Loader`'s state does not.
        """
        lanes = Lanes(batch_size, sharding)
        checked_rows(self, lanes, chunk_length=1)
        return _keyed.stream_at(key, None, setup=self._setup, lanes=lanes)

    def next_chunk(
        self,
        state: Mapping[str, Array],
        chunk_length: int,
        *,
        sharding: NamedSharding | None = None,
    ) -> tuple[dict[str, Array], Feedback]:
        """The stream's next state, and a chunk: every probe is `[chunk_length, B, ...]`.

        A trajectory that passes `self.max_steps` has void outputs, as in `run`. It is dropped on
        the next row, with no `is_last`.

        A state from another algorithm, length or transform is refused. Under other options, such
        as another `p`, the problems that are already drawn finish as they were.
        """
        lanes = Lanes(_stream_state.count_lanes(self.name, state), sharding)
        length = checks.integer("chunk_length", chunk_length, 1)
        checked_rows(self, lanes, chunk_length=length)
        return _keyed.next_chunk(dict(state), setup=self._setup, lanes=lanes, length=length)

    def estimate_steps(self, share: float, *, num_samples: int = 1024, seed: int = 0) -> int:
        """A `max_steps` that cuts none of about this share of the trajectories.

        It solves `num_samples` problems at once, even inside `jit`, and returns a Python int.
        """

        def count_steps(key: Array, count: int) -> Array:
            return self.sample(key, count, hints=False).features.lengths

        return surveyed_quantile(
            count_steps,
            share,
            num_samples=num_samples,
            seed=seed,
            sample_bytes=sample_bytes(self, rows=0),
        )

    def signature(
        self,
        batch_size: int,
        *,
        chunk_length: int | None = None,
        max_steps: int | None = None,
        hints: bool = True,
    ) -> Signature:
        """The dtypes and shapes of `sample`, or of `next_chunk` if `chunk_length` is given.

        Nothing is generated, and the memory limit does not apply. The method name is the task's.
        """
        lanes = Lanes(batch_size, None)
        rows = count_rows(self, max_steps, hints, chunk_length)

        def feedback(key: Array) -> Feedback:
            if chunk_length is None or rows is None:
                return _keyed.sample(None, key, None, setup=self._setup, lanes=lanes, rows=rows)
            state = _keyed.stream_at(key, None, setup=self._setup, lanes=lanes)
            _, chunk = _keyed.next_chunk(state, setup=self._setup, lanes=lanes, length=rows)
            return chunk

        return signature_of(jax.eval_shape(feedback, threefry.seed_key(0)), self.name)

    def __repr__(self) -> str:
        options = resolved_options(self)
        keywords = [_options.format_keyword(name, value) for name, value in options.items()]
        return f"Task({', '.join(keywords)})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Task) and self._setup == other._setup

    def __hash__(self) -> int:
        return hash(self._setup)

    def __reduce__(self) -> tuple[Callable[[Arguments], "Task"], tuple[Arguments]]:
        return _task_of, (self._setup.arguments,)


def make(
    name: str,
    length: int | Iterable[int] | Mapping[int, float],
    *,
    graph: str | Callable[[Array, int], object] | Sequence[object] = "erdos_renyi",
    random_pos: bool = False,
    pred_as_input: bool = False,
    permutations: bool = False,
    reverse_pointers: bool = False,
    distribution: type[Distribution] | None = None,
    **options: object,
) -> Task:
    """Builds a `Task`: an algorithm with its size and options, as pure functions of a JAX key.

    In a task of mixed lengths, `node_mask` follows the algorithm's inputs, real nodes come first,
    and every probe is zero on the padding. A sample cut to its size is exactly the unpadded
    problem's, `pos` included. Each size has the distribution of a task of that size, but other
    problems. A task may mix 4,096 lengths, or 64 if each needs its own program: with a function as
    `graph`, or with an algorithm or a distribution that lacks `takes_padding`.

    Rules of the graph families:

    - Labels say nothing of a graph's structure, except in the default family and in your own.
    - "sparse_erdos_renyi" refuses a `p` that hardly ever connects. "regular" is a ring mixed by
      swaps, "delaunay" uses `jax.pure_callback`, and a grid's last row may be short. A sparse
      Watts-Strogatz graph, unlike a dense one, never rewires an edge onto another's old place.
    - A source is uniform over the nodes, so in a sparse digraph it often reaches few.
    - In a list, a `share` is 1 unless given, and an option goes to every family that has it. Every
      family is drawn for each sample, so the list costs their sum.
    - The spanning trees, cuts, bridges, fast_mis and eccentricity refuse `directed=True`, and the
      algorithms on DAGs refuse `False`.
    - A large sparse task needs a function that gives ends. A task pickles if its function does.
      Loader states, stored splits and `TaskSource` tell two functions apart by what they draw.

    Args:
      name: The algorithm.
      length: The size of a problem; for most algorithms, its number of nodes. With a sequence or
        a range, each sample picks one, is padded to the largest, and has the input `node_mask`. A
        dict gives each length a weight.
      graph: For a graph algorithm, the family: "erdos_renyi" (the benchmark's own graphs),
        "sparse_erdos_renyi" (option `p`), "block_model" (`blocks`, `p`, `q`), "watts_strogatz"
        (`k`, `p`, `ring_order`), "barabasi_albert" (`m`), "regular" (`degree`), "delaunay",
        "geometric" (`radius`), "tree", "grid" (`columns`) or "path". Or a pure function of a JAX
        key and `n` that returns `[n, n]` or the two ends of each edge, read as undirected and
        unweighted. Or a list of these, of which each sample picks one. Weights and directions are
        drawn as the algorithm needs them.
      random_pos: Replace `pos` by sorted random numbers. With two strings, each has its own.
      pred_as_input: Make a constant hint `pred_h` an input, `pred`. The sorts and quickselect
        refuse it, since their `pred_h` changes.
      permutations: Give a sort's output `pred` as a cycle `[B, n, n]`, followed by its first node
        as `pred_mask` `[B, n]`.
      reverse_pointers: Give each hint `x` that is a node pointer an edge mask `x_reversed`, which
        is 1 at `[b, a]` where `a` points to `b`.
      distribution: A `Distribution` class to draw from in place of the algorithm's own.
      **options: The distribution's own, such as `p`. An unknown one is an error, and so are
        values that can give a problem which `trace` would refuse. Graph algorithms also take
        `sparse=True`, for edge probes `[B, E]` and no `[n, n]` array; `directed`; `weight_levels`,
        a few weights to pick from; and `weight_scale`, a factor.

    Examples:
      >>> task = cd.make("bfs", length=(4, 6))
      >>> task.sample(jax.random.key(0), batch_size=2).probe("pi_h").data.shape
      (6, 2, 6)
    """
    keywords = {
        "length": length,
        "graph": graph,
        "distribution": distribution,
        "random_pos": random_pos,
        "pred_as_input": pred_as_input,
        "permutations": permutations,
        "reverse_pointers": reverse_pointers,
        **options,
    }
    return Task(make_setup(registry.lookup(name), keywords))


def require_task(task: object) -> None:
    """Refuses anything but a `Task`, such as an algorithm's name."""
    if not isinstance(task, Task):
        raise TypeError(f"task must be a Task from make(), got {task!r:.80}.")


def setup_of(task: Task) -> Setup:
    """The parts of a task, for the package's other files."""
    return task._setup


def resolved_options(task: Task) -> Options:
    """The name and all the options, as a `repr` and stored settings show them."""
    return {"name": task.name} | _options.options_of(task._setup, resolved=True)


def has_own_code(task: Task) -> bool:
    """Whether a task's data depends on a user's algorithm, distribution or function."""
    return task._setup.arguments.has_own_code


def sample_bytes(task: Task, rows: int) -> int:
    """The memory that one sample takes with this many rows of hints."""
    return task._setup.sizes.of_batch(1, rows)


def _task_of(arguments: Arguments) -> Task:
    """The task that a pickle holds. Its algorithm need not be registered in this process."""
    return Task(make_setup(arguments.algorithm, arguments.keywords()))
