"""Files in a folder or a zip archive, behind one type."""

import zipfile
from dataclasses import dataclass
from pathlib import Path

from pytextdet.errors import InputError


@dataclass(frozen=True)
class Source:
    """A file on disk, or the entry `name` of an open archive."""

    path: Path
    name: str  # relative to the folder or archive that was listed, with forward slashes
    archive: zipfile.ZipFile | None = None

    def __str__(self) -> str:
        return f"{self.path}/{self.name}" if self.archive else str(self.path)

    def read_bytes(self) -> bytes:
        try:
            return self.archive.read(self.name) if self.archive else self.path.read_bytes()
        except (OSError, zipfile.BadZipFile) as error:
            raise InputError(f"{self}: {error}") from error


def list_sources(path: Path) -> list[Source]:
    """Every file in a folder or a zip, sorted by name; or the file itself."""
    if path.is_dir():
        files = sorted(file for file in path.rglob("*") if file.is_file())
        return [Source(file, file.relative_to(path).as_posix()) for file in files]
    if path.suffix.lower() != ".zip":
        return [Source(path, path.name)]
    try:
        archive = zipfile.ZipFile(path)
    except (OSError, zipfile.BadZipFile) as error:
        raise InputError(f"{path}: {error}") from error
    names = sorted(entry.filename for entry in archive.infolist() if not entry.is_dir())
    return [Source(path, name, archive) for name in names]
