"""MMOCR 1.x annotation files. MMOCR loads images as stored."""

from typing import Any

from pytextdet.data.formats import document as doc
from pytextdet.data.labels import Sample, Word


def recognises(content: Any) -> bool:
    return isinstance(content, dict) and "data_list" in content


def read(document: doc.Document) -> list[Sample]:
    categories = doc.get(doc.get(document.json, "metainfo", dict, {}), "category", list, [])
    names = {doc.get_text(c, "id"): doc.get_text(c, "name") for c in categories if type(c) is dict}

    def word(record: Any) -> Word:
        if points := doc.get(record, "polygon", list, []):
            polygon = doc.to_polygon(points)
        else:
            polygon = doc.rectangle(*doc.to_numbers(doc.get(record, "bbox", list), 4))
        label = doc.get_text(record, "bbox_label")
        text, ignore = doc.get_text(record, "text"), doc.get_flag(record, "ignore")
        return Word(polygon, text, ignore, doc.get_score(record), names.get(label) or label)

    def parse(place: str, record: Any) -> Sample:
        name = doc.get(record, "img_path", str)
        words = doc.numbered("instance", doc.get(record, "instances", list), f"{place} ({name})")
        return document.sample(words, word, name, size=doc.get_size(record, "width", "height"))

    return document.each(doc.numbered("image", doc.get(document.json, "data_list", list)), parse)
