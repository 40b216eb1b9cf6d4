"""`corpus-tools lexicon`, on small files with made-up ratings."""

import json
import random
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

from corpus_tools.cli import app
from corpus_tools.lexicon import load_lexicon
from subtext_models.lexicon import HEADER, Lexicon

RATINGS = Path(__file__).parents[2] / "models" / "recipes" / "lexicon" / "ratings.tsv"
SHOWN = f"{HEADER}\ncafé\t7\t3\t5\trated\nhate\t1\t9\t3\trated\n"
FORMATS = {
    "warriner": ",Word,V.Mean.Sum,V.SD.Sum,A.Mean.Sum,D.Mean.Sum\n1,café,7,2,3,5\n2,hate,1,2,9,3\n",
    "nrc 1": "café\t0.75\t0.25\t0.5\nhate\t0\t1\t0.25\n",
    "nrc 1 with header": "Word\tValence\tArousal\tDominance\nhate\t0\t1\t.25\ncafé\t.75\t.25\t.5",
    "nrc 2": "term\tvalence\tarousal\tdominance\ncafé\t0.5\t-0.5\t0\nhate\t-1\t1\t-0.5\n",
    "spreadsheet": "\nWORD;Valence;Arousal;Dominance\n;;;\nCafé;7,0;3;5\n Hate ;1;9,0;3\n",
    "ours": SHOWN,
}


def run(*arguments):
    return CliRunner().invoke(app, ["lexicon", *map(str, arguments)])


def write(path, text):
    path.write_text(text, encoding="utf-8")
    return path


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("text", FORMATS.values(), ids=FORMATS)
def test_every_format_gives_the_same_lexicon(tmp_path, text, encoding):
    (tmp_path / "ratings").write_text(text, encoding=encoding, newline="\r\n")
    assert run("show", "--lexicon", tmp_path / "ratings").stdout == SHOWN


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "holds no ratings"),
        (f"{HEADER}\n", "holds no ratings"),
        ("joy\t8\t5\t6\nsad\t2\tlow\t3\n", "line 2"),
        ("joy\t8\t5\t6\nsad\t2\n", "line 2"),
        ("joy\t8\t5\t6\n\t2\t3\t3\n", "line 2"),
        ("joy\t80\t50\t60\n", "within 1 to 9"),
        ("joy\tnan\t5\t6\n", "within 1 to 9"),
    ],
)
def test_a_bad_file_gets_a_plain_error(tmp_path, text, cause):
    result = run("show", "--lexicon", write(tmp_path / "ratings", text))
    assert result.exit_code == 1
    assert cause in result.stderr


def test_inflection_spares_stop_words_and_rated_forms(tmp_path):
    rows = "doe\t6\t3\t5\nhate\t2\t6\t4\nbore\t3\t2\t4\nbored\t2\t2\t3\nbe\t6\t4\t6\n"
    lexicon = load_lexicon(write(tmp_path / "ratings", rows))
    found = [lexicon.rating(word) for word in ("hating", "bored", "does", "was")]
    assert found == [(2, 6, 4), (2, 2, 3), None, None]


def test_build_gives_synonyms_the_mean_of_their_rated_group(tmp_path):
    for part in ("noun", "verb", "adv"):
        write(tmp_path / f"data.{part}", "  1 A licence line.\n")
    senses = ["04 glad 0 sunny(p) 0 up 0 Felix 0", "03 glad 0 happy 0 over_the_moon 0"]
    write(tmp_path / "data.adj", "".join(f"00000001 00 a {s} 000 | a gloss\n" for s in senses))
    ratings = write(tmp_path / "ratings", "glad\t7\t4\t6\nhappy\t9\t6\t7\n")
    run("build", "--lexicon", ratings, "--wordnet", tmp_path, "--out", tmp_path / "out")
    built = Lexicon.load(tmp_path / "out")
    assert [entry.word for entry in built.entries() if entry.origin == "synonym"] == ["sunny"]
    assert built.rating("sunny") == built.rating("sunnier") == (8, 5, 6.5)


def test_build_keeps_its_input_and_names_a_missing_wordnet(tmp_path):
    ratings = write(tmp_path / "ratings", SHOWN)
    assert "would overwrite" in run("build", "--lexicon", ratings, "--out", ratings).stderr
    assert "would overwrite" in run("build", "--out", ratings).stderr
    result = run("build", "--lexicon", ratings, "--wordnet", tmp_path, "--out", tmp_path / "out")
    assert "wordnet-base" in result.stderr


def test_compare_gives_pearsons_r_over_shared_words(tmp_path):
    draw = random.Random(0).randint
    ours, theirs = np.array([[[draw(1, 9) for _ in "vad"] for _ in range(30)] for _ in range(2)])
    for name, table in (("ours", ours), ("theirs", theirs[:20])):
        write(tmp_path / name, "".join(f"w{i},{v},{a},{d}\n" for i, (v, a, d) in enumerate(table)))
    result = run("compare", tmp_path / "theirs", "--lexicon", tmp_path / "ours", "--json")
    expected = [np.corrcoef(ours[:20, axis], theirs[:20, axis])[0, 1] for axis in range(3)]
    assert list(json.loads(result.stdout)["rated"].values()) == pytest.approx([20, *expected])


def test_the_shipped_lexicon_holds_the_recipes_ratings():
    rows = [line.split("\t") for line in run("show").stdout.splitlines()[1:]]
    source = [line.split("\t") for line in RATINGS.read_text(encoding="utf-8").splitlines()[1:]]
    rated = {word: list(map(float, vad)) for word, *vad, origin in rows if origin == "rated"}
    assert rated == {word: list(map(float, vad)) for word, *vad in source}
    assert {row[-1] for row in rows} == {"rated", "synonym"}
