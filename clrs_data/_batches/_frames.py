"""Which entries of a sample's probes are real, and which are padding or spare edges."""

from typing import Any, NamedTuple, TypeVar

import jax.numpy as jnp
import numpy as np
from jax.typing import ArrayLike

from clrs_data.samplers.adjacency import Edges, indexed
from clrs_data.samplers.runtime import namespace_of
from clrs_data.specs import NODE_INDEX_TYPES, AnyArray, DataPoint, Location, OutputClass, Type

Values = TypeVar("Values", bound=AnyArray)


class Frame(NamedTuple):
    """The nodes and edges that one sample has, or that each sample of a batch has.

    Attributes:
      real: Booleans `[..., n]`, false on the padding. On the host, None stands for no padding.
      listed: Booleans `[..., E]`, false on the spare edges. None in a dense batch.
      senders: Where each edge starts, `[..., E]`. None in a dense batch.
      receivers: Where each edge ends, likewise.
    """

    real: Any
    listed: Any = None
    senders: Any = None
    receivers: Any = None

    @property
    def lists_edges(self) -> bool:
        """Whether edge probes are lists `[..., E]`."""
        return self.listed is not None

    def present(self, location: str, type_: str = Type.SCALAR) -> AnyArray:
        """Booleans for a probe's entries, false on the padding. A one-hot is one entry."""
        if location == Location.EDGE and self.lists_edges:
            return self.listed
        if self.real is None or location == Location.GRAPH or type_ == Type.MASK_ONE:
            return np.array(True)
        if location == Location.NODE:
            return self.real
        return self.real[..., :, None] & self.real[..., None, :]

    def counted(self, truth: DataPoint) -> AnyArray:
        """Booleans for a probe's entries, false on the padding and where the truth is masked."""
        present = self.present(truth.location, truth.type_)
        if truth.type_ in (Type.CATEGORICAL, Type.MASK_ONE):
            return present & (truth.data != int(OutputClass.MASKED)).all(-1)
        if truth.type_ == Type.MASK:
            return present & (truth.data != int(OutputClass.MASKED))
        return present

    def among_real(self, scores: Values) -> Values:
        """Scores of the nodes, `[..., n]`, with minus infinity on the padding."""
        if self.real is None:
            return scores
        *leading, n = self.real.shape
        real = self.real.reshape(*leading, *[1] * (scores.ndim - self.real.ndim), n)
        return namespace_of((real, scores)).where(real, scores, -np.inf)

    def graph(self, two_way: bool = False) -> Edges:
        """One sparse sample's edge list, for sums and minima over each node's edges."""
        return indexed(Edges(self.listed, self.senders, self.receivers), len(self.real), two_way)


def where_entries(kept: AnyArray, values: Values, otherwise: ArrayLike) -> Values:
    """`where`, with `kept` aligned to the first axes of `values` and not to the last."""
    kept = kept.reshape((*kept.shape, *[1] * (values.ndim - kept.ndim)))
    return namespace_of((kept, values)).where(kept, values, otherwise)


def shifted(pointers: Values, offset: AnyArray | int) -> Values:
    """Pointers in another numbering of the nodes. The -1 of a stopped run names none, and stays."""
    return namespace_of((pointers, offset)).where(pointers < 0, pointers, pointers + offset)


def require_indices_fit(probe: DataPoint, n: int, *predictions: AnyArray) -> None:
    """Refuses pointers, true or predicted, in a dtype that has merged some of `n` nodes.

    A cast to int32 would hide that loss, so this comes before any cast.
    """
    if probe.type_ not in NODE_INDEX_TYPES:
        return
    for pointers in (probe.data, *predictions):
        largest = _largest_exact_integer(pointers.dtype)
        if n - 1 > largest:
            raise ValueError(
                f"The pointers {probe.name!r} are {pointers.dtype}, which holds indices only up to "
                f"{largest}, and there are {n} nodes. Keep pointers as int32."
            )


def _largest_exact_integer(dtype: np.dtype) -> int:
    if dtype == np.bool_:
        return 1
    if jnp.issubdtype(dtype, jnp.floating):
        return 2 ** (jnp.finfo(dtype).nmant + 1)
    return jnp.iinfo(dtype).max
