"""`textdet redact`: each copy is opened by its format's own reader and searched."""

import io
import shutil
from pathlib import Path

import av
import numpy as np
import pikepdf
import pypdfium2
import pytest
from PIL import Image, ImageSequence, PngImagePlugin

from pytextdet import Detector, read_pages
from pytextdet.redaction import Redactor, redact_bytes


def assert_covered(original, copy):
    """The ink and the paper beside it are black, and the far corner is still white."""
    original, copy = (np.asarray(image.convert("L")) for image in (original, copy))
    assert copy.shape == original.shape
    assert copy[-4:, -4:].min() > 200
    if (original < 128).any():
        rows, columns = np.nonzero(original < 128)
        assert copy[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1].max() < 50


@pytest.mark.parametrize("suffix", ["png", "jpg", "JPEG", "webp", "tif", "bmp", "gif", "avif"])
def test_a_copy_has_its_name_and_format_and_no_metadata(redact, sign, suffix):
    exif, notes = Image.Exif(), PngImagePlugin.PngInfo()
    exif[0x010E] = "SECRET"
    notes.add_text("Comment", "SECRET")
    extras = {"exif": exif, "pnginfo": notes, "comment": b"SECRET", "xmp": b"<x>SECRET</x>"}
    sign().save(name := f"a.{suffix}", **extras)
    with open(name, "ab") as file:
        file.write(b"" if suffix == "avif" else b"SECRET")
    redact(name)
    assert b"SECRET" not in Path("out", name).read_bytes()
    assert Image.open(f"out/{name}").format == Image.open(name).format
    assert_covered(sign(), Image.open(f"out/{name}"))


def test_a_turned_photo_comes_out_upright_at_its_resolution(redact, sign):
    (exif := Image.Exif())[0x0112] = 6
    sign().rotate(90, expand=True).save("a.jpg", exif=exif, dpi=(300, 300))
    redact("a.jpg")
    assert_covered(sign(), copy := Image.open("out/a.jpg"))
    assert copy.info["dpi"] == (300, 300)
    assert not copy.getexif()


def test_nothing_stays_under_transparency(redact, sign):
    hidden = sign().convert("RGBA")
    hidden.putalpha(0)
    hidden.save("a.png")
    redact("a.png")
    assert len(Image.open("out/a.png").convert("RGBA").getcolors()) == 1


def test_every_page_of_a_fax_is_covered(redact, sign):
    pages = [sign(text).convert("1", dither=0) for text in ("ONE", "", "THREE")]
    pages[0].save("a.tif", save_all=True, append_images=pages[1:], dpi=(204, 98))
    redact("a.tif")
    for page, copy in zip(pages, ImageSequence.Iterator(Image.open("out/a.tif")), strict=True):
        assert_covered(page, copy)
        assert copy.mode == "1"
        assert copy.info["dpi"] == (204, 98)


def test_a_turned_fax_keeps_its_proportions(redact, sign):
    (exif := Image.Exif())[0x0112] = 6
    sign().rotate(90, expand=True).save("a.tif", exif=exif, dpi=(204, 98))
    redact("a.tif")
    assert_covered(sign(), copy := Image.open("out/a.tif"))
    assert copy.info["dpi"] == (98, 204)


def test_a_pdf_keeps_only_its_covered_pages(redact):
    pdf, name = pikepdf.new(), pikepdf.Name
    for rotation in (0, 90):
        page = pdf.add_blank_page(page_size=(216, 72))
        font = pikepdf.Dictionary(Type=name.Font, Subtype=name.Type1, BaseFont=name.Helvetica)
        page.Resources, page.Rotate = {"/Font": {"/F": font}}, rotation
        page.Contents = pdf.make_stream(b"BT /F 10 Tf 20 30 Td (SECRET) Tj ET")
        page.Annots = [{"/Subtype": name.Link, "/Rect": [0, 0, 0, 0], "/Contents": "SECRET"}]
    pdf.attachments["SECRET"], pdf.docinfo.Title = b"SECRET", "SECRET"
    pdf.save("a.pdf")
    redact("a.pdf")
    pikepdf.open("out/a.pdf").save(plain := io.BytesIO(), qdf=True)
    assert b"SECRET" not in plain.getvalue()
    assert [page.get_size() for page in pypdfium2.PdfDocument("out/a.pdf")] == [
        (216, 72),
        (72, 216),
    ]
    for page, copy in zip(read_pages("a.pdf"), read_pages("out/a.pdf"), strict=True):
        assert_covered(Image.fromarray(page), Image.fromarray(copy))


