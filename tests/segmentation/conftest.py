import random

import pytest
from typer.testing import CliRunner

from corpus_tools.cli import app

TOPICS = [
    ["boat", "sail", "harbour", "anchor", "tide", "captain", "deck", "storm"],
    ["oven", "bread", "flour", "butter", "dough", "baker", "crust", "yeast"],
    ["judge", "trial", "jury", "witness", "verdict", "lawyer", "appeal", "oath"],
    ["fever", "nurse", "ward", "tablet", "surgeon", "pulse", "bandage", "clinic"],
]


def made_up_film(rng):
    """Each conversation keeps to one topic, and its first line greets."""
    for number in range(24):
        words = TOPICS[number % len(TOPICS)]
        lines = [" ".join(rng.choices(words, k=7)) + "." for _ in range(rng.randint(2, 6))]
        yield ["Hello, " + lines[0], *lines[1:]]


def write_rows(path, rows, encoding="iso-8859-1", newline="\n"):
    text = "".join(" +++$+++ ".join(map(str, row)) + newline for row in rows)
    path.write_bytes(text.encode(encoding))


@pytest.fixture(scope="session")
def write_cornell():
    def write(folder, titles, conversations, lines, **saved_as):
        write_rows(folder / "movie_titles_metadata.txt", titles, **saved_as)
        write_rows(folder / "movie_conversations.txt", conversations, **saved_as)
        write_rows(folder / "movie_lines.txt", lines, **saved_as)
        return folder

    return write


@pytest.fixture(scope="session")
def cornell(tmp_path_factory, write_cornell):
    rng, titles, conversations, lines = random.Random(0), [], [], []
    number = 0
    for film in range(12):
        titles.append([f"m{film}", f"made up {film}", 2000, 5.0, 10, []])
        for turns in made_up_film(rng):
            keys = [f"L{number + at}" for at in range(len(turns))]
            number += len(turns) + 1
            conversations.append(["u0", "u1", f"m{film}", keys])
            for at, (key, text) in enumerate(zip(keys, turns, strict=True)):
                lines.append([key, f"u{at % 2}", f"m{film}", "AB"[at % 2], text])
    return write_cornell(tmp_path_factory.mktemp("cornell"), titles, conversations, lines)


@pytest.fixture(scope="session")
def run():
    def invoke(*arguments, status=0):
        result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.stderr if status else result.stdout

    return invoke
