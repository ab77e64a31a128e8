"""Which algorithm a batch is from. A batch holds no name, but its probes mostly tell."""

import functools

from clrs_data.samplers.algorithms import registry
from clrs_data.samplers.engine import Algorithm
from clrs_data.samplers.sources import Task, algorithm_of
from clrs_data.samplers.transforms import PRED_KIND, Transforms
from clrs_data.specs import Feedback, Spec, Stage, names_in, probes_by_stage, sparse_spec

_ADDING_TRANSFORMS = Transforms(
    random_pos=False, pred_as_input=False, permutations=True, node_mask=True, reverse_pointers=True
)


@functools.lru_cache(256)
def possible_probes(algorithm: Algorithm) -> Spec:
    """Every probe that some task of the algorithm gives, each stage in the order of a task's."""
    spec = sparse_spec(_ADDING_TRANSFORMS.spec(algorithm.spec))
    if "pred_h" in spec and "pred" not in spec:
        return spec | {"pred": PRED_KIND}
    return spec


def algorithms_fitting(feedback: Feedback) -> list[Algorithm]:
    """The algorithms whose inputs the batch has, and whose tasks can give all of its probes.

    If there is none, inputs that the user may have added to the batch are overlooked.
    """
    input_names = {probe.name for probe in feedback.features.inputs}
    foreign = {
        algorithm: _foreign_probes(feedback, algorithm)
        for algorithm in map(registry.lookup, registry.algorithm_names())
        if input_names.issuperset(names_in(algorithm.spec, Stage.INPUT))
    }
    fitting = [algorithm for algorithm, names in foreign.items() if not names]
    return fitting or [algorithm for algorithm, names in foreign.items() if names <= input_names]


def named_algorithm(feedback: Feedback, name: str | Task) -> Algorithm:
    """The algorithm that a user says the batch is from.

    Users add and drop probes, so a difference alone is no error. The name is refused if the batch
    has none of its outputs, or has exactly the probes of another algorithm.
    """
    algorithm = algorithm_of(name)
    output_names = {probe.name for probe in feedback.outputs}
    if output_names and output_names.isdisjoint(names_in(algorithm.spec, Stage.OUTPUT)):
        raise ValueError(
            f"The batch has none of {algorithm.name}'s outputs. Is it another algorithm's?"
        )
    differing = _differing_probes(feedback, algorithm)
    if differing:
        others = [
            other.name
            for other in algorithms_fitting(feedback)
            if not _differing_probes(feedback, other)
        ]
        if others:
            raise ValueError(
                f"The batch and {algorithm.name} differ in the probes {sorted(differing)}. It is "
                f"another algorithm's: name {' or '.join(others)}."
            )
    return algorithm


def _foreign_probes(feedback: Feedback, algorithm: Algorithm) -> set[str]:
    """The batch's probes that no task of the algorithm gives at that stage and location."""
    possible = possible_probes(algorithm)
    return {
        probe.name
        for stage, probes in probes_by_stage(feedback).items()
        for probe in probes
        if possible.get(probe.name, ())[:2] != (stage, probe.location)
    }


def _differing_probes(feedback: Feedback, algorithm: Algorithm) -> set[str]:
    """The foreign probes, and those that are missing from a stage which the batch has."""
    missing: set[str] = set()
    for stage, probes in probes_by_stage(feedback).items():
        if probes:
            missing |= set(names_in(algorithm.spec, stage)) - {probe.name for probe in probes}
    missing.discard("pred_h")  # `pred_as_input` moves it.
    return missing | _foreign_probes(feedback, algorithm)
