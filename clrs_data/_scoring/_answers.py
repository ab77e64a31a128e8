"""A prediction beside the truth, and the rule by which each type of probe is right."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from clrs_data._batches import Frame
from clrs_data._scoring._decoding import NO_ANSWER, decoded, is_unambiguous, opened
from clrs_data.samplers.engine import TOLERANCE
from clrs_data.samplers.runtime import namespace_of
from clrs_data.specs import AnyArray, DataPoint, Type


class Answer(NamedTuple):
    """One probe's prediction and truth. Masks and scalars are floats, and all else is an index.

    Attributes:
      name: The probe's name.
      location: Its location.
      type_: Its type.
      given: The prediction.
      truth: The algorithm's own values.
      counted: Booleans, false on the padding and on masked entries.
      is_clear: Booleans, false where the prediction is infinite or a tie. The benchmark's score
        allows those, and an exact or valid answer does not.
    """

    name: str
    location: str
    type_: str
    given: Any
    truth: Any
    counted: AnyArray
    is_clear: AnyArray

    def terms(self, *, skip_undecided: bool = False) -> tuple[AnyArray, AnyArray]:
        """What each entry adds to the numerator and the denominator of the benchmark's score.

        A scalar's score is `sum(error²) / entries`, a mask's is F1, `2 TP / (2 TP + FP + FN)`,
        and that of the others is `right / entries`.

        A mask's prediction of exactly 0.5 is false. With `skip_undecided` it counts neither way,
        as in dm-clrs, where a model that predicts nothing else therefore scores 1.
        """
        xp = namespace_of((self.given, self.truth))
        if self.type_ == Type.SCALAR:
            errors = xp.where(self.counted, self.given - self.truth, 0)
            return errors * errors, self.counted
        right = self.counted & self.is_exact()
        if self.type_ != Type.MASK:
            return right, self.counted
        true_positives = (right & (self.truth > 0.5)).astype(np.uint8)
        mistakes = self.counted & ~right
        if skip_undecided:
            mistakes = mistakes & (self.given != 0.5)
        return 2 * true_positives, 2 * true_positives + mistakes

    def has_truth(self) -> AnyArray:
        """For each entry, false in the outputs of a run that was stopped, which nothing equals."""
        if self.type_ in (Type.MASK, Type.SCALAR):
            return ~namespace_of(self.truth).isnan(self.truth)
        return self.truth != NO_ANSWER

    def is_exact(self) -> AnyArray:
        """For each entry, whether the prediction is the truth. Scalars must be one sample's."""
        xp = namespace_of((self.given, self.truth))
        if self.type_ == Type.SCALAR:
            # A zero has no size to go by, so it borrows that of the smallest other entry.
            size = xp.where(self.counted, abs(self.truth), 0)
            smallest = xp.where(size > 0, size, size.max()).min()
            return abs(self.given - self.truth) <= TOLERANCE * xp.maximum(size, smallest)
        if self.type_ == Type.MASK:
            agrees = xp.where(self.truth > 0.5, self.given > 0.5, self.given <= 0.5)
        else:
            agrees = self.given == self.truth
        return agrees & self.has_truth()

    def is_wrong(self, atol: float) -> AnyArray:
        """For each entry of one sample, whether it counts and is not exact, nor within `atol`."""
        is_right = self.is_exact()
        if self.type_ == Type.SCALAR:
            is_right = is_right | (abs(self.given - self.truth) <= atol)
        return self.counted & ~is_right


def answers(
    frame: Frame, truths: Iterable[DataPoint], predictions: Mapping[str, AnyArray]
) -> Iterator[Answer]:
    """An `Answer` for each probe. A permutation and its mask give one together, of pointers."""
    probes = {probe.name: probe for probe in truths}
    for name, probe in scored_probes(probes.values()).items():
        if probe.type_ == Type.PERMUTATION_POINTER:
            mask_name = f"{name}_mask"
            given = opened(predictions[name], predictions[mask_name], frame)
            truth = opened(probe.data, probes[mask_name].data, frame)
        else:
            given = decoded(frame, probe.type_, predictions[name])
            truth = decoded(frame, probe.type_, probe.data)
        counted = namespace_of(truth).broadcast_to(frame.counted(probe), truth.shape)
        is_clear = is_unambiguous(frame, probe.type_, predictions[name])
        yield Answer(name, probe.location, probe.type_, given, truth, counted, is_clear)


def scored_probes(probes: Iterable[DataPoint]) -> dict[str, DataPoint]:
    """The probes that get a score, by name: all but the mask that goes with each permutation."""
    scored = {probe.name: probe for probe in probes}
    permutations = [p.name for p in scored.values() if p.type_ == Type.PERMUTATION_POINTER]
    for name in permutations:
        if f"{name}_mask" not in scored:
            raise ValueError(f"The permutation {name!r} needs its '{name}_mask' too.")
        del scored[f"{name}_mask"]
    return scored
