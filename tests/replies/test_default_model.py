"""The shipped default model. The first run downloads its base from Hugging Face."""

import asyncio
import math
from types import SimpleNamespace

import pytest

from subtext_bot.worker import OverloadedError
from subtext_models import catalog
from subtext_models.bundle import SHIPPED
from subtext_models.hardware import Hardware
from subtext_plugins.respond.responder import Responder
from subtext_plugins.respond.rush import STARTED_AT_ONCE, Rush
from subtext_plugins.respond.settings import Decoding
from tests.replies.test_respond import bot, valence


async def test_news_is_met_with_the_right_feeling():
    async with bot("default", seed=0) as chat:
        for text, sign in [("my dog died", -1), ("I got the job!", 1), ("I am not happy", -1)]:
            assert sign * valence(await chat.say(text, chat=text)) > 0


async def test_a_burst_gives_each_chat_the_reply_that_a_narrow_beam_gives_it_alone():
    texts = [f"I lost my {thing}" for thing in ("keys", "job", "cat", "voice", "bet", "way")] * 2
    async with bot("default", seed=0, beam_width=8) as chat:
        alone = [await chat.say(text, chat=text) for text in texts[:6]]
    async with bot("default", seed=0, threads=2) as chat:
        burst = await asyncio.gather(*(chat.say(t, chat=str(n)) for n, t in enumerate(texts)))
    # The first four may start with a wider beam, while the others are still arriving.
    assert burst[4:] == (alone * 2)[4:]
    assert len(set(alone)) == 6 and all(burst)


async def test_a_reply_begun_ahead_of_its_turn_is_not_shed():
    rush, first_done = Rush(Responder(catalog.load("default", Hardware("cpu", 2)))), asyncio.Event()

    async def run(job):
        await asyncio.sleep(0)  # Lets the others join the line.
        candidates = await asyncio.to_thread(job, STARTED_AT_ONCE)
        first_done.set()
        return candidates

    async def shed(job):
        await first_done.wait()
        raise OverloadedError

    contexts = [SimpleNamespace(offload=f, deadline=math.inf) for f in [run, *[shed] * 4]]
    asked = (rush.respond(["Hello."], Decoding(seed=0), context) for context in contexts)
    first, second, *_, last = await asyncio.gather(*asked, return_exceptions=True)
    assert first == second and first[0].text and isinstance(last, OverloadedError)


def test_a_long_conversation_reads_no_more_than_a_short_one():
    model, exchange = catalog.load("default"), ["How was the trip?", "Long, and very wet."]
    early, late = (model.start([*exchange * count, "hi"]).log_probs for count in (5, 100))
    assert early == pytest.approx(late, abs=1e-3)


@pytest.mark.parametrize("name", SHIPPED)
def test_a_shipped_model_is_whole_and_under_twenty_megabytes(name):
    assert sum(path.stat().st_size for path in catalog.locate(name).folder.iterdir()) < 20e6
