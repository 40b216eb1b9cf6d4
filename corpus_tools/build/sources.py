"""Finds subtitle files in folders and zips, and reads them without unpacking anything."""

import gzip
import os
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import IO, NamedTuple

from corpus_tools.errors import InputError
from corpus_tools.subtitles.reading import FORMATS
from corpus_tools.subtitles.records import UnusableFile

MEGABYTE = 2**20
MAX_XML_BYTES = 32 * MEGABYTE  # tokenised XML is ten times the size of its SRT
MAX_TEXT_BYTES = 16 * MEGABYTE  # ASS files may carry fonts
# The others unpack a whole block at once, however little is asked for.
ZIP_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
READ_ERRORS = (OSError, EOFError, RuntimeError, ValueError, zipfile.BadZipFile, zlib.error)


class Source(NamedTuple):
    path: str  # absolute: the file, or the zip that holds it
    name: str  # as the corpus names it: the path as given, or the path within the zip
    member: int | None  # its place in the zip's directory
    size: int
    stamp: int  # changes when the content does

    @property
    def suffix(self) -> str:
        return "." + self.name.lower().removesuffix(".gz").rpartition(".")[2]


class Drop(NamedTuple):
    """A file that was left out, and why."""

    source: str
    reason: str
    detail: str = ""


def find_sources(
    inputs: Iterable[Path], skip: Path | None = None
) -> tuple[list[Source], list[Drop]]:
    """The subtitle files in a fixed order, and everything else. `skip` is not searched."""
    sources: list[Source] = []
    drops: list[Drop] = []
    for path in _files(inputs, skip, drops):
        try:
            for source in _members(path) if path.suffix.lower() == ".zip" else [_file(path)]:
                if source.suffix in FORMATS and not Path(source.name).name.startswith("._"):
                    sources.append(source)
                else:
                    drops.append(Drop(source.name, "not subtitles"))
        except READ_ERRORS as error:
            drops.append(Drop(_printable(path), "unreadable", str(error)))
    return sources, drops


def _files(inputs: Iterable[Path], skip: Path | None, drops: list[Drop]) -> Iterable[Path]:
    found: dict[str, Path] = {}
    for path in inputs:
        if not path.exists():
            raise InputError(f"{path} does not exist")
        for file in _walk(path, skip, drops) if path.is_dir() else [path]:
            found.setdefault(os.path.realpath(file), file)
    return found.values()


def _walk(folder: Path, skip: Path | None, drops: list[Drop]) -> Iterator[Path]:
    """Links to folders are followed, but never to `skip` or round in a circle."""

    def unreadable(error: OSError) -> None:
        drops.append(Drop(_printable(Path(error.filename)), "unreadable", str(error)))

    seen = {os.path.realpath(skip)} - {os.path.realpath(folder)} if skip else set()
    for parent, folders, names in os.walk(folder, onerror=unreadable, followlinks=True):
        if (real := os.path.realpath(parent)) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders.sort()
        yield from (Path(parent, name) for name in sorted(names))


def _file(path: Path) -> Source:
    status = path.stat()
    if not path.is_file():
        raise OSError("not a regular file")
    stamp = status.st_mtime_ns + status.st_ctime_ns
    return Source(str(path.absolute()), _printable(path), None, status.st_size, stamp)


def _printable(path: Path) -> str:
    return os.fsencode(path.as_posix()).decode(errors="backslashreplace")


def _members(path: Path) -> list[Source]:
    whole = _file(path)
    with zipfile.ZipFile(path) as archive:
        return [
            Source(whole.path, info.filename, at, info.file_size, info.CRC)
            for at, info in enumerate(archive.infolist())
            if not info.is_dir()
        ]


def read_source(source: Source) -> bytes:
    """Never unpacks more than the size limit, whatever an archive claims."""
    limit = MAX_XML_BYTES if source.suffix == ".xml" else MAX_TEXT_BYTES
    too_large = UnusableFile("too large", f"over {limit // MEGABYTE} MB")
    if source.size > limit:
        raise too_large
    try:
        with _open(source) as file:
            packed = source.name.lower().endswith(".gz")
            data = gzip.GzipFile(fileobj=file).read(limit + 1) if packed else file.read(limit + 1)
    except READ_ERRORS as error:
        raise UnusableFile("unreadable", str(error)) from None
    if len(data) > limit:
        raise too_large
    return data


def _open(source: Source) -> IO[bytes]:
    path = Path(source.path)
    if source.member is None:
        return path.open("rb")
    archive = _archive(path, path.stat().st_ctime_ns, os.getpid())
    info = archive.infolist()[source.member]
    if info.compress_type not in ZIP_METHODS:
        raise UnusableFile("unreadable", "only stored and deflated zip members are read")
    if info.flag_bits & 1:
        raise UnusableFile("unreadable", "it needs a password")
    return archive.open(info)


@lru_cache(maxsize=1)
def _archive(path: Path, changed: int, process: int) -> zipfile.ZipFile:
    """The directory of a full OPUS zip takes seconds to read, so each worker keeps it open."""
    return zipfile.ZipFile(path)
