import pytest

from corpus_tools.errors import InputError
from corpus_tools.segmentation.cornell import read_cornell
from corpus_tools.segmentation.documents import is_short, split_films

TITLES = [["m0", "café noir", "1989/I", 6.1, 20, ["drama"]], ["m1", "unused", 1990, 5, 2, []]]
CONVERSATIONS = [
    ["u0", "u2", "m0", ["L13", "L14"]],
    ["u0", "u1", "m0", ["L11", "L12"]],
    ["u0", "u1", "m0", ["L9", "L10"]],
    ["u0", "u2", "m0", ["L20", "L21"]],
]
LINES = [
    [f"L{number}", "u", "m0", speaker, text]
    for number, speaker, text in [
        (21, "CY", "Fine."),
        (20, "ANN", "Later, then."),
        (14, "CY", ""),
        (13, "ANN", "And you?"),
        (12, "BOB", "I <u>did</u>."),
        (11, "ANN", "Wait\x85 who did?"),
        (10, "BOB", "At the café."),
        (9, "ANN", "Where is Renée?"),
    ]
]


@pytest.mark.parametrize(
    ("encoding", "newline"),
    [("iso-8859-1", "\n"), ("utf-8", "\n"), ("utf-8-sig", "\r\n\r\n"), ("utf-16", "\r")],
)
def test_official_and_resaved_copies_read_alike(tmp_path, write_cornell, encoding, newline):
    write_cornell(tmp_path, TITLES, CONVERSATIONS, LINES, encoding=encoding, newline=newline)
    [film] = read_cornell(tmp_path)
    assert (film.title, film.lines[1].speaker) == ("café noir", "BOB")
    assert [[line.text for line in dialogue] for dialogue in film.dialogues] == [
        ["Where is Renée?", "At the café.", "Wait\x85 who did?", "I did."],
        ["And you?", ""],
        ["Later, then.", "Fine."],
    ]


@pytest.mark.parametrize(
    ("lines", "cause"),
    [(LINES[1:], "lacks the lines"), ([["L1", "u"]], "line 1"), ([["x", *"abcd"]], "line id")],
)
def test_damaged_files_are_named(tmp_path, write_cornell, lines, cause):
    with pytest.raises(InputError, match=cause):
        read_cornell(write_cornell(tmp_path, TITLES, CONVERSATIONS, lines))


def test_fu_counts_the_parts_of_contractions():
    assert is_short(["I don't, you know.", "We're gonna go now."])
    assert not is_short(["I do not, you know.", "We will go now."])
    assert not is_short(["one two three four five six"] * 11)


def test_the_held_out_films_do_not_depend_on_order(cornell):
    films = read_cornell(cornell)
    others, held_out = split_films(films)
    assert (len(others), len(held_out)) == (10, 2)
    assert split_films(films[::-1]) == (others[::-1], held_out[::-1])
