"""The one path from an image to its boxes."""

import os
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import Any, NamedTuple, TypeVar, get_args

import numpy as np

from pytextdet.data.images import ImageLike, read_image
from pytextdet.detection.runtime import Runtime, open_runtime
from pytextdet.detection.sizing import input_scale, resize
from pytextdet.detection.tiles import run_tiled
from pytextdet.errors import InputError
from pytextdet.geometry import Detections
from pytextdet.geometry.fitting import Shape, fit_shape
from pytextdet.geometry.polygons import clockwise_from_top_left
from pytextdet.methods import method_module
from pytextdet.parallel import ordered_map, usable_cores
from pytextdet.weights import DEFAULT_MODEL

A = TypeVar("A")
B = TypeVar("B")


class Maps(NamedTuple):
    """The network's output for one image."""

    values: np.ndarray  # (C, h, w)
    to_image: np.ndarray  # image pixels per map pixel, in x and y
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

    def predict(self, image: ImageLike, threads: int | None = None) -> Maps:
        """The first half of `detect`: read, resize and run the network."""
        spec = self.runtime.spec
        pixels = read_image(image)
        height, width = pixels.shape[:2]
        resized = resize(pixels, input_scale(height, width, spec.preprocessing))
        values = run_tiled(self.runtime, resized, threads or self.threads)
        to_image = np.divide((width, height), resized.shape[1::-1]) * spec.architecture.map_stride
        return Maps(values, to_image, width, height)

    def decode(self, maps: Maps, decoding: Any = None) -> Detections:
        """The second half of `detect`, with the model's thresholds or with `decoding`."""
        spec = self.runtime.spec
        outlines, scores = method_module(spec.method).decode(
            maps.values, spec.architecture.map_stride, decoding or spec.decoding
        )
        size = (maps.width, maps.height)
        polygons = [
            clockwise_from_top_left((fit_shape(outline, self.shape) * maps.to_image).clip(0, size))
            for outline in outlines
        ]
        return Detections(polygons, scores, *size)
