"""Find fonts, learn which scripts each one has, and draw glyphs."""

import copy
import os
import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
from PIL import ImageFont, features

from pytextdet.data.synthetic.rng import Rng
from pytextdet.data.synthetic.scripts import LATIN, SCRIPTS, Script
from pytextdet.errors import InputError

_SYSTEM_FOLDERS = (
    "/usr/share/fonts",
    "/usr/local/share/fonts",
    "~/.local/share/fonts",
    "~/.fonts",
    "/System/Library/Fonts",
    "/Library/Fonts",
    "~/Library/Fonts",
    os.path.expandvars("${WINDIR}/Fonts"),
)
_SUFFIXES = {".ttf", ".otf", ".ttc"}
# Fonts that put pictures where letters belong, and strokes too thin to see.
_UNFIT = re.compile(
    "symbol|dingbat|dings|d050000l|emoji|math|music|(?<!sem)icon|awesome|ornament|barcode|braille|keyboard"
    "|initials|lastresort|hairline|thin|inverted|kacstart|kacsttitlel|_guides|lignes|colored|dseg|sousyo",
    re.IGNORECASE,
)
# The families that most documents and screens are set in.
_PLAIN = re.compile(
    "liberation|dejavu|nimbus|roboto|open sans|lato|noto|carlito|caladea|courier|arial|helvetica"
    "|times|calibri|segoe|verdana|georgia|p052|c059",
    re.IGNORECASE,
)
_CURSIVE = (
    "dancing|ecolier|kristi|joscelyn|havana|z003|homemade|cedarville|muellerhoff|haviland"
    "|sacramento|parisienne|alex brush|marck|bad script|oooh|pinyon|ruqaa|long cang|zhi mang"
)
_BRUSH = "brush|kouzan|soseki|kai|ma shan|zhi mang|long cang|kaushan|ruqaa"
# Words in the names of the families that suit a purpose.
_SPECIAL = {
    "cursive": _CURSIVE,
    "handwriting": f"{_CURSIVE}|hand|script|breip|delphine|steve|humor|comic|kai|kiloji|pen$|klee"
    "|because we|caveat|reenie|kalam|purisa|navilu|yusei|ktav",
    "brush": _BRUSH,
    "display": f"{_BRUSH}|zcool|smiley|black han|gugi|headline|reggae|rocknroll|teko|baloo|khand"
    "|lalezar|lemonada|bangers|alfa slab|bebas|lobster|leckerli|spartan|poster|title"
    "|yatra|rozha|modak|palanquin|amita|do hyeon|jua|gasoek|bagel|galada|akaya|kanit|rakkas",
    "black-letter": "fraktur|blankenburg|gamaliel",
    "newsprint": "times|roman|serif|old standard|c059|p052|garamond|caladea",
}
_ORNATE = re.compile(f"{_CURSIVE}|{_SPECIAL['black-letter']}", re.IGNORECASE)
_ABSENT = "\U0010fffd"  # no font has it, so it draws the mark for a missing glyph


@dataclass(frozen=True)
class Face:
    path: str | None  # None for Pillow's own font
    family: str
    slanted: bool = False
    bold: bool = False

    @property
    def ornate(self) -> bool:
        """Whether its capitals are too ornate to make whole words of."""
        return bool(_ORNATE.search(self.family))


@dataclass(frozen=True, eq=False)
class Glyph:
    """The ink of a character or a shaped word, placed from the pen's spot on the baseline."""

    mask: np.ndarray
    left: int
    top: int
    advance: float


BUILT_IN = Face(None, "Aileron")


@lru_cache(maxsize=128)
def _open(path: str | None, size: int, shaped: bool = False) -> ImageFont.FreeTypeFont:
    if path is None:
        font = ImageFont.load_default(size)
        assert isinstance(font, ImageFont.FreeTypeFont)
        return font
    engine = ImageFont.Layout.RAQM if shaped else ImageFont.Layout.BASIC
    return ImageFont.FreeTypeFont(path, size, layout_engine=engine)


def _draw(face: Face, size: int, text: str, shaped: bool) -> Glyph:
    font = _open(face.path, size, shaped)
    pixels, (left, top) = font.getmask2(text, "L", anchor="ls")
    mask = np.frombuffer(bytes(pixels), np.uint8).reshape(pixels.size[::-1])
    # Shaping is slow, and measuring a shaped word would repeat it.
    advance = left + mask.shape[1] if shaped else font.getlength(text)
    return Glyph(mask, left, top, advance)


_draw_cached = lru_cache(maxsize=20_000)(_draw)


