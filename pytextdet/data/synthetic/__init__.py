"""Seeded synthetic images with exact word polygons. See docs/synthetic.md."""

from pytextdet.data.synthetic.kinds import generate

__all__ = ["generate"]
