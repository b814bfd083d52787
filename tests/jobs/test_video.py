"""Videos and animations as inputs, and the choice of pages and frames."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from pytextdet import InputError, read_pages
from pytextdet.jobs.selection import parse_pages


@pytest.fixture
def counting(sign):
    """Frame n has n % 4 words."""
    return lambda count: [sign("   ".join(["GO"] * (n % 4))) for n in range(count)]


def summary(rows):
    return [(row["frame"], row["time"], len(row["detections"])) for row in rows]


@pytest.mark.parametrize(
    ("name", "codec"),
    [
        ("a.mp4", "libx264"),
        ("a.MOV", "libx264"),
        ("a.mkv", "libx264"),
        ("a.webm", "libvpx-vp9"),
        ("a.avi", "libx264"),
        ("a.ts", "libx264"),
        ("a.flv", "libx264"),
        ("a.wmv", "wmv2"),
        ("a.mpg", "mpeg2video"),
    ],
)
def test_every_frame_gets_its_own_result_and_time(detect, film, counting, name, codec):
    film(name, counting(9), codec=codec)
    rows = detect(name, "--threads", 3).rows
    assert summary(rows) == [(n, round(n / 25, 3), n % 4) for n in range(9)]
    assert {row["image"] for row in rows} == {name}


def test_fps_samples_by_time_where_the_frame_rate_varies(detect, film, counting):
    film("a.mkv", counting(7), times=[0, 100, 499, 500, 2200, 2300, 2500])
    rows = detect("a.mkv", "--fps", 2).rows
    assert summary(rows) == [(0, 0, 0), (3, 0.5, 3), (4, 2.2, 0), (6, 2.5, 2)]


@pytest.mark.parametrize("rotation", [90, 180, -90])
def test_a_phone_video_is_turned_upright(film, sign, rotation):
    upright = sign().convert("RGB")
    film("a.mp4", [upright.rotate(-rotation, expand=True)] * 2, rotation=rotation)
    for frame in read_pages(Path("a.mp4").read_bytes()):
        assert np.abs(frame - np.asarray(upright, int)).mean() < 3


FORK_AFTER_VIDEO = """
import os, signal, sys, time
from concurrent.futures import ThreadPoolExecutor
from pytextdet.redaction import redact_bytes

with ThreadPoolExecutor(1) as pool:
    pool.submit(redact_bytes, sys.argv[1]).result()
    if not (child := os.fork()):
        os._exit(0)
    for _ in range(300):
        if os.waitpid(child, os.WNOHANG)[0]:
            sys.exit(0)
        time.sleep(0.1)
    os.kill(child, signal.SIGKILL)
    sys.exit("the forked process hangs")
"""


def test_a_process_can_fork_after_another_thread_has_read_and_written_a_video(film, sign):
    """PyTorch's data loaders fork."""
    film("a.mp4", [sign()])
    subprocess.run([sys.executable, "-c", FORK_AFTER_VIDEO, "a.mp4"], check=True)


def test_a_video_in_a_folder_needs_fps(detect, film, counting, sign):
    film("in/a.mp4", counting(30))
    sign(path="in/b.png")
    result = detect("in")
    assert [row["image"] for row in result.rows] == ["in/b.png"]
    assert "passed over 1 video (--fps" in result.stderr
    assert [row.get("frame") for row in detect("in", "--fps", 1).rows] == [0, 25, None]


def test_a_frame_equal_to_the_last_is_not_run_again(detect, film, sign, work):
    film("a.mkv", [sign("A"), sign("A"), sign("A"), sign("A   B"), sign("A")], codec="ffv1")
    rows = detect("a.mkv", "--threads", 2, "--masks", "m").rows
    assert summary(rows) == [(0, 0, 1), (1, 0.04, 1), (2, 0.08, 1), (3, 0.12, 2), (4, 0.16, 1)]
    assert len(work) == 3
    assert len(list(Path("m").iterdir())) == 5


