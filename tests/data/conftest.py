import io
import zipfile

import pytest
from PIL import Image


def _content(name, value):
    """Text or bytes as they are; (width, height) or (width, height, orientation) as an image."""
    if not isinstance(value, tuple):
        return value.encode() if isinstance(value, str) else value
    exif, file = Image.Exif(), io.BytesIO()
    if value[2:]:
        exif[0x0112] = value[2]
    kind = "PNG" if name.lower().endswith(".png") else "JPEG"
    Image.new("RGB", value[:2], "white").save(file, kind, exif=exif)
    return file.getvalue()


@pytest.fixture(scope="session")
def make(tmp_path_factory):
    """Write files into a new folder, or into `at`. A dict as a file's content makes a zip."""

    def write(files, at=None):
        root = at or tmp_path_factory.mktemp("case") / "set"
        root.mkdir(parents=True, exist_ok=True)
        for name, value in files.items():
            path = root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if isinstance(value, dict):
                with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
                    for entry, inner in value.items():
                        archive.writestr(entry, _content(entry, inner))
            else:
                path.write_bytes(_content(name, value))
        return root

    return write
