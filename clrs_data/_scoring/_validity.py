"""Whether an answer is a right one, though it may not be the algorithm's own."""

import dataclasses
import functools
from collections.abc import Mapping

import jax.numpy as jnp
from jax import Array

from clrs_data._batches import Batch, Frame, batch_program
from clrs_data._scoring._answers import Answer, answers, scored_probes
from clrs_data._scoring._decoding import decoded
from clrs_data._scoring._predictions import checked_predictions
from clrs_data.samplers.engine import Algorithm, Machine, Probes, SizedProblem
from clrs_data.samplers.ops import indices
from clrs_data.samplers.sources import Task, algorithm_of
from clrs_data.specs import (
    AnyArray,
    DataPoint,
    Feedback,
    Location,
    Stage,
    Trajectory,
    Type,
    names_in,
)


def is_valid(algorithm: str | Task, feedback: Feedback, predictions: Mapping[str, object]) -> Array:
    """Whether each sample's predicted outputs are a right answer to its problem. It is pure.

    The algorithm's own answer is always valid, its oddities included. So are these:

    | Algorithms | A right answer is |
    |---|---|
    | The sorts | Any ascending order |
    | minimum, quickselect | Any node with the right key |
    | binary_search | Any node whose key is the target |
    | The subarrays, knapsack | Any choice with the largest sum |
    | activity_selector | Any largest compatible set |
    | The schedulers | Any feasible schedule that is no worse than the algorithm's |
    | matrix_chain_order, optimal_bst, lcs_length | Any table of optimal choices in every range |
    | The matchers | Any occurrence |
    | bfs and the shortest paths | Any shortest-path tree |
    | mst_prim, mst_kruskal | Any minimum spanning tree or forest |
    | dfs | Any forest that some depth-first search makes |
    | topological_sort | Any topological order |
    | The strong components | The components, each named by any one of its nodes |
    | bipartite_matching, edmonds_karp | Any maximum flow, and any minimum cut |
    | fast_mis | Any maximal independent set |
    | eccentricity | A number that rounds to the eccentricity |
    | vertex_cover | Any cover that is no heavier than the algorithm's |
    | Your own | What its `accepts` allows |

    A table's unused entries must stay as they are. NaN, a pointer out of range or into padding, a
    cycle, and a one-hot with no single largest entry are not valid, and raise nothing. A sample
    whose run was stopped has no valid answer.

    | Compared | Tolerance |
    |---|---|
    | Selections, subarrays and cuts | 10⁻⁵ of the terms that differ from the algorithm's |
    | Paths | 10⁻⁵ of the edges that differ, and 10⁻⁶ of the whole path |
    | Flows | 10⁻⁵ of each edge's own flow, or of the smallest capacity if that is more |
    | Tables | 10⁻⁵ of each range's cost |
    | Keys, and the weights of spanning trees | None |

    A graph's check takes time in proportion to E log n, and dfs's takes longer where many subtrees
    depend on each other in a chain. floyd_warshall's takes n² log n, and a table's n³. A check
    holds a few dozen `[n, n]` arrays for each sample at most, and none in a sparse batch.

    Args:
      algorithm: Its name, or a task.
      feedback: A batch or a chunk, of any kind. It needs no hints.
      predictions: `DataPoint`s, arrays or tensors by name, shaped as the outputs are. A mask is
        true over 0.5, and a one-hot is read as its one largest entry.

    Returns:
      Booleans `[B]`, or `[chunk_length, B]`.

    Examples:
      >>> tied = cd.trace("minimum", key=[[1, 1, 2], [1, 1, 2]])
      >>> cd.is_valid("minimum", tied, {"min": [[0, 1, 0], [0, 0, 1]]}).tolist()
      [True, False]
    """
    batch = Batch.of(feedback, algorithm).replace(hints=())
    checked = checked_predictions(batch, predictions, hints=False)
    return _is_valid(batch, checked, algorithm=algorithm_of(algorithm))


