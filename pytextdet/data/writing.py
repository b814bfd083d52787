"""Writing samples in any output format. `detect` and `data convert` share these writers."""

import logging
import os
import posixpath
import sys
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from pytextdet.data.formats import WRITTEN_FORMATS, coco, icdar, jsonl, labelme, paddle, yolo
from pytextdet.data.formats.encoding import RESULTS_MARK, to_bytes
from pytextdet.data.frames import in_frame
from pytextdet.data.images import is_image_name
from pytextdet.data.labels import Sample
from pytextdet.data.matching import image_name
from pytextdet.data.naming import OutputNames
from pytextdet.data.sources import Source, is_archive, list_sources
from pytextdet.errors import InputError
from pytextdet.files import atomic_writer, write_atomically

log = logging.getLogger(__name__)

FORMATS = WRITTEN_FORMATS
SINGLE_FILE_FORMATS = ("jsonl", "coco", "paddle")  # the others write a file per image

_Put = Callable[[Sample], None]


@dataclass
class Writer:
    _put: _Put
    _put_error: Callable[[str, str], None] | None = None

    def write(self, sample: Sample) -> None:
        """Write one image's words, moved into the frame that the format's readers expect."""
        self._put(sample)

    def write_error(self, name: str, message: str) -> None:
        """Record that an image failed. Only jsonl has a place for that."""
        if self._put_error:
            self._put_error(name, message)


@dataclass
class _Job:
    images: Sequence[Source]
    overwrite: bool
    results: bool | None
    protected: set[str]
    written: set[Path] = field(default_factory=set)

    def is_result(self, sample: Sample) -> bool:
        if self.results is not None:
            return self.results
        return all(word.score is not None for word in sample.words)

    def check(self, path: Path, is_result: Callable[[bytes], bool] | None) -> None:
        """Refuse to replace an input, or any file but our own results with new ones."""
        if path.is_dir():
            raise InputError(f"{path}: is a folder, but this output is a file")
        if path in self.written or not path.is_file():
            return
        if os.path.realpath(path) in self.protected:
            raise InputError(f"{path}: the output would replace an input; choose another name")
        if self.overwrite:
            return
        if self.results is False or not is_result or not is_result(path.read_bytes()):
            raise InputError(f"{path}: already exists; choose another name, or give --overwrite")


@contextmanager
def open_writer(
    format: str,
    out: Path | None,
    overwrite: bool = False,
    images: Sequence[Source] = (),
    results: bool | None = None,
    protected: Sequence[Source] = (),
) -> Iterator[Writer]:
    """Write samples to a file, to stdout (None) or, in the per-image formats, to a folder.

    Give the `images` to come, if they are known: a clash with an existing file is then refused
    before any work, and namesakes are named alike. Neither they nor the `protected` files are
    ever replaced. `results` says whether these are a detector's; by default, scored words are.
    """
    if format not in FORMATS:
        raise InputError(f"unknown format {format!r}; there are: {', '.join(FORMATS)}")
    inputs = {os.path.realpath(source.path) for source in (*protected, *images)}
    job = _Job(images, overwrite, results, inputs)
    if format in SINGLE_FILE_FORMATS:
        opened = _coco(out, job) if format == "coco" else _lines(format, out, job)
    elif out is None:
        raise InputError(f"the {format} format is a file per image: give a folder with -o")
    elif is_archive(out.name):
        if format != "icdar":
            raise InputError(f"{out}: only the icdar format is written as a zip; give a folder")
        opened = _icdar_zip(out, job)
    else:
        opened = _folder(format, out, job)
    with opened as writer:
        yield writer


def _stream(out: Path | None, atomic: bool) -> AbstractContextManager[BinaryIO]:
    if out is None:
        return nullcontext(sys.stdout.buffer)
    if atomic:
        return atomic_writer(out)
    out.parent.mkdir(parents=True, exist_ok=True)
    return out.open("wb")


