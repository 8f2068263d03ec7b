"""Hierarchies of watershed basins, and the stochastic watershed of Angulo & Jeulin (2007)."""

from rag_hier.watershed._extinction import extinction_tree, waterfall
from rag_hier.watershed._germs import Balls, Grid, Lines, Planes, Points, throw_germs
from rag_hier.watershed._stochastic import (
    contour_density,
    contour_probability,
    probabilistic_gradient,
    stochastic_tree,
)
from rag_hier.watershed._variants import leveled_density, multiscale_density, texture_gradient

__all__ = [
    "Balls",
    "Grid",
    "Lines",
    "Planes",
    "Points",
    "contour_density",
    "contour_probability",
    "extinction_tree",
    "leveled_density",
    "multiscale_density",
    "probabilistic_gradient",
    "stochastic_tree",
    "texture_gradient",
    "throw_germs",
    "waterfall",
]
