"""The prevailing direction of a field of vectors in a region."""

import math
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from rag_hier._checks import check_number
from rag_hier._jit import inline, kernel, routine
from rag_hier.features._oriented import derivatives
from rag_hier.stats._parts import Part
from rag_hier.stats._samples import Pixels
from rag_hier.stats._summary import Shape, Summary

_TIE = 1e-9


@kernel
def _merge_tensors(a: Part, b: Part, out: Part) -> int:
    ndim = 2 if len(a.row) == 11 else 3
    for c in range(2 * ndim * ndim):
        out.row[c] = (a.row[c] * a.weight + b.row[c] * b.weight) / out.weight
    _find_axis(out.row, ndim)
    return 0


class OrientationTensor(Summary):
    """The inertia of a region's vectors about the origin, and its principal axis.

    The value has four parts. ``tensor`` is the mean of v vᵀ, and ``directions`` that of u uᵀ for
    the unit vectors u; weak vectors count as 0 in both. ``axis`` is the tensor's main unit
    eigenvector, or 0 if no single one leads. ``confidence`` is the top eigenvalue over the trace:
    1 for parallel vectors, 1 / ndim if no direction prevails, and 0 with no vectors.

    Parameters
    ----------
    values : array
        A physical vector at each pixel, such as `rag_hier.features.derivatives` gives. Or a grey
        image, whose central differences are taken.
    weak : float
        Vectors no longer than this are left out.
    channel_axis : int, optional
        Where the components are, if not last.

    Examples
    --------
    >>> import rag_hier as rh
    >>> stats = {"grain": OrientationTensor([[[0, 2], [0, -1], [3, 4]]])}
    >>> grain = rh.RegionGraph.from_labels([[1, 1, 2]], stats=stats)["grain"]
    >>> grain.axis.round(2).tolist(), grain.confidence.round(2)
    ([[0.0, 1.0], [0.6, 0.8]], array([1., 1.]))
    """

    merge = staticmethod(_merge_tensors)

    def __init__(
        self, values: ArrayLike, weak: float = 0.0, *, channel_axis: int | None = None
    ) -> None:
        super().__init__(values, channel_axis=channel_axis)
        self.weak = check_number(weak, "weak", 0)

    @classmethod
    def from_values(cls, values: ArrayLike) -> Self:
        """Take a vector per node, or a symmetric tensor, of 2 or 3 dimensions."""
        array = cls._ready(values)
        tensors = array[:, :, None] * array[:, None] if array.ndim == 2 else array
        if tensors.shape[1:] not in ((2, 2), (3, 3)) or not np.allclose(tensors, tensors.mT):
            raise ValueError(
                "values must be one vector or symmetric matrix of size 2 or 3 per node"
            )
        traces = np.trace(tensors, axis1=1, axis2=2)[:, None, None]
        units = np.divide(tensors, traces, out=np.zeros(tensors.shape), where=traces > 0)
        return cls.__new__(cls)._holding(np.stack([tensors, units], axis=1))

    @property
    def fields(self) -> dict[str, Shape]:
        """Two matrices, a vector and a number."""
        square = self.shape * 2
        return {"tensor": square, "directions": square, "axis": self.shape, "confidence": ()}

    def measure(self, samples: Pixels) -> Self:
        """Average the products of the components."""
        vectors, ndim = self._vectors(samples), len(samples.spacing)
        sums = samples.blank(2 * ndim * ndim, 0.0).reshape(-1, 2, ndim, ndim)
        _add_inertia(samples.owners, vectors, self.weak * self.weak, sums)
        return self._holding(sums / samples.totals[:, None, None, None])

    def _vectors(self, samples: Pixels) -> np.ndarray:
        channels, ndim = self.channels(samples), len(samples.spacing)
        if channels not in ((), (ndim,)):
            raise ValueError(
                f"OrientationTensor takes a grey image or vectors of {ndim} components, not "
                f"{channels[0]} channels; see rag_hier.features.derivatives"
            )
        if channels:
            return samples.take(self.pixels)
        grey = self.pixels.reshape(*samples.node_map.shape, 1)
        where: dict[str, Any] = {"spacing": samples.spacing, "mask": samples.node_map >= 0}
        return derivatives(grey, 0, channel_axis=-1, **where).reshape(-1, ndim)

    def _holding(self, means: np.ndarray) -> Self:
        ndim = means.shape[-1]
        rows = np.c_[means.reshape(len(means), -1), np.zeros((len(means), ndim + 1))]
        _find_axes(rows, ndim)
        return self.filled((ndim,), rows)

    def check(self) -> None:
        """Require two or three dimensions."""
        if self.shape not in ((2,), (3,)):
            raise ValueError("an orientation tensor has 2 or 3 dimensions")


