import json
import zipfile

import pytest

from tests.conftest import succeed
from tests.corpus.films import (
    contents,
    dropped,
    film,
    opus,
    records,
    report,
    save,
    save_films,
    screens,
    srt,
    turns,
)


def names(out):
    return {record["source"].rpartition("/")[2] for record in records(out)}


def test_records_name_their_film_and_run_in_order(build, tmp_path):
    member = "OpenSubtitles/en/Drama/1999/7_1_1_a_film.xml"
    with zipfile.ZipFile(tmp_path / "en.zip", "w") as archive:
        archive.writestr(member, opus(film(0)))
    found = records(build(tmp_path / "en.zip"))
    assert {(r["source"], r["film"], r["year"], r["genre"]) for r in found} == {
        (member, "7", 1999, "Drama")
    }
    starts = [turn["start"] for record in found for turn in record["turns"]]
    assert starts == sorted(starts)
    assert all(r["confidence"] == min(t["confidence"] for t in r["turns"]) > 0 for r in found)


def test_one_upload_is_kept_with_all_its_discs(build, tmp_path):
    folder = tmp_path / "in/en/Drama/1999"
    save(folder / "7_1_1_a.xml", opus(film(0)))
    save(folder / "7_2_2_a.xml", opus(film(1)))
    save(folder / "7_2_3_a.xml", opus(film(2)))
    save(folder / "7_3_4_a.xml", opus(film(3, scenes=60)) + "<broken")
    out = build(tmp_path / "in")
    assert names(out) == {"7_2_2_a.xml", "7_2_3_a.xml"}
    assert dropped(out) == {"7_1_1_a.xml": "duplicate", "7_3_4_a.xml": "malformed"}
    assert len(names(build(tmp_path / "in", "--keep-duplicates"))) == 3


def test_later_releases_name_their_discs_in_meta(build, tmp_path):
    for upload, disc, scenes in [(10, "1/2", 5), (50, "1/2", 8), (51, "2/2", 12), (90, "1/1", 9)]:
        meta = "<meta><source><genre>Comedy</genre></source>"
        meta += f"<subtitle><cds>{disc}</cds></subtitle></meta>"
        save(tmp_path / f"in/raw/en/2001/2094/{upload}.xml", opus(film(upload, scenes), None, meta))
    out = build(tmp_path / "in")
    assert names(out) == {"50.xml", "51.xml"}
    assert {(r["film"], r["year"], r["genre"]) for r in records(out)} == {("2094", 2001, "Comedy")}


def test_uploads_without_an_id_are_recognised_by_content(build, tmp_path):
    retimed = [(start + 7, end + 7, text.upper()) for start, end, text in film(0)[4:]]
    save(tmp_path / "in/a.srt", srt(retimed))
    save(tmp_path / "in/b.srt", srt(film(0)))
    save(tmp_path / "in/other.cd1.srt", srt(film(1)))
    save(tmp_path / "in/other.cd2.srt", srt(film(2)))
    out = build(tmp_path / "in")
    assert dropped(out) == {"a.srt": "duplicate"}
    assert len(names(out)) == 3
    assert report(out)["films"] == 2


def test_no_film_straddles_splits(build, tmp_path):
    for copy in "ab":
        save_films(tmp_path / "in" / copy, 24, scenes=4)
    for seed in range(24):
        save(tmp_path / f"in/c/film{seed:03}.srt", srt(film(seed, scenes=5)))
    out = build(tmp_path / "in", "--keep-duplicates")
    splits = {
        split: {
            json.loads(line)["source"][-7:]
            for line in (out / split / "00000.jsonl").read_text().splitlines()
        }
        for split in ("train", "valid", "test")
    }
    assert [len(films) for films in splits.values()] == [22, 1, 1]
    assert len(set.union(*splits.values())) == 24


def test_changed_input_replaces_the_corpus(build, tmp_path):
    out = build(save_films(tmp_path / "many", 20, scenes=3))
    notes = save(out / "notes.txt", "Mine.")
    build(save(tmp_path / "one.srt", srt(screens("- Hi.\n- Hello."))))
    assert turns(out) == [["Hi.", "Hello."]]
    assert not (out / "valid").exists()
    assert notes.read_text() == "Mine."


