"""Rows of numbers followed by text, however they are separated. Several formats build on them.

No CSV parser will do: the text is neither quoted nor free of commas and stray quotes.
"""

import re
import reprlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from pytextdet.data.formats.columns import Header
from pytextdet.data.formats.document import Document
from pytextdet.errors import InputError

_NUMBER = r"[-+]?(?:[0-9]++(?:\.[0-9]*+)?|\.[0-9]++)(?:[eE][-+]?[0-9]++)?"
_SEPARATOR = r"(?:\s*+([,;|])\s*+|(\s++)|$)"
_FIELD = re.compile(rf"({_NUMBER}){_SEPARATOR}")
_NUMERIC = re.compile(rf"{_NUMBER}|[-+]?(?:nan|inf)", re.IGNORECASE)
_QUOTED_FIELD = re.compile(rf'(?:"(?={_NUMBER}"))?({_NUMBER})"?{_SEPARATOR}')
_DECIMAL_COMMA_ROW = re.compile(r'(?:"?[-+]?[0-9]+(?:,[0-9]+)?"? *[;\t]\s*+){3}')
_DECIMAL_COMMA_FIELD = re.compile(rf'"?([-+]?[0-9]+,[0-9]+|{_NUMBER})"?(?: *([;\t])\s*+|()$)')
_PADDED = re.compile(r"0[0-9]")
_ONE_CELL = re.compile(r'"(?:[-+.0-9]++[,; \t]++){3}(?:[^"]|"")*+"')


@dataclass(frozen=True)
class Row:
    line: str
    numbers: list[float]  # every leading field that is a number; the last few may be text
    starts: list[int]  # where each of them starts in the line, and then where the rest does
    open_end: bool = False  # a separator follows the last number
    header: Header | None = None  # the one that says what its numbers are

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
    if _has_decimal_commas(line):
        field = _DECIMAL_COMMA_FIELD
    numbers, starts = list[float](), [0]
    separators, separator, padded = list[str](), "", False
    while match := field.match(line, starts[-1]):
        count, last = len(numbers) + 1, False
        separator = match[2] or (match[3] and ("\t" if "\t" in match[3] else " ")) or ""
        if count <= 2:  # two kinds may alternate, as in "x,y x,y"
            separators.append(separator)
        elif separator and separator != separators[(count - 1) % 2]:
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
    rows, header, has_prose = list[tuple[str, Row]](), None, False
    for place, line in _unpadded(document.lines):
        row = split_row(line)
        if len(row.numbers) < 4:
            if found := Header.parse(line):
                header = found
                header.check(place)
                continue
            # A row with a typing mistake still has many numbers; a title has few.
            wordy = sum(bool(_NUMERIC.fullmatch(f)) for f in re.split(r'[,;|\s"]+', line)) < 3
            title = not rows and len(row.numbers) < 2
            if line.startswith("# ") or (wordy and (title or line.startswith("#"))):
                has_prose = True
                message = f"skipped as a title or a comment: {reprlib.repr(line)}"
                document.report(place, message, "skipped line", error=False)
                continue
        try:
            if not header:
                rows.append((place, row))
            elif (arranged := header.arrange(line)) is not None:
                rows.append((place, _under(header, split_row(arranged))))
        except ValueError as error:
            raise InputError(f"{place} does not fit the header: {reprlib.repr(line)}") from error
    _refuse_thousands(rows)
    if header or not (rows or has_prose) or any(len(row.numbers) >= 2 for _, row in rows):
        return rows
    return None


def _under(header: Header, row: Row) -> Row:
    """The row with its header, unless it has too few numbers for it, or more than a text would."""
    spare = len(row.numbers) - header.coordinates - ("s" in header.roles)
    has_text = not header.roles.endswith(("y", "s"))
    return replace(row, header=header) if 0 <= spare <= 3 * has_text else row


def _unpadded(lines: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """Undo what spreadsheets do: quote a row that was one cell, or end every row in a separator."""
    lines = [
        (place, line[1:-1].replace('""', '"') if _ONE_CELL.fullmatch(line) else line)
        for place, line in lines
    ]
    if len(lines) > 1 and any(all(line.endswith(end) for _, line in lines) for end in ",;"):
        return [(place, line.rstrip(",; ")) for place, line in lines]
    return lines


def _refuse_thousands(rows: list[tuple[str, Row]]) -> None:
    """Among decimal commas, 1.374 may well be a thousand and more."""
    if any(_has_decimal_commas(row.line) for _, row in rows):
        for place, row in rows:
            if number := re.search(r"\b\d{1,3}\.\d{3}\b", row.line[: row.starts[:9][-1]]):
                raise InputError(
                    f"{number[0]} on {place} is ambiguous in a file with decimal commas; "
                    "save it without thousands separators"
                )


def _has_decimal_commas(line: str) -> bool:
    """In a coordinate, or only in a confidence at the row's end."""
    decimal = r'[0-9],[0-9]+"? *[;\t]|[;\t] *"?(0,[0-9]+|1,0+)"?$'
    return bool(_DECIMAL_COMMA_ROW.match(line) and re.search(decimal, line))


def mostly(rows: Sequence[Row], test: Callable[[Row], object]) -> bool:
    """Whether at least half of the rows pass, so that a few bad ones do not hide the format."""
    return bool(rows) and 2 * sum(bool(test(row)) for row in rows) >= len(rows)
