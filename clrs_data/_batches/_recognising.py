"""Which algorithm a batch may be from. It does not say, but its probes mostly tell."""

from clrs_data.samplers.algorithms import registry
from clrs_data.samplers.engine import Algorithm
from clrs_data.samplers.sources import Task, algorithm_of
from clrs_data.samplers.transforms import PRED_KIND, Transforms
from clrs_data.specs import Feedback, Spec, Stage, names_in, sparse_spec

_CHANGES = Transforms(
    random_pos=False, pred_as_input=False, permutations=True, node_mask=True, reverse_pointers=True
)


def algorithms_fitting(feedback: Feedback) -> list[Algorithm]:
    """Those whose inputs it has, and whose tasks can give all of its probes.

    If there is none, the inputs that a user may have added are overlooked.
    """
    (inputs, hints, *_), outputs = feedback
    stages = {Stage.INPUT: inputs, Stage.HINT: hints, Stage.OUTPUT: outputs}
    held = {(p.name, stage, p.location) for stage, probes in stages.items() for p in probes}
    given = {probe.name for probe in inputs}
    strangers = {
        algorithm: held - {(k, *kind[:2]) for k, kind in possible_probes(algorithm).items()}
        for algorithm in map(registry.lookup, registry.algorithm_names())
        if given.issuperset(names_in(algorithm.spec, Stage.INPUT))
    }
    return [each for each, probes in strangers.items() if not probes] or [
        each for each, probes in strangers.items() if given.issuperset(x[0] for x in probes)
    ]


def named_algorithm(feedback: Feedback, named: str | Task) -> Algorithm:
    """The one that a user says the batch is from, unless its outputs tell otherwise."""
    algorithm, held = algorithm_of(named), {probe.name for probe in feedback.outputs}
    if held and held.isdisjoint(names_in(algorithm.spec, Stage.OUTPUT)):
        raise ValueError(
            f"The batch has none of {algorithm.name}'s outputs. Is it another algorithm's?"
        )
    return algorithm


def possible_probes(algorithm: Algorithm) -> Spec:
    """All that its tasks can give. Within a stage they are in the order that tasks give."""
    spec = sparse_spec(_CHANGES.spec(algorithm.spec))
    return spec | {"pred": PRED_KIND} if "pred_h" in spec and "pred" not in spec else spec
