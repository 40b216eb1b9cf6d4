import json
from dataclasses import replace

import pytest

from corpus_tools.segmentation.cornell import read_cornell
from corpus_tools.segmentation.documents import split_films
from corpus_tools.segmentation.embeddings import train_embeddings
from corpus_tools.segmentation.evaluation import load_benchmark, read_documents
from corpus_tools.segmentation.learned.segmenter import SegmenterModel
from corpus_tools.segmentation.options import Protocol


@pytest.fixture(scope="module")
def vectors(cornell, tmp_path_factory):
    path = tmp_path_factory.mktemp("vectors") / "vectors.safetensors"
    train_embeddings([film.texts for film in read_documents(cornell)], dimensions=16).save(path)
    return path


@pytest.fixture
def scenes(tmp_path):
    """Four scenes of three lines, parted by silence. One subtitle is not in the script."""
    names = [first + second for first in "bcd" for second in "aeio"]
    texts = [f"{name.title()} saw {name}x near {name}z." for name in names]
    rows = [f"{at // 3}\t{'AB'[at % 2]}\t1\t{text}" for at, text in enumerate(texts)]
    cues, clock = [], 0
    for text in [texts[0], "Nobody ever wrote this down.", *texts[1:]]:
        clock += 10 * (text in texts[3::3])
        start, clock = clock, clock + (2 if text in texts else 8)
        times = (f"00:{second // 60:02}:{second % 60:02},000" for second in (start, clock))
        cues.append(f"{len(cues) + 1}\n{' --> '.join(times)}\n{text}\n")
    for folder in ("scripts", "subtitles"):
        (tmp_path / folder).mkdir()
    (tmp_path / "scripts/play.tsv").write_text("\n".join(["scene\tspeaker\tspoken\ttext", *rows]))
    (tmp_path / "subtitles/play.srt").write_text("\n".join(cues))
    return tmp_path


@pytest.mark.parametrize("protocol", Protocol)
def test_texttiling_beats_chance_where_topics_share_no_word(run, cornell, protocol):
    scores = json.loads(run("evaluate", "segmentation", cornell, "--protocol", protocol, "--json"))
    assert scores["texttiling"]["pk"] < scores["random"]["pk"]
    assert "always-2" in scores
    assert ("learned" in scores) == (protocol != "legacy")


def test_the_model_is_never_scored_on_a_film_that_it_learnt_from(cornell):
    others, held_out = split_films(read_cornell(cornell))
    titles, model = [film.title for film in held_out], SegmenterModel.load()
    benchmark = load_benchmark(cornell, Protocol.STANDARD, replace(model, titles=titles[:1]))
    assert [document.title for document in benchmark.documents] == titles[1:]
    assert len(benchmark.unlabelled) == len(others)
    assert load_benchmark(cornell, Protocol.STANDARD, replace(model, titles=titles)).model is None


def test_scenes_bring_the_timed_rules(run, scenes, vectors):
    arguments = "--protocol", "standard", "--embeddings", vectors, "--json"
    scores = json.loads(run("evaluate", "segmentation", scenes, *arguments))
    assert scores["gap"] == scores["always-3"] == {"pk": 0, "windowdiff": 0, "f1": 1}
    assert scores["question"] == scores["never"]


def test_only_the_test_set_of_a_topics_file_is_scored(tmp_path, run, vectors):
    record = {"utterances": ["boat"] * 12, "segments": [4, 4, 4], "set": "test"}
    path = tmp_path / "topics.json"
    path.write_text(json.dumps([record, record | {"segments": [5, 7], "set": "train"}]))
    rows = map(
        str.split, run("evaluate", "segmentation", path, "--embeddings", vectors).splitlines()
    )
    assert ["always-4", "1.000", "0.000", "0.000", "1"] in rows


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("{", "expected a JSON list"),
        ('[{"utterances": ["a"], "segments": [2]}]', "dialogue 1"),
        ("[]", "nothing to score"),
    ],
)
def test_a_bad_topics_file_is_named(tmp_path, run, vectors, content, cause):
    path = tmp_path / "topics.json"
    path.write_text(content)
    assert cause in run("evaluate", "segmentation", path, "--embeddings", vectors, status=1)


def test_a_wrong_folder_is_named(tmp_path, run):
    assert "movie_lines.txt" in run("evaluate", "segmentation", tmp_path, status=1)
    assert "does not exist" in run("evaluate", "segmentation", tmp_path / "none", status=1)


def test_the_plot_shows_the_passage_as_text_and_overwrites_nothing(tmp_path, run, vectors):
    path, out = tmp_path / "topics.json", tmp_path / "depth.svg"
    texts = ["boat sail", r"sail for $\oops or $5", "oven bread", "bread crust", "judge"]
    path.write_text(json.dumps([{"utterances": texts, "segments": [2, 2, 1]}]))
    command = "boundaries", "plot", path, "--embeddings", vectors, "--out", out, "--turns", 4
    assert "past the end" in run(*command, "--start", 5, status=1)
    assert "neither a title" in run(*command, "--document", 1, status=1)
    run(*command)
    picture = out.read_text(encoding="utf-8")
    assert all(text in picture for text in [*texts[:4], "True cut", "Predicted cut"])
    assert "judge" not in picture
    assert "exists already" in run(*command, status=1)
