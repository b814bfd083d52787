"""MSRA-TD500's .gt rows: index, difficult, and a rectangle turned about its centre."""

import numpy as np

from pytextdet.data.formats import document as doc
from pytextdet.data.formats.rows import Row
from pytextdet.data.labels import Word


def fits(row: Row) -> bool:
    return len(row.numbers) == 7 and row.numbers[1] in (0, 1) and not row.rest


def word(row: Row) -> Word:
    if not fits(row):
        raise row.expected("index, difficult (0 or 1), x, y, width, height, angle")
    _, difficult, x, y, width, height, angle = doc.to_numbers(row.numbers)
    corners = doc.rectangle(-width / 2, -height / 2, width / 2, height / 2)
    cos, sin = np.cos(angle), np.sin(angle)  # radians, clockwise on screen
    turned = corners @ np.array([[cos, sin], [-sin, cos]])
    return Word(turned + np.array([x + width / 2, y + height / 2]), ignore=bool(difficult))