@batch_program
def _is_valid(batch: Batch, predictions: dict[str, AnyArray], *, algorithm: Algorithm) -> Array:
    return validity(batch, predictions, algorithm)


def validity(batch: Batch, predictions: Mapping[str, AnyArray], algorithm: Algorithm) -> Array:
    """`is_valid` for checked predictions, inside a program."""
    inputs = {probe.name: probe for probe in batch.inputs}
    input_names = names_in(algorithm.spec, Stage.INPUT)
    missing_inputs = set(input_names) - inputs.keys()
    other_outputs = scored_probes(batch.outputs).keys() ^ names_in(algorithm.spec, Stage.OUTPUT)
    if missing_inputs or other_outputs:
        raise ValueError(
            f"The batch and {algorithm.name} differ in the probes "
            f"{sorted(missing_inputs | other_outputs)}. Is it another algorithm's?"
        )
    return batch.per_sample(
        Stage.OUTPUT,
        functools.partial(_is_right_answer, algorithm),
        tuple(inputs[name] for name in input_names),
        batch.outputs,
        {probe.name: predictions[probe.name] for probe in batch.outputs},
    )


def _is_right_answer(
    algorithm: Algorithm,
    frame: Frame,
    inputs: Trajectory,
    outputs: Trajectory,
    predictions: dict[str, Array],
) -> Array:
    """Whether one sample's answer is well formed, and is the algorithm's or one that it accepts."""
    is_well_formed = jnp.bool_(True)
    is_the_same = jnp.bool_(True)
    given = {}
    truth = {}
    for answer in answers(frame, outputs, predictions):
        is_well_formed &= jnp.all(_is_well_formed(frame, answer), where=answer.counted)
        is_the_same &= jnp.all(answer.is_exact(), where=answer.counted)
        filled_in = jnp.where(answer.counted, answer.given, answer.truth)
        given[answer.name] = _for_accepts(frame, answer, filled_in)
        truth[answer.name] = _for_accepts(frame, answer, answer.truth)

    size = SizedProblem(None, frame.real.sum(dtype=jnp.int32))
    sized = Machine(algorithm, len(frame.real)).sized(size)
    is_accepted = sized.accepts(_inputs_for_accepts(algorithm, frame, inputs), given, truth)
    return is_well_formed & (is_the_same | is_accepted)


def _is_well_formed(frame: Frame, answer: Answer) -> AnyArray:
    """For each entry, whether it has a truth and a clear prediction, of a real node if of any."""
    is_clear = answer.is_clear & answer.has_truth()
    if answer.type_ in (Type.MASK, Type.SCALAR, Type.CATEGORICAL):
        return is_clear
    return is_clear & (answer.given >= 0) & (answer.given < frame.real.sum())


def _inputs_for_accepts(algorithm: Algorithm, frame: Frame, inputs: Trajectory) -> Probes:
    """One sample's inputs as `Algorithm.accepts` takes them: sparse edge inputs are graphs."""
    values: Probes = {
        probe.name: _for_accepts(frame, probe, decoded(frame, probe.type_, probe.data))
        for probe in inputs
    }
    if frame.lists_edges:
        graph = frame.graph(algorithm.two_way or algorithm.undirected_only)
        for probe in inputs:
            if probe.location == Location.EDGE:
                values[probe.name] = dataclasses.replace(graph, weights=values[probe.name])
    return values


def _for_accepts(frame: Frame, probe: DataPoint | Answer, values: Array) -> Array:
    """Decoded values as `Algorithm.accepts` takes them: boolean masks, and indices in range."""
    if probe.type_ == Type.MASK:
        return values > 0.5
    if probe.type_ == Type.SCALAR:
        return values.astype(jnp.float32)
    if probe.type_ in (Type.MASK_ONE, Type.CATEGORICAL):
        return jnp.maximum(values, 0)
    n = len(frame.real)
    pointers = jnp.clip(values, 0, n - 1)
    if probe.location == Location.NODE:
        return jnp.where(frame.real, pointers, indices(n))
    return pointers
