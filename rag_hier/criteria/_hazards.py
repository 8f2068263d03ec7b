"""Arithmetic on probabilities that are held as hazards, H = -ln(1 - P).

P rounds to 1 from H = 37.4 on, and H does not. An infinite hazard is held as ``CERTAIN * (1 + r)``,
where r is the sum of the hazards that it was combined with. It then ranks after every finite
one, and the other operands still order such pairs, with all their digits.
"""

import math

import numpy as np

from rag_hier._jit import inline

CERTAIN = 2.0**500
LARGE = 1e6
"""What an infinite hazard counts for where a plain number is needed."""


@inline
def probability_of(hazard: float) -> float:
    """P from H."""
    return -math.expm1(-hazard)


@inline
def hazard_of(probability: float) -> float:
    """H from P."""
    return -math.log1p(-probability) if probability < 1 else math.inf


@inline
def as_number(hazard: float) -> float:
    """The hazard, with `LARGE` in the place of infinity."""
    return hazard if hazard < CERTAIN else LARGE + (hazard / CERTAIN - 1)


@inline
def either(x: float, y: float) -> float:
    """The hazard of P₁ + P₂ - P₁P₂."""
    low, high = min(x, y), max(x, y)
    return low + high if high < CERTAIN else high + CERTAIN * as_number(low)


@inline
def both(x: float, y: float) -> float:
    """The hazard of P₁P₂."""
    product = probability_of(x) * probability_of(y)
    if product < 0.5:
        return hazard_of(product)
    low, high = min(x, y), max(x, y)
    return low - math.log1p(math.exp(low - high) * probability_of(low))


@inline
def mix(x: float, y: float, share: float) -> float:
    """The hazard of (1 - share) P₁ + share P₂."""
    mixed = (1 - share) * probability_of(x) + share * probability_of(y)
    if mixed < 0.5:
        return hazard_of(mixed)
    low = min(x, y)
    return low - math.log(max((1 - share) * math.exp(low - x) + share * math.exp(low - y), 1e-300))


def plain_hazards(ranks: np.ndarray) -> np.ndarray:
    """Hazards as users see them, with true infinities."""
    return np.where(ranks < CERTAIN, ranks, np.inf)
