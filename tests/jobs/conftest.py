import json
import sys
from fractions import Fraction
from pathlib import Path

import numpy as np
import onnx
import onnx.parser
import pytest
from PIL import Image, ImageDraw, ImageFont

from pytextdet.jobs.detect import DetectWorker

# A detector with nothing learnt. Ink is wherever the grey level changes sharply, so it may be dark
# on light or light on dark. Widening the ink by 7 pixels each way joins letters into words. The
# result is both the text map and the kernel map, and fainter ink gets a lower score.
TINY_GRAPH = """
<ir_version: 8, opset_import: ["": 17]>
tiny (uint8[B, H, W, 3] images) => (float[B, 2, h, w] maps) <float edge = {70}, float soft = {25}> {
    colours = Cast<to = 1>(images)
    planes = Transpose<perm = [0, 3, 1, 2]>(colours)
    grey = ReduceMean<axes = [1]>(planes)
    negative = Neg(grey)
    lightest = MaxPool<kernel_shape = [9, 15], pads = [4, 7, 4, 7], strides = [2, 2]>(grey)
    darkest = MaxPool<kernel_shape = [9, 15], pads = [4, 7, 4, 7], strides = [2, 2]>(negative)
    contrast = Add(lightest, darkest)
    excess = Sub(contrast, edge)
    logits = Div(excess, soft)
    text = Sigmoid(logits)
    maps = Concat<axis = 1>(text, text)
}
"""
TINY_METADATA = {
    "format_version": 1,
    "method": "tktext",
    "architecture": {"map_stride": 2},
    "decoding": {"min_score": 0.6, "min_area": 60, "min_side": 6},
    "preprocessing": {"scale": 1.0, "levels": 1},
    "about": {},
}


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    """The path of a fixed ONNX model, so that tests of files do not depend on trained weights.

    It gives one box for each run of letters. Three spaces at 26 pixels part two words.
    """
    model = onnx.parser.parse_model(TINY_GRAPH)
    onnx.helper.set_model_props(model, {"pytextdet": json.dumps(TINY_METADATA)})
    onnx.save(model, path := tmp_path_factory.mktemp("model") / "tiny.onnx")
    return path


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def sign():
    """A small grey picture of some words, black on white. With a `path`, it is also saved."""

    def draw(text="OPEN   TODAY", path=None):
        image = Image.new("L", (256, 64), 255)
        ImageDraw.Draw(image).text((12, 16), text, 0, ImageFont.load_default(26))
        if path:
            Path(path).parent.mkdir(parents=True, exist_ok=True)
            image.save(path)
        return image

    return draw


@pytest.fixture(scope="session")
def detect(textdet, tiny_model):
    """Run `detect` with the tiny model. The result also has the printed JSON lines, as `rows`."""

    def run(*arguments, status=0):
        result = textdet("detect", "--threads", 1, "-m", tiny_model, *arguments)
        assert result.exit_code == status, result.stderr
        result.rows = [json.loads(line) for line in result.stdout.splitlines()]
        return result

    return run


@pytest.fixture
def work(monkeypatch):
    """The images that runs have worked on. With `stop_at` set, a run is interrupted there."""

    class Work(list):
        stop_at = None

    def process(worker, image, opened, threads):
        if len(done) == done.stop_at:
            done.stop_at = None
            raise KeyboardInterrupt
        done.append(str(image))
        return original(worker, image, opened, threads)

    done, original = Work(), DetectWorker.process
    monkeypatch.setattr(DetectWorker, "process", process)
    return done


@pytest.fixture(scope="session")
def program():
    return Path(sys.executable).with_name("textdet")


@pytest.fixture(scope="session")
def files_in():
    """The content of each file in a folder, but for hidden ones."""

    def read(folder):
        paths = (path for path in sorted(Path(folder).rglob("[!.]*")) if path.is_file())
        return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}

    return read


@pytest.fixture(scope="session")
def redact(textdet, tiny_model):
    """Run `redact` into the folder `out`, with the tiny model."""

    def run(*arguments, status=0):
        result = textdet("redact", "--threads", 1, "-m", tiny_model, "-o", "out", *arguments)
        assert result.exit_code == status, result.stderr
        return result

    return run


@pytest.fixture(scope="session")
def film():
    """Save PIL images as a video. `times` are in milliseconds, and `rotation` is anticlockwise."""
    import av

    def save(path, images, times=None, codec="libx264", sound=None, rotation=0, **options):
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        with av.open(str(path), "w", options=options) as file:
            file.metadata["title"] = "SECRET"
            width, height = images[0].size
            video = file.add_stream(codec, 25, width=width, height=height)
            video.codec_context.pix_fmt = "yuv444p" if width % 2 else "yuv420p"
            video.metadata["handler_name"] = video.metadata["title"] = "SECRET"
            if times:
                video.time_base = video.codec_context.time_base = Fraction(1, 1000)
            if rotation:
                video.set_display_rotation(rotation)
            if sound:
                audio = file.add_stream(sound, 48000, layout="mono")
                audio.metadata["handler_name"] = audio.metadata["title"] = "SECRET"
                tone = np.sin(np.arange(1920 * len(images), dtype="f4") / 9)[None]
                samples = av.AudioFrame.from_ndarray(tone, "flt", "mono")
                samples.rate, samples.pts = 48000, 0
                file.mux([*audio.encode(samples), *audio.encode(None)])
            for index, image in enumerate(images):
                frame = av.VideoFrame.from_image(image.convert("RGB"))
                frame.pts = times[index] if times else index
                frame.time_base = Fraction(1, 1000 if times else 25)
                file.mux(video.encode(frame))
            file.mux(video.encode(None))
        return Path(path)

    return save
