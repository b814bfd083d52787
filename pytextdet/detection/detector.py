"""The one path from an image to its boxes."""

import os
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import Any, NamedTuple, TypeVar, get_args

import numpy as np

from pytextdet.data.images import ImageLike, read_image
from pytextdet.detection.merging import add_large_words
from pytextdet.detection.runtime import Runtime, open_runtime
from pytextdet.detection.sizing import levels
from pytextdet.detection.tiles import run_tiled
from pytextdet.errors import InputError
from pytextdet.geometry import Detections
from pytextdet.geometry.fitting import Shape, fit_shape, keep_inside
from pytextdet.geometry.polygons import clockwise_from_top_left
from pytextdet.methods import method_module
from pytextdet.parallel import ordered_map, usable_cores
from pytextdet.weights import DEFAULT_MODEL

A = TypeVar("A")
B = TypeVar("B")


class Level(NamedTuple):
    """The network's output for an image at one size."""

    maps: np.ndarray  # (C, h, w)
    shrink: np.ndarray  # image pixels per input pixel, in x and y


class Prediction(NamedTuple):
    levels: list[Level]  # finest first
    width: int  # of the image
    height: int


class Detector:
    """Finds words in images. Threads may share one.

    `model` is a bundled name, an .onnx file or a .safetensors file. `shape` is "quad" for
    rotated rectangles or "polygon" for outlines. `threads` defaults to every usable core.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] | Runtime = DEFAULT_MODEL,
        *,
        shape: Shape = "quad",
        device: str = "cpu",
        threads: int | None = None,
    ) -> None:
        if shape not in get_args(Shape):
            raise InputError(f"shape must be quad or polygon, not {shape!r}")
        if threads is not None and threads < 1:
            raise InputError(f"threads must be at least 1, not {threads}")
        is_file = isinstance(model, str | os.PathLike)
        self.runtime: Runtime = open_runtime(model, device) if is_file else model  # type: ignore[arg-type, assignment]
        self.shape = shape
        self.threads = threads or usable_cores()

    def detect(self, image: ImageLike, threads: int | None = None) -> Detections:
        """The words in a file, a PIL image or a uint8 RGB array (H, W, 3)."""
        return self.decode(self.predict(image, threads))

    def detect_many(self, images: Iterable[ImageLike]) -> Iterator[Detections]:
        """`detect` for each image, lazily and in order. Faster than a loop on several cores."""
        if isinstance(images, str) or (isinstance(images, np.ndarray) and images.ndim < 4):
            raise TypeError("detect_many takes several images, not one image; use detect")
        return self.map(self.detect, images)

    def map(self, job: Callable[[A, int], B], items: Iterable[A]) -> Iterator[B]:
        """Run `job(item, threads)` over the cores, lazily and in order.

        One image a core overlaps reading, the network and decoding, and wastes no time in
        synchronisation. When there are fewer images than cores, each gets a share of them.
        """
        items = iter(items)
        first = list(islice(items, self.threads))
        workers = max(len(first), 1)
        share = self.threads // workers
        yield from ordered_map(lambda item: job(item, share), chain(first, items), workers)

    def predict(self, image: ImageLike, threads: int | None = None) -> Prediction:
        """The first half of `detect`: read, resize and run the network."""
        pixels = read_image(image)
        size = pixels.shape[1::-1]
        outputs = [
            Level(
                run_tiled(self.runtime, level, threads or self.threads),
                np.divide(size, level.shape[1::-1]),
            )
            for level in levels(pixels, self.runtime.spec.preprocessing)
        ]
        return Prediction(outputs, *size)

    def decode(self, prediction: Prediction, decoding: Any = None) -> Detections:
        """The second half of `detect`, with the model's thresholds or with `decoding`."""
        spec = self.runtime.spec
        decode, stride = method_module(spec.method).decode, spec.architecture.map_stride
        size = (prediction.width, prediction.height)

        def detections(level: Level) -> Detections:
            outlines, scores = decode(level.maps, stride, decoding or spec.decoding)
            shapes = (fit_shape(one, self.shape) * (stride * level.shrink) for one in outlines)
            polygons = [clockwise_from_top_left(keep_inside(shape, size)) for shape in shapes]
            return Detections(polygons, scores, *size)

        found = detections(prediction.levels[0])
        for level in prediction.levels[1:]:
            found = add_large_words(found, detections(level), level.shrink.mean())
        return found
