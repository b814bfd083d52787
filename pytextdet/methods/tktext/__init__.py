"""TK-Text: Multi-shaped Scene Text Detection via Instance Segmentation (MMM 2020)."""

from pytextdet.methods.tktext.decode import decode
from pytextdet.methods.tktext.settings import Architecture, Decoding

__all__ = ["SEARCH", "Architecture", "Decoding", "decode"]

# The values that training tries on its validation images.
SEARCH = {
    "min_score": (0.65, 0.7, 0.72, 0.74, 0.76, 0.78, 0.8, 0.82, 0.84, 0.86, 0.88, 0.9, 0.93),
    "kernel_threshold": (0.3, 0.4, 0.5, 0.6, 0.7, 0.8),
    "text_threshold": (0.3, 0.4, 0.5, 0.6, 0.7),
}
