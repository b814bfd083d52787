"""Labels or results in any format, from a file, a folder or a zip. Every command reads here."""

import os
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pytextdet.data import locating
from pytextdet.data.frames import in_pixels, read_header
from pytextdet.data.images import is_image_name
from pytextdet.data.labels import LabelSet, Problem, Sample, list_briefly
from pytextdet.data.matching import LABEL_SUFFIXES, match_names, namesakes
from pytextdet.data.recognition import LabelFile, parse_files
from pytextdet.data.sources import Source, is_archive, list_sources
from pytextdet.errors import InputError

# Files that come with data sets and labelling tools, and hold no labels.
_COMPANIONS = re.compile(r"(.*/)?(\w*_list|filestate|rec_gt|readme|licen[sc]e)\.txt", re.IGNORECASE)
_LABEL_NAME = re.compile(r"(.*/)?(poly_gt|gt|res)_[^/]*", re.IGNORECASE)


def read_labels(
    path: str | os.PathLike[str],
    classes: Sequence[str] = (),
    predictions: bool = False,
    images: Path | None = None,
) -> LabelSet:
    """Read every label under `path`, keeping the order of rows and of points.

    What cannot be read is listed in `problems`; InputError means that nothing could. `classes`
    chooses which classes are text. With `predictions`, a number after the coordinates is a
    confidence. Images are sought in `images`, or else under `path` and then next to it.
    """
    path = Path(path)
    sources = _with_archives(list_sources(path)) if path.is_dir() else list_sources(path)
    single = path.is_file() and not is_archive(path.name)
    if single and is_image_name(path.name):
        raise InputError(f"{path}: an image, not a label file; give the folder that holds both")
    candidates = sources if single else label_candidates(sources)
    pool, context = locating.images_in(list_sources(images) if images else sources), ""
    if not pool and not images and not predictions:
        pool, context = locating.images_near(path), "" if single else path.absolute().name
    labels = assemble(str(path), candidates, pool, classes, predictions, context, not images)
    return (
        replace(labels, unlabelled=[])
        if single and len(labels.samples) == 1 and labels.format not in _WHOLE_SET
        else labels
    )


_WHOLE_SET = ("paddle", "coco", "mmocr", "jsonl")  # one file labels many images


def label_candidates(sources: Sequence[Source]) -> list[Source]:
    """The files that may hold labels, going by their names."""
    named = (source for source in sources if source.name.lower().endswith(LABEL_SUFFIXES))
    return [source for source in named if not _COMPANIONS.fullmatch(source.name)]


def _with_archives(sources: list[Source]) -> list[Source]:
    """A folder's files and, if it lacks labels or images, those of its zips that are not unpacked."""
    if label_candidates(sources) and locating.images_in(sources):
        return sources
    lacks_labels, packed = not label_candidates(sources), []
    for source in sources:
        if is_archive(source.name) and not source.path.with_suffix("").is_dir():
            entries = locating.under(source.name[:-4], list_sources(source.path))
            packed += entries if lacks_labels else locating.images_in(entries)
    return sources + packed


def assemble(
    title: str,
    candidates: Sequence[Source],
    images: Sequence[Source],
    classes: Sequence[str] = (),
    predictions: bool = False,
    context: str = "",
    follow_paths: bool = True,
) -> LabelSet:
    """Parse label files, and give each sample its image."""
    parsed = parse_files(candidates, predictions)
    files, problems = _choose_files(title, parsed, images, predictions)
    problems += [problem for file in files for problem in file.problems]
    samples = _with_images(files, images, context, follow_paths, problems)
    samples = [_in_pixels(sample, predictions, problems) for sample in samples]
    samples = _mark_repeats(samples, problems)
    formats = Counter(file.format for file in files if file.format)
    samples = _choose_classes(title, samples, classes, predictions, set(formats), problems)
    used = {locating.identity(sample.image) for sample in samples if sample.image}
    return LabelSet(
        samples,
        " + ".join(name for name, _ in formats.most_common()),
        problems,
        [image for image in images if locating.identity(image) not in used],
        [file.source for file in files],
        all(file.results for file in files),
    )


