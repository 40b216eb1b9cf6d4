import asyncio

import pytest

from subtext_bot import Message, Plugin, Reply
from subtext_bot.testing import Conversation
from subtext_plugins.commands import Commands
from tests.adapters.bots import WatchedPipeline
from tests.bot.probe import Probe


@pytest.fixture
async def chat():
    async with Conversation(Commands, Probe) as chat:
        yield chat


async def test_help_lists_every_plugins_commands(chat):
    text = await chat.say("/HELP")
    assert "/shout [words]: Shout it back" in text
    assert "/pause: Stop answering in this chat (moderators)" in text


async def test_an_unknown_command_gets_a_hint_and_talk_with_a_slash_is_talk(chat):
    assert "/help" in await chat.say("/hlep")
    assert await chat.say("/me waves") == "heard /me waves"


async def test_a_commands_reply_is_checked_and_not_remembered(chat):
    await chat.say("/never loud", moderator=True)
    assert await chat.say("/shout loud") is None
    assert await chat.say("history") == "none"


async def test_reset_clears_only_this_chat(chat):
    await chat.say("one")
    await chat.say("two", chat="other")
    await chat.say("/reset")
    assert await chat.say("history") == "none"
    assert "two" in await chat.say("history", chat="other")


async def test_why_shows_only_rivals_that_may_be_said(chat):
    assert "not said anything" in await chat.say("/why")
    await chat.say("say zorp|good|zorp again|fair")
    assert await chat.say("/why") == "Said: good (score -0.50)\nRival: fair (score -1.50)"
    await chat.say("/never", moderator=True)
    assert await chat.say("/why") == "Rival: fair (score -1.50)"
    await chat.say("hello")
    assert await chat.say("/why") == "That reply had no rivals."


async def test_never_holds_on_one_server_whatever_the_spelling_and_can_be_undone(chat):
    await chat.say("say Go away!")
    assert "Only moderators" in await chat.say("/never")
    await chat.say("/never", moderator=True)
    await chat.say("/never 🙄", moderator=True)
    assert await chat.say("say go away.|🙄|🙂", chat="other") == "🙂"
    assert await chat.say("say Go away!", server="another") == "Go away!"
    await chat.say("/never undo", moderator=True)
    assert await chat.say("say Go away!|🙄") == "🙄"
    await chat.say("/never undo go away", moderator=True)
    assert await chat.say("say Go away!") == "Go away!"
    assert "no such ban" in await chat.say("/never undo", moderator=True)


async def test_forget_erases_one_user_everywhere():
    class Notes(Plugin):
        forgotten = None

        async def reply(self, message, context):
            if message.text == "count":
                context.store.user["count"] = context.store.user.get("count", 0) + 1
                return Reply(str(context.store.user["count"]))

        async def forget(self, platform, user):
            Notes.forgotten = (platform, user)

    async with Conversation(Commands, Notes, Probe) as chat:
        for user in ("ann", "bob"):
            await chat.say(f"I am {user}", user=user, chat="other")
            await chat.say("count", user=user)
        await chat.say("/forget", user="ann")
        assert await chat.say("history", chat="other") == "user: I am bob / bot: heard I am bob"
        assert [await chat.say("count", user=user) for user in ("ann", "bob")] == ["1", "2"]
    assert Notes.forgotten == ("test", "ann")


async def test_forget_claims_no_success_when_a_plugin_fails_to():
    class Broken(Plugin):
        async def forget(self, platform, user):
            raise OSError

    async with Conversation(Commands, Broken) as chat:
        with pytest.raises(OSError):
            await chat.say("/forget")
        assert chat.last.text is None


@pytest.mark.parametrize(
    ("command", "chat", "sent"), [("/forget", "2", "released"), ("/pause", "1", None)]
)
async def test_forget_and_pause_catch_a_reply_in_flight(gate, command, chat, sent):
    async with WatchedPipeline() as pipeline:
        slow = Message(gate.text, "test", "1", "ann")
        in_flight = asyncio.create_task(pipeline.handle(slow))
        await gate.reached()
        await pipeline.handle(Message(command, "test", chat, "ann", moderator=True))
        gate.open()
        assert (await in_flight).text == sent
        assert pipeline.database.history(slow) == []


async def test_never_bans_the_reply_that_was_seen_not_one_in_flight(gate):
    async with WatchedPipeline() as pipeline:

        async def say(text):
            return (await pipeline.handle(Message(text, "test", "1", "ann", moderator=True))).text

        await say("say rude")
        in_flight = asyncio.create_task(say(gate.text))
        await gate.reached()
        await say("/never")
        gate.open()
        assert [await in_flight, await say("say rude|kind")] == ["released", "kind"]


async def test_never_does_not_reach_past_a_reply_that_was_not_stored():
    class Fixed(Plugin):
        async def reply(self, message, context):
            return Reply("Fixed.", exempt=True, remember=False) if message.text == "?" else None

    async with Conversation(Commands, Fixed, Probe) as chat:
        await chat.say("hello")
        await chat.say("?")
        assert "fixed line" in await chat.say("/never", moderator=True)
        await chat.say("/reset")
        assert "not said anything" in await chat.say("/never", moderator=True)


async def test_a_plea_that_begins_with_help_is_talk(chat):
    assert await chat.say("/help me please") == "heard /help me please"
    assert "/pause" in await chat.say("/help pause")


@pytest.mark.parametrize("arguments", [(6,), ("a", "bc"), ("a", [None])])
def test_a_reply_holds_only_text(arguments):
    with pytest.raises(TypeError):
        Reply(*arguments)
