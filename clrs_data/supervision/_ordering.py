"""The order of a batch's probes, which decides the order of a model's channels.

A task gives probes in the order of its spec, and a stored split gives them sorted by name. No one
order of names serves all algorithms: bfs has `A` before `adj`, and eccentricity after it. So the
algorithm is recognised, and sorted probes are put back in its order.
"""

from collections.abc import Iterable, Sequence

from clrs_data._batches import Batch, possible_probes
from clrs_data.samplers.engine import Algorithm
from clrs_data.specs import DataPoint, Stage, Trajectory


def in_task_order(batch: Batch) -> Batch:
    """The batch with its inputs and hints in the order that a task gives them."""
    return batch.replace(inputs=ordered(batch, batch.inputs), hints=ordered(batch, batch.hints))


def ordered(batch: Batch, probes: Iterable[DataPoint]) -> Trajectory:
    """The probes as they are, except that a whole stage which is sorted by name is put in order."""
    result = list(probes)
    for stage in (Stage.INPUT, Stage.HINT, Stage.OUTPUT):
        names = {probe.name for probe in batch.probes(stage)} - batch.layout.framing_inputs
        places = [place for place, probe in enumerate(result) if probe.name in names]
        of_stage = {result[place].name: result[place] for place in places}
        if len(names) > 1 and len(of_stage) == len(places) == len(names):
            for place, name in zip(places, _task_order(batch, list(of_stage)), strict=True):
                result[place] = of_stage[name]
    return tuple(result)


def _task_order(batch: Batch, names: Sequence[str]) -> Sequence[str]:
    """The names in the order on which all the algorithms that fit the batch agree."""
    orders = {_order_in(each, names): each.name for each in batch.possible_algorithms()}
    if len(orders) > 1:
        raise ValueError(
            f"The batch could be from {' or '.join(orders.values())}, whose tasks order {names} "
            "differently. Pass algorithm=."
        )
    return next(iter(orders), names)


def _order_in(algorithm: Algorithm, names: Sequence[str]) -> tuple[str, ...]:
    """The names in this algorithm's order, with unknown ones last, if they came sorted."""
    own_names = [name for name in names if name in algorithm.spec]
    if own_names != sorted(own_names):
        return tuple(names)
    places = {name: place for place, name in enumerate(possible_probes(algorithm))}
    return tuple(sorted(names, key=lambda name: places.get(name, len(places))))