@pytest.mark.parametrize("suffix", ["gif", "png", "webp"])
def test_an_animation_keeps_its_timing(redact, sign, suffix):
    frames = [sign("OPEN" if n == 4 else "").convert("RGB") for n in range(9)]
    for n, frame in enumerate(frames):  # a faint mark, or equal frames would be merged
        frame.paste((255, 250, 245), (160 + 8 * n, 0, 176 + 8 * n, 32))
    durations = [100 + 20 * n for n in range(9)]
    options = {"duration": durations, "loop": 3, "lossless": True}
    frames[0].save(name := f"a.{suffix}", save_all=True, append_images=frames[1:], **options)
    redact(name)
    copies = [frame.copy() for frame in ImageSequence.Iterator(Image.open(f"out/{name}"))]
    assert [copy.info["duration"] for copy in copies] == durations
    assert copies[0].info["loop"] == 3
    # The mask is held for two frames each way.
    assert [n for n in range(9) if copies[n].convert("L").getextrema()[0] < 50] == [2, 3, 4, 5, 6]
    assert_covered(frames[4], copies[4])


def contents(path):
    """A video's container, its frames with their times, and its packets of sound."""
    with av.open(str(path)) as file:
        frames = [(round(frame.time, 3), frame.to_image()) for frame in file.decode(video=0)]
    with av.open(str(path)) as file:
        packets = [p for p in file.demux() if p.size and p.stream.type == "audio"]
        sound = [(round(float(p.pts * p.time_base), 3), bytes(p)) for p in packets]
        return file.format.name, frames, sound


@pytest.mark.parametrize(
    ("name", "codec", "sound"),
    [
        ("a.mp4", "libx264", "aac"),
        ("a.mov", "mpeg4", "pcm_s16le"),
        ("a.mkv", "libx264", "flac"),
        ("a.webm", "libvpx-vp9", "libopus"),
        ("a.avi", "mpeg4", "mp2"),
        ("a.ts", "libx264", "mp2"),
        ("a.flv", "libx264", "aac"),
        ("a.wmv", "wmv2", None),
        ("a.mpg", "mpeg2video", "mp2"),
    ],
)
def test_a_video_keeps_its_sound_and_timing(redact, film, sign, name, codec, sound):
    images = [sign("OPEN" + "X" * n) for n in range(6)]
    varies = name in ("a.mp4", "a.mkv", "a.webm")
    film(name, images, [0, 30, 100, 110, 190, 230] if varies else None, codec, sound)
    redact(name)
    container, frames, packets = contents(name)
    new_container, new_frames, new_packets = contents(f"out/{name}")
    assert b"SECRET" not in Path("out", name).read_bytes()
    assert new_container == container
    assert [data for _, data in new_packets] == [data for _, data in packets]
    # A container may shift every stream by the same amount. MPEG-2 rounds to whole frames.
    times, new_times = (
        [t for t, _ in both] for both in (frames + packets, new_frames + new_packets)
    )
    assert np.ptp(np.subtract(new_times, times)) < (0.021 if name == "a.mpg" else 0.003)
    for image, (_, frame) in zip(images, new_frames, strict=True):
        assert_covered(image, frame)


def test_an_mpeg_whose_frames_repeat_a_time_keeps_them_all(redact):
    """With B-frames, as on a DVD, the demuxer has to guess some frames' times."""
    with av.open("a.mpg", "w", "vob") as file:
        stream = file.add_stream("mpeg2video", 25, {"bf": "2", "g": "6"}, width=96, height=64)
        for index in range(30):
            frame = av.VideoFrame.from_ndarray(np.full((64, 96, 3), 40 + 6 * index, np.uint8))
            frame.pts = index
            file.mux(stream.encode(frame))
        file.mux(stream.encode(None))
    redact("a.mpg")
    times = [time for time, _ in contents("out/a.mpg")[1]]
    np.testing.assert_allclose(np.diff(times), [0.04] * 29, atol=0.001)


def test_a_turned_video_of_odd_size_keeps_its_colours(redact, film, sign):
    upright = Image.new("RGB", (511, 301), "white")
    upright.paste(sign())
    upright.paste((255, 200, 150), (280, 0, 511, 240))
    film("a.mp4", [upright.rotate(90, expand=True)] * 2, rotation=-90)
    redact("a.mp4")
    for frame in read_pages("out/a.mp4"):
        assert_covered(upright, Image.fromarray(frame))
        np.testing.assert_allclose(frame[99, 400], next(read_pages("a.mp4"))[99, 400], atol=4)


