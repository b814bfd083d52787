"""Rows of numbers followed by text, however they are separated. Several formats build on them.

No CSV parser will do: the text is neither quoted nor free of commas and stray quotes.
"""

import re
import reprlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from pytextdet.data.formats.document import Document
from pytextdet.errors import InputError

_NUMBER = r"[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_SEPARATOR = r"(?:\s*+([,;|])\s*+|(\s++)|$)"
_FIELD = re.compile(rf"({_NUMBER}){_SEPARATOR}")
_QUOTED_FIELD = re.compile(rf'"? *({_NUMBER}) *"?{_SEPARATOR}')
_DECIMAL_COMMA_ROW = re.compile(r'(?:"?[-+]?[0-9]+(?:,[0-9]+)?"? *[;\t]\s*+){3}')
_DECIMAL_COMMA_FIELD = re.compile(rf'"?([-+]?[0-9]+,[0-9]+|{_NUMBER})"?(?: *([;\t])\s*+|()$)')
_PADDED = re.compile(r"0[0-9]")
_AXES = {"left": "x", "right": "x", "top": "y", "bottom": "y", "width": "w", "height": "h"}


@dataclass(frozen=True)
class Row:
    line: str
    numbers: list[float]  # every leading field that is a number; the last few may be text
    starts: list[int]  # where each of them starts in the line, and then where the rest does
    open_end: bool = False  # a separator follows the last number

    @property
    def rest(self) -> str:
        return self.line[self.starts[-1] :]

    def after(self, count: int) -> str | None:
        """All that follows the first `count` numbers, or None if the row ends there."""
        tail = self.line[self.starts[count] :]
        return tail if tail or self.open_end else None

    def expected(self, what: str) -> InputError:
        then = f", then {reprlib.repr(self.rest)}" if self.rest else ""
        return InputError(f"expected {what}, found {len(self.numbers)} numbers{then}")


def split_row(line: str) -> Row:
    field = _QUOTED_FIELD if line.startswith('"') else _FIELD
    if _DECIMAL_COMMA_ROW.match(line) and re.search(r"[0-9],[0-9]+\"? *[;\t]", line):
        field = _DECIMAL_COMMA_FIELD
    numbers, starts = list[float](), [0]
    separators, separator, padded = set[str](), "", False
    while match := field.match(line, starts[-1]):
        count, last = len(numbers) + 1, False
        separator = match[2] or (match[3] and ("\t" if "\t" in match[3] else " ")) or ""
        if count <= 2:  # two kinds may alternate, as in "x,y x,y"
            separators.add(separator)
        elif separator and separator not in separators:
            if count not in (4, 8) and separator != "\t":
                break  # the start of a text such as "5 kg"
            last = True
        if _PADDED.match(match[1]):
            if count > 4 and not padded:
                break  # part of a text such as "4,000"
            padded = True
        numbers.append(float(match[1].replace(",", ".")))
        starts.append(match.end())
        if last:
            break
    return Row(line, numbers, starts, bool(separator))


def read_rows(document: Document) -> list[tuple[str, Row]] | None:
    """A file's rows after their places, less titles, headers and comments. None if it is prose."""
    rows, has_header, has_prose = list[tuple[str, Row]](), False, False
    for place, line in document.lines:
        row = split_row(line)
        if len(row.numbers) < 4:
            fields = re.split(r'[,;|\s"]+', line)
            if axes := _header_axes(fields):
                if not re.fullmatch(r"(xy)+\.*", axes):
                    raise InputError(f"the header on {place} should name x, y pairs and then text")
                has_header = True
                continue
            # A row with a typing mistake still has many numbers; a title has few.
            wordy = sum(bool(_FIELD.fullmatch(field)) for field in fields) < 3
            if line.startswith("#") or (wordy and not rows and len(row.numbers) < 2):
                has_prose = True
                message = f"skipped as a title or a comment: {reprlib.repr(line)}"
                document.report(place, message, "skipped line", error=False)
                continue
        rows.append((place, row))
    if any(len(row.numbers) >= 4 for _, row in rows) or has_header or not (rows or has_prose):
        return rows
    return rows if any(len(row.numbers) >= 2 for _, row in rows) else None


def _header_axes(fields: list[str]) -> str:
    """A letter for each column of a header, such as "xyxy."; empty if the line is no header."""
    names = [field.lower() for field in fields if field]
    axes = "".join(
        name[0] if re.fullmatch(r"[xy]_?(\d+|min|max)?|[wh]", name) else _AXES.get(name, ".")
        for name in names
    )
    return axes if len(axes) - axes.count(".") >= 4 else ""


def unquote(text: str) -> str:
    """Text less enclosing quotes, within which a quote is escaped by a backslash or doubled."""
    if len(text) < 2 or not text[0] == text[-1] == '"':
        return text
    return re.sub(r'\\(["\\])|"(")', lambda match: match[1] or match[2], text[1:-1])


def mostly(rows: Sequence[Row], test: Callable[[Row], object]) -> bool:
    """Whether at least half of the rows pass, so that a few bad ones do not hide the format."""
    return bool(rows) and 2 * sum(bool(test(row)) for row in rows) >= len(rows)
