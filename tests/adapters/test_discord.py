import asyncio
from unittest.mock import AsyncMock

import discord
import pytest

from subtext_bot import SubtextError
from subtext_bot.adapters.discord import diagnose
from tests.adapters import fake_discord
from tests.adapters.bots import chat_bot
from tests.adapters.fake_discord import BOT, TOKEN, FakeDiscord
from tests.bot.support import until

EPHEMERAL = discord.MessageFlags(ephemeral=True).value


@pytest.fixture
async def user():
    async with chat_bot("discord") as user:
        yield user


async def test_replies_are_plain_text_and_ping_nobody(user):
    shown = await user.ask("repeat 1 a_b *c")
    assert shown == r"a\_b \*c"
    shown = await user.ask(r"say [a](b) **c** [d](e)\n\n - f")
    assert shown == "\\[a](b) \\*\\*c\\*\\* \\[d](e)\n\n \\- f"
    await user.server.slash("chat", message="say @everyone <@&1> <@2>")
    await user.pipeline.outcomes(3)
    assert user.server.texts[-1] == "@\u200beveryone \\<@&1> \\<@2>"
    for message in user.server.sent:
        assert message.payload["allowed_mentions"] == {"parse": []}


async def test_a_reply_to_the_bot_addresses_it_but_its_own_words_do_not(user):
    own = user.server.event("earlier", author=BOT, bot=True, addressed=False)
    quoting = {"message_reference": {"message_id": own["id"], "channel_id": "11"}, "type": 19}
    quoting |= {"referenced_message": own, "addressed": False}
    assert await user.ask("why", **quoting) == "heard why"
    assert await user.ignores(own, user.server.event("", **quoting))


async def test_a_server_that_is_not_cached_yet_is_no_direct_conversation(user):
    assert "Only moderators" in await user.ask("/pause", guild_id="999")


async def test_other_people_are_named_not_numbered(user):
    mentions = [fake_discord.user(BOT, bot=True), fake_discord.user(800000000000000002)]
    await user.ask("ask <@800000000000000002>", mentions=mentions)
    assert user.pipeline.results[-1].text == "heard ask @user800000000000000002"


async def test_a_slash_command_is_acknowledged_while_the_model_is_busy(gate):
    async with chat_bot("discord", prepare=lambda s: setattr(s, "heartbeat_ms", 100)) as user:
        token = await user.server.slash("chat", message=gate.text)
        await gate.reached()
        beats = user.server.heartbeats
        await until(
            lambda: token in user.server.acknowledged and user.server.heartbeats > beats + 1
        )
        gate.open()
        await user.pipeline.outcomes(1)
        assert user.server.texts == ["released"]


async def test_slash_commands_take_arguments_and_permissions(user):
    for count, (name, options) in enumerate(
        [("shout", {"words": "hi"}), ("pause", {}), ("pause", {"moderator": True})], 1
    ):
        await user.server.slash(name, **options)
        await user.pipeline.outcomes(count)
    await user.server.slash("chat", message="hello")
    await until(lambda: len(user.server.sent) == 4)
    assert [text.split()[0] for text in user.server.texts] == ["HI", "Only", "Paused", "I"]
    assert user.server.sent[-1].payload["flags"] & EPHEMERAL


async def test_a_slash_command_with_no_reply_is_not_left_thinking(user):
    token = await user.server.slash("chat", message="abstain")
    [notice] = await until(lambda: user.server.sent)
    assert user.server.deleted == [token]
    assert notice.payload["flags"] & EPHEMERAL


async def test_it_resumes_and_answers_what_it_missed(user):
    await user.ask("before")
    missed = user.server.event("meanwhile")
    await asyncio.gather(user.server.disconnect(), user.server.deliver(missed))
    await user.pipeline.outcomes(2)
    assert user.server.texts == ["heard before", "heard meanwhile"]
    assert (user.server.resumes, len(user.server.identified)) == (1, 1)


async def test_it_answers_without_quoting_where_it_may_not_read_history(user):
    user.server.faults.append("no history")
    assert await user.ask("hello") == "heard hello"
    assert "message_reference" not in user.server.sent[0].payload


async def test_it_opens_as_many_shards_as_discord_asks_for(monkeypatch):
    monkeypatch.setattr(discord.Client, "before_identify_hook", AsyncMock())  # A 5 s wait.
    async with chat_bot("discord", prepare=lambda server: setattr(server, "shards", 2)) as user:
        await until(lambda: len(user.server.identified) == 2)
        assert sorted(user.server.identified) == [[0, 2], [1, 2]]
        assert await user.ask("hello") == "heard hello"


async def test_a_token_reset_while_running_stops_it_with_the_fix():
    with pytest.raises(SubtextError, match="refused DISCORD_TOKEN"):
        async with chat_bot("discord") as user:
            await user.server.disconnect(4004)
            await user.task


async def test_the_diagnosis_gives_the_invite_link():
    async with FakeDiscord():
        [finding] = await diagnose(TOKEN)
        assert f"oauth2/authorize?client_id={BOT}&scope=bot+applications.commands" in finding.text
        with pytest.raises(SubtextError, match="Developer Portal"):
            await diagnose("wrong")
