import asyncio
import sys
import time
from types import SimpleNamespace

import pytest

from subtext_bot import Message, Plugin, PluginSettings, Reply, SubtextError, Turn, admission
from subtext_bot.pipeline import Pipeline
from subtext_bot.settings import Settings
from subtext_bot.testing import Conversation
from tests.adapters.bots import WatchedPipeline
from tests.bot.probe import Probe
from tests.bot.support import until


def message(text, chat="1", user="1", platform="discord", **more):
    return Message(text, platform, chat, user, **more)


def pipeline_of(*replies, **limits):
    """Each function becomes the `reply` of a plugin."""
    plugins = {
        reply.__name__: type("Made", (Plugin,), {"reply": staticmethod(reply)})(PluginSettings())
        for reply in replies
    }
    return Pipeline(Settings(limits=limits), plugins)


async def fine(message, context):
    return Reply("fine")


async def raises(message, context):
    raise KeyError(message.text)


async def exits(message, context):
    sys.exit(message.text)


async def returns_text(message, context):
    return message.text


async def raises_in_its_thread(message, context):
    await context.offload(lambda _: next(iter(())))


async def ignores_cancellation(message, context):
    try:
        await asyncio.Event().wait()
    except asyncio.CancelledError:
        await asyncio.Event().wait()


@pytest.mark.parametrize(
    "faulty", [raises, exits, returns_text, raises_in_its_thread, ignores_cancellation]
)
async def test_a_fault_is_logged_without_the_text_and_the_next_plugin_answers(faulty, caplog):
    async with pipeline_of(faulty, fine, deadline_seconds=0.2) as pipeline:
        assert (await pipeline.handle(message("my secret"))).text == "fine"
    [family] = pipeline.metrics.faults.collect()
    assert (family.samples[0].labels["plugin"], family.samples[0].value) == (faulty.__name__, 1)
    assert faulty.__name__ in caplog.text
    assert "secret" not in caplog.text


async def test_a_job_sees_how_many_wait_behind_it_and_a_burst_of_twenty_fits(gate):
    seen = []
    async with WatchedPipeline() as pipeline:
        first = asyncio.create_task(pipeline.handle(message(gate.text)))
        await gate.reached()
        worker = pipeline.workers["probe"]
        burst = asyncio.gather(*(worker.run(seen.append, time.monotonic() + 60) for _ in range(20)))
        await until(lambda: worker.waiting == 20)
        gate.open()
        await asyncio.gather(first, burst)
    assert seen == list(range(19, -1, -1))


async def test_a_message_that_waits_too_long_for_the_worker_is_shed(gate):
    async with WatchedPipeline(limits={"deadline_seconds": 1}) as pipeline:
        first = asyncio.create_task(pipeline.handle(message(gate.text)))
        await gate.reached()
        assert (await first).outcome == "failed"
        assert (await pipeline.handle(message(gate.text))).outcome == "shed"
        gate.open()
        await until(lambda: not pipeline.workers["probe"].busy_seconds)
        assert (await pipeline.handle(message(gate.text))).text == "released"


async def test_a_message_that_goes_stale_in_the_queue_is_dropped(gate, monkeypatch):
    async with WatchedPipeline() as pipeline:
        both = asyncio.gather(pipeline.handle(message(gate.text)), pipeline.handle(message("late")))
        await gate.reached()
        monkeypatch.setattr(admission, "time", SimpleNamespace(time=lambda: time.time() + 600))
        gate.open()
        assert [result.outcome for result in await both] == ["answered", "stale"]


async def test_rate_limits_are_on_by_default_and_spare_commands(monkeypatch):
    async def answered(messages):
        return sum([(await pipeline.handle(each)).outcome == "answered" for each in messages])

    async with WatchedPipeline() as pipeline:
        assert await answered(message("hi", chat=str(n)) for n in range(100, 150)) == 15
        assert await answered(message("hi", user=str(n)) for n in range(100, 150)) == 40
        assert await answered([message("/forget")]) == 1
        later = SimpleNamespace(time=time.time, monotonic=lambda: time.monotonic() + 61)
        monkeypatch.setattr(admission, "time", later)
        assert await answered([message("hi")]) == 1


async def test_the_same_ids_on_another_platform_are_another_conversation():
    async with WatchedPipeline() as pipeline:
        await pipeline.handle(message("secret", id="1"))
        assert (
            await pipeline.handle(message("history", platform="telegram", id="1"))
        ).text == "none"


@pytest.mark.parametrize(
    ("access", "allowed"),
    [
        ({}, [True, True, True]),
        ({"servers": [5]}, [True, False, False]),
        ({"servers": ["5"], "direct_messages": True}, [True, False, True]),
        ({"servers": [5], "chats": [2]}, [False, False, False]),
        ({"direct_messages": False}, [True, True, False]),
        ({"users": [9]}, [False, False, False]),
    ],
)
async def test_allow_lists(access, allowed):
    async with WatchedPipeline(discord=access) as pipeline:
        results = [await pipeline.handle(message("hi", server=s)) for s in ("5", "6", None)]
    assert [result.outcome != "denied" for result in results] == allowed


async def test_long_messages_and_histories_are_cut_before_a_plugin_sees_them():
    async def measure(message, context):
        assert message.text.startswith("first") and message.text.endswith("last")
        return Reply(f"{len(message.text)} {len(context.history)}")

    async with pipeline_of(measure) as pipeline:
        long = message(f"first {'x' * 10**6} last", history=[Turn("user", "hi")] * 999)
        assert (await pipeline.handle(long)).text == "16000 20"


async def test_two_hundred_conversations_are_answered_or_shed_and_never_cross():
    async def recall(message, context):
        heard = {turn.text for turn in context.history} | {message.text}
        return Reply(await context.offload(lambda _: "+".join(heard)))

    async with pipeline_of(recall, queue=150) as pipeline:
        chats = [str(number) for number in range(200)] * 3
        results = await asyncio.gather(*(pipeline.handle(message(c, c, c)) for c in chats))
    assert {result.outcome for result in results} == {"answered", "shed"}
    assert all(result.text in (chat, None) for chat, result in zip(chats, results, strict=True))
    shed = {"platform": "discord", "outcome": "shed"}
    counted = pipeline.metrics.registry.get_sample_value("subtext_messages_total", shed)
    assert counted == sum(result.text is None for result in results)


async def test_plugins_that_started_are_stopped_when_a_later_one_cannot():
    steps = []

    class First(Plugin):
        async def start(self, startup):
            steps.append(("start", startup.bot_name))

        async def stop(self):
            steps.append("stop")

    class Second(Plugin):
        async def start(self, startup):
            raise OSError("no\ndisk")

    with pytest.raises(SubtextError, match=r"second failed to start \(OSError: no disk\)"):
        async with Conversation(First, Second):
            pass
    assert steps == [("start", "Subtext"), "stop"]


async def test_the_kit_raises_what_a_plugin_raises():
    async with Conversation(Probe) as chat:
        with pytest.raises(ValueError, match="raise this"):
            await chat.say("raise this")


async def test_an_exempt_reply_skips_the_checks_and_may_stay_out_of_the_history():
    class Fixed(Plugin):
        async def reply(self, message, context):
            return Reply("zorp", exempt=True, remember=False) if message.text == "fixed" else None

    async with Conversation(Fixed, Probe) as chat:
        assert await chat.say("fixed") == "zorp"
        assert await chat.say("history") == "none"
