"""A statistic defined by the user's functions."""

import copy
import math
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from rag_hier._checks import check_choice
from rag_hier.stats._samples import FACES, Samples
from rag_hier.stats._summary import MAX, MIN, SUM, Shape, Summary

_COMPILED = [(np.add, SUM), (np.minimum, MIN), (np.maximum, MAX)]


class Statistic(Summary):
    """A statistic of your own, from three plain Python functions.

    Parameters
    ----------
    values : array
        An image of the labels' shape, with or without a further axis of channels.
    collect : callable
        ``collect(samples)`` returns the state of one region: a number or an array, of the same
        shape for all. `samples` has shape (pixels,) or (pixels, channels).
    merge : callable
        ``merge(a, b)`` returns the state of the union of two regions, in whichever order they
        come. It is called once per merge; ``np.add``, ``np.minimum`` and ``np.maximum`` with no
        `value` stay in compiled code.
    value : callable, optional
        ``value(state)`` returns what criteria see; by default, the state.
    face : {"mean", "max", "min", "difference"}, optional
        Makes this a statistic of boundaries, whose samples are faces; see `BoundaryMean`.
    channel_axis : int, optional
        Where the channels are, if not last.

    Examples
    --------
    >>> import rag_hier as rh
    >>> spread = Statistic(
    ...     [[1, 4, 9]],
    ...     collect=lambda x: [x.min(), x.max()],
    ...     merge=lambda a, b: [min(a[0], b[0]), max(a[1], b[1])],
    ...     value=lambda state: state[1] - state[0],
    ... )
    >>> graph = rh.RegionGraph.from_labels([[1, 1, 2]], stats={"spread": spread})
    >>> graph["spread"], graph.contract([0, 0])["spread"]
    (array([3., 0.]), array([8.]))
    """

    state_shape: Shape = ()

    def __init__(
        self,
        values: ArrayLike,
        *,
        collect: Callable[[np.ndarray], ArrayLike],
        merge: Callable[[Any, Any], ArrayLike],
        value: Callable[[Any], ArrayLike] | None = None,
        face: str | None = None,
        channel_axis: int | None = None,
    ) -> None:
        super().__init__(values, channel_axis=channel_axis)
        if not (callable(collect) and callable(merge) and (value is None or callable(value))):
            raise TypeError("collect, merge and value must be functions")
        check_choice(face, "face", (None, *FACES))
        self._collect, self._merge, self._value, self.face = collect, merge, value, face
        self.of = "region" if face is None else "boundary"

    @classmethod
    def from_values(
        cls, values: ArrayLike, *, merge: Any = None, value: Any = None, face: str | None = None
    ) -> Self:
        """Take a ready state per node, or per edge if `face` is given, with `merge` and `value`."""
        blank = cls(0, collect=np.asarray, merge=merge, value=value, face=face)
        return blank._holding(cls._ready(values))

    @property
    def hidden(self) -> int:
        """The state, unless it is the value."""
        return 0 if self._value is None else math.prod(self.state_shape)

    def blocks(self) -> list[tuple[Any, int]]:
        """One block, merged in Python unless compiled code knows the function."""
        known = [code for ufunc, code in _COMPILED if ufunc is self._merge and not self.hidden]
        return [(known[0] if known else self._merge_rows, self.width)]

    def measure(self, samples: Samples) -> Self:
        """Call `collect` on the samples of each owner."""
        values = samples.take(self.pixels, self.face or "mean")
        shape = (-1, *self.channels(samples))
        parts = (part.astype(float).reshape(shape) for part in samples.grouped(values))
        states = [np.asarray(self._collect(part), float) for part in parts]
        if len({state.shape for state in states}) > 1:
            raise ValueError("collect must return the same shape for every region")
        return self._holding(np.array(states))

    def _holding(self, states: np.ndarray) -> Self:
        new = copy.copy(self)
        new.state_shape = states.shape[1:]
        if self._value is None:
            return new.filled(states.shape[1:], states)
        values = np.array([self._value(state) for state in states], float)
        columns = [part.reshape(len(part), math.prod(part.shape[1:])) for part in (values, states)]
        return new.filled(values.shape[1:], np.hstack(columns))

    def _merge_rows(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        states = (row[-math.prod(self.state_shape) :].reshape(self.state_shape) for row in (a, b))
        state = np.asarray(self._merge(*(state[()] for state in states)), float)
        if state.shape != self.state_shape:
            raise ValueError(f"merge returned shape {state.shape}, not {self.state_shape}")
        row = state.ravel() if self._value is None else np.append(self._value(state[()]), state)
        if not np.isfinite(row).all():
            raise ValueError(f"merge or value returned NaN or infinity: {row}")
        return row


class SavedStatistic(Summary):
    """The values of a `Statistic` read from a file, which cannot hold its functions."""

    def blocks(self) -> list[tuple[Any, int]]:
        """Refuse to merge."""
        raise ValueError(
            "a Statistic of your own was loaded without its functions; "
            "give it again with graph.with_stats(...)"
        )
