"""Compile a criterion's function into a step of the program.

Each loop here is a closure over one function and the types of its views. Those of built-in
criteria are cached on disk; a user's are compiled once per process.
"""

import functools
import hashlib
import math
import re
from collections.abc import Callable
from typing import Any

import numpy as np
from numba.core.errors import NumbaError, UnsupportedBytecodeError
from numba.np.unsafe.ndarray import to_fixed_tuple

from rag_hier._jit import kernel
from rag_hier._pointers import kernel_address
from rag_hier.criteria._compiled_views import View, make_view, unpack
from rag_hier.criteria._program import STEP_ARGUMENTS, Scoring, pair_index
from rag_hier.criteria._source import fingerprint, with_helpers


def pair_loop(function: Any, region: View, edge: View, arguments: View) -> Any:
    """The step that calls ``function(a, b, edge, *arguments)`` on each pair."""
    n_region, n_edge = len(region.fields), len(edge.fields)

    def loop(scoring: Scoring, step: int, start: int, stop: int, i: int, j: int) -> int:
        slots, apart = scoring.slots[scoring.steps[step].slots :], scoring.steps[step].apart
        rest = unpack(
            make_view(arguments, scoring, 0, scoring.constants, slots[n_region + n_edge :])
        )
        regions, boundaries, out = (
            scoring.regions.rows,
            scoring.boundaries.rows,
            scoring.ranks[step],
        )
        older, newer = scoring.members[i], scoring.members[j]
        edges, edge_slots = scoring.edges[pair_index(scoring, i, j)], slots[n_region:]
        for k in range(np.uint64(start), np.uint64(stop)):
            x, y, z = np.uint32(newer[k]), np.uint32(older[k]), np.uint32(edges[k])
            if not math.isnan(apart) and boundaries[z, 0] == 0:
                out[k] = apart
                continue
            scoring.state[0].unions = 0
            a = make_view(region, scoring, x, regions[x], slots)
            b = make_view(region, scoring, y, regions[y], slots)
            out[k] = function(a, b, make_view(edge, scoring, z, boundaries[z], edge_slots), *rest)
        return 0

    return loop


def group_loop(function: Any, region: View, arguments: View, offset: int) -> Any:
    """The step that calls ``function(members, *arguments)``, whose slots start `offset` on."""

    def loop(scoring: Scoring, step: int, start: int, stop: int, _: int, size: int) -> int:
        slots, regions = scoring.slots[scoring.steps[step].slots :], scoring.regions.rows
        rest = unpack(make_view(arguments, scoring, 0, scoring.constants, slots[offset:]))
        members = [make_view(region, scoring, 0, regions[0], slots)] * size
        for k in range(start, stop):
            for i in range(size):
                row = scoring.members[i, k]
                members[i] = make_view(region, scoring, row, regions[row], slots)
            scoring.state[0].unions = 0
            scoring.ranks[step, k] = function(members, *rest)
        return 0

    return loop


def combine_loop(function: Any, count: int) -> Any:
    """The step that calls a function on the values of the `count` steps before it."""

    def loop(scoring: Scoring, step: int, start: int, stop: int, i: int, j: int) -> int:
        ranks = scoring.ranks
        for k in range(start, stop):
            ranks[step, k] = function(*to_fixed_tuple(ranks[step - count : step, k], count))
        return 0

    return loop


def compile_step(make_loop: Callable[..., Any], function: Any, *details: Any) -> tuple[int, Any]:
    """The address of a step, and the kernel that must stay alive while it is in use."""
    try:
        step = _build(make_loop, function, details, fingerprint(function))
        return kernel_address(step, *STEP_ARGUMENTS), step
    except (NumbaError, UnsupportedBytecodeError) as error:
        raise TypeError(
            f"Numba cannot compile {function.__name__}: {_gist(error)}. "
            "Pass compiled=False to run it as plain Python"
        ) from None


@functools.lru_cache(maxsize=512)
def _build(make_loop: Any, function: Any, details: tuple[Any, ...], _: Any) -> Any:
    """The kernel of a step. The last argument only tells stale compilations apart."""
    module = getattr(getattr(function, "__globals__", {}).get("__spec__"), "name", "")
    built_in = module.startswith("rag_hier.") and getattr(function, "__closure__", None) is None
    built_in = built_in and function.__code__.co_filename == function.__globals__["__file__"]
    checks: dict[str, Any] = {} if built_in else {"boundscheck": True, "error_model": "python"}
    private = {"no_cpython_wrapper": True, "forceinline": True, "cached": False, "allocates": True}
    loop = make_loop(
        with_helpers(function, functools.partial(kernel, **private, **checks)), *details
    )
    if built_in:  # the name and the module are the key in the cache
        variant = hashlib.sha256(repr(details).encode()).hexdigest()[:12]
        loop.__name__ = loop.__qualname__ = f"{function.__name__}_{make_loop.__name__}_{variant}"
        loop.__module__ = module
    return kernel(
        loop, cached=built_in, allocates=make_loop is not pair_loop, no_cpython_wrapper=True
    )


def _gist(error: Exception) -> str:
    """The first line of Numba's long message that says something."""
    lines = re.sub(r"\x1b\[[\d;]*m", "", str(error)).splitlines()
    said = (line.strip(" .:") for line in lines if line.strip() and "Failed in" not in line)
    first = next(said, type(error).__name__)
    if first.endswith("for signature"):
        first = f"it has no {next(said, '').lstrip('> ')}"
    return first[:200]
