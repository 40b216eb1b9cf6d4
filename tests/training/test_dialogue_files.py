import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corpus_tools.dialogues import Dialogue, read_dialogues
from corpus_tools.errors import InputError

TRANSCRIPT = """\
Sam: My café’s printer is dead.
Desk: Is it plugged in?
Desk: Check the cable: both ends.

Desk: Hello!
Sam: It broke at 10:30.
Desk: What broke?
"""
EXPECTED = [
    Dialogue(
        ("My café’s printer is dead.", "Is it plugged in?\nCheck the cable: both ends."), True
    ),
    Dialogue(("It broke at 10:30.", "What broke?"), True),
]


def read(tmp_path, name, text, encoding="utf-8", speaker=None):
    (tmp_path / name).write_bytes(text.encode(encoding))
    return read_dialogues(tmp_path / name, speaker)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r", "\n\n", " \r\n\r\n"])
def test_a_transcript_reads_the_same_however_it_was_saved(tmp_path, encoding, line_end):
    text = (
        TRANSCRIPT.replace("\n", line_end)
        .replace("Desk: What", "DESK :\xa0What")
        .replace("Is it", "Is\xa0it")
    )
    assert read(tmp_path, "chat.TXT", text, encoding, "desk") == EXPECTED


def test_the_bot_is_whoever_answers(tmp_path):
    found = read(tmp_path, "chat.txt", "Ann: Hi.\nZed: Yo.\n---\nAnn: Bye.\nZed: See you.\n")
    assert found == [Dialogue(("Hi.", "Yo."), True), Dialogue(("Bye.", "See you."), True)]


def test_wrapped_lines_and_labels_inside_a_turn_are_not_speakers(tmp_path):
    text = (
        "Agent: Hello.\n\nClient: It fails.\n\nAgent: Try this.\n\n\n" * 5
        + "Client: Now?\n\nAgent: Do\nthis.\nStep 1: restart."
    )
    *_, first, last = read(tmp_path, "chat.txt", text)
    assert (first.turns, last.turns) == (
        ("It fails.", "Try this."),
        ("Now?", "Do this. Step 1: restart."),
    )


def test_half_an_emoji_is_dropped(tmp_path):
    (found,) = read(tmp_path, "a.jsonl", r'{"turns": [{"text": "hi\ud83d"}, {"text": "yo"}]}')
    assert found.turns == ("hi", "yo")


def test_in_a_crowd_every_turn_is_a_reply(tmp_path):
    (found,) = read(tmp_path, "chat.txt", "A: one\nB: two\nand more\nC: three\n")
    assert found.turns == ("one", "two and more", "three") and list(found.replies()) == [1, 2]


def test_openai_messages_teach_only_the_assistant(tmp_path):
    messages = [
        {"role": "system", "content": "Be nice."},
        {"role": "user", "content": [{"type": "text", "text": "Hi"}]},
        {"role": "assistant", "content": "Hello."},
        {"role": "user", "content": "Bye"},
    ]
    (found,) = read(tmp_path, "chat.jsonl", f"\n{json.dumps({'messages': messages})}\r\n\r\n")
    assert found.turns == ("Hi", "Hello.", "Bye") and list(found.replies()) == [1]


@pytest.mark.parametrize(
    ("name", "text", "problem"),
    [
        ("a.jsonl", '{"turns": []}\n{"turns": [', "line 2: not JSON"),
        ("a.jsonl", '{"text": "hi"}', "line 1: expected"),
        ("a.jsonl", '{"turns": [{"text": 3}]}', "line 1: expected"),
        ("a.txt", "\nonce upon a time", "line 2: a dialogue must start"),
    ],
)
def test_a_bad_file_names_its_line(tmp_path, name, text, problem):
    with pytest.raises(InputError, match=problem):
        read(tmp_path, name, text)


turn = st.text(st.characters(codec="utf-8"), min_size=1).map(str.strip).filter(bool)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.lists(turn, min_size=2, max_size=4), min_size=1, max_size=3))
def test_any_text_survives_jsonl(tmp_path_factory, dialogues):
    records = [{"turns": [{"text": text} for text in turns]} for turns in dialogues]
    text = "\n".join(json.dumps(record, ensure_ascii=False) for record in records)
    found = read(tmp_path_factory.mktemp("any"), "a.jsonl", text)
    assert [list(dialogue.turns) for dialogue in found] == dialogues


def test_a_bot_that_seldom_speaks_is_still_a_speaker(tmp_path):
    text = "Ann: One.\nZed: Two.\n\n" * 10 + "Ann: Help.\nBot: Here.\n"
    assert read(tmp_path, "chat.txt", text) == [Dialogue(("Help.", "Here."), True)]


def test_a_rare_speakers_lines_are_not_learnt_as_the_bots(tmp_path):
    rare = "Sam: hi\nAgent: hello\nSam: my card is 4111\nAgent: ok\n"
    *_, last = read(tmp_path, "chat.txt", "Customer: One.\nAgent: Two.\n\n" * 20 + rare)
    assert last.turns == ("hi", "hello", "my card is 4111", "ok")


def test_a_heading_and_unanswered_lines_change_neither_voice_nor_dialogues(tmp_path):
    text = "Date: 2024-05-01\n\n" + "Ann: One.\nZed: Two.\n\n" * 20 + "Ann: Hello?\n\n" * 3
    assert read(tmp_path, "chat.txt", text) == [Dialogue(("One.", "Two."), True)] * 20


def write_corpus(folder, sizes):
    for split, size in sizes.items():
        (folder / split).mkdir(parents=True)
        records = [{"turns": [{"text": split}, {"text": str(n)}]} for n in range(size)]
        (folder / split / "0.jsonl").write_text("\n".join(map(json.dumps, records)))
    splits = {split: {"dialogues": size} for split, size in sizes.items()}
    report = {"format": "subtext-corpus", "version": 1, "splits": splits}
    (folder / "report.json").write_text(json.dumps(report))


def test_a_folder_of_corpora_keeps_their_splits_apart(tmp_path):
    for name in "ab":
        write_corpus(tmp_path / name, {"train": 2, "test": 1})
    assert [dialogue.turns[0] for dialogue in read_dialogues(tmp_path)] == ["train"] * 4


def test_a_large_corpus_is_thinned_evenly(tmp_path):
    write_corpus(tmp_path, {"train": 10})
    assert [one.turns[1] for one in read_dialogues(tmp_path, most=4)] == ["0", "3", "6", "9"]


def test_subtitles_are_sent_to_build(tmp_path):
    (tmp_path / "film.srt").write_text("1\n00:00:01,000 --> 00:00:02,000\nHello.\n")
    for path in (tmp_path, tmp_path / "film.srt"):
        with pytest.raises(InputError, match="corpus-tools build"):
            read_dialogues(path)
