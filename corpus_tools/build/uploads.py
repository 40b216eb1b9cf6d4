"""Groups files into uploads and films, by what their paths say."""

import re
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from corpus_tools.build.sources import Source

# <genre>/<year>/<film>_<upload>_<file>_<title>.xml
OPUS_V1 = re.compile(r"(?:^|/)(\d+)_(\d+)_\d+_[^/]*\.xml(?:\.gz)?$", re.IGNORECASE)
OPUS_V1_FOLDERS = re.compile(r"(?:/([A-Z][A-Za-z-]+))?/([12]\d{3})/[^/]+$")
# <language>/<year>/<film, or episode_series_season_number>/<upload>.xml
OPUS_2018 = re.compile(r"(?:^|/)(\d{1,4}|unknown)/(\d+(?:_\d+){0,3})/(\d+)\.xml(?:\.gz)?$", re.I)
LANGUAGE = re.compile(r"/([a-z]{2}(?:_[a-zA-Z]{2,4})?)/(?:[A-Z][\w-]+/)?\w+/(?:[\d_]+/)?[^/]+$")
DISC = re.compile(r"[ ._(\[-]*(?<![a-z])(?:cd|dis[ck]) ?\d\b[)\]]?(?=[^/]*$)", re.IGNORECASE)


class Label(NamedTuple):
    """What a path says about its file."""

    film: str | None
    upload: str
    year: int | None = None
    genre: str | None = None


class Candidates(NamedTuple):
    """The uploads of one film, likeliest to be complete first. Each is a list of discs."""

    film: str | None
    uploads: list[list[Source]]


def label(source: Source) -> Label:
    path = _full_path(source)
    if found := OPUS_V1.search(path):
        folders = OPUS_V1_FOLDERS.search(path)
        genre, year = folders.groups() if folders else (None, None)
        return Label(found[1], found[2], int(year) if year else None, genre)
    if found := OPUS_2018.search(path):
        return Label(found[2], found[3], int(found[1]) if len(found[1]) == 4 else None)
    return Label(None, DISC.sub("/disc/", path))


def group_uploads(sources: list[Source], keep_duplicates: bool) -> list[Candidates]:
    films: dict[tuple[str | None, str], dict[tuple[str, str], list[Source]]] = defaultdict(dict)
    for source in sources:
        film, upload, _, _ = label(source)
        language = LANGUAGE.search(_full_path(source)) if film else None
        key = (film, language[1] if language else "" if film else upload)
        # The same upload may be given twice, in two zips or folders.
        place = _full_path(source).rpartition("/")[0]
        films[key].setdefault((place, upload), []).append(source)
    grouped = []
    for (film, _), found in films.items():
        uploads = [sorted(discs, key=lambda disc: disc.name) for discs in found.values()]
        uploads.sort(key=lambda discs: -sum(disc.size for disc in discs))
        choices = [[upload] for upload in uploads] if keep_duplicates else [uploads]
        grouped += [Candidates(film, choice) for choice in choices]
    return sorted(grouped, key=_zip_of)


def _zip_of(film: Candidates) -> str:
    """A worker keeps one zip open at a time, so the films of each should come together."""
    first = film.uploads[0][0]
    return "" if first.member is None else first.path


def _full_path(source: Source) -> str:
    path = Path(source.path).as_posix()
    return path if source.member is None else f"{path}/{source.name}"
