"""A label file being read, and the checks on values that all formats share."""

import json
import re
import reprlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from pytextdet.data.labels import Problem, Sample, Word
from pytextdet.data.sources import MAX_ENTRY_BYTES, Source
from pytextdet.errors import InputError

T = TypeVar("T")

MAX_COORDINATE = 10_000_000


class NoAreaError(InputError):
    """A well-formed shape that cannot stand for text, such as a point."""


@dataclass(eq=False)
class Document:
    """One file. Readers raise InputError with the bare cause; the place is added here."""

    source: Source
    problems: list[Problem] = field(default_factory=list)

    @cached_property
    def content(self) -> bytes:
        try:
            with suppress(OSError):  # reading reports it
                if not self.source.entry and self.source.path.stat().st_size > MAX_ENTRY_BYTES:
                    raise InputError(
                        f"over the limit of {MAX_ENTRY_BYTES:,} bytes for a label file"
                    )
            return self.source.read_bytes()
        except InputError as error:
            raise InputError(str(error).removeprefix(f"{self.source}: ")) from error

    @cached_property
    def text(self) -> str:
        try:
            return self.content.decode("utf-8-sig")
        except UnicodeDecodeError as error:
            line = self.content.count(b"\n", 0, error.start) + 1
            raise InputError(f"line {line} is not UTF-8 text; save the file as UTF-8") from error

    @cached_property
    def lines(self) -> list[tuple[str, str]]:
        """The lines that are not blank, each after its place."""
        lines = (
            line.strip().lstrip("\ufeff") for line in re.split(r"\r\r\n|\r\n|\n|\r", self.text)
        )
        return [(f"line {n}", line) for n, line in enumerate(lines, 1) if line.strip(',;\t "\x1a')]

    @cached_property
    def json(self) -> Any:
        return parse_json(self.text)

    def where(self, place: str) -> str:
        return f"{self.source}, {place}" if place else str(self.source)

    def report(
        self, place: str, message: str, kind: str = "unreadable", error: bool = True
    ) -> None:
        self.problems.append(Problem(self.where(place), message, kind, error))

    def each(self, records: Iterable[tuple[str, Any]], parse: Callable[[str, Any], T]) -> list[T]:
        """Parse records, each given after its place. Those that fail are reported and left out."""
        parsed = []
        for place, record in records:
            try:
                parsed.append(parse(place, record))
            except NoAreaError as error:
                self.report(place, str(error), "no area", error=False)
            except InputError as error:
                self.report(place, str(error))
        return parsed

    def sample(
        self,
        records: Iterable[tuple[str, Any]],
        parse: Callable[[Any], Word],
        name: str | None = None,
        **fields: Any,
    ) -> Sample:
        """One image's words. Without a `name`, the image is the one that the file is named for."""
        if name and re.search("[\0\ud800-\udc7f\udd00-\udfff]", name):
            raise InputError(f"no file can be named {reprlib.repr(name)}")
        before = len(self.problems)
        words = self.each(records, lambda at, it: replace(parse(it), origin=self.where(at)))
        complete = not any(problem.error for problem in self.problems[before:])
        name = name.replace("\\", "/") if name else self.source.name
        return Sample(name, words, origin=str(self.source), complete=complete, **fields)


def parse_json(text: str) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        line = f"line {error.lineno}, " if "\n" in text else ""
        raise InputError(f"invalid JSON at {line}column {error.colno}: {error.msg}") from error
    except (ValueError, RecursionError) as error:
        raise InputError("invalid JSON: a number is too long, or the nesting too deep") from error


def numbered(what: str, records: Iterable[T], within: str = "") -> list[tuple[str, T]]:
    """Records after their places, counted from 1."""
    start = f"{within}, {what}" if within else what
    return [(f"{start} {number}", record) for number, record in enumerate(records, 1)]


_KINDS: dict[type, str] = {dict: "an object", list: "a list", str: "text"}


def get(record: Any, key: str, kind: type[T], default: T | None = None) -> T:
    """A field of a JSON object. With a default, it may be missing or null."""
    if not isinstance(record, dict):
        raise InputError(f'expected an object with "{key}", not {reprlib.repr(record)}')
    value = record.get(key)
    if value is None and default is not None:
        return default
    if not isinstance(value, kind):
        found = "is missing" if value is None else f"is {reprlib.repr(value)}"
        raise InputError(f'"{key}" should be {_KINDS[kind]}, but {found}')
    return value


def get_text(record: dict[str, Any], *keys: str) -> str | None:
    """The first of these fields that holds a transcription, which may have become a number."""
    found = (record.get(key) for key in keys)
    return next((str(value) for value in found if type(value) in (str, int, float)), None)


def get_flag(record: dict[str, Any], key: str) -> bool:
    value = str(record.get(key) or 0).lower()
    if value not in ("0", "1", "1.0", "false", "true"):
        raise InputError(f'"{key}" should be true or false, but is {reprlib.repr(record[key])}')
    return value not in ("0", "false")


def get_score(record: dict[str, Any]) -> float | None:
    return None if record.get("score") is None else float(to_numbers([record["score"]], 1)[0])


def get_size(record: dict[str, Any], width: str, height: str) -> tuple[int, int] | None:
    if not record.get(width) or not record.get(height):
        return None
    x, y = to_numbers([record[width], record[height]], 2)
    return (round(x), round(y)) if min(x, y) >= 1 else None


def to_numbers(values: Any, count: int | None = None) -> np.ndarray:
    """A list of numbers or of x, y pairs, as a flat float64 array."""
    try:
        numbers = np.array(values, np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"expected numbers, not {reprlib.repr(values)}") from error
    if numbers.ndim == 0 or (numbers.ndim > 1 and numbers.shape[-1] != 2):
        raise InputError(f"expected numbers or x, y pairs, not {reprlib.repr(values)}")
    if count is not None and numbers.size != count:
        raise InputError(f"expected {count} numbers, found {numbers.size}")
    if not np.abs(numbers).max(initial=0) <= MAX_COORDINATE:  # NaN fails this too
        raise InputError(
            f"a number is missing or beyond {MAX_COORDINATE:,}: {reprlib.repr(values)}"
        )
    return numbers.ravel()


def to_polygon(values: Any) -> np.ndarray:
    numbers = to_numbers(values)
    if numbers.size % 2 or numbers.size < 6:
        raise InputError(f"a polygon needs 3 or more x, y pairs, but has {numbers.size} numbers")
    return numbers.reshape(-1, 2)


def turned_rectangle(x: float, y: float, width: float, height: float, angle: float) -> np.ndarray:
    """The box with its top left at x, y, turned clockwise about its centre by `angle` radians."""
    corners = rectangle(-width / 2, -height / 2, width / 2, height / 2)
    cos, sin = np.cos(angle), np.sin(angle)
    return corners @ np.array([[cos, sin], [-sin, cos]]) + np.array([x + width / 2, y + height / 2])


def rectangle(left: float, top: float, right: float, bottom: float) -> np.ndarray:
    return np.array([[left, top], [right, top], [right, bottom], [left, bottom]], np.float64)
