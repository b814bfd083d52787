"""Options that several commands share."""

import click

from pytextdet.weights import DEFAULT_MODEL

model = click.option(
    "-m",
    "--model",
    default=DEFAULT_MODEL,
    show_default=True,
    help="A bundled name (see `textdet models`), an .onnx file or a .safetensors file.",
)
shape = click.option(
    "--shape",
    type=click.Choice(["quad", "polygon"], case_sensitive=False),
    default="quad",
    show_default=True,
    help="Rotated rectangles, or outlines that follow curved text.",
)
device = click.option(
    "--device",
    type=click.Choice(["cpu", "cuda"], case_sensitive=False),
    default="cpu",
    show_default=True,
    help="Where the network runs. cuda needs the train extra.",
)
threads = click.option(
    "--threads", type=click.IntRange(1, 1024), help="CPU threads.  [default: every usable core]"
)
classes = click.option(
    "--class",
    "--classes",
    "classes",
    multiple=True,
    metavar="NAME",
    help="A class that is text, where the labels have several. Repeat it for more.",
)
