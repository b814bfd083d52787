"""Data sets by name."""

import os
from pathlib import Path

from pytextdet.data.formats.icdar import read_words
from pytextdet.data.labels import Sample
from pytextdet.data.sources import list_sources

DATASETS = ("icdar15",)
_ICDAR15 = {
    "train": ("ch4_training_images", "ch4_training_localization_transcription_gt"),
    "test": ("ch4_test_images", "Challenge4_Test_Task1_GT"),
}


def load_dataset(name: str, split: str, root: Path | None = None) -> list[Sample]:
    """The "train" or "test" split of a named set."""
    root = root or Path(os.environ.get("TEXTDET_DATA", "data")) / name
    images, labels = (list_sources(root / folder) for folder in _ICDAR15[split])
    by_stem = {Path(label.name).stem.removeprefix("gt_"): label for label in labels}
    return [Sample(i.name, read_words(by_stem[Path(i.name).stem]), i) for i in images]


def load_training_data(source: str) -> list[Sample]:
    """The labelled images that `train --data` names."""
    return load_dataset(source, "train")
