"""Random changes of geometry and colour."""

import cv2
import numpy as np

from pytextdet.training.recipes import Recipe


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def random_warp(rng: np.random.Generator, recipe: Recipe, base_scale: float) -> np.ndarray:
    """A 2x2 matrix that scales, stretches, shears and turns."""
    scale = base_scale * log_uniform(rng, *recipe.scale_range)
    stretch = np.sqrt(log_uniform(rng, 1 / recipe.max_stretch, recipe.max_stretch))
    angle = np.radians(rng.uniform(-recipe.max_rotation, recipe.max_rotation))
    cos, sin = np.cos(angle), np.sin(angle)
    shear = np.array([[1, 0], [rng.laplace(0, recipe.shear), 1]]).clip(-1, 1)
    return np.array([[cos, -sin], [sin, cos]]) @ shear @ np.diag([scale * stretch, scale / stretch])


def jitter_colour(rng: np.random.Generator, image: np.ndarray, strength: float) -> np.ndarray:
    """Change saturation, tint, contrast and brightness, and sometimes blur or invert."""
    if not strength:
        return image
    saturation, contrast = np.exp(rng.uniform(-0.8, 0.8, 2) * strength)
    mixer = (saturation * np.eye(3) + (1 - saturation) / 3) * contrast
    mixer *= np.exp(rng.normal(0, 0.1 * strength, (3, 1)))
    if rng.random() < 0.4 * strength:
        mixer = mixer[rng.permutation(3)]
    shift = np.full((3, 1), 110 * (1 - contrast) + rng.uniform(-60, 60) * strength)
    image = cv2.transform(image, np.hstack([mixer, shift]))
    if rng.random() < 0.2 * strength:
        image = cv2.GaussianBlur(image, (0, 0), rng.uniform(0.4, 1.0))
    return 255 - image if rng.random() < 0.2 * strength else image
