"""Small networkx graphs, to follow an agglomeration by hand."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import networkx as nx


def seven_regions() -> nx.Graph:
    """The example of binary fusion in Jeulin (2016), section 5.2.4.1.

    Regions "A1" to "A7" have an ``area`` of 1, and ``classes`` holds the shares of two classes in
    each. Every pair is joined, and its ``weight`` is the chance that a point of one region and a
    point of the other fall in different classes.

    Examples
    --------
    >>> seven_regions().edges["A1", "A3"]
    {'weight': 0.3}
    """
    return _two_class_regions([0.1, 0.9, 0.25, 0.75, 0.4, 0.6, 0.5])


def five_regions() -> nx.Graph:
    """The example of fusion by threes in Jeulin (2016), section 5.3; see `seven_regions`."""
    return _two_class_regions([0.1, 0.9, 0.25, 0.75, 0.5])


def meadow() -> nx.Graph:
    """Eight named plots of land, joined where they touch.

    A node has an ``area``, a grey ``tone``, and in ``classes`` its shares of grass, trees and
    water. An edge has the ``length`` of the common boundary and its contrast as ``weight``.

    Examples
    --------
    >>> sorted(meadow()["pond"])
    ['lawn', 'marsh', 'pasture']
    """
    import networkx as nx

    graph = nx.Graph()
    for name, area, tone, classes in [
        ("lawn", 4.0, 0.80, (0.95, 0.05, 0.00)),
        ("pasture", 9.0, 0.74, (0.85, 0.10, 0.05)),
        ("orchard", 5.0, 0.55, (0.45, 0.55, 0.00)),
        ("copse", 2.0, 0.38, (0.20, 0.80, 0.00)),
        ("forest", 12.0, 0.30, (0.05, 0.95, 0.00)),
        ("marsh", 3.0, 0.26, (0.30, 0.05, 0.65)),
        ("pond", 1.0, 0.12, (0.10, 0.00, 0.90)),
        ("lake", 8.0, 0.05, (0.00, 0.00, 1.00)),
    ]:
        graph.add_node(name, area=area, tone=tone, classes=classes)
    for a, b, length in [
        ("lawn", "pasture", 2.0),
        ("lawn", "orchard", 2.0),
        ("lawn", "pond", 1.0),
        ("pasture", "orchard", 1.0),
        ("pasture", "copse", 1.5),
        ("pasture", "marsh", 2.0),
        ("pasture", "pond", 1.0),
        ("orchard", "copse", 1.0),
        ("orchard", "forest", 2.5),
        ("copse", "forest", 3.0),
        ("forest", "lake", 2.0),
        ("marsh", "pond", 2.0),
        ("marsh", "lake", 3.0),
    ]:
        contrast = abs(graph.nodes[a]["tone"] - graph.nodes[b]["tone"])
        graph.add_edge(a, b, weight=round(contrast, 2), length=length)
    return graph


def _two_class_regions(shares: list[float]) -> nx.Graph:
    import networkx as nx

    first = {f"A{number}": share for number, share in enumerate(shares, 1)}
    graph = nx.complete_graph(first)
    for name, p in first.items():
        graph.add_node(name, area=1.0, classes=(p, round(1 - p, 12)))
    for a, b in graph.edges:
        graph.add_edge(a, b, weight=round(first[a] + first[b] - 2 * first[a] * first[b], 12))
    return graph