def _choose_files(
    title: str, parsed: list[LabelFile], images: Sequence[Source], predictions: bool
) -> tuple[list[LabelFile], list[Problem]]:
    """Tell label files from the other files that lie among them."""
    files = [file for file in parsed if file.format]
    unknown = [file for file in parsed if not file.format]
    if not files:
        causes = [str(problem) for file in unknown for problem in file.problems]
        names = list_briefly([file.source.name for file in unknown], limit=3)
        tried = f" (tried {names})" if unknown else ""
        raise InputError(
            list_briefly(causes, "\n") or f"{title}: no labels in a known format{tried}"
        )
    problems = []
    wanted = [file for file in files if file.results == predictions]
    if any(sample.words for file in wanted for sample in file.samples):
        # An empty file says nothing of its kind, unless by name.
        def is_other(file: LabelFile) -> bool:
            named = _LABEL_NAME.fullmatch(file.source.name)
            said = named or file.results or any(sample.words for sample in file.samples)
            return file.results != predictions and bool(said)

        if others := [file.source.name for file in files if is_other(file)]:
            kind = "labels" if predictions else "a detector's results"
            message = f"left out, as they hold {kind}: {list_briefly(others, limit=3)}"
            problems.append(Problem(title, message, "other files", error=False))
            files = [file for file in files if not is_other(file)]

    # A file that sits and is named like the label files is a broken one, not a stranger.
    def kind_of(file: LabelFile) -> tuple[str, str]:
        name = file.source.name
        return posixpath.dirname(name), posixpath.splitext(name)[1].lower()

    kinds = {kind_of(file) for file in files}
    paired = match_names([f.source.name for f in unknown], [image.name for image in images])
    strangers = []
    for index, file in enumerate(unknown):
        named = _LABEL_NAME.fullmatch(file.source.name)
        numbered = re.search(r"\d", posixpath.basename(file.source.name))
        like = file.problems or index in paired or (numbered and not images)
        if named or (kind_of(file) in kinds and like):
            causes_ = file.problems or [Problem(str(file.source), "not in a known label format")]
            files.append(replace(file, problems=causes_))
        else:
            strangers.append(file.source.name)
    if strangers:
        message = f"{len(strangers)} files hold no labels: {list_briefly(strangers, limit=3)}"
        problems.append(Problem(title, message, "other files", error=False))
    return files, problems


def _with_images(
    files: list[LabelFile],
    images: Sequence[Source],
    context: str,
    follow_paths: bool,
    problems: list[Problem],
) -> list[Sample]:
    """Each sample with its image: the one at its stated path, or else the one of its name."""
    listed = {locating.identity(image): image for image in images}
    samples, pending = list[Sample](), defaultdict[str | None, list[tuple[int, Source]]](list)
    for file in files:
        whole_set = file.format in _WHOLE_SET
        # A label file that cannot be read still claims its image, which is then not "unlabelled".
        broken = Sample(file.source.name, [], origin=str(file.source), complete=False)
        for sample in file.samples or ([] if whole_set else [broken]):
            image = follow_paths and locating.stated_image(sample, file.source, whole_set)
            if image:
                image = listed.get(locating.identity(image), image)
                sample = replace(sample, name=sample.name if whole_set else image.name, image=image)
            else:
                if not whole_set and file.format == "labelme":  # named like its image
                    sample = replace(sample, name=_beside(file.source.name, sample.name))
                pending[file.source.name if whole_set else None].append((len(samples), file.source))
            samples.append(sample)
    for whole_file, waiting in pending.items():
        if not images:
            break
        named = [
            (samples[i], s if whole_file else replace(s, name=samples[i].name)) for i, s in waiting
        ]
        for (i, _), image in zip(
            waiting, locating.match_images(named, images, context), strict=True
        ):
            if image:
                name = samples[i].name if whole_file else image.name
                samples[i] = replace(samples[i], name=name, image=image)
    _report_ambiguous(samples, images, problems)
    return samples


