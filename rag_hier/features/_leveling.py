"""Levelings: flatten an image towards a marker without moving or blurring any contour."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rag_hier._checks import MAX_INDEX, as_image
from rag_hier._jit import inline, kernel, thread_map
from rag_hier.features._grid import half_neighbourhood, like_input

SWEEPS = 4


def leveling(
    image: ArrayLike,
    marker: ArrayLike,
    *,
    connectivity: int = 1,
    channel_axis: int | None = None,
    mask: ArrayLike | None = None,
) -> np.ndarray:
    """Simplify an image: remove the details that a marker lacks, and keep the rest sharp.

    The marker g moves towards the image f by ``g ← clip(f, erosion of g, dilation of g)``, on
    all pixels at once, until nothing changes. What is left equals the image or is flat, so each
    of its contours is one of the image's. Channels are leveled one by one. Unlike the other
    filters, this one has no bounded reach.

    Parameters
    ----------
    image : array
        A 2-D or 3-D image.
    marker : array
        A rough version of it, of the same shape: a blurred copy, for instance.
    connectivity : int
        Along how many axes two neighbours may differ.
    channel_axis : int, optional
        The axis of the channels, if there is one.
    mask : array of bool, optional
        The pixels to use.

    Returns
    -------
    array of float32
        Of the image's shape, and 0 outside the mask.

    Examples
    --------
    >>> leveling([[2, 7, 5, 1, 4, 9, 6, 8]], [[0, 0, 5, 0, 0, 0, 6, 0]])
    array([[2., 5., 5., 1., 4., 6., 6., 6.]], dtype=float32)
    """
    if np.shape(marker) != np.shape(image):
        raise ValueError(f"marker has shape {np.shape(marker)}, but the image {np.shape(image)}")
    pixels, inside = as_image(image, channel_axis, mask)
    rough, _ = as_image(marker, channel_axis, inside, name="marker")
    steps = half_neighbourhood(pixels.ndim - 1, connectivity)
    out = np.zeros_like(pixels)

    def level(channel: int) -> None:
        goal, start = _framed(pixels[..., channel], inside), _framed(rough[..., channel], inside)
        offsets = np.sort(steps @ goal.strides // goal.itemsize)
        now, waiting = start.copy(), np.zeros(goal.size, np.uint8)
        flat = goal.ravel(), start.ravel(), now.ravel()
        _level(*flat, offsets, goal.shape[-1], waiting, np.empty(goal.size, np.uint32))
        core = now[(slice(1, -1),) * now.ndim]
        np.copyto(out[..., channel], core, where=True if inside is None else inside)

    thread_map(level, range(pixels.shape[-1]))
    return like_input(out, channel_axis)


def _framed(plane: np.ndarray, mask: np.ndarray | None) -> np.ndarray:
    """A copy with NaN, which moves nothing and never moves, around it and outside the mask."""
    shape = np.add(plane.shape, 2)
    if shape.prod() > 2 * MAX_INDEX:
        raise ValueError(f"an image of shape {plane.shape} is too large to level: cut it up")
    framed = np.full(shape, np.nan, np.float32)
    np.copyto(framed[(slice(1, -1),) * plane.ndim], plane, where=True if mask is None else mask)
    return framed


@kernel
def _level(
    goal: np.ndarray,
    start: np.ndarray,
    now: np.ndarray,
    offsets: np.ndarray,
    width: int,
    waiting: np.ndarray,
    queue: np.ndarray,
) -> None:
    """Take one step on all pixels at once, then the others in whatever order is fastest.

    A pixel only ever rises or only ever falls. A rising pixel gains most from a falling
    neighbour at the start, and the reverse, so after the first step the order is immaterial.
    """
    first, stop = offsets[-1], len(goal) - offsets[-1]
    for offset in offsets:
        for shift in (-offset, offset):
            _pull(goal[first:stop], now[first:stop], start[first + shift :])
    for sweep in range(SWEEPS):
        _sweep(goal, now, offsets, width, 1 - 2 * (sweep % 2))
    for offset in offsets:
        for shift in (-offset, offset):
            _flag(goal[first + shift :], now[first + shift :], now[first:stop], waiting[first:])
    _spread(goal, now, offsets, waiting, queue)


@inline
def _pulled(goal: float, value: float, neighbour: float) -> float:
    """Move a value towards its goal, as far as a neighbour's value."""
    high = neighbour if neighbour > value else value
    low = neighbour if neighbour < value else value
    capped = high if high < goal else goal
    return low if low > capped else capped


@inline
def _pull(goal: np.ndarray, now: np.ndarray, neighbours: np.ndarray) -> None:
    for i in range(len(now)):
        now[i] = _pulled(goal[i], now[i], neighbours[i])


@inline
def _sweep(goal: np.ndarray, now: np.ndarray, offsets: np.ndarray, width: int, way: int) -> None:
    """Carry values through the rows and along each, forwards (1) or backwards (-1)."""
    first, stop = offsets[-1], len(goal) - offsets[-1]
    for done in range(0, stop - first, width):
        count = min(width, stop - first - done)
        low = first + done if way > 0 else stop - done - count
        goals, values = goal[low : low + count], now[low : low + count]
        for offset in offsets[1:]:
            _pull(goals, values, now[low - way * offset :])
        carried: Any = np.float32(np.nan)
        for i in range(count):
            x = np.uint64(i if way > 0 else count - 1 - i)
            carried = values[x] = _pulled(goals[x], values[x], carried)


@inline
def _flag(goal: np.ndarray, now: np.ndarray, pullers: np.ndarray, waiting: np.ndarray) -> None:
    """Mark the pixels that can still move the neighbour whose goal and value are given."""
    for i in range(len(pullers)):
        new = _pulled(goal[i], now[i], pullers[i])
        waiting[i] |= (new < now[i]) | (new > now[i])


@inline
def _spread(
    goal: np.ndarray, now: np.ndarray, offsets: np.ndarray, waiting: np.ndarray, queue: np.ndarray
) -> None:
    """Let each waiting pixel pull its neighbours; those that move wait in turn."""
    head = tail = 0
    for i in range(len(goal)):
        queue[tail] = i
        tail += waiting[i] > 0
    while head != tail:
        pixel = queue[head]
        head = head + 1 if head + 1 < len(queue) else 0
        waiting[pixel] = 0
        for offset in offsets:
            for other in (np.uint64(pixel - offset), np.uint64(pixel + offset)):
                old = now[other]
                new = now[other] = _pulled(goal[other], old, now[pixel])
                joins = ((new < old) | (new > old)) & (waiting[other] == 0)
                waiting[other] |= joins
                queue[tail] = other
                tail = tail + joins if tail + joins < len(queue) else 0
