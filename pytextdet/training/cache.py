"""Training images, decoded once and kept in memory up to a limit."""

from collections import OrderedDict
from dataclasses import dataclass

import cv2
import numpy as np

from pytextdet.data.images import read_image
from pytextdet.data.labels import Sample
from pytextdet.detection.sizing import LEVEL_STEP, input_scale, resize
from pytextdet.methods.spec import Preprocessing

CELL = 32  # pixels; background is drawn by cells of this size


@dataclass(frozen=True)
class View:
    """An image, shrunk as detection would shrink it for one level, with its words."""

    pixels: np.ndarray
    polygons: list[np.ndarray]
    corners: np.ndarray  # (N, 4, 2): of each polygon's bounding box
    scale: float  # what detection would still enlarge it by
    texture: np.ndarray  # (rows, columns): the chance of drawing each cell as background


class ViewCache:
    def __init__(self, preprocessing: Preprocessing, megabytes: int) -> None:
        self._preprocessing, self._free = preprocessing, megabytes * 10**6
        self._views: OrderedDict[tuple[Sample, int], View] = OrderedDict()

    def get(self, sample: Sample, level: int = 0) -> View:
        key = (sample, level)
        if key in self._views:
            self._views.move_to_end(key)
            return self._views[key]
        if level:
            finer = self.get(sample, level - 1)
            view = _view(finer.pixels, finer.polygons, finer.scale / LEVEL_STEP)
        else:
            assert sample.image is not None
            pixels = read_image(sample.image, sample.upright)
            scale = input_scale(pixels.shape[0], pixels.shape[1], self._preprocessing)
            view = _view(pixels, [word.polygon for word in sample.words], scale)
        self._views[key] = view
        self._free -= view.pixels.nbytes
        while self._free < 0:
            self._free += self._views.popitem(last=False)[1].pixels.nbytes
        return view


def _view(image: np.ndarray, polygons: list[np.ndarray], scale: float) -> View:
    pixels = resize(image, min(scale, 1))
    factors = np.divide(pixels.shape[1::-1], image.shape[1::-1])
    polygons = [polygon * factors for polygon in polygons]
    bounds = np.reshape([[*p.min(0), *p.max(0)] for p in polygons], (-1, 4))
    corners = bounds[:, [[0, 1], [2, 1], [2, 3], [0, 3]]]
    return View(pixels, polygons, corners, max(scale, 1), _texture(pixels))


def _texture(pixels: np.ndarray) -> np.ndarray:
    """Strokes have strong edges both ways, so background that has them is worth showing."""
    grey = resize(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), 0.5)
    cells = (-(-pixels.shape[1] // CELL), -(-pixels.shape[0] // CELL))
    edges = (np.abs(cv2.Sobel(grey, cv2.CV_32F, dx, 1 - dx)) for dx in (0, 1))
    down, across = (cv2.resize(edge, cells, interpolation=cv2.INTER_AREA) for edge in edges)
    texture = (np.minimum(across, down).astype(np.float64) + 4) ** 2
    return texture / texture.sum()
