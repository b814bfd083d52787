"""Settle a finished picture's labels: cut them to the frame, and mark what cannot be read."""

import cv2
import numpy as np
import shapely

from pytextdet.data.labels import Word
from pytextdet.data.synthetic.layer import Layer

_LEAST_HEIGHT = 6.5  # pixels, margin included
_LEAST_CONTRAST = 12  # levels between the ink and its ground
_LEAST_LIKENESS = 0.6  # correlation between the picture and the ink that was drawn
_LEAST_SHOWN = 0.6  # of a word that the frame cuts


def _shows(image: np.ndarray, ink: np.ndarray, polygon: np.ndarray) -> bool:
    """Whether the strokes that were drawn in a polygon can still be seen in some channel."""
    points = np.rint(polygon - 0.5).astype(np.int32).clip(0, np.array(ink.shape[::-1]) - 1)
    x, y, width, height = cv2.boundingRect(points)
    inside = np.zeros((height, width), np.uint8)
    cv2.fillPoly(inside, [points], 1, offset=(-x, -y))
    window = np.s_[y : y + height, x : x + width]
    drawn = ink[window].astype(np.float32)
    mean, deviation = (value.item() for value in cv2.meanStdDev(drawn, mask=inside))
    if deviation < 1:
        return False
    weights = (drawn - mean) * inside / np.count_nonzero(inside)
    covariance = np.abs(weights.ravel() @ image[window].reshape(-1, 3).astype(np.float32))
    likeness = covariance / (deviation * cv2.meanStdDev(image[window], mask=inside)[1][:, 0] + 1)
    contrast = covariance / deviation**2 * drawn.max()
    return bool(((likeness >= _LEAST_LIKENESS) & (contrast >= _LEAST_CONTRAST)).any())


def _height(polygon: np.ndarray) -> float:
    """Across the word: from its first edge to the corner before its first."""
    (ax, ay), (bx, by) = polygon[1] - polygon[0], polygon[-1] - polygon[0]
    return float(abs(ax * by - ay * bx) / np.hypot(ax, ay))


def settle(layer: Layer, image: np.ndarray) -> list[Word]:
    """The words of `layer` as labels for `image`, which is that layer after damage."""
    words = []
    frame = layer.width, layer.height
    for word in layer.words:
        polygon = word.polygon
        ignore = word.ignore or _height(polygon) < _LEAST_HEIGHT
        if polygon.min() < 0 or (polygon > frame).any():
            whole = shapely.Polygon(polygon)
            shown = shapely.get_parts(whole.intersection(shapely.box(0, 0, *frame)))
            ignore |= len(shown) != 1 or shown[0].area < _LEAST_SHOWN * whole.area
            parts = [np.array(part.exterior.coords[:-1]) for part in shown if part.area >= 2]
            words += [
                Word(part.round(2), None, ignore or not _shows(image, layer.ink, part))
                for part in parts
            ]
        else:
            ignore = ignore or not _shows(image, layer.ink, polygon)
            words.append(Word(polygon.round(2), word.text, ignore))
    return words
