"""Training targets of TK-Text, Sec. 3.2: filled words, and kernels shrunk by Eq. (6)."""

from collections.abc import Sequence

import cv2
import numpy as np

from pytextdet.geometry.polygons import offset, perimeter, signed_area, thickness
from pytextdet.methods.tktext.settings import Objective

_BITS = 6  # of sub-pixel precision when filling
_FRINGE = 0.5  # OpenCV fills every pixel that an edge passes, so polygons are shrunk by this first
_THINNEST = 1.5  # map pixels, of a kernel


def make_targets(
    polygons: Sequence[np.ndarray],
    ignored: Sequence[bool],
    shape: tuple[int, int],
    stride: int,
    objective: Objective,
) -> np.ndarray:
    """Text, kernel, text weight and kernel weight, as float32 (4, *shape).

    Polygons are in input pixels, and a map pixel covers `stride` of them each way. An ignored
    word has weight 0, as has one that is too thin to hold a kernel: neither is taught as
    background. Only the rim of an ignored word still teaches the kernel map.
    """
    text, kernel, skip_text, skip_kernel, halos, gaps = np.zeros((6, *shape), np.uint8)
    weight = np.ones(shape, np.float32)
    areas = [abs(signed_area(polygon)) for polygon in polygons]
    for i in np.argsort(areas)[::-1]:  # where weights overlap, the smaller word's wins
        polygon = polygons[i] / stride
        margin = (1 - objective.kernel_ratio**2) * areas[i] / max(perimeter(polygons[i]), 1e-6)
        margin /= stride
        if ignored[i]:  # it may be a line or a block, whose words' kernels come nearer its edge
            margin = min(margin / 2, 2)
        word, core = offset(polygon, -_FRINGE), _shrink(polygon, margin)
        halo = offset(polygon, max(margin - _FRINGE, 0.25)) or [polygon]
        around = _fill(np.zeros(shape, np.uint8), halo)
        gaps |= halos & around
        halos |= around
        if not (core and areas[i]):
            skip_text |= around
            skip_kernel |= around
        elif ignored[i]:
            _fill(skip_text, word)
            _fill(skip_kernel, core)
        else:
            _fill(text, word)
            _fill(kernel, core)
            if objective.balance_area:
                # The halo shares the word's weight, or small words would be drawn too large.
                _fill(weight, halo, min(max((objective.balance_area / areas[i]) ** 0.5, 0.5), 2.5))

    _join_diagonals(kernel)
    text |= kernel
    kernel_weight = weight * (kernel >= skip_kernel) * (text | objective.kernel_everywhere)
    kernel_weight[gaps > kernel] *= objective.gap_weight
    return np.stack([text, kernel, weight * (text >= skip_text), kernel_weight])


def _shrink(polygon: np.ndarray, margin: float) -> list[np.ndarray]:
    """The kernel in one piece: a thin word or a narrow waist is shrunk less, or not at all."""
    margin = min(margin, max(thickness(polygon) - _THINNEST, 0) / 2)
    for share in (1, 0.5, 0.25, 0):
        if len(pieces := offset(polygon, -margin * share - _FRINGE)) == 1:
            return pieces
    return []


def _join_diagonals(mask: np.ndarray) -> None:
    """Add a pixel where two touch only at a corner: decoding would cut a thin kernel there."""
    a, b, c, d = mask[:-1, :-1], mask[:-1, 1:], mask[1:, :-1], mask[1:, 1:]
    b |= (a & d) > c
    a |= (b & c) > d


def _fill(canvas: np.ndarray, polygons: list[np.ndarray], value: float = 1) -> np.ndarray:
    for polygon in polygons:
        # OpenCV measures from a pixel's centre. (With LINE_4 it would drop the sub-pixel bits.)
        points = ((polygon - 0.5) * 2**_BITS).astype(np.int32)
        cv2.fillPoly(canvas, [points], [value], cv2.LINE_8, _BITS)
    return canvas
