"""A segmentation that is taught on some images and applied to others."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from rag_hier._checks import as_spacing, is_lazy
from rag_hier.features._grid import relative_spacing
from rag_hier.features._lazy import as_any_image, locally
from rag_hier.io._archive import read_archive, write_archive
from rag_hier.io._atomic import PathLike
from rag_hier.io._errors import decoding
from rag_hier.pipelines._supervised import _blocks
from rag_hier.pipelines._supervised._exposure import Exposure, Lighting, sample_patches
from rag_hier.pipelines._supervised._marks import as_marks, as_scribbles
from rag_hier.pipelines._supervised._model import Scene, teach
from rag_hier.pipelines._supervised._storage import from_arrays, to_arrays


@dataclasses.dataclass(kw_only=True, eq=False)
class Segmenter:
    """Learn classes from scribbles, and find them under the same numbers in other images.

    A forest of randomised trees classifies each pixel by its tone, its surroundings and its
    texture, so one class may hold several textures. The probabilities then spread between
    pixels that no edge separates.

    Parameters
    ----------
    normalize : bool
        Undo each image's own brightness and contrast. Pass False if values are calibrated, and
        so mean the same in every image.
    channel_axis : int, optional
        The axis of the channels, in all the images.
    spacing : sequence of float, optional
        The size of a pixel along each axis, in all the images.
    rng : int or numpy.random.Generator
        The seed of the training.

    Attributes
    ----------
    classes_ : array of int
        The values found in the scribbles, in increasing order.

    Examples
    --------
    >>> image = np.tile([[10, 10, 10, 90, 90, 90]], (2, 1))
    >>> model = Segmenter().fit(image, [[3, 3, 0, 0, 7, 7]] * 2)
    >>> model.predict(2 * image + 50)[0].tolist()
    [3, 3, 3, 7, 7, 7]
    """

    normalize: bool = True
    channel_axis: int | None = None
    spacing: ArrayLike | None = None
    rng: Any = 0

    def fit(self, images: Any, scribbles: Any, *, mask: Any = None) -> Self:
        """Learn from one image, or from a list of them.

        Parameters
        ----------
        images : array, or list of arrays
            2-D or 3-D. They may differ in size.
        scribbles : array of int, or list of them
            The class of some pixels of each image, and 0 elsewhere. There must be 2 to 100
            classes in all; an image need not show each.
        mask : array of bool, or list of them, optional
            The pixels to use. An entry may be None.
        """
        images, scribbles, masks = _as_lists(images, scribbles, mask)
        if any(map(is_lazy, [*images, *scribbles, *masks])):
            raise TypeError("fit needs images in memory: pass crops around the scribbles")
        scenes = [self._scene(images[0], masks[0], None)]
        lighting = Lighting.of(*scenes[0][:4])
        for image, inside in zip(images[1:], masks[1:], strict=True):
            scenes.append(self._scene(image, inside, lighting))
            lighting = lighting.joined(Lighting.of(*scenes[-1][:4]))
        seeds = [
            as_scribbles(given, scene.pixels.shape[:-1], scene.mask)
            for given, scene in zip(scribbles, scenes, strict=True)
        ]
        classes = np.unique(np.concatenate([each[each != 0] for each in seeds]))
        marks = [as_marks(each, classes) for each in seeds]
        self._model, _ = teach(scenes, marks, np.random.default_rng(self.rng))
        self._lighting, self.classes_ = lighting, classes
        return self

    def predict(self, image: ArrayLike, *, mask: ArrayLike | None = None) -> np.ndarray:
        """The class of each pixel, as a value of the scribbles; 0 outside the mask.

        A Dask image gives Dask labels, here and in `predict_proba`.
        """
        scene = self._scene(image, mask, self._fitted())
        choose = functools.partial(_likeliest, self.classes_)
        return locally(choose, self._probabilities(scene), scene.mask, dtype=self.classes_.dtype)

    def predict_proba(self, image: ArrayLike, *, mask: ArrayLike | None = None) -> np.ndarray:
        """The (*shape, classes) probabilities, in the order of `classes_`; 0 outside the mask."""
        return self._probabilities(self._scene(image, mask, self._fitted()))

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The arguments of the constructor, as scikit-learn's ``clone`` asks for them."""
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}

    def set_params(self, **params: Any) -> Self:
        """Change arguments of the constructor."""
        vars(self).update(vars(dataclasses.replace(self, **params)))
        return self

    def save(self, path: PathLike) -> None:
        """Write the fitted model to a file of plain arrays, with no pickle."""
        lighting = self._fitted()
        header = {
            "ndim": lighting.ndim,
            "normalize": bool(self.normalize),
            "channel_axis": None if self.channel_axis is None else int(self.channel_axis),
            "spacing": None if self.spacing is None else as_spacing(self.spacing, lighting.ndim),
        }
        write_archive(path, "segmenter", header, to_arrays(self.classes_, lighting, self._model))

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Read a model that `save` wrote. The file is checked, and no code is run from it."""
        header, arrays = read_archive(path, "segmenter")
        with decoding(path, "a saved segmenter"):
            self = cls(**{name: header[name] for name in ("normalize", "channel_axis", "spacing")})
            self.classes_, self._lighting, self._model = from_arrays(arrays, header["ndim"])
            as_spacing(self.spacing, header["ndim"])
        return self

    def _fitted(self) -> Lighting:
        if not hasattr(self, "classes_"):
            raise ValueError("this Segmenter is not fitted: call its fit method first")
        return self._lighting

    def _scene(self, image: ArrayLike, mask: Any, lighting: Lighting | None) -> Scene:
        """A checked image, with its exposure: the one thing that depends on all of it."""
        pixels, inside = as_any_image(image, self.channel_axis, mask)
        if lighting is not None:
            lighting.check_like(pixels.shape)
        steps = relative_spacing(self.spacing, pixels.ndim - 1)
        patches = sample_patches(pixels, inside, steps)
        if lighting is None:
            return Scene(pixels, inside, steps, Exposure.of(patches))
        return Scene(pixels, inside, steps, lighting.exposure(patches, self.normalize))

    def _probabilities(self, scene: Scene) -> np.ndarray:
        if is_lazy(scene.pixels):
            return _blocks.probabilities(self._model, scene)
        return self._model.probabilities(scene)


def _likeliest(classes: np.ndarray, probabilities: np.ndarray, mask: Any) -> np.ndarray:
    labels = classes[probabilities.argmax(axis=-1)]
    return labels if mask is None else labels * mask


def _as_lists(images: Any, scribbles: Any, masks: Any) -> tuple[Sequence[Any], ...]:
    """The arguments of `fit`, with one entry per image."""
    if not isinstance(images, list | tuple) or (images and np.ndim(images[0]) < 2):
        return [images], [scribbles], [masks]
    masks = [None] * len(images) if masks is None else masks
    if not 0 < len(images) == len(scribbles) == len(masks):
        raise ValueError(
            f"got {len(images)} images, {len(scribbles)} scribbles and {len(masks)} masks: "
            "pass one image or more, and as many of the others"
        )
    return images, scribbles, masks
