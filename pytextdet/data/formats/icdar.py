"""ICDAR 2015 text files: one word a row, as eight coordinates and a transcription."""

import numpy as np

from pytextdet.data.labels import Word
from pytextdet.data.sources import Source
from pytextdet.errors import InputError


def read_words(source: Source) -> list[Word]:
    words = []
    for number, row in enumerate(source.read_bytes().decode("utf-8-sig").splitlines(), 1):
        if not row.strip():
            continue
        fields = row.split(",", 8)
        try:
            polygon = np.array(fields[:8], float).reshape(4, 2)
        except ValueError as error:
            raise InputError(f"{source}, line {number}: expected 8 numbers") from error
        text = fields[8].strip() if len(fields) > 8 else None
        words.append(Word(polygon, text, text == "###"))
    return words