@kernel
def _add_inertia(owners: np.ndarray, vectors: np.ndarray, weak: float, sums: np.ndarray) -> None:
    for p in range(len(owners)):
        v, square = vectors[p], 0.0
        for i in range(len(v)):
            square += np.float64(v[i]) ** 2
        if owners[p] >= 0 and square > weak:
            for i in range(len(v)):
                for j in range(len(v)):
                    sums[owners[p], 0, i, j] += np.float64(v[i]) * v[j]
                    sums[owners[p], 1, i, j] += np.float64(v[i]) * v[j] / square


@kernel
def _find_axes(rows: np.ndarray, ndim: int) -> None:
    for row in rows:
        _find_axis(row, ndim)


@routine
def _find_axis(row: np.ndarray, ndim: int) -> None:
    """Fill in the axis and the confidence from the tensor that starts the row."""
    trace = row[0] + row[3] if ndim == 2 else row[0] + row[4] + row[8]
    axis, top = (0.0, 0.0, 0.0), 0.0
    if trace > 0:
        axis, top = _main_axis_2d(row, trace) if ndim == 2 else _main_axis_3d(row, trace)
    for i in range(ndim):
        row[2 * ndim * ndim + i] = axis[i]
    row[-1] = min(top, 1.0)


@inline
def _main_axis_2d(tensor: np.ndarray, trace: float) -> tuple[Any, float]:
    a, b = (tensor[0] - tensor[3]) / trace, 2 * tensor[1] / trace
    gap = math.sqrt(a * a + b * b)
    return _unit((gap + a, b, 0.0) if a >= 0 else (b, gap - a, 0.0), _TIE), (1 + gap) / 2


@inline
def _main_axis_3d(tensor: np.ndarray, trace: float) -> tuple[Any, float]:
    """Cardano's top root; then the axis is the longest column of the adjugate of T - λI."""
    a, b, c = tensor[0] / trace - 1 / 3, tensor[4] / trace - 1 / 3, tensor[8] / trace - 1 / 3
    d, e, f = tensor[1] / trace, tensor[2] / trace, tensor[5] / trace
    radius = math.sqrt((a * a + b * b + c * c + 2 * (d * d + e * e + f * f)) / 6)
    if radius < _TIE:
        return (0.0, 0.0, 0.0), 1 / 3
    determinant = a * (b * c - f * f) - d * (d * c - e * f) + e * (d * f - b * e)
    top = 2 * radius * math.cos(math.acos(min(max(determinant / radius**3 / 2, -1.0), 1.0)) / 3)
    a, b, c = a - top, b - top, c - top
    zz, yy, xx = b * c - f * f, a * c - e * e, a * b - d * d
    zy, zx, yx = e * f - d * c, d * f - e * b, d * e - a * f
    column = (zz, zy, zx) if zz >= max(yy, xx) else (zy, yy, yx) if yy >= xx else (zx, yx, xx)
    return _unit(column, 1e-6 * radius**2), top + 1 / 3  # a double root has half of the digits


@inline
def _unit(vector: Any, least: float) -> tuple[float, float, float]:
    norm = math.sqrt(vector[0] ** 2 + vector[1] ** 2 + vector[2] ** 2)
    scale = 1 / norm if norm > least else 0.0
    return vector[0] * scale, vector[1] * scale, vector[2] * scale
