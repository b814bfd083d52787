"""Detection over files and folders: finding the images, and one result for each."""

import logging
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from pytextdet.data.drawing import draw_words, save_picture
from pytextdet.data.images import is_image_name, read_image
from pytextdet.data.labels import Sample, list_briefly, words_of
from pytextdet.data.naming import OutputNames
from pytextdet.data.sources import Source, is_archive, list_sources
from pytextdet.detection.detector import Detector
from pytextdet.errors import InputError

log = logging.getLogger(__name__)

PICTURE_SUFFIX = ".boxes.jpg"  # marks our own pictures, so that they never replace a user's


class Failure(NamedTuple):
    name: str
    message: str


def find_images(paths: Sequence[Path]) -> list[Source | Failure]:
    """The files named, and the images in the folders and zips named, sorted within each."""
    found: list[Source | Failure] = []
    for path in paths:
        try:
            sources = list_sources(path)
        except InputError as error:
            found.append(Failure(str(path), str(error)))
            continue
        if not (path.is_dir() or is_archive(path.name)):
            found += sources
            continue
        if others := [source.name for source in sources if not _is_input(source.name)]:
            log.info(
                f"{path}: passed over {len(others)} other files: {list_briefly(others, limit=3)}"
            )
        images = [source for source in sources if _is_input(source.name)]
        found += images or [Failure(str(path), f"{path}: holds no images")]
    return found


def _is_input(name: str) -> bool:
    return is_image_name(name) and not name.endswith(PICTURE_SUFFIX)


def detect_files(
    detector: Detector, inputs: Sequence[Source | Failure], draw: Path | None = None
) -> Iterator[Sample | Failure]:
    """One result for each input, in order. With `draw`, a picture of each goes in that folder."""
    pictures = {}
    if draw:
        images = [one for one in inputs if isinstance(one, Source)]
        names = OutputNames(draw, images)
        pictures = {image: names.path(image, PICTURE_SUFFIX) for image in images}
        os.makedirs(draw, exist_ok=True)

    def job(image: Source | Failure, threads: int) -> Sample | Failure:
        if isinstance(image, Failure):
            return image
        try:
            pixels = read_image(image)
        except InputError as error:
            return Failure(str(image), str(error))
        found = detector.detect(pixels, threads)
        words = words_of(found)
        if draw:
            save_picture(draw_words(pixels, words), pictures[image])
        return Sample(str(image), words, image, upright=True, size=(found.width, found.height))

    return detector.map(job, inputs)
