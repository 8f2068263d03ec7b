"""The decorator that turns a function of two regions into a class of criteria."""

import copy
import dataclasses
import inspect
import math
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import numpy as np

from rag_hier._checks import check_choice, check_number
from rag_hier.criteria._binding import parameters_of, select
from rag_hier.criteria._criterion import Criterion
from rag_hier.criteria._program import KINDS
from rag_hier.criteria._scorer import Scorer
from rag_hier.criteria._trends import TRENDS
from rag_hier.graph._graph import RegionGraph


def criterion(
    *,
    kind: str,
    reads: Sequence[str] | None = None,
    prepare: Callable[..., dict[str, Any]] | None = None,
    check: Callable[..., Any] | None = None,
    apart: float | None = None,
    group: str | Callable[..., float] = "pairs",
    trend: str | None = None,
    drift: Callable[..., float] | None = None,
    drift_of: str = "score",
    compiled: bool | None = None,
    batch: bool = False,
) -> Callable[[Callable[..., Any]], Any]:
    """Turn ``f(a, b, edge, **parameters)`` into a class of criteria that run at compiled speed.

    The regions `a` and `b` show ``area`` and their statistics as attributes, and `edge` shows
    ``length`` and those of the boundary. A statistic of one channel is a number. If a parameter
    holds the name of a statistic, ``a[parameter]`` gives its values, always as a flat array.
    The function must not depend on which region comes first.

    Parameters
    ----------
    kind : {"cost", "probability", "hazard"}
        What the function returns: any finite number; the probability P that the regions should
        stay apart; or -ln(1 - P), which keeps its digits where P is near 1.
    reads : list of str, optional
        The statistics that it reads, and the parameters that name one. By default they are found
        in its code.
    prepare : callable, optional
        ``prepare(graph, **parameters)`` runs once and returns a dict of further arguments for the
        function. It gets the parameters that it names, and may have some of its own. A statistic
        in the dict is collected, and read like one that a parameter names.
    check : callable, optional
        Gets the parameters that it names when a criterion is made, and raises if they are wrong.
    apart : float, optional
        The score of regions that do not touch. Without it, a function that reads statistics of
        the edge is refused for such pairs.
    group : {"pairs", "union"} or callable
        How to score more than two regions. "pairs" adds the hazards of all pairs, or takes their
        highest cost. "union" scores one member with the union of the others. A function gets a
        list of the members, and the arguments that it names.
    trend : str, optional
        A promise about the score of k with the union of i and j, from which `can_invert` and some
        shortcuts follow. It is no lower than the scores of k with i and with j ("grows"); the
        lower of those that k touches ("minimum"), or no lower than that ("boundary"); their mean
        by area ("average"); or no lower than the lower, if i and j were the best pair
        ("reducible"). It also promises that no group scores below one of its pairs.
    drift : callable, optional
        For a score that is never negative: ``drift(a, b, edge, **parameters)`` is the most
        by which a region's score with any other can fall when it grows from `b` to `a`. With it, a
        region that has thousands of neighbours need not score them all at each merge. Parts of
        variable size, such as a hull's vertices, are empty in `b`.
    drift_of : {"score", "root", "distance"}
        What `drift` bounds the fall of: the score; its square root; or a distance, where the score
        is its square times a weight that never falls and is at most the smaller area.
    compiled : bool, optional
        False runs the function as plain Python, so that it may call anything.
    batch : bool
        Call the function, uncompiled, with one region as `a` and its candidates as `b` and
        `edge`, whose attributes then have a leading axis. It returns an array.

    Examples
    --------
    >>> import rag_hier as rh
    >>> @criterion(kind="cost")
    ... def Contrast(a, b, edge, scale=10.0):
    ...     return abs(a.tone - b.tone) / scale
    >>> graph = rh.RegionGraph.from_labels([[1, 2, 3]], stats={"tone": rh.stats.Mean([[0, 1, 5]])})
    >>> Contrast(scale=2).scores(graph)
    array([0.5, 2. ])
    """
    check_choice(kind, "kind", KINDS)
    check_choice(trend, "trend", (None, *TRENDS))
    check_choice(drift_of, "drift_of", ("score", "root", "distance"))
    if not callable(group):
        check_choice(group, "group, if not a function,", ("pairs", "union"))
    if apart is not None and (kind, apart) != ("hazard", math.inf):
        check_number(apart, "apart", *{"cost": (), "hazard": (0,), "probability": (0, 1)}[kind])
    if batch and compiled:
        raise ValueError("batch=True runs the function as plain Python; leave out compiled=True")
    names = None if reads is None else (reads,) if isinstance(reads, str) else tuple(reads)

    def decorate(function: Any) -> Any:
        function = getattr(function, "py_func", function)
        if not inspect.isfunction(function) or function.__code__.co_argcount < 3:
            raise TypeError("a criterion is made from a function f(a, b, edge, **parameters)")
        compiles = compiled is not False and not batch
        rule = Rule(function, names, prepare, check, apart, group, drift, compiles, batch)
        described = {
            key: getattr(function, key) for key in ("__doc__", "__module__", "__qualname__")
        }
        members = {"rule": rule, "kind": kind, "trend": trend, "__signature__": rule.signature()}
        members |= {"drift_of": drift_of, "drifts_as_probability": kind == "probability"}
        return type(function.__name__, (Leaf,), described | members)

    return decorate


