"""What a student calls the regions of a loop."""

from typing import Any

from rag_hier.teaching._loop import Entry, Loop

_MOST_LISTED = 3


def name_of(loop: Loop, node: int) -> Any:
    """The label of a single node; "a+b" for a few, and "a+7 more" for many."""
    leaves = sorted(loop.leaves([node]))
    labels = loop.rules.graph.node_labels[leaves[:_MOST_LISTED]].tolist()
    if len(leaves) > _MOST_LISTED:
        return f"{labels[0]}+{len(leaves) - 1} more"
    return labels[0] if len(leaves) == 1 else "+".join(map(str, labels))


def announce(loop: Loop, coming: Entry | None) -> str:
    """The next merge in a few words."""
    if coming is None:
        return "done"
    names = " and ".join(str(name_of(loop, node)) for node in coming.nodes)
    return f"next: {names}, at {loop.criterion.in_own_unit(coming.rank):.3g}"


def find_region(loop: Loop, name: Any) -> int:
    """The tree node of the region that has this name, or holds a node with this label."""
    labels = loop.rules.graph.node_labels.tolist()
    regions = {name_of(loop, node): node for node in loop.regions}
    holders = {labels[leaf]: node for node in loop.regions for leaf in loop.leaves([node])}
    numbered = {node: node for node in loop.regions if labels == list(range(len(labels)))}
    if name not in (known := numbered | regions | holders):
        listed = ", ".join(map(repr, list(regions)[:12])) + ", ..." * (len(regions) > 12)
        raise ValueError(f"no region is called {name!r}; there are {listed}")
    return known[name]