def _beside(label_name: str, stated: str) -> str:
    """The name of a LabelMe file's image, which was renamed too if the file was."""
    stem, suffix = posixpath.splitext(label_name)[0], posixpath.splitext(stated)[1]
    return stem if is_image_name(stem) else stem + suffix if is_image_name(stated) else label_name


def _report_ambiguous(
    samples: list[Sample], images: Sequence[Source], problems: list[Problem]
) -> None:
    if not (lacking := [sample for sample in samples if not sample.image]):
        return
    used = {sample.image for sample in samples}
    spare = [image.name for image in images if image not in used]
    for sample, names in zip(lacking, namesakes([s.name for s in lacking], spare), strict=True):
        if len(names) > 1:
            message = f"{sample.name} could label any of {list_briefly(names, limit=3)}"
            problems.append(Problem(sample.origin, message, "ambiguous image", error=False))


def _in_pixels(sample: Sample, predictions: bool, problems: list[Problem]) -> Sample:
    """Scale YOLO's fractions, and let a stated size settle which frame the points are in."""
    if not sample.relative and (not sample.size or not sample.image or predictions):
        return sample
    try:
        header = read_header(sample.image) if sample.image else None
    except InputError:
        header = None  # whoever needs the pixels reports it
    if header and sample.relative:
        return in_pixels(sample, header.size(upright=True))
    if sample.relative and not predictions:
        if sample.words:
            message = "YOLO labels need their image, for its size, and it is missing or unreadable"
            problems.append(Problem(sample.origin, message, "missing image"))
        return replace(sample, words=[], complete=not sample.words, relative=False)
    if not header or not sample.size or sample.size == header.size(sample.upright):
        return sample
    if sample.size == header.size(not sample.upright):
        return replace(sample, upright=not sample.upright)
    sizes = ["{}x{}".format(*size) for size in (sample.size, header.size(sample.upright))]
    message = f"{sample.name} was labelled at {sizes[0]}, but {sample.image} is {sizes[1]}"
    problems.append(Problem(sample.origin, message, "wrong size"))
    return replace(sample, complete=False)


def _mark_repeats(samples: list[Sample], problems: list[Problem]) -> list[Sample]:
    """Keep one sample an image. If its repeats say something else, none can be trusted."""
    kept: dict[str, Sample] = {}
    for sample in samples:
        key = locating.identity(sample.image) if sample.image else sample.name
        first = kept.setdefault(key, sample)
        if first is not sample:
            same = _content(first) == _content(sample)
            how = "alike" if same else "differently"
            message = f"{sample.name} is labelled twice, {how}: here and in {first.origin}"
            problems.append(Problem(sample.origin, message, "labelled twice", error=not same))
            kept[key] = replace(first, complete=first.complete and same)
    return list(kept.values())


def _content(sample: Sample) -> list[object]:
    return [(word.polygon.tolist(), word.ignore) for word in sample.words]


def _choose_classes(
    title: str,
    samples: list[Sample],
    classes: Sequence[str],
    predictions: bool,
    formats: set[str],
    problems: list[Problem],
) -> list[Sample]:
    counts = Counter(w.category for sample in samples for w in sample.words if w.category)
    listed = list_briefly([f"{name} ({count})" for name, count in counts.most_common()])
    if not classes:
        if len(counts) > 1:
            # LabelMe's labels are as often transcriptions as classes.
            unsure = "labelme" not in formats
            advice = "choose which are text with --class"
            advice = advice if unsure else f"all are taken as text, or {advice}"
            problems.append(
                Problem(title, f"has the classes {listed}: {advice}", "classes", unsure)
            )
        return samples
    chosen = {name.casefold() for name in classes}
    known = {name.casefold() for name in counts}
    if predictions and not chosen & known:  # a detector's classes need not be the labels'
        return samples
    if not predictions and (missing := [c for c in classes if c.casefold() not in known]):
        there = f"the classes are {listed}" if counts else "these labels have no classes"
        raise InputError(f"{title}: no word is of class {missing[0]!r}; {there}")
    return [
        replace(s, words=[w for w in s.words if not w.category or w.category.casefold() in chosen])
        for s in samples
    ]
