"""Files as people have them."""

import gzip
import os
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corpus_tools.subtitles.reading import read_subtitles
from corpus_tools.subtitles.records import UnusableFile
from corpus_tools.subtitles.timestamps import clock
from tests.corpus import films
from tests.corpus.films import ass, dropped, opus, records, report, save, screens, srt, turns, vtt

CUES = [*films.film(0), (400, 402, "- Is the café open, Zoë?\n- It’s closed.")]
SRT = srt(CUES)
FORMS = {
    "film.vtt": vtt(CUES),
    "film.ass": ass(CUES),
    "old.ssa": ass(CUES).replace("Dialogue: 0,", "Dialogue: Marked=0,"),
    "v1.xml": opus(CUES),
    "v2018.xml": opus(CUES, token=r"\.\.\.|'?\w+|\S"),
    "raw.xml": opus(CUES, token=None),
    "wide.xml": opus(CUES).replace("utf-8", "utf-16").encode("utf-16"),
    "film.XML.GZ": gzip.compress(opus(CUES).encode()),
    "windows.SRT": SRT.replace("\n", "\r\n").encode("cp1252"),
    "mac.srt": SRT.replace("\n", "\r"),
    "bom.srt": SRT.encode("utf-8-sig"),
    "wide.srt": SRT.encode("utf-16"),
    "wider.srt": SRT.encode("utf-32"),
    "spaced.srt": "\n\n" + SRT.replace("\n", " \n\n"),
    "backwards.srt": srt(CUES[::-1]),
    "sloppy.srt": SRT.replace(",750", " ; 75").replace(",000 --> ", "->").replace("00:0", "0: 0"),
    "misnamed.srt": vtt(CUES),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_of_a_film_gives_the_same_dialogues(name, build, tmp_path):
    plain = build(save(tmp_path / "plain.srt", SRT), out="plain")
    other = build(save(tmp_path / name, FORMS[name]))
    assert turns(plain)[-1] == ["Is the café open, Zoë?", "It's closed."]
    assert [r["turns"] for r in records(other)] == [r["turns"] for r in records(plain)]


def test_utf_8_is_never_taken_for_windows_1252():
    [cue] = read_subtitles(srt(screens("Ωmega, µBot, ★Bot★")).encode(), ".srt").cues
    assert cue.text == "Ωmega, µBot, ★Bot★"


def test_timestamps_as_people_type_them():
    typed = ["1:02:03,5", "01:02:03.500", "01;02;03;500", "01: 02: 03, 500", "01:02:03:500"]
    assert clock(typed) == [3723.5] * 5
    assert clock(["02:03.25", "00:02:04", "nonsense"]) == [123.25, 124, 124]


@settings(deadline=None, derandomize=True)
@given(st.lists(st.integers(0, 359_999_999)))
def test_standard_timestamps_are_read_exactly(milliseconds):
    times = [count / 1000 for count in milliseconds]
    assert clock([films.stamp(time) for time in times]) == times


@settings(max_examples=200, deadline=None, derandomize=True)
@given(
    st.sampled_from([srt, vtt, ass, opus]),
    st.integers(0, 700),
    st.integers(0, 30),
    st.binary(max_size=6),
)
def test_a_damaged_file_is_read_or_refused(form, at, lost, junk):
    whole = form(CUES[:3]).encode()
    try:
        cues = read_subtitles(
            whole[:at] + junk + whole[at + lost :], ".xml" if form is opus else ".srt"
        ).cues
    except UnusableFile as error:
        assert error.reason
    else:
        assert [cue.start for cue in cues] == sorted(cue.start for cue in cues)


def test_discs_pasted_into_one_file_are_not_shuffled_together():
    first, second = films.film(1, scenes=40), films.film(2, scenes=40)
    cues = read_subtitles(srt(first + second).encode(), ".srt").cues
    assert [cue.text for cue in cues] == [text for _, _, text in first + second]


def test_webvtt_without_identifiers_keeps_a_number_that_ends_a_cue():
    text = "WEBVTT\n\n00:01.000 --> 00:02.000\nIt was in\n1984\n\n00:03.000 --> 00:04.000\nSure?\n"
    cues = read_subtitles(text.encode(), ".vtt").cues
    assert [cue.text for cue in cues] == ["It was in\n1984", "Sure?"]


def test_rolling_captions_say_each_line_once():
    lines = ["so<00:00:01.500><c> we</c>", "so we", "so we\nwent<00:00:06.000><c> home</c>"]
    cues = read_subtitles(vtt(screens(*lines)).encode(), ".vtt").cues
    assert " ".join(cue.text for cue in cues).split() == ["so", "we", "went", "home"]


def test_bad_files_are_named_and_the_rest_go_on(build, tmp_path):
    secret = save(tmp_path / "secret.txt", "Swordfish.")
    laughs = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    members = {
        "good.xml": opus(CUES),
        "ampersand.xml": "<document><s>A & B</s></document>",
        "laughs.xml": f'<!DOCTYPE d [<!ENTITY e0 "ha">{laughs}]><document><s>&e9;</s></document>',
        "leak.xml": f'<!DOCTYPE d [<!ENTITY e SYSTEM "{secret}">]><document><s>&e;</s></document>',
        "bomb.srt": b" " * 17 * 2**20,
        "bomb.srt.gz": gzip.compress(b" " * 17 * 2**20),
        "cut.xml.gz": gzip.compress(opus(CUES).encode())[:200],
        "empty.srt": "",
        "music.srt": srt(screens("♪ la la ♪")),
        "README": "A corpus.",
    }
    with zipfile.ZipFile(tmp_path / "in.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(f"films/{name}", content)
    out = build(tmp_path / "in.zip", save(tmp_path / "broken.zip", "no zip"))
    assert {record["source"] for record in records(out)} == {"films/good.xml"}
    assert dropped(out) == {
        **dict.fromkeys(["ampersand.xml", "laughs.xml", "leak.xml"], "malformed"),
        **dict.fromkeys(["bomb.srt", "bomb.srt.gz"], "too large"),
        **dict.fromkeys(["cut.xml.gz", "broken.zip"], "unreadable"),
        **dict.fromkeys(["empty.srt", "README"], "not subtitles"),
        "music.srt": "no speech",
    }
    assert report(out)["files"]["found"] == len(members) + 1


def test_a_linked_folder_is_searched_once_and_the_output_is_not(build, tmp_path):
    save(tmp_path / "elsewhere/film.srt", SRT)
    save(tmp_path / "in/out/notes.txt", "Mine.")
    (tmp_path / "in/linked").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "elsewhere/back").symlink_to(tmp_path / "in")
    out = build(tmp_path / "in", out="in/out")
    assert report(out)["files"] == {"found": 1, "kept": 1, "dropped": {}}


def test_a_folder_that_cannot_be_listed_is_named(build, tmp_path, monkeypatch):
    save(tmp_path / "in/film.srt", SRT)
    (locked := tmp_path / "in/locked").mkdir()

    def scandir(path, real=os.scandir):  # Permissions would not stop root.
        if path == str(locked):
            raise PermissionError(13, "Permission denied", path)
        return real(path)

    monkeypatch.setattr(os, "scandir", scandir)
    assert dropped(build(tmp_path / "in")) == {"locked": "unreadable"}


RUSSIAN = ["Где ты был вчера?", "Я был дома."]
FRENCH = [
    "Où est-ce qu'il a mis l'échelle hier soir?",
    "Attention: Il ne l'a jamais dit à personne ici.",
]


def test_other_languages_are_named_and_mined_on_request(build, tmp_path):
    save(tmp_path / "in/en.srt", SRT)
    save(tmp_path / "in/fr.srt", srt(screens(*FRENCH)))
    save(tmp_path / "in/ru.srt", srt(screens(*RUSSIAN)).encode("cp1251"))
    default = build(tmp_path / "in", "--encoding", "cp1251")
    assert dropped(default) == {"fr.srt": "not English", "ru.srt": "not English"}
    out = build(tmp_path / "in", "--encoding", "cp1251", "--other-languages")
    assert turns(out)[-2:] == [FRENCH, RUSSIAN]
    assert len(report(out)["kept_in_other_languages"]) == 2


def test_nothing_usable_is_a_clear_error(refusal, tmp_path):
    out = tmp_path / "out"
    french, lonely = srt(screens(*FRENCH)), srt(screens("Hello."))
    assert "does not exist" in refusal("build", tmp_path / "missing", "--out", out)
    assert "not subtitles" in refusal("build", save(tmp_path / "a.txt", "Hi."), "--out", out)
    assert "--other-languages" in refusal("build", save(tmp_path / "b.srt", french), "--out", out)
    assert "no dialogue" in refusal("build", save(tmp_path / "c.srt", lonely), "--out", out)
    assert "is unknown" in refusal("build", tmp_path, "--out", out, "--encoding", "klingon")
    assert "--segmenter time" in refusal("build", tmp_path, "--out", out, "--seconds", 3)
    assert not out.exists()
