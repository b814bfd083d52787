"""Joins the words found at two levels.

A fine level breaks a large word into pieces or misses it. A coarse level runs small words
together. So a coarse word is taken only if it is large, and the fine level did not explain it.
"""

import numpy as np

from pytextdet.geometry import Detections
from pytextdet.geometry.polygons import thickness

MIN_THICKNESS = 14  # of a coarse word, in pixels of its own level
EXPLAINED = 0.7  # fine words that cover this much of it, weighted by relative score, stand
MINOR = 0.25  # a fine word this much thinner than the coarse one is other text, and stays


def add_large_words(fine: Detections, coarse: Detections, shrink: float) -> Detections:
    """`shrink` is the number of image pixels to one pixel of the coarse level."""
    heights = np.array([thickness(polygon) for polygon in coarse.polygons])
    large = heights >= MIN_THICKNESS * shrink
    if not large.any():
        return fine
    import shapely  # late: most images have no large words, and start faster without it

    coarse, heights = coarse[large], heights[large]
    small, big = (
        shapely.make_valid(np.array([shapely.polygons(p) for p in found.polygons], object))
        for found in (fine, coarse)
    )
    i, j = shapely.STRtree(small).query(big)
    shared = shapely.area(shapely.intersection(big[i], small[j]))
    support = np.bincount(i, shared * fine.scores[j], len(big))
    taken = support < EXPLAINED * shapely.area(big) * coarse.scores

    inside = shared > 0.5 * shapely.area(small[j])
    pieces = np.array([thickness(fine.polygons[k]) for k in j]) > MINOR * heights[i]
    kept = np.ones(len(fine), bool)
    kept[j[taken[i] & inside & pieces]] = False
    fine, coarse = fine[kept], coarse[taken]
    scores = np.concatenate([fine.scores, coarse.scores])
    return Detections(fine.polygons + coarse.polygons, scores, fine.width, fine.height)
