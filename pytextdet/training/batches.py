"""Training batches. A batch depends only on the seed and the step, so a resumed run repeats it.

Words cover a few per cent of a photo. To spend the network's time on them, a crop can be a
mosaic of small patches: most aim at a word, and the others at busy background, where false
alarms arise.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from pytextdet.data.labels import Sample
from pytextdet.detection.sizing import LEVEL_STEP
from pytextdet.geometry.polygons import thickness
from pytextdet.methods import method_module
from pytextdet.methods.model import PAD_GREY
from pytextdet.training.augment import jitter_colour, log_uniform, random_warp
from pytextdet.training.cache import CELL, View, ViewCache
from pytextdet.training.recipes import Recipe

_MIN_VISIBLE = 0.3  # of its own height; a word that reaches less far into a patch is ignored
_HANDOVER = (56, 112)  # pixels of thickness, between which a word passes to the next level
_COARSE_BACKGROUND = 0.15  # the share of background patches that show the second level
_FLAT = 0.7  # patches are wider than high, like words

Patch = tuple[np.ndarray, np.ndarray]  # pixels, targets


class Batches:
    def __init__(self, sets: Sequence[Sequence[Sample]], recipe: Recipe) -> None:
        self.sets, self.recipe = sets, recipe
        weights = np.array(recipe.data_weights or [len(samples) for samples in sets], float)
        self._shares = weights / weights.sum()
        # A patch of a dense page shows many words at once, so an image's chance of giving a word
        # grows only as the square root of their number.
        self._chances = [np.cumsum([len(_cared(s)) ** 0.5 for s in samples]) for samples in sets]
        self._views = ViewCache(recipe.preprocessing, recipe.cache_mb)
        self._make_targets = method_module(recipe.method, "targets").make_targets

    def __getitem__(self, step: int) -> tuple[np.ndarray, np.ndarray]:
        """uint8 images (B, S, S, 3) and float32 targets (B, T, S / stride, S / stride)."""
        rng = np.random.default_rng([self.recipe.seed, step])
        crops = [self._crop(rng) for _ in range(self.recipe.batch_size)]
        return np.stack([image for image, _ in crops]), np.stack([maps for _, maps in crops])

    def _crop(self, rng: np.random.Generator) -> Patch:
        size, patch = self.recipe.crop_size, self.recipe.patch_size
        if rng.random() >= self.recipe.mosaics:
            return self._patch(rng, size, size)
        rows = [
            [self._patch(rng, height, width) for width in _split(rng, size, patch / _FLAT)]
            for height in _split(rng, size, patch * _FLAT)
        ]
        image = np.vstack([np.hstack([pixels for pixels, _ in row]) for row in rows])
        return image, np.block([[targets for _, targets in row] for row in rows])

    def _aim(self, rng: np.random.Generator) -> tuple[Sample, View, np.ndarray]:
        """An image, its view at some level, and a point of that view for a patch to show."""
        chosen = int(rng.choice(len(self.sets), p=self._shares))
        samples, chances = self.sets[chosen], self._chances[chosen]
        coarsest = self.recipe.preprocessing.levels - 1
        if chances[-1] and rng.random() < self.recipe.text_patches:
            sample = samples[int(chances.searchsorted(rng.random() * chances[-1], "right"))]
            word = rng.choice(_cared(sample))
            view = self._views.get(sample)
            excess = thickness(view.polygons[word]) * view.scale / log_uniform(rng, *_HANDOVER)
            level = sum(excess > LEVEL_STEP**finer for finer in range(coarsest))
            view = self._views.get(sample, level)
            return sample, view, view.polygons[word].mean(0)
        sample = samples[int(rng.integers(len(samples)))]
        view = self._views.get(sample, min(int(rng.random() < _COARSE_BACKGROUND), coarsest))
        row, column = divmod(
            rng.choice(view.texture.size, p=view.texture.ravel()), view.texture.shape[1]
        )
        return sample, view, (np.array([column, row]) + 0.5) * CELL

    def _patch(self, rng: np.random.Generator, height: int, width: int) -> Patch:
        sample, view, focus = self._aim(rng)
        size = np.array([width, height])
        warp = random_warp(rng, self.recipe, view.scale)
        shift = size * rng.uniform(0.25, 0.75, 2) - warp @ focus
        # Labels measure from a pixel's corner, and OpenCV from its centre.
        matrix = np.column_stack([warp, shift + warp.sum(1) / 2 - 0.5])
        pixels = cv2.warpAffine(view.pixels, matrix, (width, height), borderValue=[PAD_GREY] * 3)

        polygons, ignored = [], []
        corners = view.corners @ warp.T + shift
        for i in np.flatnonzero(((corners.max(1) > 0) & (corners.min(1) < size)).all(1)):
            polygon = view.polygons[i] @ warp.T + shift
            low, high = polygon.min(0), polygon.max(0)
            reach = (np.minimum(high, size) - np.maximum(low, 0)).min()
            polygons.append(polygon)
            ignored.append(sample.words[i].ignore or reach < _MIN_VISIBLE * (high - low).min())
        stride = self.recipe.architecture.map_stride
        shape = (height // stride, width // stride)
        targets = self._make_targets(polygons, ignored, shape, stride, self.recipe.objective)
        return jitter_colour(rng, pixels, self.recipe.colour_jitter), targets


def _cared(sample: Sample) -> list[int]:
    return [i for i, word in enumerate(sample.words) if not word.ignore]


def _split(rng: np.random.Generator, length: int, piece: float) -> list[int]:
    """Random lengths near `piece`, in multiples of 8, that add up to `length`."""
    count = max(int(length / piece + rng.random()), 1)
    cuts = (np.arange(1, count) + rng.uniform(-0.2, 0.2, count - 1)) * length / count
    return np.diff(np.unique([0, *(cuts // 8 * 8), length])).astype(int).tolist()
