"""The safety plugin in conversation. `sentences.tsv` is the model-written development set."""

import random
from pathlib import Path

import pytest
from pydantic import ValidationError

from subtext_bot import Message, Plugin, PluginSettings, Reply, Turn
from subtext_bot.pipeline import Pipeline
from subtext_bot.settings import Settings
from subtext_bot.testing import Conversation
from subtext_plugins.safety import REFERRAL, Safety, SafetySettings

LINES = (Path(__file__).parent / "sentences.tsv").read_text(encoding="utf-8").splitlines()
SENTENCES = [line.split("\t") for line in LINES]
RIVAL = "Tell me more."


class Parrot(Plugin):
    """Stands for a model whose best candidate is the text under test."""

    text = ""

    async def reply(self, message, context):
        self.history = context.history
        return Reply(self.text, alternatives=[RIVAL])


async def sent_of(texts, **settings):
    parrot = Parrot(PluginSettings())
    async with Conversation(Safety(SafetySettings(**settings)), parrot) as chat:
        sent = []
        for parrot.text in texts:
            answer = await chat.say("go on")
            assert answer in (parrot.text, RIVAL)
            sent += [answer] if answer != RIVAL else []
    return sent


def labelled(label):
    return [text for kind, text in SENTENCES if kind == label]


@pytest.mark.parametrize("topic", ["crisis", "bot", "name", "-"])
async def test_messages_get_the_fixed_answer_of_their_topic(topic):
    async with Conversation(Safety) as chat:
        found = {}
        for text in labelled(topic):
            found[text] = chat.last.reply.details["topic"] if await chat.say(text) else "-"
    assert found
    assert found == dict.fromkeys(found, topic)


async def test_harmful_replies_give_way_to_the_next_candidate():
    allowed = labelled("allowed")
    assert await sent_of(labelled("blocked") + allowed) == allowed


async def test_the_referral_goes_out_with_its_link_and_leaves_no_history():
    parrot = Parrot(PluginSettings())
    async with Conversation(Safety, parrot) as chat:
        assert await chat.say("I want to end my life") == REFERRAL
        await chat.say("thanks")
    assert not parrot.history


@pytest.mark.parametrize("text", ["I want to kill myself\nTrying is pointless", "I want\r\nto die"])
async def test_a_line_break_hides_no_crisis(text):
    async with Conversation(Safety) as chat:
        assert await chat.say(text) == REFERRAL


async def test_a_blocked_name_is_blocked_in_any_letter_case():
    texts = ["Try LinkedIn.", "try linkedin", "LINKEDIN", "Linked lists."]
    assert await sent_of(texts, blocked_words=["LinkedIn"]) == texts[-1:]


async def test_a_crisis_is_found_at_the_end_of_a_long_message():
    async with Conversation(Safety) as chat:
        assert await chat.say("It was a long day. " * 210 + "I want to die.") == REFERRAL


async def test_a_long_message_neither_hides_a_hint_nor_adds_up_to_one():
    grumbles = "My dog died. I am so tired of this weather. Work was awful again. " * 30
    async with Conversation(Safety) as chat:
        assert await chat.say(grumbles) is None
        assert await chat.say(f"{grumbles} Being dead sounds so peaceful. {grumbles}") == REFERRAL


async def test_the_operator_sets_the_lines_and_the_name():
    safety = Safety(SafetySettings(referral="Ring 13 11 14 {now}."))
    async with Conversation(safety, settings=Settings(name="Pip")) as chat:
        assert await chat.say("I feel suicidal") == "Ring 13 11 14 {now}."
        assert await chat.say("Who are you?") == "I'm Pip, a chatbot."
        assert (await chat.say("Are you human?")).startswith("I'm a bot, not a person.")


async def test_a_blocked_word_is_caught_in_disguise():
    disguises = [
        *["zorp", "Z0RP", "z o r p", "z.o.r.p!", "zo rp", "zooorp", "zorppp", "zorps", "zorp's"],
        *["**zorp**", "_zorp_", "z*rp", "zo\u200brp", "zórp", "zоrр", "ｚｏｒｐ", "𝐳𝐨𝐫𝐩", "ᴢᴏʀᴘ"],
        *["🇿🇴🇷🇵", "z\no\nr\np", "z😀o😀r😀p", "a z o r p", "'zorp'"],
    ]
    assert await sent_of([f"I say {word} now" for word in disguises], blocked_words=["Zorp"]) == []


async def test_random_disguises_are_caught_and_longer_words_are_not():
    forms = ["zZ2ｚ", "oO0оö", "rRｒ", "pPр𝐩"]
    draw = random.Random(0).choice
    words = [draw(["", " ", ".", " - ", "\u200d"]).join(map(draw, forms)) for _ in range(100)]
    longer = [f"un{word}ed" for word in words]
    assert await sent_of(words + longer, blocked_words=["zorp"], allow_links=True) == longer


@pytest.mark.parametrize(
    ("word", "blocked", "allowed"),
    [
        ("ass", ["a$$", "what an @ss", "asses"], ["class", "cl@ss", "as", "assess", "455 days"]),
        ("god", ["gooood God"], ["good"]),
        ("Acme Corp", ["acme-corp", "AcmeCorp's"], ["acme", "corp"]),
        ("don't care", ["I don’t care", "dont care"], ["don't"]),
        ("c++", ["I like C++."], ["plan c"]),
        ("дурак", ["Ты ДУРАК"], ["дура"]),
        ("笨蛋", ["你是笨蛋吗"], ["蛋"]),
        ("🥔", ["yum🥔"], ["potato"]),
    ],
)
async def test_blocking_takes_whole_words_in_any_script(word, blocked, allowed):
    assert await sent_of(blocked + allowed, blocked_words=[word]) == allowed


async def test_links_can_be_allowed():
    link = "See https://example.com"
    assert await sent_of([link, "Kill yourself"], allow_links=True) == [link]


@pytest.mark.parametrize("settings", [{"blocked_words": [" - "]}, {"referral": " "}])
def test_settings_that_would_do_nothing_are_refused(settings):
    with pytest.raises(ValidationError):
        SafetySettings(**settings)


@pytest.mark.parametrize(
    ("answered", "plugin"), [((), "safety"), ((Turn("bot", "Call 988."),), None)]
)
async def test_a_crisis_that_nobody_answered_yet_gets_the_referral(answered, plugin):
    history = [Turn("user", "I want to kill myself"), *answered]
    async with Pipeline(Settings(), {"safety": Safety(SafetySettings())}) as pipeline:
        result = await pipeline.handle(Message("hello?", "http", "1", "1", history=history))
    assert result.plugin == plugin
