"""Signs for photos of streets: blocks of text, on a plate or straight on the background."""

from collections.abc import Callable
from dataclasses import replace
from itertools import islice

import cv2
import numpy as np

from pytextdet.data.synthetic import lettering, numbers, textures, wording
from pytextdet.data.synthetic.fonts import Fonts
from pytextdet.data.synthetic.layer import Layer
from pytextdet.data.synthetic.placing import hang
from pytextdet.data.synthetic.rng import Colour, Rng, blend
from pytextdet.data.synthetic.scripts import LATIN, Script
from pytextdet.data.synthetic.typeset import Line, Style, random_line, set_line

_FORMS = {"block": 73, "list": 7, "arc": 12, "vertical": 4, "lone": 4}
_SHOP_SCRIPTS = {
    "korean": 5,
    "devanagari": 5,
    "chinese": 5,
    "kannada": 2.5,
    "japanese": 2,
    "bengali": 1.5,
    "tamil": 0.5,
    "thai": 1,
    "arabic": 1,
    "latin": 2,
}


def sign_style(rng: Rng, fonts: Fonts, script: Script, size: float) -> Style:
    tracking = rng.weighted({rng.uniform(-0.04, 0.04): 7, rng.scale(0.04, 0.45): 2.5})
    if not script.spaced and rng.chance(0.15):  # as on shop fronts
        tracking = rng.uniform(0.3, 0.9)
    return Style(
        script,
        fonts.face(rng, script, plain=0.5, bold=0.55),
        max(round(size * (1 if script == LATIN else 1.15)), 10),
        rng.weighted({"upper": 4.5, "title": 3.5, "lower": 2}),
        0 if script.shaped else tracking,
        rng.uniform(0.2, 0.36) if rng.chance(0.85) else rng.uniform(0.36, 0.8),
        kashidas=6 * (script.right_to_left and rng.chance(0.3)),
    )


def _lines(rng: Rng, fonts: Fonts, style: Style, form: str, limit: float) -> list[Line]:
    lines: list[Line | None] = []
    if form == "lone":
        text = numbers.character(rng) if style.script == LATIN else style.script.word(rng)[0]
        lines = [set_line([text], style)]
    elif form == "spread":  # characters so far apart that each is a word
        characters = wording.run_of(rng, style.script, rng.randint(2, 5), prose=False)
        gap = rng.choice((rng.uniform(0.8, 1), rng.uniform(1.7, 2.6)))
        lines = [set_line(characters, replace(style, tracking=0, gap=gap), limit)]
    elif form == "vertical":
        texts = list(islice(wording.words(rng, style.script, "upper"), rng.randint(1, 2)))
        lines = [set_line(texts, style, limit, vertical=not style.script.shaped)]
    elif form == "arc":
        lines = [random_line(rng, style, rng.randint(1, 4), limit * 1.3)]
    elif form == "list":
        for _ in range(rng.randint(2, 6)):
            texts = list(islice(wording.words(rng, style.script, style.case), rng.randint(1, 3)))
            lines.append(set_line([*texts, numbers.price(rng)], style, limit))
    else:
        most = rng.choice((2, 2, 3, 3, 4, 5))
        for _ in range(rng.choice((1, 1, 2, 2, 2, 3, 3, 4, 5))):
            lines.append(random_line(rng, style, rng.randint(most - 1, most), limit))
            if rng.chance(0.35):  # signs in other scripts often repeat themselves in Latin
                script = rng.choice((style.script, fonts.latin))
                style = sign_style(rng, fonts, script, style.size * rng.uniform(0.5, 1.15))
    return [line for line in lines if line]