@dataclasses.dataclass(frozen=True)
class Rule:
    """The function of a criterion, and the options of `criterion` that say how to run it."""

    function: Callable[..., Any]
    reads: tuple[str, ...] | None
    prepare: Callable[..., dict[str, Any]] | None
    check: Callable[..., Any] | None
    apart: float | None
    group: Any
    drift: Callable[..., float] | None
    compiled: bool
    batch: bool

    def signature(self) -> inspect.Signature:
        """The parameters of `prepare`, then those of the function that `prepare` may not supply."""
        own = parameters_of(self.function, 3)
        if self.prepare is not None:
            shared = parameters_of(self.prepare, 1).items()
            first = {key: own.get(key, p) if p.default is p.empty else p for key, p in shared}
            own = first | {
                key: p for key, p in own.items() if key not in first and not _is_supplied(p)
            }
        listed = [p for p in own.values() if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)]
        return inspect.Signature(sorted(listed, key=lambda p: (p.kind, p.default is not p.empty)))


def _is_supplied(parameter: inspect.Parameter) -> bool:
    return parameter.kind is parameter.KEYWORD_ONLY and parameter.default is parameter.empty


class Leaf(Criterion):
    """A criterion made by the decorator. Its parameters are also its attributes."""

    rule: ClassVar[Rule]
    __signature__: ClassVar[inspect.Signature]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        try:
            bind = self.__signature__.bind_partial if self.rule.prepare else self.__signature__.bind
            bound = bind(*args, **kwargs)
        except TypeError as error:
            raise TypeError(f"{type(self).__name__}: {error}") from None
        bound.apply_defaults()
        self.parameters = {
            k: v.copy() if isinstance(v, np.ndarray) else v for k, v in bound.arguments.items()
        }
        if self.rule.prepare is not None:
            select(self.rule.prepare, 1, self.parameters)  # raises if one is missing
        if self.rule.check is not None:
            self.rule.check(**select(self.rule.check, 0, self.parameters))

    @property
    def grows_with_group(self) -> bool:
        """True for the rule "pairs", and wherever a trend promises it."""
        return self.rule.group == "pairs" or self.trend is not None

    @property
    def drift(self) -> Criterion | None:
        """The rule's `drift` as a cost, with the same parameters."""
        if self.rule.drift is None:
            return None
        twin = copy.copy(self)
        rule = dataclasses.replace(self.rule, function=self.rule.drift, group="pairs", drift=None)
        vars(twin).update(rule=rule, kind="cost")
        return twin

    def emit(self, scorer: Scorer, graph: RegionGraph) -> int:
        """Add the one step."""
        return scorer.add_leaf(self, graph)

    def __getattr__(self, name: str) -> Any:
        if name not in vars(self).get("parameters", ()):
            raise AttributeError(f"{type(self).__name__} has no attribute or parameter {name!r}")
        return self.parameters[name]

    def __repr__(self) -> str:
        shown: list[str] = []
        for place, (name, parameter) in enumerate(self.__signature__.parameters.items()):
            text = _literal(self.parameters.get(name, parameter.default))
            by_position = place == len(shown) and parameter.kind is not parameter.KEYWORD_ONLY
            if by_position and parameter.default is parameter.empty and name in self.parameters:
                shown.append(text)
            elif text != _literal(parameter.default):
                shown.append(f"{name}={text}")
        return f"{type(self).__name__}({', '.join(shown)})"


def _literal(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_literal, value))}]"
    return repr(value.tolist() if isinstance(value, np.ndarray | np.generic) else value)
