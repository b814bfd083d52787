"""The kinds of image, and how each is put together."""

from pathlib import Path

import numpy as np

from pytextdet.data.labels import Word
from pytextdet.data.synthetic import damage, pages, scenes, textures
from pytextdet.data.synthetic.dice import Dice
from pytextdet.data.synthetic.fonts import find_fonts
from pytextdet.data.synthetic.layer import Layer, shift
from pytextdet.data.synthetic.legibility import settle
from pytextdet.errors import InputError

SIDE = 640
MIX = {"scene": 65, "article": 5, "form": 9, "table": 4, "receipt": 6, "screen": 9, "textless": 2}


def _captured(dice: Dice, sheet: Layer) -> tuple[Layer, np.ndarray]:
    """A sheet of paper as it comes from a file, a scanner or a camera."""
    way = dice.weighted({"file": 1.5, "scanner": 6, "camera": 2.5})
    if way == "file":
        return sheet, sheet.rgb()
    if way == "camera":
        layer = Layer.of(textures.texture(dice, SIDE, SIDE))
        view = scenes.viewpoint(dice, sheet, dice.gauss(0, 0.12), 0.2)
    else:
        layer = Layer.blank(
            SIDE, SIDE, dice.choice(((255, 255, 255), (235, 235, 235), (30, 30, 30)))
        )
        angle = dice.gauss(0, 0.012) + dice.weighted({0: 94, np.pi / 2: 3, -np.pi / 2: 3})
        view = np.diag([dice.uniform(0.85, 1.1), 1, 1]) @ scenes.viewpoint(dice, sheet, angle, 0)
    layer.paste(sheet.warped(shift(SIDE / 2, SIDE / 2) @ view, SIDE, SIDE), 0, 0)
    if way == "camera":
        return layer, damage.camera(dice, layer.rgb(), blur=0.8)
    return layer, damage.scanner(dice, layer.rgb())


def generate(
    index: int, seed: int = 0, kind: str | None = None, fonts: tuple[Path, ...] | None = None
) -> tuple[np.ndarray, list[Word]]:
    """Image number `index` of the series `seed`, as uint8 RGB, and its words."""
    kind = kind or Dice(f"{seed} {index}").weighted(MIX)
    if kind not in MIX:
        raise InputError(f"unknown kind {kind}")
    dice, found = Dice(f"{seed} {index} {kind}"), find_fonts(fonts)
    if kind in ("scene", "textless"):
        back = textures.clutter(dice, SIDE, SIDE)
        layer = scenes.scene(dice, found, back) if kind == "scene" else Layer.of(back)
        image = damage.camera(dice, layer.rgb())
    elif kind == "screen":
        layer = pages.screen(dice, found, SIDE, SIDE)
        image = layer.rgb()
    else:
        layer, image = _captured(dice, pages.printed(dice, found, kind, SIDE, SIDE))
    return image, settle(layer, image)
