import asyncio

import pytest

from subtext_bot import SubtextError
from subtext_bot.adapters import telegram
from tests.adapters.bots import WatchedPipeline, chat_bot
from tests.adapters.fake_telegram import BOT, TOKEN
from tests.bot.support import free_port, until


@pytest.fixture
async def user():
    async with chat_bot("telegram") as user:
        yield user


async def test_groups_reach_it_by_reply_command_or_mention(user):
    own = user.server.event("earlier", addressed=False) | {"from": BOT}
    assert await user.ask("why", addressed=False, reply_to_message=own) == "heard why"
    assert await user.ask("/CHAT hello") == "heard hello"
    assert await user.ask("/shout@subtext_BOT hi") == "HI"
    assert await user.ask("🎉🎉 @subtext_bot, hello", addressed=False) == "heard 🎉🎉 hello"
    assert "/help" in await user.ask("/start", direct=True)


async def test_what_is_meant_for_others_is_ignored(user):
    event = user.server.event
    opening = event("", addressed=False, forum_topic_created={"name": "t", "icon_color": 1})
    assert await user.ignores(
        event("/help@other_bot"),
        event("/weather"),
        event("@subtext_bot_two hi", addressed=False),
        event("hi", addressed=False, thread=7, reply_to_message=opening | {"from": BOT}),
        event("hi", is_automatic_forward=True),
    )


@pytest.mark.parametrize("kind", ["edited_message", "channel_post"])
async def test_edits_and_channel_posts_get_no_reply(user, kind):
    assert await user.ignores(user.server.event("hello"), user.server.event("/help"), kind=kind)


async def test_an_update_that_cannot_be_parsed_does_not_block_the_rest(user):
    assert await user.ignores({"text": "no chat, no date"})


async def test_replies_are_plain_text_and_ping_nobody(user):
    assert await user.ask("say a_b *c <b> @someone a@b") == "a_b *c <b> @\u2060someone a@b"
    assert "parse_mode" not in user.server.sent[0].payload


async def test_an_ordinary_reply_thread_is_not_a_topic(user):
    await user.ask("one")
    assert "one" in await user.ask("history", message_thread_id=5)
    assert user.server.sent[-1].thread is None


async def test_an_anonymous_admin_moderates_and_a_channel_does_not(user):
    stand_in = {"author": 1087968824, "bot": True}
    group, channel = {"id": -11, "type": "supergroup"}, {"id": -99, "type": "channel"}
    assert "Only moderators" in await user.ask("/pause", sender_chat=channel, **stand_in)
    assert "Paused" in await user.ask("/pause", sender_chat=group, **stand_in)
    assert "erased" in await user.ask("/forget", sender_chat=group, **stand_in)
    assert await user.ask("is it still paused?") is None


@pytest.mark.parametrize("announced", [True, False])
async def test_history_bans_and_access_follow_a_group_that_migrates(announced):
    async with chat_bot("telegram", access={"servers": [-11]}) as user:
        await user.ask("/never rude", moderator=True)
        if not announced:
            user.server.migrated[-11] = -1011
        assert await user.ask("hello") == "heard hello"
        if announced:
            await user.post("", addressed=False, migrate_to_chat_id=-1011)
        assert "hello" in await user.ask("history", chat=1011)
        assert await user.ask("say rude|kind", chat=1011) == "kind"
        assert await user.ask("hello", chat=12) is None


async def test_a_webhook_port_in_use_or_a_missing_api_stops_it_with_the_fix(user):
    taken = {
        "webhook_url": "https://bot.invalid/",
        "webhook_listen": user.server.url.rpartition(":")[2],
    }
    absent = {"api_url": f"http://127.0.0.1:{free_port()}"}
    for settings, fix in ((taken, "change webhook_listen"), (absent, "check the network")):
        settings = {"api_url": user.server.url} | settings
        async with WatchedPipeline(telegram=settings) as pipeline:
            with pytest.raises(SubtextError, match=fix):
                await telegram.serve(TOKEN, pipeline, asyncio.Event())


async def test_the_webhook_refuses_a_wrong_secret():
    async with chat_bot("webhook") as user:
        assert await user.server.deliver(user.server.event("forged"), secret="guess") == 403
        assert await user.ignores()


@pytest.mark.parametrize(("fault", "logged"), [("drop", "trying again"), ("conflict", "stop one")])
async def test_polling_recovers_and_says_what_went_wrong(caplog, fault, logged):
    async with chat_bot("telegram", prepare=lambda s: s.polling_faults.append(fault)) as user:
        assert await user.ask("hello") == "heard hello"
    assert logged in caplog.text


async def test_a_token_revoked_while_running_stops_it_with_the_fix(monkeypatch):
    monkeypatch.setattr(telegram, "TOKEN_CHECK_SECONDS", 0.05)
    with pytest.raises(SubtextError, match="refused TELEGRAM_TOKEN"):
        async with chat_bot("telegram") as user:
            user.server.token = "another"
            await until(user.task.done)
