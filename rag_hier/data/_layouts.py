"""Ways to share an image among textures. Each gives the texture of every pixel, from 0."""

import numpy as np

Shape = tuple[int, ...]
Rng = np.random.Generator


def cells(shape: Shape, count: int, rng: Rng, sway: float = 0.0) -> np.ndarray:
    """The Voronoi cells of scattered points, with boundaries that sway by a share of the size."""
    grid = _swayed(_grid(shape), sway * min(shape), rng)
    labels, nearest = np.zeros(shape, np.uint8), np.full(shape, np.inf, np.float32)
    for label, centre in enumerate(_scatter(shape, count, rng)):
        distance = _distance(grid, centre)
        labels[distance < nearest] = label
        np.minimum(nearest, distance, out=nearest)
    return _without_crumbs(labels)


def wavy(shape: Shape, count: int, rng: Rng) -> np.ndarray:
    """Cells with winding boundaries."""
    return cells(shape, count, rng, sway=0.03)


def bands(shape: Shape, count: int, rng: Rng) -> np.ndarray:
    """Slanted bands of unequal areas."""
    normal = rng.normal(size=len(shape))
    height = sum(x * n for x, n in zip(_grid(shape), normal, strict=True))
    return _slices(np.asarray(height), count, rng)


def rings(shape: Shape, count: int, rng: Rng) -> np.ndarray:
    """Nested rings; the last takes in the corners."""
    centre = (np.array(shape) - 1) / 2
    radius = _distance([x / c for x, c in zip(_grid(shape), centre, strict=True)], centre / centre)
    widths = rng.uniform(1, 1.5, count)
    return _without_crumbs(np.digitize(radius, widths.cumsum()[:-1] / widths.sum()))


def patches(shape: Shape, count: int, rng: Rng) -> np.ndarray:
    """Three cells for each texture."""
    return cells(shape, 3 * count, rng) % count


def spots(shape: Shape, count: int, rng: Rng) -> np.ndarray:
    """Two discs of each texture but the first, which is the ground."""
    labels, grid = np.zeros(shape, np.uint8), _grid(shape)
    centres = _scatter(shape, 2 * (count - 1), rng, tries=30)
    for index, centre in enumerate(centres):
        room = np.sort(np.linalg.norm(centres - centre, axis=1))[1]
        radius = min(room * rng.uniform(0.3, 0.45), min(shape) / 5)
        labels[_distance(grid, centre) <= radius] = 1 + index // 2
    return labels


LAYOUTS = {layout.__name__: layout for layout in (cells, wavy, bands, rings, patches, spots)}


def _grid(shape: Shape) -> list[np.ndarray]:
    return list(np.indices(shape, np.float32, sparse=True))


def _distance(grid: list[np.ndarray], centre: np.ndarray) -> np.ndarray:
    return np.sqrt(sum((x - float(c)) ** 2 for x, c in zip(grid, centre, strict=True)))


def _swayed(grid: list[np.ndarray], amplitude: float, rng: Rng) -> list[np.ndarray]:
    """Shift each coordinate by a sine of the previous one."""
    if amplitude == 0:
        return grid
    return [
        x + amplitude * np.sin(grid[axis - 1] / (amplitude * rng.uniform(1.3, 2)) + rng.random())
        for axis, x in enumerate(grid)
    ]


def _scatter(shape: Shape, count: int, rng: Rng, tries: int = 6) -> np.ndarray:
    """Pixels kept apart: each is the one of a few tries that lies farthest from those before."""
    points = np.empty((0, len(shape)))
    while len(points) < count:
        trials = (rng.uniform(0.08, 0.92, (tries, len(shape))) * shape).round()
        room = np.linalg.norm(trials[:, None] - points, axis=2).min(axis=1, initial=np.inf)
        if room.max() > 0:
            points = np.vstack([points, trials[room.argmax()]])
    return points


def _slices(height: np.ndarray, count: int, rng: Rng) -> np.ndarray:
    areas = rng.uniform(1, 2, count)
    levels = np.quantile(height, areas.cumsum()[:-1] / areas.sum())
    return _without_crumbs(np.digitize(height, levels))


def _without_crumbs(labels: np.ndarray) -> np.ndarray:
    """Keep the largest piece of each label, and let the neighbours grow over the others."""
    from skimage.measure import label
    from skimage.segmentation import watershed

    pieces = label(labels + 1, connectivity=1)
    owner = np.zeros(pieces.max() + 1, int)
    owner[pieces] = labels + 1
    by_size = np.argsort(-np.bincount(pieces.ravel()), kind="stable")
    largest = by_size[np.unique(owner[by_size], return_index=True)[1]]
    if len(largest) == len(owner):
        return labels
    kept = np.where(np.isin(pieces, largest), labels + 1, 0)
    return watershed(np.zeros(labels.shape, np.uint8), kept) - 1
