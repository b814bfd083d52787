"""The IoU protocol of ICDAR 2015."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import shapely

from pytextdet.data.labels import Word


@dataclass(frozen=True)
class Score:
    matches: int
    labels: int
    detections: int

    @property
    def precision(self) -> float:
        return self.matches / max(self.detections, 1)

    @property
    def recall(self) -> float:
        return self.matches / max(self.labels, 1)

    @property
    def f(self) -> float:
        return 2 * self.matches / max(self.labels + self.detections, 1)


def score_words(pairs: Iterable[tuple[Sequence[Word], Sequence[Word]]]) -> Score:
    """Score (labels, detections) of each image."""
    matches = labels = detections = 0
    for truth, found in pairs:
        g = shapely.make_valid(np.array([shapely.Polygon(w.polygon) for w in truth], object))
        d = shapely.make_valid(np.array([shapely.Polygon(w.polygon) for w in found], object))
        common = np.zeros((len(g), len(d)))
        i, j = shapely.STRtree(d).query(g)
        common[i, j] = shapely.area(shapely.intersection(g[i], d[j]))
        ignore = np.array([w.ignore for w in truth], bool)
        free = ~(common[ignore] > 0.5 * shapely.area(d)).any(0)
        labels += int((~ignore).sum())
        detections += int(free.sum())
        fits = common > 0.5 * (shapely.area(g)[:, None] + shapely.area(d) - common)
        for row in fits[~ignore]:
            if (row & free).any():
                free[(row & free).argmax()] = False
                matches += 1
    return Score(matches, labels, detections)
