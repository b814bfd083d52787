"""Post-clustering of TK-Text, Sec. 3.3: kernels, their expansion over text, and the filters."""

import cv2
import numpy as np

from pytextdet import ops
from pytextdet.methods.tktext.settings import Decoding


def decode(
    maps: np.ndarray, stride: int, decoding: Decoding
) -> tuple[list[np.ndarray], np.ndarray]:
    """Outlines in map pixels and their scores, from text and kernel probabilities (2, H, W)."""
    text, kernels = maps[:1] > decoding.text_threshold, maps[1:] > decoding.kernel_threshold
    labels = ops.expand_kernels(kernels, text)
    areas, scores, outlines = ops.measure_instances(labels[0], maps[0])
    if decoding.kernel_score:
        # A doubtful kernel marks a merged or broken word, which the text map alone cannot show.
        seeds = np.flatnonzero(kernels & text)
        owners = labels.take(seeds) - 1
        kernel_scores = np.bincount(owners, maps[1].take(seeds)) / np.bincount(owners)
        scores = np.sqrt(scores * kernel_scores, dtype=np.float32)
    likely = (scores >= decoding.min_score) & (areas * stride**2 >= decoding.min_area)
    kept = [
        i
        for i in np.flatnonzero(likely)
        if min(cv2.minAreaRect(outlines[i])[1]) * stride >= decoding.min_side
    ]
    return [outlines[i] for i in kept], scores[kept]