@contextmanager
def _lines(format: str, out: Path | None, job: _Job) -> Iterator[Writer]:
    """Results go out line by line, so that an interrupted run keeps what it found."""
    module = jsonl if format == "jsonl" else paddle
    if out:
        job.check(out, module.is_result)
    with _stream(out, atomic=job.results is False) as file:

        def put(line: bytes) -> None:
            file.write(line)
            file.flush()

        yield Writer(
            lambda sample: put(module.encode(in_frame(sample, True, sized=module is jsonl))),
            (lambda *error: put(jsonl.encode_error(*error))) if module is jsonl else None,
        )


@contextmanager
def _coco(out: Path | None, job: _Job) -> Iterator[Writer]:
    if out:
        job.check(out, coco.is_result)
    samples: list[Sample] = []
    with _stream(out, atomic=True) as file:
        yield Writer(lambda sample: samples.append(in_frame(sample, True, sized=True)))
        file.write(coco.encode(samples, all(map(job.is_result, samples))))
        file.flush()


@contextmanager
def _icdar_zip(out: Path, job: _Job) -> Iterator[Writer]:
    mark = RESULTS_MARK.encode()

    def is_result(_: bytes) -> bool:
        try:
            archive = next((source.archive for source in list_sources(out)), None)
        except InputError:
            return False
        return bool(archive and archive.comment == mark)

    job.check(out, is_result)
    names, kinds = OutputNames(out, job.images, flat=True), Counter[bool]()
    with atomic_writer(out) as file, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:

        def put(sample: Sample) -> None:
            results = job.is_result(sample)
            kinds[results] += 1
            name = to_bytes(names.name(image_of(sample), ".txt", "res_" if results else "gt_"))
            content = icdar.encode(in_frame(sample, False).words, results, submission=results)
            if (entry := name.decode().replace("\\", "_")) not in archive.NameToInfo:
                archive.writestr(entry, content)

        yield Writer(put)
        archive.comment = b"" if kinds[False] else mark


@contextmanager
def _folder(format: str, out: Path, job: _Job) -> Iterator[Writer]:
    if out.exists() and not out.is_dir():
        raise InputError(f"{out}: is a file, but the {format} format needs a folder")
    if format == "yolo":
        out = yolo.folders(out)[0]
    names = OutputNames(out, job.images)
    is_result = {"icdar": icdar.is_result, "labelme": labelme.is_result}.get(format)

    def claim(image: Source, results: bool) -> Path:
        prefix = ("res_" if results else "gt_") if format == "icdar" else ""
        path = names.path(image, ".json" if format == "labelme" else ".txt", prefix)
        job.check(path, is_result if results else None)
        return path

    def put(sample: Sample) -> None:
        results = job.is_result(sample)
        path = claim(image_of(sample), results)
        if format == "icdar":
            content = icdar.encode(in_frame(sample, False).words, results)
        elif format == "yolo":
            content = yolo.encode(in_frame(sample, True, sized=True))
        else:
            sample = in_frame(sample, True, sized=True)
            image_path = path_from(path.parent, sample.image) or posixpath.basename(sample.name)
            content = labelme.encode(sample, image_path, results)
        write_atomically(path, content)
        job.written.add(path)

    for image in job.images:
        claim(image, job.results is not False)
    out.mkdir(parents=True, exist_ok=True)
    yield Writer(put)


def image_of(sample: Sample) -> Source:
    """The image, or a name for one that is not at hand. A label file's name gives no extension."""
    if sample.image:
        return sample.image
    name = image_name(sample.name)
    name += ".jpg" if name != sample.name and not is_image_name(name) else ""
    return Source(Path(name), name)


def path_from(folder: Path, image: Source | None) -> str | None:
    """The way from a folder to an image, if that is a file on disk."""
    if not image or not image.is_file:
        return None
    real = Path(os.path.realpath(image.path.parent), image.path.name)
    return Path(os.path.relpath(real, os.path.realpath(folder))).as_posix()
