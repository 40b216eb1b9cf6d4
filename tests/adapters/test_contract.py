"""What holds behind every adapter, then what holds on every chat platform."""

import asyncio
import subprocess

import pytest

from subtext_bot import SubtextError
from tests.adapters.bots import RasaUser, TerminalUser, action_server, chat_bot, child, http_bot
from tests.bot.support import SUBTEXT, until, write_config

CHAT_PLATFORMS = ["discord", "telegram", "webhook"]
DEADLINE = 0.3


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bot")
    write_config(folder, f"[limits]\ndeadline_seconds = {DEADLINE}")
    return folder


@pytest.fixture(scope="module")
def rasa_url(folder):
    with action_server(folder) as url:
        yield url


@pytest.fixture(scope="module")
def terminal(folder):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with child([SUBTEXT, "chat"], folder, **pipes) as process:
        yield TerminalUser(process)


@pytest.fixture(params=[*CHAT_PLATFORMS, "http", "rasa", "terminal"])
async def user(request):
    limits = {"deadline_seconds": DEADLINE}
    if request.param == "rasa":
        yield RasaUser(request.getfixturevalue("rasa_url"))
    elif request.param == "terminal":
        user = request.getfixturevalue("terminal")
        await user.ask("/reset")
        yield user
    else:
        on_http = request.param == "http"
        async with (
            http_bot(limits=limits) if on_http else chat_bot(request.param, limits=limits) as user
        ):
            yield user


async def test_a_conversation_has_a_history(user):
    assert await user.ask("history") == "none"
    assert await user.ask("say Grüße {name} 🎉") == "Grüße {name} 🎉"
    assert await user.ask("history") == (
        "user: history / bot: none / user: say Grüße {name} 🎉 / bot: Grüße {name} 🎉"
    )


async def test_only_checked_text_goes_out(user):
    assert await user.ask("say zorp| |fine|also fine") == "fine"
    assert await user.ask("say zorp|more zorp") is None
    assert await user.ask("say break the check|fine") is None


async def test_the_bot_outlives_a_faulty_plugin(user):
    for text in ("raise secret", "hang", "abstain"):
        assert await user.ask(text) is None
    assert await user.ask("hello") == "heard hello"


@pytest.fixture(params=CHAT_PLATFORMS)
def platform(request):
    return request.param


def place(platform, number):
    return number if platform == "discord" else -number


async def test_commands_are_in_the_menu_and_work(platform):
    async with chat_bot(platform) as user:
        assert {"chat", "help", "forget", "never", "shout"} <= set(user.server.menu)
        assert await user.ask("/shout hey you") == "HEY YOU"
        assert await user.ask("/shout hey", direct=True) == "HEY"
        assert "/shout" in await user.ask("")


async def test_it_speaks_only_when_a_person_addresses_it(platform):
    async with chat_bot(platform) as user:
        assert await user.ignores(
            user.server.event("nice day", addressed=False),
            user.server.event("@everyone hi", addressed=False, mention_everyone=True),
            user.server.event("hello", bot=True),
        )


async def test_the_platform_decides_who_moderates(platform):
    async with chat_bot(platform) as user:
        assert "Only moderators" in await user.ask("/pause")
        assert "Paused" in await user.ask("/pause", author=2, moderator=True)
        assert await user.ask("hello") is None
        assert await user.ask("") is None
        assert await user.ask("hello", chat=12) == "heard hello"
        await user.ask("/resume", author=2, moderator=True)
        assert await user.ask("hello") == "heard hello"


async def test_no_context_crosses_between_chats(platform):
    async with chat_bot(platform) as user:
        await user.ask("my secret", direct=True, chat=1)
        assert await user.ask("history") == "none"
        assert await user.ask("history", thread=77) == "none"
        assert "my secret" in await user.ask("history", direct=True, chat=1)


