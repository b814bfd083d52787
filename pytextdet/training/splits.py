"""Which images a run trains on, and which it holds out."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pytextdet.data.labels import Sample
from pytextdet.errors import InputError
from pytextdet.training.run import Plan


def split_sets(
    plan: Plan, sets: Sequence[Sequence[Sample]]
) -> tuple[list[list[Sample]], list[list[Sample]]]:
    """The training part of every data set, and the validation parts that are not empty."""
    recipe = plan.recipe
    if recipe.data_weights and len(recipe.data_weights) != len(sets):
        raise InputError(f"data_weights needs one value for each of the {len(sets)} data sets")
    if recipe.words_only:
        sets = [[without_lines(sample) for sample in samples] for samples in sets]
    parts = [
        hold_out(samples, recipe.val_images if i < (recipe.val_sets or len(sets)) else 0)
        for i, samples in enumerate(sets)
    ]
    if all(word.ignore for kept, _ in parts for sample in kept for word in sample.words):
        raise InputError(
            f"{', '.join(plan.data)}: nothing to learn from: the training images have no labels, "
            "or only don't-care ones (###)"
        )
    return [kept for kept, _ in parts], [held for _, held in parts if held]


def hold_out(samples: Sequence[Sample], count: int) -> tuple[list[Sample], list[Sample]]:
    """Training and validation images. Every run on the same data holds out the same ones."""
    order = np.random.default_rng(0).permutation(len(samples))
    count = min(count, len(samples) // 5)
    return [samples[i] for i in sorted(order[count:])], [samples[i] for i in sorted(order[:count])]


def without_lines(sample: Sample) -> Sample:
    """The sample with its labels of several words as don't-care, so that none teaches a merge."""
    words = [
        replace(w, ignore=True) if len((w.text or "").split()) > 1 else w for w in sample.words
    ]
    return replace(sample, words=words)
