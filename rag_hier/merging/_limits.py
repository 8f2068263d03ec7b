"""Refuse at once an agglomeration whose candidates are too many to score."""

import math
import random

import numpy as np

from rag_hier.merging._rules import Rules

MOST_PAIRS = 2e10
"""All pairs of 200,000 regions: some minutes with a cheap criterion."""
MOST_GROUPS = 1e9
"""For triples, which cost three pair scores each; larger groups count in proportion."""

_PROBES = 200


def check_candidates(rules: Rules, prunes: bool) -> None:
    """Raise if the first round alone has more candidates than the limits allow."""
    n, m = rules.all_pairs_at, rules.arity
    _refuse_over(math.comb(n, 2), MOST_PAIRS, f"pairs among {n:,} regions", "all_pairs_at=10_000")
    if m > 2:
        limit = MOST_GROUPS * 3 / math.comb(m, 2)
        remedy = "a lower arity, or neighbors=1 with a lower all_pairs_at"
        _refuse_over(math.comb(n, m), limit, f"groups of {m} among {n:,} regions", remedy)
        if n < rules.graph.n_nodes:
            count = _connected_groups(rules.graph.n_nodes, rules.pairs, m, prunes)
            _refuse_over(
                count, limit, f"connected groups of {m}", "a lower arity, or fewer regions"
            )


def _refuse_over(count: int, limit: float, what: str, remedy: str) -> None:
    if count > limit:
        shown = f"{count:,}" if count < 10**30 else f"10^{math.log10(count):.0f}"
        raise ValueError(
            f"there are about {shown} candidate {what}, too many to score (the limit is "
            f"{limit:,.0f}); use {remedy}"
        )


def _connected_groups(n: int, pairs: np.ndarray, size: int, prunes: bool) -> int:
    """An estimate, from random descents of the tree that the search walks (Knuth 1975)."""
    owners, others = pairs.ravel(), pairs[:, ::-1].ravel()
    degrees, others = np.bincount(owners, minlength=n), others[np.argsort(owners, kind="stable")]
    starts, rng, total = np.cumsum(degrees) - degrees, random.Random(0), 0
    for _ in range(_PROBES):
        frontier, place, count = [rng.randrange(n)], 0, n
        listed = set(frontier)
        for _ in range(size - 1):
            around = others[starts[frontier[place]] :][: degrees[frontier[place]]]
            new = set(around[around < frontier[0]].tolist()) - listed
            frontier, listed = frontier + list(new), listed | new
            count *= len(frontier) - place - 1
            if not count:
                break
            place = rng.randrange(place + 1, len(frontier))
        total += count
    # A hub is too rare to be drawn, and unless the search is pruned it starts over at each merge.
    return max(total // _PROBES, math.comb(int(degrees.max()), size - prunes))
