"""Finding the image that each sample describes."""

import os
import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from pytextdet.data.images import is_image_name
from pytextdet.data.labels import Sample
from pytextdet.data.matching import IMAGE_WORDS, LABEL_WORDS, folder_words, match_names, topic
from pytextdet.data.sources import Source, is_archive, is_hidden, list_sources


def images_in(sources: Sequence[Source]) -> list[Source]:
    return [source for source in sources if is_image_name(source.name)]


def under(folder: str, sources: Sequence[Source]) -> list[Source]:
    """The same files, named as if listed from one folder up."""
    return [replace(source, name=f"{folder}/{source.name}") for source in sources]


def images_near(path: Path) -> list[Source]:
    """The images beside a label file, and in the folders or zips that mirror the labels' own."""
    path = Path(os.path.normpath(path))
    is_file = path.is_file() and not is_archive(path.name)
    images = []
    if is_file:
        beside = (file for file in _children(path.parent) if is_image_name(file.name))
        images = [Source(file, file.name) for file in beside]
    for folder in dict.fromkeys(_mirrors(path.absolute(), is_file)):
        images += under(folder.name, images_in(list_sources(folder)))
    return images


def _mirrors(path: Path, is_file: bool) -> Iterator[Path]:
    """`images` or `train_images` beside `train_gts`, and `images/train` for `labels/train`."""
    for level in [path, *path.parents[:2]]:
        own = topic(level.stem if level.is_file() else level.name)
        if level != path and not LABEL_WORDS & set(folder_words(level.name)):
            continue
        inner = (path.parent if is_file and level != path else path).relative_to(level)
        for other in _children(level.parent):
            name = other.stem if is_archive(other.name) else other.name
            if other == level or not (other.is_dir() or is_archive(other.name)):
                continue
            split = topic(name) in ("train", "val", "test")
            if IMAGE_WORDS & set(folder_words(name)):
                fits = topic(name) in ("", own) or (is_file and level == path and not split)
            else:  # COCO keeps train2017 beside annotations/instances_train2017.json
                fits = is_file and split and topic(name) == topic(path.stem) and other.is_dir()
            if fits and not (is_archive(other.name) and other.with_suffix("").is_dir()):
                yield other / inner if (other / inner).is_dir() else other


def _children(folder: Path) -> list[Path]:
    try:
        return sorted(child for child in folder.iterdir() if not is_hidden(child.name))
    except OSError:
        return []


def stated_image(sample: Sample, file: Source, from_here: bool) -> Source | None:
    """The image at the path that a label file states, from its own folder or the one above."""
    if file.entry or not is_image_name(sample.name):
        return None
    folders = [file.path.parent]
    if "/" in sample.name:
        folders.append(file.path.absolute().parent.parent)
    if from_here:  # `detect` writes paths as they were typed
        folders.append(Path())
    for folder in folders:
        if os.path.isfile(path := folder / sample.name):
            return Source(path, sample.name)
    return None


def match_images(
    samples: Sequence[tuple[Sample, Source]], images: Sequence[Source], context: str = ""
) -> list[Source | None]:
    """The image for each sample of a label file, by name. `context` is the labels' own folder."""
    names = []
    for sample, file in samples:
        name = sample.name
        if name != file.name:  # stated in the file, which may have been made on another machine
            stem = posixpath.basename(file.name).rpartition(".")[0]
            split = topic(stem) if topic(stem) in ("train", "val", "test") else ""
            name = posixpath.join(posixpath.dirname(file.name), split, name)
        names.append(posixpath.join(context, name))
    found = match_names(names, [image.name for image in images])
    return [images[found[i]] if i in found else None for i in range(len(samples))]


def identity(image: Source) -> str:
    """Equal for two ways to reach the same file."""
    return str(image) if image.entry else os.path.abspath(image.path)
