"""YOLO rows: a class, then a box or a polygon, in fractions of the upright image."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from pytextdet.data.formats import document as doc
from pytextdet.data.formats.rows import Row
from pytextdet.data.labels import Sample, Word
from pytextdet.errors import InputError


def fits(row: Row) -> bool:
    """Oriented boxes may reach a little outside the image."""
    if len(row.numbers) < 5 or row.rest:
        return False
    category, *fractions = row.numbers
    inside = all(-1 <= fraction <= 2 for fraction in fractions)
    return inside and category >= 0 and category.is_integer() and "." in row.line


def word(row: Row, classes: Sequence[str] = ()) -> Word:
    if len(row.numbers) < 5 or row.rest:
        raise row.expected("a class number and fractions of the image's size")
    category, *numbers = doc.to_numbers(row.numbers).tolist()
    score = numbers.pop() if len(numbers) % 2 else None
    if category < 0 or not category.is_integer() or not all(-1 <= n <= 2 for n in numbers):
        raise InputError("expected a class number, then coordinates from 0 to 1")
    if len(numbers) == 4:
        x, y, width, height = numbers
        polygon = doc.rectangle(x - width / 2, y - height / 2, x + width / 2, y + height / 2)
    else:
        polygon = doc.to_polygon(numbers)
    index = int(category)
    return Word(polygon, None, False, score, classes[index] if index < len(classes) else str(index))


def encode(sample: Sample) -> bytes:
    """Class 0 and each polygon, which is an oriented box if it has four points."""
    if not sample.size:
        raise InputError(f"{sample.name}: YOLO labels need the image, for its size")
    polygons = (np.clip(w.polygon / sample.size, 0, 1) for w in sample.words if not w.ignore)
    rows = ("0 " + " ".join(f"{n:.6f}" for n in polygon.ravel()) + "\n" for polygon in polygons)
    return "".join(rows).encode()


def folders(out: Path) -> tuple[Path, Path]:
    """Where the labels and the images go, given the set's folder or that of its labels."""
    if out.name == "labels":
        return out, out.with_name("images")
    if out.parent.name == "labels" and out.name in ("train", "val", "test"):
        return out, out.parent.with_name("images") / out.name
    return out / "labels", out / "images"
