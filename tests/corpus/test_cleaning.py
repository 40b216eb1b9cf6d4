import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corpus_tools.subtitles.records import Cue
from corpus_tools.subtitles.sentences import clean_sentences
from tests.corpus.films import screens


def cleaned(*texts):
    sentences = clean_sentences([Cue(*cue) for cue in screens(*texts)]).sentences
    return ["- " * sentence.dash + sentence.text for sentence in sentences]


@pytest.mark.parametrize(
    ("shown", "written"),
    [
        ("How Iong ?", "How long?"),
        ("l' m here", "I'm here"),
        ("They' re gone , Rob .", "They're gone, Rob."),
        ("He 'll say you do n't , and I can 't .", "He'll say you don't, and I can't."),
        (
            "WeIl , you' II stiII caII the FBl , lsabella .",
            "Well, you'll still call the FBI, Isabella.",
        ),
        ("lf it' il heIp , AII right .", "If it'll help, All right."),
        ("PIease , i Iove some ofyou .", "Please, I love some of you."),
        ("It' s 2 : 00 a. m. and $ 1 , 400 is 35 % .", "It's 2:00 a.m. and $1,400 is 35%."),
        (
            "You' re kiddin ' me , ' cause ma' am said so .",
            "You're kiddin' me, 'cause ma'am said so.",
        ),
        ('He said " go home " to a half- wit .', 'He said "go home" to a half-wit.'),
        ("Tom &amp; Jerry don’t…", "Tom & Jerry don't..."),
        ("I said: come at 10:30.", "I said: come at 10:30."),
    ],
)
def test_text_reads_as_people_write_it(shown, written):
    assert cleaned(shown) == [written]


@pytest.mark.parametrize(
    "text",
    [
        "Take 100, 200, 300 or more.",
        "I was- well, both pre- and post-war.",
        "Was it translated by you?",
        "Ian McIntyre is ill in Iowa with Henry III.",
        "Mr. Lloyd and Dr. Al saw a llama at the U.S. border.",
        "It's the dogs' bowl, o'clock or not.",
        "Listen: I'm number #1 at 3.5 km.",
        "Zoë's café is naïve, señor.",
        "I... I don't know.",
    ],
)
def test_good_text_is_left_alone(text):
    assert cleaned(text) == [text]


@pytest.mark.parametrize(
    "noise",
    [
        "[door slams]",
        "( sighs )",
        "(a long noise that\nnever closes",
        "♪ la la ♪",
        "♪ Over the hills\nand far away",
        "# Over the hills #",
        "Subtitles by Somebody",
        "Synced & corrected by somebody",
        "www . example . org",
        "CHAPTER TWO",
        "<i></i>",
    ],
)
def test_only_speech_remains(noise):
    assert cleaned("Hello.", noise, "Goodbye.") == ["Hello.", "Goodbye."]


@pytest.mark.parametrize(
    "shown",
    [
        "- Hi.\n- Hello.",
        "-Hi. -Hello.",
        "JOHN: Hi.\nMAN #2 (on radio): Hello.",
        "John: Hi.\nMrs. Smith: Hello.",
        "{\\an8}<i>- Hi.</i>\n<font color='red'>– [coughs] Hello.</font>",
    ],
)
def test_dashes_and_names_mark_speakers(shown):
    assert cleaned(shown) == ["- Hi.", "- Hello."]


@pytest.mark.parametrize(
    ("shown", "written"),
    [
        (["I think...", "...we should go."], ["I think we should go."]),
        (["When you left,", "I cried", "for a week."], ["When you left, I cried for a week."]),
        (["It was late...", "...but we went."], ["It was late, but we went."]),
        (["I think...", "- ...we should go.\n- No."], ["I think we should go.", "- No."]),
        (["Stop. Who's there?", "Me."], ["Stop.", "Who's there?", "Me."]),
    ],
)
def test_sentences_do_not_follow_screens(shown, written):
    assert cleaned(*shown) == written


PIECES = st.sampled_from(
    [*"\n\n  ..,?!-'\"()[]<>{}♪#&:;/*|\0\x01\x0bİé1lI", "...", "the ", "Hi", "&#10;"]
)


@settings(max_examples=300, deadline=None, derandomize=True)
@given(st.lists(st.lists(PIECES, max_size=14).map("".join), max_size=4))
def test_any_text_gives_tidy_sentences(texts):
    for text in cleaned(*texts):
        assert text == " ".join(text.split())
        assert text.isprintable()
        assert any(character.isalnum() for character in text)
        assert not set(text) & set("()[]{}<>♪")


def test_closed_captions_mark_speakers_with_chevrons():
    assert cleaned(">> Hi.\n>> Hello. >>Who is it?") == ["- Hi.", "- Hello.", "- Who is it?"]