def test_subtitles_are_left_out(redact, film, sign):
    film("plain.mkv", [sign()] * 3)
    Path("a.srt").write_text("1\n00:00:00,000 --> 00:00:00,100\nSECRET\n")
    with av.open("a.mkv", "w") as file, av.open("plain.mkv") as plain, av.open("a.srt") as words:
        streams = [file.add_stream_from_template(one.streams[0]) for one in (plain, words)]
        for one, stream in zip((plain, words), streams, strict=True):
            for packet in filter(lambda packet: packet.size, one.demux()):
                packet.stream = stream
                file.mux(packet)
    assert b"SECRET" in Path("a.mkv").read_bytes()
    redact("a.mkv")
    assert b"SECRET" not in Path("out/a.mkv").read_bytes()


def test_inputs_are_never_replaced_and_copies_are_not_inputs(redact, sign, files_in):
    for name in ("a.png", "a.jpg", "sub/a.png"):
        sign(path=name)
    for _ in range(2):
        redact(".")
        assert list(files_in("out")) == ["a.jpg", "a.png", "sub/a.png"]
    before = files_in("out")
    assert "would replace an input" in redact("out", "--overwrite", status=1).stderr
    assert files_in("out") == before


def test_files_of_one_name_get_their_folders(redact, sign, files_in):
    sign(path="x/a.png")
    sign(path="y/a.png")
    redact("x", "y")
    assert list(files_in("out")) == ["x/a.png", "y/a.png"]


def test_a_file_that_fails_leaves_no_copy(redact, sign, files_in):
    sign(path="in/a.png")
    sign().save("in/b.tif", save_all=True, append_images=[sign()] * 2)
    redact("in")
    Path("in/b.tif").write_bytes(Path("in/b.tif").read_bytes()[:-3000])
    assert "b.tif, page 3" in redact("in", status=1).stderr
    assert list(files_in("out")) == ["a.png"]


def test_resume_makes_only_the_missing_copies(redact, sign, files_in):
    sign(path="in/a.png")
    shutil.copy("in/a.png", "in/b.png")
    redact("in", "--resume")
    whole = files_in("out")
    Path("out/b.png").unlink()
    assert "Resuming after 1 of 2" in redact("in", "--resume").stderr
    assert files_in("out") == whole
    assert "--style was fill" in redact("in", "--resume", "--style", "blur", status=1).stderr


def test_bytes_give_what_the_command_writes(redact, tiny_model, film, sign):
    sign(path="a.png")
    sign().save("a.pdf")
    film("a.mp4", [sign()] * 2)
    redactor = Redactor(Detector(tiny_model, threads=1))
    for name in ("a.png", "a.pdf", "a.mp4"):
        redact(name)
        assert redact_bytes(Path(name).read_bytes(), redactor) == Path("out", name).read_bytes()


def test_an_output_named_like_a_file_is_refused(redact, sign):
    sign(path="a.png")
    assert "-o takes a folder" in redact("a.png", "-o", "clean.PNG", status=2).stderr
    assert not Path("clean.PNG").exists()
    for out in ("clean.png/", "clean.png", "v1.2"):  # the second is a folder by then
        redact("a.png", "-o", out)
        assert Path(out, "a.png").is_file()


def test_a_bad_pattern_is_refused(redact, sign):
    sign(path="a.png")
    assert "not a regular expression" in redact("a.png", "--match", "(", status=1).stderr


def test_patterns_and_files_without_a_match_are_named_also_after_resuming(redact, sign):
    sign("OPEN", "in/a.png")
    sign("Room", "in/b.png")
    arguments = ["in", "--match", "OPEN", "--match", r"\d+", "--resume"]
    warnings = [
        r"Warning: --match '\d+' matched no line in any input, so it covered nothing.",
        "Warning: no pattern matched in 1 of 2 inputs, so their readable text is not covered: "
        + str(Path("in/b.png")),
    ]
    assert redact(*arguments).stderr.splitlines() == warnings
    Path("out/b.png").unlink()
    assert redact(*arguments).stderr.splitlines() == ["Resuming after 1 of 2 inputs", *warnings]
    assert redact(*arguments).stderr.splitlines() == ["Resuming after 2 of 2 inputs", *warnings]


def test_there_is_no_warning_when_each_pattern_and_each_file_has_a_match(redact, sign):
    sign("OPEN", "in/a.png")
    sign("Room", "in/b.png")
    assert redact("in", "--match", "OPEN", "--match", "Room").stderr == ""
    assert redact("in").stderr == ""
    assert "Warning" not in redact("missing.png", "-o", "new", "--match", "a", status=1).stderr