def glyph(face: Face, size: int, text: str, shaped: bool = False) -> Glyph:
    """`text` at `size` pixels to the em. Only small glyphs are kept, which bounds the memory."""
    return (_draw_cached if size <= 48 and not shaped else _draw)(face, size, text, shaped)


@lru_cache(maxsize=100_000)
def has_glyph(face: Face, character: str) -> bool:
    """Whether the character leaves ink, other than the mark for a missing glyph."""
    mask = glyph(face, 16, character).mask
    return bool(mask.any()) and not np.array_equal(mask, glyph(face, 16, _ABSENT).mask)


class Fonts:
    """The fonts in some folders, by script and family. Pillow's own is always among them."""

    def __init__(self, folders: tuple[Path, ...]) -> None:
        self.scripts = [s for s in SCRIPTS if not s.shaped or features.check("raqm")]
        self._families: dict[Script, dict[str, list[Face]]] = defaultdict(dict)
        self._families[LATIN][BUILT_IN.family] = [BUILT_IN]
        self.count = 0
        for folder in folders:
            for path in sorted(folder.rglob("*")):
                if path.suffix.lower() in _SUFFIXES:
                    self._add(path)
        self.scripts = [script for script in self.scripts if script in self._families]

    def _add(self, path: Path) -> None:
        try:
            family, style = (name or "" for name in _open(str(path), 16).getname())
            if _UNFIT.search(f"{family} {style} {path.name}"):
                return
            slanted = bool(re.search("italic|oblique", style, re.IGNORECASE))
            bold = bool(re.search("bold|black|heavy|demi", style, re.IGNORECASE))
            face = Face(str(path), family, slanted, bold)
            known = [s for s in self.scripts if all(has_glyph(face, c) for c in s.probe)]
        except OSError:  # a broken file, or bitmaps of one size
            return
        self.count += bool(known)
        for script in known:
            self._families[script].setdefault(family.split(" ")[0] + _genre(family), []).append(
                face
            )

    def with_texts(self, texts: Mapping[Script, tuple[str, ...]]) -> "Fonts":
        """A copy whose scripts carry the user's sentences."""
        fonts = copy.copy(self)
        fonts.scripts = [replace(s, sentences=texts.get(s, ())) for s in self.scripts]
        return fonts

    @property
    def latin(self) -> Script:
        return self.scripts[0]

    def script(self, rng: Rng, shares: Mapping[str, float] | None = None) -> Script:
        """A script that some font has, by its usual share or by `shares`; failing that, Latin."""
        weights = [shares.get(s.name, 0) if shares else s.share for s in self.scripts]
        return rng.choices(self.scripts, weights)[0] if any(weights) else self.latin

    def face(self, rng: Rng, script: Script, plain: float = 0.5, bold: float = 0.4) -> Face:
        """A face that has `script`. It is an everyday one with chance `plain`, if there are any."""
        families = self._families[script]
        names = [name for name in families if _PLAIN.search(families[name][0].family)]
        faces = families[rng.choice(names if names and rng.chance(plain) else list(families))]
        look = rng.chance(bold), rng.chance(0.12)
        return rng.choice([f for f in faces if (f.bold, f.slanted) == look] or faces)

    def special(self, rng: Rng, script: Script, purpose: str) -> Face:
        """A face for one of the purposes in `_SPECIAL`, or the nearest that there is."""
        suited = defaultdict(list)
        pattern = re.compile(_SPECIAL[purpose], re.IGNORECASE)
        for faces in self._families[script].values():
            for face in faces:
                if pattern.search(face.family):
                    suited[face.family].append(face)
        if suited:
            faces = rng.choice(list(suited.values()))
            bold = rng.chance(0.6 if purpose == "display" else 0.1)
            return rng.choice([f for f in faces if (f.bold, f.slanted) == (bold, False)] or faces)
        if purpose == "cursive":
            return self.special(rng, script, "handwriting")
        return self.face(rng, script, plain=0, bold=purpose == "display")


def _genre(family: str) -> str:
    """The kind of design in a name. Families are grouped by it and by their first word, so that
    one with many variants is not chosen more often than the others.
    """
    return "".join(re.findall("Serif|Mono|Roman|Slab|Condensed|Narrow", family))


@cache
def find_fonts(folders: tuple[Path, ...] | None = None) -> Fonts:
    """The fonts in `folders`, or the system's if that is None."""
    if folders is None:
        return Fonts(tuple(Path(os.path.expanduser(folder)) for folder in _SYSTEM_FOLDERS))
    fonts = Fonts(folders)
    if folders and not fonts.count:
        names = ", ".join(map(str, folders))
        raise InputError(f"{names}: no .ttf, .otf or .ttc font with letters of a known script")
    return fonts
