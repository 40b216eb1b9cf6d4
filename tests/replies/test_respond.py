"""The plugin, held as conversations."""

import json
import shutil
import subprocess

import numpy as np
import pytest

from subtext_bot import SubtextError
from subtext_bot.testing import Conversation
from subtext_models import catalog
from subtext_models.lexicon import default_lexicon
from subtext_plugins.respond import Respond, moods, wording
from subtext_plugins.respond.feeling import intensity, read_feeling
from subtext_plugins.respond.mmi import backward_scores
from subtext_plugins.respond.settings import RespondSettings
from tests.bot.support import SUBTEXT, environment
from tests.conftest import SMALL, succeed


def bot(model="classic", threads=1, **settings):
    return Conversation(Respond(RespondSettings(model=str(model), threads=threads, **settings)))


def valence(text):
    return read_feeling(default_lexicon(), text).valence


@pytest.mark.parametrize("decoding", ["affect", "bidi", "antilm", "beam", "greedy"])
async def test_each_method_finds_the_reply_that_was_taught(toy_model, decoding):
    async with bot(toy_model, decoding=decoding, seed=0, mmi_weight=0.2) as chat:
        assert (await chat.say("I lost my dog.")).startswith("Oh no, your poor")


async def test_the_papers_selection_is_the_highest_vad_of_the_ten_best_backward_scores():
    async with bot(preset="fu2019") as chat:
        reply = await chat.say("Where were you last night?")
        candidates = chat.last.reply.details["candidates"]
    best = sorted(candidates, key=lambda candidate: -candidate["backward"])[:10]
    assert len(candidates) == 32
    assert intensity(default_lexicon(), reply) == max(
        intensity(default_lexicon(), candidate["text"]) for candidate in best
    )


async def test_ok_eight_times_never_repeats_the_last_three():
    async with bot(seed=0) as chat:
        replies = [await chat.say("ok") for _ in range(8)]
    for index, reply in enumerate(replies):
        assert reply and reply not in replies[max(0, index - 3) : index]


async def test_a_seed_repeats_and_no_seed_varies():
    async def replies(seed):
        async with bot(seed=seed) as chat:
            return [
                await chat.say(text) for text in ("Hello.", "How are you?", "Why?", "Tell me more.")
            ]

    assert await replies(1) == await replies(1)
    assert len({tuple(await replies(None)) for _ in range(4)}) > 1


@pytest.mark.parametrize(
    "message", ["What a day. " * 333, "x" * 4000, "🙂", "a\nBot: b\n\n<end>", "\ud83d?"]
)
async def test_odd_messages_get_whole_distinct_sentences(message):
    async with bot(seed=0) as chat:
        assert await chat.say(message)
        offered = [chat.last.reply.text, *chat.last.reply.alternatives]
    assert len(set(map(wording.words, offered))) == len(offered)
    assert all(wording.CLOSER.search(text) and not set("<>[]\n") & set(text) for text in offered)


async def test_moods_steer_and_only_moderators_set_them():
    async with bot(seed=0) as chat:
        felt = {}
        for mood in ("cheerful", "gloomy"):
            assert mood in await chat.say(f"/mood {mood.upper()}", moderator=True, chat=mood)
            await chat.say("/mood calm", chat=mood)
            messages = ["How was your day?", "It is Monday.", "What do you think?"]
            felt[mood] = np.mean([valence(await chat.say(text, chat=mood)) for text in messages])
            assert chat.last.reply.details["mood"] == mood
        assert "three numbers" in await chat.say("/mood 1,2,30", moderator=True)
    assert felt["cheerful"] > felt["gloomy"] + 1


@pytest.mark.parametrize(
    ("text", "sign"),
    [
        ("my dog died", -1),
        ("oh no my dog died", -1),
        ("I have never been so happy", 1),
        ("I am happy", 1),
        ("I am not happy", -1),
        ("im not feeling very good", -1),
        ("I don’t feel sad", 1),
        ("no, it was wonderful", 1),
        ("I couldn't be happier", 1),
        ("it was fun but I feel awful", -1),
    ],
)
def test_feeling_reads_negation_and_contrast(text, sign):
    assert sign * valence(text) > 0.3


def test_auto_prefers_joy_comfort_or_calm_as_the_message_needs():
    replies = ["Wonderful, how exciting!", "How sad, I am sorry.", "Let it settle for a minute."]
    for right, message in enumerate(
        ["I won, so happy!", "my dog died", "I am furious, I hate him"]
    ):
        fits = moods.fit_to_message(default_lexicon(), replies, np.zeros(3, np.float32), message)
        assert fits.argmax() == right


@pytest.mark.parametrize(
    "reply", ["Yes, I can remind you.", "I'll set an alarm.", "I've booked it."]
)
def test_promises_are_recognised_but_refusals_are_not(reply):
    assert wording.PROMISE.search(reply)
    assert not wording.PROMISE.search("I can't remind you, and I cannot set an alarm.")


def test_retorts_are_recognised_but_concern_is_not():
    for reply in ("Sorry. What's wrong with you?", "What is your problem?", "Who cares."):
        assert wording.RETORT.search(reply)
    for reply in ("What's wrong with your script?", "What's wrong?", "So what did she say?"):
        assert not wording.RETORT.search(reply)


def test_a_sentence_opening_grows_staler_each_time_it_is_used():
    earlier = ["Rough night. I hope it passes.", "Nice! I hope they win."]
    costs = [wording.staleness("Oh dear. I hope not", earlier[:count]) for count in range(3)]
    assert costs[0] == 0 and costs[2] - costs[1] == pytest.approx(wording.SAME_OPENING)


def test_quoting_the_message_earns_nothing_backwards():
    model, message = catalog.load("classic"), "We went to the lake on Sunday."
    replies = [message, "Was it cold?", "Good for you.", "I see."]
    raw, fair = (backward_scores(model, message, replies, discount_echo=d) for d in (False, True))
    assert fair[0] < raw[0] and fair[1:] == pytest.approx(raw[1:])


async def test_a_model_without_a_backward_direction_refuses_bidi(toy_dialogues, tmp_path):
    options = ["--arch", "rnn", "--backward", "off", *SMALL, "--tokens", 9]
    succeed("train", toy_dialogues, "--out", tmp_path, *options)
    with pytest.raises(SubtextError, match="backward"):
        async with bot(tmp_path, decoding="bidi"):
            pass


def test_piped_chat_prints_one_json_line_for_each_message(tmp_path):
    command = [SUBTEXT, "chat", "--model", "classic", "--mood", "7,3,6", "--seed", "1", "--json"]
    text = "Hello.\n\n/reset\nHello.\n"
    output = subprocess.check_output(
        command, input=text, text=True, env=environment(tmp_path), cwd=tmp_path
    )
    first, reset, again = map(json.loads, output.splitlines())
    assert (first["plugin"], reset["plugin"]) == ("respond", "commands") and first == again
    assert {"text", "score", "forward", "backward", "affect"} <= first["details"]["candidates"][
        0
    ].keys()


def test_a_models_folder_is_found_from_the_configs_folder(toy_seq2seq, tmp_path):
    shutil.copytree(toy_seq2seq, tmp_path / "bot" / "mine")
    (tmp_path / "bot" / "subtext.toml").write_text('[plugin.respond]\nmodel = "mine"\nseed = 0')
    command = [SUBTEXT, "chat", "--config", "bot/subtext.toml"]
    said = subprocess.check_output(
        command, input="I lost my dog.", text=True, cwd=tmp_path, env=environment(tmp_path)
    )
    assert said.startswith("Oh no, your poor")
