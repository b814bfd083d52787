"""Our JSON lines, as `textdet detect` prints them: one image a line, upright."""

from typing import Any

from pytextdet.data.formats import document as doc
from pytextdet.data.formats.encoding import dump, rounded, score_field
from pytextdet.data.labels import Sample, Word
from pytextdet.errors import InputError


def recognises(document: doc.Document) -> bool:
    return any(
        line.startswith("{") and '"image"' in line and ('"detections"' in line or '"error"' in line)
        for _, line in document.lines[:5]
    )


def read(document: doc.Document) -> list[Sample]:
    def parse(place: str, line: str) -> Sample | None:
        record = doc.parse_json(line)
        name = doc.get(record, "image", str)
        if "error" in record:
            document.report(place, f"no result for {name}: {record['error']}", "failed image")
            return None
        words = doc.numbered("detection", doc.get(record, "detections", list), place)
        size = doc.get_size(record, "width", "height")
        return document.sample(words, _word, name, upright=True, size=size)

    return [sample for sample in document.each(document.lines, parse) if sample]


def _word(record: Any) -> Word:
    polygon = doc.to_polygon(doc.get(record, "points", list))
    text = doc.get_text(record, "text")
    return Word(polygon, text, doc.get_flag(record, "ignore"), doc.get_score(record))


def encode(sample: Sample) -> bytes:
    size = {"width": int(sample.size[0]), "height": int(sample.size[1])} if sample.size else {}
    detections = [
        {"points": rounded(word.polygon)}
        | score_field(word)
        | ({} if word.text is None else {"text": word.text})
        | ({"ignore": True} if word.ignore else {})
        for word in sample.words
    ]
    return dump({"image": sample.name, **size, "detections": detections}) + b"\n"


def encode_error(name: str, message: str) -> bytes:
    return dump({"image": name, "error": message}) + b"\n"


def is_result(content: bytes) -> bool:
    """Whether a file holds only what `detect` writes. A killed run may have cut its last line."""
    *lines, last = content.decode(errors="replace").split("\n")
    try:
        return all(line.startswith('{"image": ') for line in [*lines, last] if line) and all(
            isinstance(word, dict) and set(word) == {"points", "score"}
            for line in (lines or [last])
            if line
            for word in doc.get(doc.parse_json(line), "detections", list, [])
        )
    except InputError:
        return False
