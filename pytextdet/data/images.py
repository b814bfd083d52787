"""Any image, as an RGB array. Every command reads images through here."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from pytextdet.data.sources import Source
from pytextdet.errors import InputError

ImageLike = str | os.PathLike[str] | Source | Image.Image | np.ndarray

# What counts as an image in a folder. HEIC cannot be decoded, but is listed so that a folder of
# phone photos gives errors, and does not pass for a folder without images.
SUFFIXES = frozenset({
    ".avif", ".bmp", ".gif", ".heic", ".heif", ".jfif", ".jp2", ".jpe", ".jpeg", ".jpg",
    ".pbm", ".pgm", ".png", ".pnm", ".ppm", ".tga", ".tif", ".tiff", ".webp",
})  # fmt: skip


def is_image_name(name: str) -> bool:
    return os.path.splitext(name)[1].lower() in SUFFIXES


def read_image(image: ImageLike, upright: bool = True) -> np.ndarray:
    """uint8 RGB (H, W, 3). With `upright`, the image is first turned by its EXIF tag."""
    if isinstance(image, np.ndarray):
        return _from_array(image)
    if isinstance(image, Image.Image):
        with _decoding(getattr(image, "filename", "") or "the PIL image"):
            return _from_array(_to_rgb(ImageOps.exif_transpose(image) if upright else image))
    if not isinstance(image, Source | str | os.PathLike):
        raise TypeError(f"expected a path, a PIL image or an array, not {type(image).__name__}")
    source = image if isinstance(image, Source) else Source(Path(image), Path(image).name)
    if not (content := source.read_bytes()):
        raise InputError(f"{source}: the file is empty")
    with _decoding(source), Image.open(io.BytesIO(content)) as opened:
        if opened.format == "TIFF" and (pages := getattr(opened, "n_frames", 1)) > 1:
            raise ValueError(f"it has {pages} pages; save each as a file of its own")
        if upright:
            ImageOps.exif_transpose(opened, in_place=True)
        return _to_rgb(opened)


@contextmanager
def _decoding(name: object) -> Iterator[None]:
    try:
        yield
    except UnidentifiedImageError as error:
        raise InputError(f"{name}: not an image in a format that can be read") from error
    except Exception as error:  # Pillow's decoders raise many types on damaged files
        raise InputError(f"{name}: cannot decode the image: {error}") from error


def _from_array(array: np.ndarray) -> np.ndarray:
    channels = array.shape[2:]
    if array.dtype != np.uint8 or array.ndim < 2 or channels not in ((), (3,), (4,)):
        raise InputError(
            "an image array must be uint8, and RGB (H, W, 3), RGBA (H, W, 4) or grey (H, W); "
            f"this one is {array.dtype} {array.shape}"
        )
    if not array.size:
        raise InputError(f"the image array is empty: its shape is {array.shape}")
    return array if channels == (3,) else _to_rgb(Image.fromarray(array))


def _to_rgb(image: Image.Image) -> np.ndarray:
    if image.mode.startswith(("I", "F")):
        image = _to_eight_bits(image)
    if image.has_transparency_data:
        image = _on_contrasting_background(image.convert("RGBA"))
    return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))


def _to_eight_bits(image: Image.Image) -> Image.Image:
    """Stretch deep grey over its own range. Pillow would clip it to white at 255."""
    values = np.nan_to_num(np.asarray(image, np.float32), posinf=0, neginf=0)
    # Pairs of neighbours set the range, so that a lone hot or dead pixel does not.
    left, right = (values[:, :-1], values[:, 1:]) if image.width > 1 else (values, values)
    black, white = np.maximum(left, right).min(), np.minimum(left, right).max()
    if white <= black:
        black, white = values.min(), values.max()
    stretched = (values - black) * (255 / (white - black or 1))
    return Image.fromarray(np.rint(stretched.clip(0, 255)).astype(np.uint8))


def _on_contrasting_background(image: Image.Image) -> Image.Image:
    """Flatten RGBA onto white, black or grey: whichever swallows the fewest visible pixels."""
    alpha = image.getchannel("A")
    tones = image.convert("L").histogram(mask=alpha)
    tone = min((255, 0, 128), key=lambda tone: sum(tones[max(tone - 63, 0) : tone + 64]))
    flat = Image.new("RGB", image.size, (tone, tone, tone))
    flat.paste(image, mask=alpha)
    return flat
