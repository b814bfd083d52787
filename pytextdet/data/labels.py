"""Labelled images. A detector's results use the same types, with scores."""

from dataclasses import dataclass

import numpy as np

from pytextdet.data.sources import Source


@dataclass(frozen=True, eq=False)
class Word:
    """One text instance: a word, or a line in sets that are labelled by line."""

    polygon: np.ndarray  # (K, 2) float64 as x, y, in either direction
    text: str | None = None  # the transcription
    ignore: bool = False  # don't-care: neither taught nor scored
    score: float | None = None  # a detector's confidence


@dataclass(frozen=True, eq=False)
class Sample:
    """One image's words. No words means that the image has no text."""

    name: str  # relative, with forward slashes
    words: list[Word]
    image: Source | None = None  # None where only the labels are at hand
    upright: bool = False  # points refer to the image turned by its EXIF tag, not as stored