def _sign(
    rng: Rng, lines: list[Line], size: int, ground: Colour, plate: bool, fancy: bool
) -> Layer:
    leading = round(size * rng.scale(0.07, 0.6))
    pad = round(size * (rng.uniform(0.3, 1.0) if plate else 0.25)) + 2
    icon = round(size * rng.uniform(0.9, 1.4)) if rng.chance(0.15) else 0
    widest = max(line.width for line in lines)
    height = sum(line.height + leading for line in lines) - leading + 2 * pad
    sign = Layer.blank(widest + 2 * pad + round(icon * 1.4), height, ground if plate else None)
    contrast = rng.uniform(35, 70) if plate and rng.chance(0.15) else 95
    colour = rng.against(ground, contrast)
    if plate and rng.chance(0.25):
        picture = Layer.of(textures.texture(rng, sign.width // 2, sign.height // 2)).pixels
        picture, share = cv2.resize(picture, (sign.width, sign.height)), rng.uniform(0.1, 0.35)
        sign.pixels = cv2.addWeighted(sign.pixels, 1 - share, picture, share, 0)
    if plate and rng.chance(0.35):
        inset = rng.randint(0, pad // 3)
        far = sign.width - 1 - inset, sign.height - 1 - inset
        sign.box(inset, inset, *far, rng.choice((colour, rng.colour())), size // 14 + 1)
    if icon:
        sign.paint(textures.icon(rng, icon), pad, (height - icon) / 2, colour)
    align, y = rng.choice((0, 0, 0.5, 0.5, 0.5, 1)), pad
    decorated = size > 16 and rng.chance(0.45 if fancy or not plate else 0.15)
    for line in lines:
        x = pad + round(icon * 1.4 + (widest - line.width) * align)
        if decorated:
            lettering.decorate(rng, sign, line, x, y, colour)
        sign.write(lettering.varied(rng, line, size), x, y + line.baseline, colour)
        y += line.height + leading
        if plate and leading > 5 and rng.chance(0.15):
            rule = y - leading // 2
            sign.box(pad, rule, sign.width - pad, rule, blend(colour, ground, 0.3))
        if rng.chance(0.25):
            colour = rng.against(ground, contrast)
    return sign


def _veiled(rng: Rng, letters: Layer, ground: Colour, size: int) -> Layer:
    """Letters with no plate, on a translucent patch that keeps them legible against clutter."""
    veil = np.full_like(letters.ink, rng.randint(90, 250))
    sign = Layer.blank(letters.width, letters.height)
    sign.paint(cv2.blur(veil, (size, size), borderType=cv2.BORDER_CONSTANT), 0, 0, ground)
    sign.paste(letters, 0, 0)
    return sign


def _make_sign(
    rng: Rng, lines: list[Line], size: int, curved: bool, fancy: bool
) -> tuple[Layer, Callable[[Colour], Layer] | None]:
    """A sign. Bare letters come with a function that makes them again for a given ground."""
    look, plate = str(rng.random()), rng.chance(0.35 if curved else 0.75)

    def build(ground: Colour) -> Layer:
        own = Rng(look)  # the same shape on any ground
        sweep, side = own.uniform(0.6, 3.4), own.choice((1, 1, -1))
        sign = _sign(own, lines, size, ground, plate, fancy)
        return sign.bent(side * min(sweep, 0.5 * sign.width / size)) if curved else sign

    def repaint(ground: Colour) -> Layer:
        return _veiled(rng, build(ground), ground, size)

    return build(rng.colour(vivid=0.8 if fancy else 0.5)), None if plate else repaint


def add_signs(rng: Rng, fonts: Fonts, layer: Layer, shopfront: bool = False) -> None:
    """Hang signs on a background. They never overlap, so no word is hidden.

    A `shopfront` has larger signs in display and brush lettering, mostly in Asian scripts.
    """
    taken = np.zeros((layer.height // 4, layer.width // 4), np.uint8)
    local, roll = fonts.script(rng, _SHOP_SCRIPTS if shopfront else None), rng.gauss(0, 0.08)
    close_up = rng.chance(0.13)
    count = rng.randint(2, 6) if close_up else rng.randint(10, 18) - 4 * shopfront
    sizes = [rng.scale(13, 50) for _ in range(count)]
    sizes += [rng.scale(55, 420) for _ in range(2 * close_up)]
    sizes += [rng.scale(40, 120) for _ in range(2 * shopfront)]
    for size in sorted(sizes, reverse=True):
        script = local if rng.chance(0.85 if shopfront else 0.7) else fonts.latin
        style = sign_style(rng, fonts, script, size)
        if shopfront and size > 22 and rng.chance(0.6):
            style = replace(style, face=fonts.special(rng, script, "display"))
        form = rng.weighted(_FORMS)
        if size > 150 and rng.chance(0.2):
            form = "lone"
        elif script.name in ("chinese", "japanese", "korean") and rng.chance(0.25):
            form = rng.choice(("vertical", "vertical", "spread", "lone"))
        limit = layer.width * (1.05 if size > 60 else rng.uniform(0.35, 0.7))
        while not (lines := _lines(rng, fonts, style, form, limit)) and style.size > 60:
            style = style.resized(0.75)  # until a word fits
        if lines:
            most = max(130 // style.size, 2)  # so that no sign crowds out the rest
            sign, repaint = _make_sign(rng, lines[:most], style.size, form == "arc", shopfront)
            hang(rng, layer, taken, sign, roll, repaint)