async def test_allow_lists_cover_threads_and_shut_out_the_rest(platform):
    async with chat_bot(platform, access={"chats": [place(platform, 11)], "users": [1]}) as user:
        assert await user.ask("hello", thread=77) == "heard hello"
        assert user.server.sent[-1].thread == 77
        for where in (
            {"chat": 12},
            {"chat": 12, "thread": 78},
            {"author": 2},
            {"direct": True, "chat": 1},
        ):
            assert await user.ask("/help", **where) is None


async def test_slow_inference_keeps_order_and_does_not_hold_up_commands(platform, gate):
    async with chat_bot(platform) as user:
        for text in (gate.text, "second", "third"):
            await user.post(text)
        await until(lambda: 11 in user.server.typing)
        assert "/help" in await user.ask("/help")
        assert await user.ask("/shout elsewhere", chat=12) == "ELSEWHERE"
        gate.open()
        await user.pipeline.outcomes(5)
        assert user.server.texts[2:] == ["released", "heard second", "heard third"]


async def test_repeated_stale_and_flooding_messages_are_dropped(platform):
    async with chat_bot(platform, limits={"user_per_minute": 2}) as user:
        event = user.server.event("once")
        for each in (event, event, user.server.event("old", age=600)):
            await user.server.deliver(each)
        assert sorted(await user.pipeline.outcomes(3)) == ["answered", "duplicate", "stale"]
        assert await user.ask("twice") == "heard twice"
        assert await user.ask("thrice") is None
        assert user.server.texts == ["heard once", "heard twice"]


@pytest.mark.parametrize("piece", ["word ! ", "🎉", "*"])
async def test_a_long_reply_is_split_and_loses_nothing(platform, piece):
    async with chat_bot(platform) as user:
        text = await user.ask(f"repeat 4500 {piece}")
        assert len(user.server.sent) > 1
        assert "".join(text.replace("\\", "").split()) == "".join(piece.split()) * 4500


@pytest.mark.parametrize("platform", ["discord", "telegram"])
@pytest.mark.parametrize("fault", ["flood", "drop", "gateway error"])
async def test_a_reply_gets_through_a_passing_fault_once(platform, fault):
    async with chat_bot(platform) as user:
        user.server.faults.append(fault)
        assert await user.ask("hello") == "heard hello"
        assert not user.server.faults


async def test_a_refused_reply_is_counted_and_the_bot_goes_on(platform):
    async with chat_bot(platform) as user:
        user.server.faults.append("forbidden")
        assert await user.ask("hello") is None
        assert await user.ask("again") == "heard again"
        assert await user.pipeline.outcomes(2) == ["undelivered", "answered"]


async def test_stopping_finishes_the_replies_in_flight(platform, gate):
    async with chat_bot(platform) as user:
        await user.post(gate.text)
        await gate.reached()
        user.stopping.set()
        done, _ = await asyncio.wait([user.task], timeout=0.2)
        assert not done
        gate.open()
    assert user.server.texts == ["released"]


async def test_a_bad_token_stops_it_with_the_fix(platform):
    with pytest.raises(SubtextError, match=r"refused \w+_TOKEN") as caught:
        async with chat_bot(platform, token="1:wrong"):
            pass
    assert "wrong" not in str(caught.value)


@pytest.mark.parametrize("platform", ["discord", "telegram"])
async def test_a_crowd_beyond_the_platforms_send_rate_is_all_answered(platform):
    async with chat_bot(platform) as user:
        for number in range(100, 160):
            await user.post(f"{number}", direct=True, chat=number, author=number)
        assert await user.pipeline.outcomes(60) == ["answered"] * 60
        assert all(message.text == f"heard {message.chat}" for message in user.server.sent)


async def test_rasa_without_a_handover_never_leaves_the_user_unanswered(rasa_url):
    user = RasaUser(rasa_url)
    user.events = [{"event": "user", "text": "abstain"}]
    assert [r["text"] for r in await user.call()] == ["Sorry, I can't help with that."]
    user.events.append({"event": "user", "text": "abstain"})
    user.domain = {"responses": {"utter_default": [{"text": "Pardon?"}]}}
    assert [r["response"] for r in await user.call()] == ["utter_default"]
    assert [await user.ask("hi") for _ in range(5)] == ["heard hi"] * 5
