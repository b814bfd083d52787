"""From an instance's pixel outline to the shape that is reported."""

from typing import Literal

import cv2
import numpy as np

from pytextdet.geometry.polygons import signed_area

Shape = Literal["quad", "polygon"]


def fit_shape(outline: np.ndarray, shape: Shape) -> np.ndarray:
    """The least rectangle around an int32 outline (K, 2), or the outline simplified."""
    rectangle = cv2.minAreaRect(outline)
    if shape == "polygon":
        import shapely  # late: quads, the default, start faster without it

        # Ramer-Douglas-Peucker. The tolerance follows the stroke's thickness, not its length,
        # or a long line would collapse. It must exceed one pixel to remove the staircase.
        thickness = 2 * signed_area(outline) / cv2.arcLength(outline, closed=True)
        points = cv2.approxPolyDP(outline, max(1.01, thickness / 8), closed=True)[:, 0]
        if len(points) >= 4 and shapely.is_valid(shapely.polygons(points)):
            return points.astype(np.float64)
        hull = cv2.convexHull(outline)[:, 0]
        if len(points) > 4 and len(hull) >= 4:
            return hull.astype(np.float64)
    return cv2.boxPoints(rectangle).astype(np.float64)
