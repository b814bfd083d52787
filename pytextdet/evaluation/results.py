"""Detections for each labelled image, from a model or from another detector's files."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import numpy as np
from tqdm import tqdm

from pytextdet.data.images import read_image
from pytextdet.data.labels import Sample, Word
from pytextdet.errors import InputError

if TYPE_CHECKING:
    from pytextdet.detection.detector import Detector

T = TypeVar("T")


class Result(NamedTuple):
    """A labelled image and what was found in it, with all points in the labels' frame."""

    sample: Sample
    detections: list[Word]
    error: str | None = None  # why nothing could be found; the labels then count as missed


def run_on_samples(
    detector: "Detector", step: Callable[[np.ndarray, int], T], samples: Iterable[Sample]
) -> Iterator[T | InputError]:
    """`step(pixels, threads)` on the pixels that each sample's points refer to, over all cores.

    A sample whose image cannot be read gives its error, and the rest go on.
    """

    def job(sample: Sample, threads: int) -> T | InputError:
        if sample.image is None:
            return InputError(f"{sample.name}: no image was found for these labels")
        try:
            return step(read_image(sample.image, sample.upright), threads)
        except InputError as error:
            return error

    return detector.map(job, samples)


def detect_results(samples: Sequence[Sample], detector: "Detector") -> list[Result]:
    """Run a model on the samples' images."""
    outputs = run_on_samples(detector, detector.detect, samples)
    results = []
    for found, sample in zip(
        tqdm(outputs, "detect", len(samples), unit="image", disable=None), samples, strict=True
    ):
        if isinstance(found, InputError):
            results.append(Result(sample, [], str(found)))
        else:
            pairs = zip(found.polygons, found.scores.tolist(), strict=True)
            results.append(Result(sample, [Word(polygon, score=s) for polygon, s in pairs]))
    return results
