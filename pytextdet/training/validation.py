"""Held-out images: choosing them, scoring on them, and tuning thresholds on them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from pytextdet.data.labels import Sample, Word
from pytextdet.detection.detector import Detector
from pytextdet.detection.torch_runtime import TorchRuntime
from pytextdet.errors import InputError
from pytextdet.evaluation.results import run_on_samples
from pytextdet.evaluation.scores import Score, score_words
from pytextdet.methods import method_module
from pytextdet.methods.model import Model

_MIN_WORDS_TO_TUNE = 100  # with fewer, the best thresholds are mostly chance


def hold_out(samples: Sequence[Sample], count: int) -> tuple[list[Sample], list[Sample]]:
    """Training and validation images. Every run on the same data holds out the same ones."""
    order = np.random.default_rng(0).permutation(len(samples))
    count = min(count, len(samples) // 5)
    return [samples[i] for i in sorted(order[count:])], [samples[i] for i in sorted(order[:count])]


def validate(model: Model, samples: Sequence[Sample], threads: int) -> tuple[Score, Any]:
    """The IoU score with the best thresholds found, and those thresholds."""
    detector = Detector(TorchRuntime(model), threads=threads)
    maps = []
    for one in run_on_samples(detector, detector.predict, samples):
        if isinstance(one, InputError):
            raise one
        maps.append(one)

    @cache
    def score(decoding: Any) -> Score:
        found = (detector.decode(one, decoding) for one in maps)
        return score_words(
            (sample.words, [Word(polygon) for polygon in detections.polygons])
            for sample, detections in zip(samples, found, strict=True)
        )

    best = model.spec.decoding
    if score(best).labels >= _MIN_WORDS_TO_TUNE:
        search = list(method_module(model.spec.method).SEARCH.items())
        for key, values in [*search, search[0]]:  # one threshold at a time
            options = [best, *(replace(best, **{key: value}) for value in values)]
            best = max(options, key=lambda decoding: score(decoding).f)
    return score(best), best
