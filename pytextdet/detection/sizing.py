"""The size at which the network sees an image."""

import cv2
import numpy as np

from pytextdet.methods.spec import Preprocessing


def input_scale(height: int, width: int, preprocessing: Preprocessing) -> float:
    """The limit is on the shorter side, so that a long screenshot or receipt stays legible."""
    return min(preprocessing.scale, preprocessing.max_short_side / min(height, width))


def resize(image: np.ndarray, scale: float) -> np.ndarray:
    height, width = image.shape[:2]
    size = (max(round(width * scale), 1), max(round(height * scale), 1))
    # Halving by averaging, then interpolating, keeps thin strokes as INTER_AREA does, but faster.
    while image.shape[1] >= 2 * size[0] and image.shape[0] >= 2 * size[1]:
        image = cv2.resize(image, (image.shape[1] // 2, image.shape[0] // 2))
    return image if image.shape[1::-1] == size else cv2.resize(image, size)
