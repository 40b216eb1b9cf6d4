"""One film's files to its sentences: picks an upload, and says why the others were left out."""

import re
import zlib
from contextlib import suppress
from pathlib import PurePosixPath
from typing import NamedTuple

from corpus_tools.build.settings import Preset, Reading
from corpus_tools.build.sources import Drop, Source, read_source
from corpus_tools.build.uploads import DISC, Candidates, label
from corpus_tools.subtitles.reading import read_subtitles
from corpus_tools.subtitles.records import Sentence, Subtitles, UnusableFile
from corpus_tools.subtitles.sentences import clean_sentences

FU_SECONDS = (0.5 * 3600, 3 * 3600)
NUMBER = re.compile(r"\d+(?:[.,:]\d+)*")


class Track(NamedTuple):
    """The speech of one file."""

    source: str
    year: int | None
    genre: str | None
    english: bool
    sentences: list[Sentence]


class Film(NamedTuple):
    id: str
    identified: bool  # the id came from its path, not from its content
    tracks: list[Track]  # one for each disc; none if no upload was usable
    drops: list[Drop]


def extract_film(candidates: Candidates, reading: Reading) -> Film:
    tracks: list[Track] = []
    drops: list[Drop] = []
    waiting = list(candidates.uploads)
    while waiting and not tracks:
        discs = _read(waiting.pop(0), reading, drops)
        discs = _with_other_discs(discs, waiting, reading) if len(discs) == 1 else discs
        for source, subtitles in _of_allowed_length(discs, reading, drops):
            try:
                tracks.append(_track(source, subtitles, reading))
            except UnusableFile as error:
                drops.append(Drop(source.name, error.reason, error.detail))
    drops += [Drop(disc.name, "duplicate", tracks[0].source) for discs in waiting for disc in discs]
    return Film(candidates.film or _id_by_content(tracks), bool(candidates.film), tracks, drops)


Disc = tuple[Source, Subtitles]


def read_file(source: Source, encoding: str | None = None) -> Subtitles:
    return read_subtitles(read_source(source), source.suffix, encoding)


def _read(upload: list[Source], reading: Reading, drops: list[Drop]) -> list[Disc]:
    discs = []
    for source in upload:
        try:
            discs.append((source, read_file(source, reading.encoding)))
        except UnusableFile as error:
            drops.append(Drop(source.name, error.reason, error.detail))
    return discs


def _with_other_discs(
    discs: list[Disc], waiting: list[list[Source]], reading: Reading
) -> list[Disc]:
    """Since 2016, only <meta> tells a disc; the discs of one upload have neighbouring ids."""
    first, subtitles = discs[0]
    number, total = subtitles.disc
    found = {number: discs[0]}
    if total > 1 and waiting:
        own_id = int(label(first).upload)
        for upload in sorted(waiting, key=lambda other: abs(int(label(other[0]).upload) - own_id)):
            with suppress(UnusableFile):
                other = read_file(upload[0], reading.encoding)
                if other.disc[1] == total and other.disc[0] not in found:
                    found[other.disc[0]] = (upload[0], other)
                    waiting.remove(upload)
            if len(found) == total:
                break
    return [found[number] for number in sorted(found)]


def _of_allowed_length(discs: list[Disc], reading: Reading, drops: list[Drop]) -> list[Disc]:
    if reading.preset != Preset.FU2019:
        return discs
    seconds = sum(s.duration or max((cue.end for cue in s.cues), default=0) for _, s in discs)
    if FU_SECONDS[0] <= seconds <= FU_SECONDS[1]:
        return discs
    drops += [Drop(source.name, "length", f"{seconds / 3600:.2f} hours") for source, _ in discs]
    return []


def _track(source: Source, subtitles: Subtitles, reading: Reading) -> Track:
    sentences, english = clean_sentences(subtitles.cues)
    if not sentences:
        raise UnusableFile("no speech")
    if not (english or reading.other_languages):
        raise UnusableFile("not English", "--other-languages mines it by timing")
    if reading.preset == Preset.FU2019:
        sentences = [s._replace(text=NUMBER.sub("<NUM>", s.text)) for s in sentences]
    path = label(source)
    return Track(
        source.name, subtitles.year or path.year, subtitles.genre or path.genre, english, sentences
    )


def _id_by_content(tracks: list[Track]) -> str:
    """The file's name and a checksum: names such as `1.srt` repeat, and folders move."""
    if not tracks:
        return ""
    name = PurePosixPath(DISC.sub("", tracks[0].source).removesuffix(".gz")).stem
    text = "".join([sentence.text for sentence in tracks[0].sentences])
    return f"{name}-{zlib.crc32(text.encode()):08x}"
