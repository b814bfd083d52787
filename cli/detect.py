"""textdet detect"""

import sys
from pathlib import Path
from typing import Literal

import click

from pytextdet.data.formats import WRITTEN_FORMATS

from . import options


@click.command()
@click.argument(
    "paths",
    metavar="PATH...",
    nargs=-1,
    required=True,
    type=click.Path(readable=False, path_type=Path),
)
@options.model
@click.option(
    "-o",
    "--out",
    type=click.Path(path_type=Path),
    help="A file for jsonl, coco and paddle; a folder for the others.  [default: stdout]",
)
@click.option(
    "--format",
    type=click.Choice(WRITTEN_FORMATS, case_sensitive=False),
    default="jsonl",
    show_default=True,
    help="How the results are written.",
)
@options.shape
@click.option(
    "--draw",
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    help="Also save each image with its boxes drawn, as NAME.boxes.jpg.",
)
@click.option("--overwrite", is_flag=True, help="Replace files in OUT that detect did not write.")
@options.device
@options.threads
def detect(
    paths: tuple[Path, ...],
    model: str,
    out: Path | None,
    format: str,
    shape: Literal["quad", "polygon"],
    draw: Path | None,
    overwrite: bool,
    device: str,
    threads: int | None,
) -> None:
    """Find the words in image files, folders and zips.

    Prints one JSON line for each image, in order. A file that cannot be read gets an error line;
    the run goes on, and ends with exit status 1.

    \b
    textdet detect photos/ --draw boxes/
    """
    from pytextdet.data.writing import SINGLE_FILE_FORMATS, open_writer

    if out is None and format not in SINGLE_FILE_FORMATS:
        raise click.UsageError(f"--format {format} writes a file per image: give a folder with -o.")
    from tqdm import tqdm

    from pytextdet.detection.detector import Detector
    from pytextdet.detection.jobs import Failure, detect_files, find_images

    detector = Detector(model, shape=shape, device=device, threads=threads)
    inputs = find_images(paths)
    images = [one for one in inputs if not isinstance(one, Failure)]
    results = detect_files(detector, inputs, draw)
    failed = 0
    # A bar would only garble results that go to the same terminal.
    quiet = len(inputs) == 1 or (out is None and sys.stdout.isatty())
    with open_writer(format, out, overwrite, images, results=True) as writer:
        for result in tqdm(results, "detect", len(inputs), unit="image", disable=quiet or None):
            if isinstance(result, Failure):
                failed += 1
                writer.write_error(*result)
                with tqdm.external_write_mode():
                    click.echo(f"Error: {result.message}", err=True)
            else:
                writer.write(result)
    if failed:
        click.echo(f"{failed} of {len(inputs)} inputs failed", err=True)
        raise SystemExit(1)
