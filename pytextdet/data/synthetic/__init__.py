"""Seeded synthetic images with exact word polygons. See docs/synthetic.md."""

from pytextdet.data.synthetic.folder import write_folder
from pytextdet.data.synthetic.kinds import MIX, generate, kind_of

__all__ = ["MIX", "generate", "kind_of", "write_folder"]
