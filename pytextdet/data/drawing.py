"""Pictures of polygons on their image."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from pytextdet.data.labels import Word
from pytextdet.files import atomic_writer

_GREEN, _GREY, _DARK = (0, 230, 90), (170, 170, 170), (20, 20, 20)
_BITS = 4  # of sub-pixel precision
_JPEG_SIDE = 65_500  # the longest that the encoder takes; a longer picture is shrunk


def draw_words(image: np.ndarray, words: Sequence[Word]) -> np.ndarray:
    """A copy of an RGB image with words outlined in green, and don't-care ones in grey."""
    picture = image.copy()
    width = max(round(min(image.shape[:2]) / 700), 1)
    outlines = [np.rint((word.polygon - 0.5) * 2**_BITS).astype(np.int32) for word in words]
    # A dark line beneath keeps the colour visible on any background.
    cv2.polylines(picture, outlines, True, _DARK, width + 1, cv2.LINE_AA, _BITS)
    for word, outline in zip(words, outlines, strict=True):
        colour = _GREY if word.ignore else _GREEN
        cv2.polylines(picture, [outline], True, colour, width, cv2.LINE_AA, _BITS)
    return picture


def save_picture(image: np.ndarray, path: Path) -> None:
    """Write an RGB image as PNG if `path` ends in .png, and as JPEG otherwise."""
    picture = Image.fromarray(image)
    with atomic_writer(path) as file:
        if path.suffix.lower() == ".png":
            picture.save(file, "PNG", compress_level=1)
        else:
            picture.thumbnail((_JPEG_SIDE, _JPEG_SIDE))
            picture.save(file, "JPEG", quality=92, subsampling=0)
