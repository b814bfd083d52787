"""Training batches. A batch depends only on the seed and the step, so a resumed run repeats it.

Words cover a few per cent of a photo. To spend the network's time on them, a crop can be a
mosaic of small patches: most aim at a word, and the others at busy background, where false
alarms arise.
"""

from collections import OrderedDict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from pytextdet.data.images import read_image
from pytextdet.data.labels import Sample
from pytextdet.detection.sizing import input_scale, resize
from pytextdet.methods import method_module
from pytextdet.methods.model import PAD_GREY
from pytextdet.training.augment import jitter_colour, random_warp
from pytextdet.training.recipes import Recipe

_CELL = 32  # pixels; background is drawn by cells of this size
_MIN_VISIBLE = 0.3  # of its own height; a word that reaches less far into a patch is ignored


@dataclass(frozen=True)
class Decoded:
    """An image, shrunk as detection would shrink it, with its words."""

    pixels: np.ndarray
    polygons: list[np.ndarray]
    corners: np.ndarray  # (N, 4, 2): of each polygon's bounding box
    scale: float  # what detection would still enlarge it by
    texture: np.ndarray  # (rows, columns): the chance of drawing each cell as background


class Batches:
    def __init__(self, samples: Sequence[Sample], recipe: Recipe) -> None:
        self.samples, self.recipe = samples, recipe
        self._make_targets = method_module(recipe.method, "targets").make_targets
        self._words = [
            (i, j)
            for i, sample in enumerate(samples)
            for j, word in enumerate(sample.words)
            if not word.ignore
        ]
        self._cache: OrderedDict[int, Decoded] = OrderedDict()
        self._cached_bytes = 0

    def __getitem__(self, step: int) -> tuple[np.ndarray, np.ndarray]:
        """uint8 images (B, S, S, 3) and float32 targets (B, T, S / stride, S / stride)."""
        rng = np.random.default_rng([self.recipe.seed, step])
        images, targets = zip(
            *(self._crop(rng) for _ in range(self.recipe.batch_size)), strict=True
        )
        return np.stack(images), np.stack(targets)

    def _crop(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        size, patch = self.recipe.crop_size, self.recipe.patch_size or self.recipe.crop_size
        flat = 0.7 if self.recipe.patch_size else 1  # patches are wider than high, like words
        rows = [
            [self._patch(rng, height, width) for width in _split(rng, size, patch / flat)]
            for height in _split(rng, size, patch * flat)
        ]
        image = np.vstack([np.hstack([pixels for pixels, _ in row]) for row in rows])
        return image, np.block([[targets for _, targets in row] for row in rows])

    def _patch(
        self, rng: np.random.Generator, height: int, width: int
    ) -> tuple[np.ndarray, np.ndarray]:
        size = np.array([width, height])
        if rng.random() < self.recipe.text_patches:
            index, word = self._words[rng.integers(len(self._words))]
            image = self._decoded(index)
            focus = image.polygons[word].mean(0)
        else:
            index = int(rng.integers(len(self.samples)))
            image = self._decoded(index)
            cell = rng.choice(image.texture.size, p=image.texture.ravel())
            focus = (np.array(divmod(cell, image.texture.shape[1]))[::-1] + 0.5) * _CELL
        warp = random_warp(rng, self.recipe, image.scale)
        shift = size * rng.uniform(0.25, 0.75, 2) - warp @ focus
        # Labels measure from a pixel's corner, and OpenCV from its centre.
        matrix = np.column_stack([warp, shift + warp.sum(1) / 2 - 0.5])
        pixels = cv2.warpAffine(image.pixels, matrix, (width, height), borderValue=[PAD_GREY] * 3)

        words = self.samples[index].words
        polygons, ignored = [], []
        corners = image.corners @ warp.T + shift
        for i in np.flatnonzero(((corners.max(1) > 0) & (corners.min(1) < size)).all(1)):
            polygon = image.polygons[i] @ warp.T + shift
            low, high = polygon.min(0), polygon.max(0)
            visible = np.minimum(high, size) - np.maximum(low, 0)
            polygons.append(polygon)
            ignored.append(words[i].ignore or visible.min() < _MIN_VISIBLE * (high - low).min())
        stride = self.recipe.architecture.map_stride
        shape = (height // stride, width // stride)
        targets = self._make_targets(polygons, ignored, shape, stride, self.recipe.objective)
        return jitter_colour(rng, pixels, self.recipe.colour_jitter), targets

    def _decoded(self, index: int) -> Decoded:
        if index in self._cache:
            self._cache.move_to_end(index)
            return self._cache[index]
        image = self._cache[index] = self._decode(self.samples[index])
        self._cached_bytes += image.pixels.nbytes
        while self._cached_bytes > self.recipe.cache_mb * 1e6:
            self._cached_bytes -= self._cache.popitem(last=False)[1].pixels.nbytes
        return image

    def _decode(self, sample: Sample) -> Decoded:
        assert sample.image is not None
        stored = read_image(sample.image, sample.upright)
        scale = input_scale(stored.shape[0], stored.shape[1], self.recipe.preprocessing)
        pixels = resize(stored, min(scale, 1))
        factors = np.divide(pixels.shape[1::-1], stored.shape[1::-1])
        # Strokes have strong edges both ways, so background that has them is worth showing.
        grey = resize(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), 0.5)
        cells = (-(-pixels.shape[1] // _CELL), -(-pixels.shape[0] // _CELL))
        across, down = (
            cv2.resize(
                np.abs(cv2.Sobel(grey, cv2.CV_32F, *order)), cells, None, 0, 0, cv2.INTER_AREA
            )
            for order in ((1, 0), (0, 1))
        )
        texture = (np.minimum(across, down).astype(np.float64) + 4) ** 2
        polygons = [word.polygon * factors for word in sample.words]
        bounds = np.reshape([[*p.min(0), *p.max(0)] for p in polygons], (-1, 4))
        corners = bounds[:, [[0, 1], [2, 1], [2, 3], [0, 3]]]
        return Decoded(pixels, polygons, corners, max(scale, 1), texture / texture.sum())


def _split(rng: np.random.Generator, length: int, piece: float) -> Iterator[int]:
    """Random lengths near `piece`, in multiples of 8, that add up to `length`."""
    count = max(int(length / piece + rng.random()), 1)
    cuts = (np.arange(1, count) + rng.uniform(-0.2, 0.2, count - 1)) * length / count
    yield from np.diff([0, *(cuts // 8 * 8), length]).astype(int).tolist()