def test_a_video_is_resumed_in_its_middle(detect, film, counting, work):
    film("a.mp4", counting(8))
    whole = detect("a.mp4").stdout
    work.clear()
    work.stop_at = 5
    detect("a.mp4", "-o", "r.jsonl", "--resume", status=1)
    detect("a.mp4", "-o", "r.jsonl", "--resume")
    assert Path("r.jsonl").read_text() == whole
    assert len(work) == 8


@pytest.mark.parametrize("name", ["a.mp4", "b.mp4", "a.mkv"])
@pytest.mark.parametrize("kept", [0.02, 0.6, 0.8])
def test_a_cut_video_is_an_error(detect, redact, film, counting, name, kept):
    options = {"movflags": "faststart"} if name == "b.mp4" else {}
    content = film(name, counting(200), **options).read_bytes()
    Path(name).write_bytes(content[: int(kept * len(content))])
    assert "damaged or truncated" in detect(name, "--fps", 1, status=1).rows[-1]["error"]
    assert name in redact(name, status=1).stderr
    assert not list(Path("out").iterdir())


def test_a_playlist_is_not_followed(detect, film, counting):
    film("a.mp4", counting(2))
    Path("list.mp4").write_text("ffconcat version 1.0\nfile a.mp4\n")
    assert "not an image" in detect("list.mp4", status=1).rows[0]["error"]


def test_large_frames_are_refused(film, counting):
    with pytest.raises(InputError, match="megapixels"):
        list(read_pages(film("a.mp4", counting(2)), max_megapixels=0.001))


def test_video_without_the_extra_names_it(detect, film, counting, sign, monkeypatch):
    film("a.mp4", counting(2))
    sign(path="b.png")
    monkeypatch.setattr("pytextdet.io.video_formats.find_spec", lambda name: None)
    video, image = detect("a.mp4", "b.png", status=1).rows
    assert '".[video]"' in video["error"]
    assert len(image["detections"]) == 2


def test_pages_are_chosen_and_the_others_results_stay(detect, counting):
    first, *rest = counting(5)
    first.save("a.tif", save_all=True, append_images=rest)
    rows = detect("a.tif", "--pages", "4-,1-2,9").rows
    assert [(row["page"], len(row["detections"])) for row in rows] == [
        (1, 0),
        (2, 1),
        (4, 3),
        (5, 0),
    ]
    assert "its last is 5" in detect("a.tif", "--pages", 6, status=1).stderr
    for pages in ("1", "3"):
        detect("a.tif", "--pages", pages, "--format", "icdar", "-o", "labels")
    assert len(list(Path("labels").iterdir())) == 2


@pytest.mark.parametrize("pages", ["", "0", "3-1", "1,,2", "-2", "a", "1-2-3"])
def test_a_bad_list_of_pages_is_refused(pages):
    with pytest.raises(InputError, match="such as 1-3"):
        parse_pages(pages)


def test_stdin_gives_what_the_file_gives(program, tiny_model, detect, film, counting):
    _, first, *rest = counting(4)
    first.save("stdin.png")
    first.save("stdin.pdf", save_all=True, append_images=rest, resolution=200)
    film("stdin.mp4", rest)
    for name in ("stdin.png", "stdin.pdf", "stdin.mp4"):
        command = [program, "detect", "-", "-m", tiny_model, "--threads", "1"]
        piped = subprocess.run(command, input=Path(name).read_bytes(), capture_output=True)
        assert piped.returncode == 0, piped.stderr
        assert list(map(json.loads, piped.stdout.splitlines())) == detect(name).rows
    assert "only once" in detect("-", "-", status=1).stderr


def test_to_dict_is_the_json_line(detect, tiny_model, sign):
    from pytextdet import Detector

    sign(path="a.png")
    content = Detector(tiny_model, threads=1).detect(Image.open("a.png")).to_dict()
    assert [{"image": "a.png", **json.loads(json.dumps(content))}] == detect("a.png").rows


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi"])
def test_a_title_that_is_not_utf8_does_not_stop_a_video(detect, redact, film, counting, name):
    path = film(name, counting(5))
    assert b"SECRET" in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(b"SECRET", "Décors".encode("cp1252")))
    assert summary(detect(name).rows) == [(n, n / 25, n % 4) for n in range(5)]
    redact(name)
    assert len(list(read_pages(Path("out", name)))) == 5