@pytest.mark.parametrize(
    "name", ["report.json", "README.md", "train/00000.jsonl", "test/mine.jsonl"]
)
@pytest.mark.parametrize("built_before", [False, True])
def test_out_never_overwrites_what_it_did_not_write(name, built_before, build, refusal, tmp_path):
    films, out = save_films(tmp_path / "in", 1), tmp_path / "out"
    if built_before:
        build(films)
    save(out / name, "Mine.")
    before = contents(out)
    assert "will not overwrite" in refusal("build", films, "--out", out)
    assert contents(out) == before


def test_a_failed_build_keeps_the_old_corpus(build, refusal, tmp_path):
    out = build(save_films(tmp_path / "in", 1))
    before = contents(out)
    refusal("build", save(tmp_path / "empty.srt", ""), "--out", out)
    assert contents(out) == before


def test_stages_give_the_corpus_that_build_gives(build, refusal, tmp_path):
    films = save_films(tmp_path / "in", 3)
    sentences, vectors, out = (
        tmp_path / "sentences",
        tmp_path / "w.safetensors",
        tmp_path / "staged",
    )
    succeed("extract", films, "--out", sentences)
    succeed("segment", sentences, "--out", out)
    assert contents(out) == contents(build(films))
    succeed("embed", sentences, "--out", vectors)
    succeed(
        "segment", sentences, "--out", out, "--segmenter", "texttiling", "--embeddings", vectors
    )
    assert records(out) == records(build(films, "--segmenter", "texttiling"))
    save(sentences / "report.json", json.dumps(report(sentences) | {"version": 2}))
    assert "newer release" in refusal("segment", sentences, "--out", out)


def test_fu_preset(build, tmp_path):
    save(tmp_path / "in/feature.srt", srt(film(0, scenes=40, scene_seconds=60)))
    save(tmp_path / "in/short.srt", srt(film(1)))
    out = build(tmp_path / "in", "--preset", "fu2019")
    text = " ".join(turn for dialogue in turns(out) for turn in dialogue)
    assert dropped(out) == {"short.srt": "length"}
    assert "<NUM>" in text
    assert not any(character.isdigit() for character in text)
    assert all("?" in dialogue[0] for dialogue in turns(out))
    assert not any("No. " in turn for dialogue in turns(out) for turn in dialogue)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["question"], [["Who is it?", "Me."], ["Tea?", "Yes."]]),
        (["gap"], [["Who is it?", "Me. Open up."], ["Tea?", "Yes.", "Here."]]),
        (["time"], [["Who is it?", "Me. Open up.", "Tea?", "Yes."]]),
        (["time", "--seconds", 5], [["Who is it?", "Me. Open up."], ["Tea?", "Yes."]]),
        (["consecutive"], [["Who is it?", "Me.", "Open up.", "Tea?", "Yes.", "Here."]]),
    ],
)
def test_published_rules(options, expected, build, tmp_path):
    cues = [
        (1, 2, "Who is it?"),
        (3, 4, "Me. Open up."),
        (15, 19, "- Tea?\n- Yes."),
        (22, 23, "Here."),
    ]
    assert turns(build(save(tmp_path / "a.srt", srt(cues)), "--segmenter", *options)) == expected


def test_the_page_stands_alone_and_shows_names_as_text(build, tmp_path):
    save(tmp_path / "in/<img src=x>.srt", srt(film(0)))
    save(tmp_path / "in/<script>.txt", "")
    out = build(tmp_path / "in")
    page = (out / "report.html").read_text()
    assert "&lt;img src=x&gt;.srt" in page
    assert "&lt;script&gt;.txt" in page
    assert not any(outside in page for outside in ("<img", "<script", "http"))
    assert f"<b>{len(records(out))}</b>dialogues" in page


def test_the_folder_loads_in_datasets_and_pandas(build, tmp_path, monkeypatch):
    # The variable is read once, at import, and would keep later tests offline too.
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    import datasets
    import pandas

    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    save(tmp_path / "in/z/Drama/1999/7_1_1_a.xml", opus(film(99)))
    out = build(save_films(tmp_path / "in", 20, scenes=3))
    loaded = datasets.load_dataset(str(out), cache_dir=str(tmp_path / "cache"))
    assert set(loaded) == {"train", "validation", "test"}
    assert sum(map(len, loaded.values())) == report(out)["dialogues"]
    assert {year for split in loaded.values() for year in split["year"]} == {None, 1999}
    assert len(pandas.read_json(out / "train/00000.jsonl", lines=True)) == len(loaded["train"])
