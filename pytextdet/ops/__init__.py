"""From score maps to instances, in C++ with the GIL released.

Label maps are int32. Background is 0, and each image's instances count from 1 in raster order
of their first pixel (for expansion, first kernel pixel). There is no cap on their number.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from pytextdet import _core

__all__ = ["Instances", "expand_kernels", "label_components", "measure_instances"]

MAX_PIXELS = 2**31 - 1  # in one map: the ops index with int32


class Instances(NamedTuple):
    """Entry i describes label i + 1."""

    areas: np.ndarray  # int32, in pixels
    scores: np.ndarray  # float32, the mean over the instance
    outlines: list[np.ndarray]  # (K, 2) int32 pixel corners as x, y; clockwise on screen


def label_components(mask: np.ndarray) -> np.ndarray:
    """Label the 4-connected components of a boolean mask (N, H, W)."""
    _check("mask", mask, np.bool_, "NHW")
    return _core.label_components(mask)


def expand_kernels(kernels: np.ndarray, text: np.ndarray, method: str = "bfs") -> np.ndarray:
    """Grow the 4-connected components of `kernels & text` over `text`, both boolean (N, H, W).

    A text pixel goes to the kernel with the shortest 4-neighbour path through text, and stays 0
    if there is none. Ties go to the lowest label.
    """
    if method != "bfs":
        raise ValueError(f"method must be 'bfs', not {method!r}")
    _check("kernels", kernels, np.bool_, "NHW")
    _check("text", text, np.bool_, "NHW", like=kernels)
    return _core.expand_kernels_bfs(kernels, text)


def measure_instances(labels: np.ndarray, scores: np.ndarray) -> Instances:
    """Gather every instance of int32 `labels` (H, W), with its mean of float32 `scores` (H, W).

    An outline follows the outer pixel edges of the 4-connected region that holds the instance's
    first pixel. Pixel (x, y) spans x to x + 1 and y to y + 1.
    """
    _check("labels", labels, np.int32, "HW")
    _check("scores", scores, np.float32, "HW", like=labels)
    areas, means, corners, starts = _core.measure_instances(labels, scores)
    points = corners.reshape(-1, 2)
    return Instances(areas, means, [points[a:b] for a, b in pairwise(starts.tolist())])


def _check(
    name: str, array: np.ndarray, dtype: type, axes: str, like: np.ndarray | None = None
) -> None:
    if not isinstance(array, np.ndarray) or array.dtype != dtype:
        given = getattr(array, "dtype", type(array).__name__)
        raise TypeError(f"{name} must be a NumPy array of {np.dtype(dtype)}, not {given}")
    if array.ndim != len(axes):
        raise ValueError(f"{name} must have shape ({', '.join(axes)}), not {array.shape}")
    if like is not None and array.shape != like.shape:
        raise ValueError(f"{name} has shape {array.shape}, but must have {like.shape}")
    if array.shape[-2] * array.shape[-1] > MAX_PIXELS:
        raise ValueError(f"{name} has shape {array.shape}: a map holds at most {MAX_PIXELS} pixels")
