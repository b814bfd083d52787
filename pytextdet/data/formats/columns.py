"""A header row, and the columns under it put into the usual order: x, y pairs, confidence, text."""

import csv
import re
from dataclasses import dataclass

from pytextdet.errors import InputError

_CENTRE = r"(c|center|centre)_?{0}|{0}_?(c|center|centre)"
# A letter for what each column holds. Any other column is "?", and is passed over.
_ROLES = {
    "x": r"x_?(\d{0,3}|min|max)|left|right|" + _CENTRE.format("x"),
    "y": r"y_?(\d{0,3}|min|max)|top|bottom|" + _CENTRE.format("y"),
    "w": r"w|width",
    "h": r"h|height",
    "s": r"score|conf|confidence",
    "t": r"text|transcript(ion)?|word",
    "l": r"label",
    "!": r"(file|image|img)_?(name|path|id)?|path|ignore|difficult|dont_?care|angle|rotation|theta",
}


@dataclass(frozen=True)
class Header:
    names: list[str]
    roles: str
    separator: str

    @classmethod
    def parse(cls, line: str) -> "Header | None":
        separator = next((mark for mark in "\t;,|" if mark in line), " ")
        fields = line.lstrip("# ").lower().split(separator.strip(" ") or None)
        names = [field.strip(' "') for field in fields]
        roles = "".join(
            next((role for role, pattern in _ROLES.items() if re.fullmatch(pattern, name)), "?")
            for name in names
        )
        return cls(names, roles, separator) if len(re.findall("[xywh]", roles)) >= 4 else None

    def check(self, place: str) -> None:
        if "!" in self.roles:
            name = self.names[self.roles.index("!")]
            raise InputError(
                f"the column {name!r} on {place} is not understood: a file of rows labels the "
                "one image that it is named for, gives a turned box as its four corners, and marks "
                "don't-care with the text ###"
            )
        xs, ys = self.roles.count("x"), self.roles.count("y")
        if xs != ys or (xs < 2 and not {"x", "w", "h"} <= set(self.roles)):
            raise InputError(
                f"the header on {place} should name x, y pairs, or x, y, width, height"
            )

    @property
    def coordinates(self) -> int:
        """How many an arranged row has."""
        return max(2 * self.roles.count("x"), 4)

    def arrange(self, line: str) -> str | None:
        """A row in the usual order, or None if it is no word. A misfit is a ValueError."""
        if re.fullmatch(r"(xy)+s?[tl?]?", self.roles):
            return line
        try:
            cells = next(csv.reader([line], delimiter=self.separator, skipinitialspace=True))
        except csv.Error as error:
            raise ValueError(line) from error
        if self.names[0] == "level" and "word_num" in self.names and cells[0] != "5":
            return None  # Tesseract also lists pages, blocks, paragraphs and lines
        last = len(self.roles) - 1
        if len(cells) > last + 1 and self.roles[last] in "tl":  # a text that holds the separator
            cells[last:] = [line.split(self.separator, last)[last].strip()]
        cells += [""] * (len(self.roles) - len(cells))
        columns = sorted(zip(self.names, self.roles, cells, strict=True), key=lambda c: _rank(c[0]))

        def numbers(role: str) -> list[float]:
            found = (cell for _, other, cell in columns if other == role)
            return [float(c if self.separator == "," else c.replace(",", ".")) for c in found]

        xs, ys = numbers("x"), numbers("y")
        if len(xs) == 1:
            width, height = numbers("w")[0], numbers("h")[0]
            if any(re.fullmatch(_CENTRE.format("x"), name) for name in self.names):
                if re.fullmatch(r"[?l]xywhs?", self.roles) and max(*xs, *ys, width, height) <= 1:
                    return line  # YOLO's own row
                xs, ys = [xs[0] - width / 2], [ys[0] - height / 2]
            xs, ys = [*xs, xs[0] + width], [*ys, ys[0] + height]
        fields = [str(n) for point in zip(xs, ys, strict=True) for n in point]
        texts = [cell for wanted in "tl" for _, role, cell in columns if role == wanted]
        return ",".join([*fields, *map(str, numbers("s")[:1]), *map(quote, texts[:1])])


def _rank(name: str) -> int:
    """The place of a coordinate among those of its axis."""
    number = re.fullmatch(r"[xy]_?(\d{1,3})", name)
    return int(number[1]) if number else name.endswith(("max", "right", "bottom"))


def quote(text: str) -> str:
    return '"' + re.sub(r'(["\\])', r"\\\1", text) + '"'


def unquote(text: str) -> str:
    """Text less enclosing quotes, within which a quote is escaped by a backslash or doubled."""
    if len(text) < 2 or not text[0] == text[-1] == '"':
        return text
    return re.sub(r'\\(["\\])|"(")', lambda match: match[1] or match[2], text[1:-1])
