"""Any image, as an RGB array. Every command reads images through here."""

import io
import os
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from pytextdet.data.sources import Source
from pytextdet.errors import InputError

ImageLike = str | os.PathLike[str] | Source | Image.Image | np.ndarray

SUFFIXES = frozenset(
    [".avif", ".bmp", ".gif", ".jfif", ".jp2", ".jpe", ".jpeg", ".jpg", ".pbm", ".pgm", ".png", ".pnm", ".ppm", ".tif", ".tiff", ".webp"]
)


def is_image_name(name: str) -> bool:
    return os.path.splitext(name)[1].lower() in SUFFIXES


def read_image(image: ImageLike, upright: bool = True) -> np.ndarray:
    """uint8 RGB (H, W, 3). With `upright`, the image is first turned by its EXIF tag."""
    if isinstance(image, np.ndarray):
        return _from_array(image)
    if isinstance(image, Image.Image):
        return _to_rgb(ImageOps.exif_transpose(image) if upright else image)
    source = image if isinstance(image, Source) else Source(Path(image), "")
    content = source.read_bytes()
    try:
        with Image.open(io.BytesIO(content)) as opened:
            if upright:
                ImageOps.exif_transpose(opened, in_place=True)
            return _to_rgb(opened)
    except UnidentifiedImageError as error:
        cause = "not an image in a known format" if content else "the file is empty"
        raise InputError(f"{source}: {cause}") from error
    except Exception as error:  # Pillow's decoders raise many types on damaged files
        raise InputError(f"{source}: cannot decode the image: {error}") from error


def _from_array(array: np.ndarray) -> np.ndarray:
    if array.dtype != np.uint8 or array.ndim != 3 or array.shape[2] != 3 or not array.size:
        raise InputError(f"an image array must be uint8 (H, W, 3), not {array.dtype} {array.shape}")
    return array


def _to_rgb(image: Image.Image) -> np.ndarray:
    return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))
