"""Where a large image, shrunk for the network, may hold text that became too small to find.

Running all of it at full size would make every large photo several times slower. There are two
cheap signs of such text: words that were only just large enough, and, on a plain page or screen
that gave few words, marks that no word accounts for.
"""

import cv2
import numpy as np

from pytextdet.geometry import Detections
from pytextdet.geometry.polygons import thickness

Region = tuple[int, int, int, int]  # left, top, right, bottom, in image pixels

_CELL = 16  # pixels of the shrunk image
_REACH = 3  # cells of context around each sign
_BARELY = 10.5  # a word this thin, in pixels of the shrunk image, may have lost neighbours
_TRACELESS = 0.45  # below this scale, small print can vanish without leaving any word
_LEGIBLE = 20  # with this many words of ample size, a page's other marks are taken for dust
_MARK = 16  # grey levels between neighbouring pixels
_PLAIN = 0.6  # the share of pixels with even surroundings, on a plain page


def regions_to_revisit(shrunk: np.ndarray, found: Detections) -> list[Region]:
    """Rectangles that do not overlap, given the shrunk RGB image and the words found in it."""
    scale = shrunk.shape[1] / found.width
    signs: np.ndarray = np.zeros(shrunk.shape[:2], np.uint8)
    words = [(np.rint(p * scale).astype(np.int32), thickness(p) * scale) for p in found.polygons]
    if scale < _TRACELESS and sum(height >= _BARELY for _, height in words) < _LEGIBLE:
        square = np.ones((3, 3), np.uint8)
        edges = cv2.morphologyEx(
            cv2.cvtColor(shrunk, cv2.COLOR_RGB2GRAY), cv2.MORPH_GRADIENT, square
        )
        if np.count_nonzero(edges <= 2) > _PLAIN * edges.size:
            signs[edges > _MARK] = 1
    for outline, height in words:
        sign = [int(height < _BARELY)]
        cv2.fillPoly(signs, [outline], sign)
        cv2.polylines(signs, [outline], True, sign, 2 + int(height / 2))

    cells = np.zeros(-(-np.array(signs.shape) // _CELL), np.uint8)
    rows, columns = np.divmod(np.flatnonzero(signs.view(bool)), shrunk.shape[1])
    cells[rows // _CELL, columns // _CELL] = 1
    boxes = _disjoint_boxes(cv2.dilate(cells, np.ones((2 * _REACH + 1,) * 2, np.uint8)))
    limits = (found.width, found.height) * 2
    return [
        tuple(box)
        for box in np.minimum(np.ceil(boxes * _CELL / scale), limits).astype(int).tolist()
    ]


def _disjoint_boxes(mask: np.ndarray) -> np.ndarray:
    """(N, 4): the bounding boxes of the mask's components, joined until none overlap."""
    while True:
        x, y, width, height, area = cv2.connectedComponentsWithStats(mask)[2][1:].T
        boxes = np.column_stack([x, y, x + width, y + height])
        if (area == width * height).all():
            return boxes
        for left, top, right, bottom in boxes:
            mask[top:bottom, left:right] = 1


def whole_words(parts: list[tuple[Region, Detections]], width: int, height: int) -> Detections:
    """The regions' words in image pixels, less those that a region's own border cuts."""
    polygons, scores = [], []
    for region, found in parts:
        inner = np.array(region) != (0, 0, width, height)
        for polygon, score in zip(found.polygons, found.scores, strict=True):
            polygon = polygon + region[:2]
            bounds = np.concatenate([polygon.min(0), polygon.max(0)])
            if not (inner & (np.abs(bounds - region) < 4)).any():
                polygons.append(polygon)
                scores.append(score)
    return Detections(polygons, np.array(scores, np.float32), width, height)
