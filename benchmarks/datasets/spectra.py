"""Indian Pines at 16 classes, disturbed copies of it, and synthetic scenes of fields."""

import numpy as np
from scipy import ndimage as ndi

import rag_hier as rh

N_COPIES = 20


def scores(data):
    scene = np.load(data / "indian_pines/Indian_pines_corrected.npy")
    truth = np.load(data / "indian_pines/Indian_pines_gt.npy")
    yield "Indian Pines, adjusted Rand at 16 classes", rand(scene, truth, n_classes=16)
    yield "the same, 16 regions", rand(scene, truth, n_regions=16)
    yield "the same, labelled pixels as the mask", rand(scene, truth, n_classes=16, mask=truth > 0)
    found = [rand(*disturbed(scene, truth, seed), n_classes=16) for seed in range(N_COPIES)]
    for summary in np.mean, np.std, np.min, np.max:
        yield f"{N_COPIES} disturbed copies, 16 classes: {summary.__name__}", summary(found)
    for n_fields, n_classes in (12, 4), (40, 16), (150, 6):
        scenes = [fields(n_fields, n_classes, seed) for seed in range(4)]
        found = [rand(image, kinds, n_classes=n_classes) for image, kinds, _ in scenes]
        yield f"{n_fields} synthetic fields, {n_classes} classes given", np.mean(found)
        found = [rand(image, plots) for image, _, plots in scenes]
        yield f"{n_fields} synthetic fields, regions estimated", np.mean(found)


def rand(image, truth, **options):
    labels = rh.segment(image, method="spectral", channel_axis=-1, **options).labels
    return rh.metrics.adjusted_rand(labels, truth, ignore=0)


def disturbed(scene, truth, seed):
    """Turned or mirrored, with up to 5 pixels off each side and up to half of the bands gone."""
    rng = np.random.default_rng([1, seed])
    top, bottom, left, right = rng.integers(6, size=4)
    bands = rng.random(scene.shape[-1]) < rng.uniform(0.5, 1)
    crops = (a[top : 145 - bottom, left : 145 - right] for a in (scene[..., bands], truth))
    return [np.rot90(crop, seed)[:: 1 if seed % 8 < 4 else -1] for crop in crops]


def fields(n_fields, n_classes, seed, shape=(145, 145), n_bands=100):
    """A scene, its classes and their connected pieces. Fields and light vary; bands are noisy."""
    rng = np.random.default_rng(seed)
    away = np.ones(shape, bool)
    away.flat[rng.choice(away.size, n_fields, replace=False)] = False
    nearest = np.ravel_multi_index(ndi.distance_transform_edt(away, None, False, True), shape)
    field = np.unique(nearest, return_inverse=True)[1]
    curves = ndi.gaussian_filter1d(rng.normal(size=(n_classes + n_fields, n_bands)), 6)
    kind = rng.permutation(n_fields) % n_classes
    spectra = 1 + 0.3 * curves[kind] + 0.06 * curves[n_classes:]
    light = ndi.gaussian_filter(rng.normal(size=shape), 15)
    noise = np.where(rng.random(n_bands) < 0.1, 2, 0.1) * rng.normal(size=(*shape, n_bands))
    scene = spectra[field] * (1 + 0.02 * light / light.std())[..., None] + noise
    return scene, kind[field] + 1, rh.partition.from_classes(kind[field])
