import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from pytextdet import Detector
from pytextdet.data.formats import WRITTEN_FORMATS
from pytextdet.weights import BUNDLED

TEXTDET = Path(sys.executable).with_name("textdet")


@pytest.fixture
def photos(tmp_path, examples, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("b/1.jpg", "a/1.JPG", "a/é 2.jpg"):
        Path("photos", name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(examples / "images/receipt.jpg", Path("photos", name))
    shutil.copy(examples / "images/screen.png", "photos/a/1.png")
    return Path("photos")


def lines(text):
    return [json.loads(line) for line in text.splitlines()]


def test_json_lines_come_in_order_and_equal_the_python_interface(textdet, photos):
    result = textdet("detect", photos / "b/1.jpg", photos / "a")
    assert result.exit_code == 0
    rows = lines(result.stdout)
    names = ["b/1.jpg", "a/1.JPG", "a/1.png", "a/é 2.jpg"]
    assert [row["image"] for row in rows] == [str(photos / name) for name in names]
    found = Detector().detect(photos / "a/1.png")
    assert list(rows[2]) == ["image", "width", "height", "detections"]
    assert (rows[2]["width"], rows[2]["height"]) == (720, 380)
    words = rows[2]["detections"]
    np.testing.assert_allclose([w["points"] for w in words], found.polygons, atol=0.01)
    np.testing.assert_allclose([w["score"] for w in words], found.scores, atol=1e-3)


def test_a_bad_file_gets_an_error_line_and_the_run_goes_on(textdet, photos):
    (photos / "a/0.jpg").write_bytes(b"")
    (photos / "notes.txt").write_text("not an image")
    Path("empty").mkdir()
    result = textdet("detect", "gone.jpg", "empty", photos)
    rows = lines(result.stdout)
    assert result.exit_code == 1
    assert [row.get("error") for row in rows] == [
        "gone.jpg: no such file or folder",
        "empty: holds no images",
        f"{photos / 'a/0.jpg'}: the file is empty",
        *[None] * 4,
    ]
    assert "notes.txt" in result.stderr
    assert "3 of 7 inputs failed" in result.stderr


def test_pictures_stay_apart_and_never_replace_or_become_inputs(textdet, photos):
    before = {path: path.read_bytes() for path in photos.rglob("*.*")}
    for _ in range(2):
        assert len(lines(textdet("detect", photos, "--draw", photos).stdout)) == 4
    assert {path: path.read_bytes() for path in before} == before
    assert len(list(photos.rglob("*.boxes.jpg"))) == 4
    with Image.open(photos / "b/1.boxes.jpg") as picture:
        red, green, _ = np.asarray(picture, int).transpose(2, 0, 1)
    assert (green - red > 80).sum() > 500


@pytest.mark.parametrize("format", WRITTEN_FORMATS)
def test_every_format_scores_as_the_model_itself(textdet, examples, tmp_path, format):
    out = tmp_path / {"jsonl": "out.jsonl", "coco": "out.json", "paddle": "out.txt"}.get(
        format, "out"
    )
    assert textdet("detect", examples / "images", "--format", format, "-o", out).exit_code == 0
    direct, stored = (
        json.loads(textdet("eval", "--labels", examples, "--json", *source).stdout)
        for source in (("-m", "tk-lite"), ("--predictions", out))
    )
    assert stored["f"] == pytest.approx(direct["f"], abs=0.02)
    assert stored["f"] > 0.9


def test_wrong_usage_exits_with_2(textdet, photos):
    assert textdet("detect").exit_code == 2
    assert textdet("detect", photos, "--format", "icdar").exit_code == 2


def test_an_image_is_never_taken_as_the_output(textdet, photos):
    before = (photos / "b/1.jpg").read_bytes()
    assert textdet("detect", photos, "-o", photos / "b/1.jpg", "--overwrite").exit_code == 1
    assert (photos / "b/1.jpg").read_bytes() == before


def test_a_closed_pipe_ends_the_run_quietly(photos):
    command = [TEXTDET, "detect", *[photos] * 50]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert json.loads(process.stdout.readline())["detections"]
        process.stdout.close()
        assert process.stderr.read() == b""


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", TEXTDET, "--help"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    modules = {line.split("|")[-1].strip() for line in imports.splitlines()}
    assert "click" in modules
    assert not modules & {"numpy", "torch", "onnxruntime", "cv2", "PIL", "tqdm"}


def test_models_lists_sizes_data_and_scores(textdet):
    rows = lines(textdet("models", "--json").stdout)
    assert [row["name"] for row in rows] == list(BUNDLED)
    listing = textdet("models").stdout
    for row in rows:
        assert "icdar15" in row["data"]
        assert f"{row['bytes'] / 1e6:.1f} MB" in listing
        assert f"F {100 * row['scores']['icdar15 test']['f']:.1f}" in listing


def test_the_listed_icdar15_score_is_the_bundled_model_s(textdet, data_root):
    (row,) = (
        r for r in lines(textdet("models", "--json").stdout) if r["name"] == "tk-lite-icdar15"
    )
    result = textdet("eval", "--dataset", "icdar15", "-m", "tk-lite-icdar15", "--json")
    f = json.loads(result.stdout)["f"]
    assert f >= 0.75
    assert f == pytest.approx(row["scores"]["icdar15 test"]["f"], abs=0.002)


def test_an_image_too_long_for_jpeg_is_still_drawn(textdet, tmp_path):
    Image.new("RGB", (66_000, 2)).save(tmp_path / "long.png")
    assert textdet("detect", tmp_path / "long.png", "--draw", tmp_path).exit_code == 0
    with Image.open(tmp_path / "long.boxes.jpg") as picture:
        assert picture.width == 65_500
