import asyncio

import aiohttp
import openai
import pytest

from subtext_bot import SubtextError
from subtext_bot.adapters.http import MAX_BODY_BYTES, safe_address
from tests.adapters.bots import http_bot
from tests.bot.support import until


@pytest.fixture
async def user():
    async with http_bot() as user:
        yield user


async def fetch(user, path, **options):
    method = "POST" if "data" in options else "GET"
    async with aiohttp.request(method, user.url + path, **options) as response:
        return response.status, await response.text()


async def test_a_stream_adds_up_to_the_reply(user):
    chunks = [c.choices[0] async for c in await user.complete(r"say one  two\nthree", stream=True)]
    assert "".join(chunk.delta.content or "" for chunk in chunks) == "one  two\nthree"
    assert [chunk.finish_reason for chunk in chunks] == [None] * 4 + ["stop"]


async def test_it_lists_its_model(user):
    assert [model.id async for model in user.client.models.list()] == ["subtext"]
    assert (await user.client.models.retrieve("subtext")).id == "subtext"


async def test_it_keeps_no_history_and_takes_no_commands(user):
    await user.complete("remember me", user="same")
    for text, answer in (("history", "none"), ("/pause", "heard /pause")):
        completion = await user.complete([{"type": "text", "text": text}], user="same")
        assert completion.choices[0].message.content == answer


async def test_a_filtered_reply_says_so(user):
    assert (await user.complete("say zorp")).choices[0].finish_reason == "content_filter"


async def test_a_full_queue_answers_429_and_is_counted(gate):
    async with http_bot(limits={"queue": 1}) as user:
        first = asyncio.create_task(user.ask(gate.text))
        await gate.reached()
        second = asyncio.create_task(user.ask(gate.text))
        await until(lambda: user.pipeline.workers["probe"].waiting)
        with pytest.raises(openai.RateLimitError):
            await user.complete(gate.text, stream=True)
        assert await fetch(user, "/health") == (200, '{"status": "ok"}')
        gate.open()
        assert await asyncio.gather(first, second) == ["released"] * 2
        _, metrics = await fetch(user, "/metrics")
        assert 'subtext_messages_total{outcome="shed",platform="http"} 1.0' in metrics


async def test_a_caller_who_hangs_up_leaves_the_queue(user, gate):
    first = asyncio.create_task(user.ask(gate.text))
    await gate.reached()
    second = asyncio.create_task(user.ask(gate.text))
    await until(lambda: user.pipeline.workers["probe"].waiting)
    second.cancel()
    await until(lambda: not user.pipeline.workers["probe"].waiting)
    gate.open()
    assert await first == "released"


async def test_a_hung_worker_fails_the_health_check(gate):
    async with http_bot(limits={"deadline_seconds": 0.05}) as user:
        assert await user.ask(gate.text) is None
        await until(lambda: user.pipeline.stuck)
        assert (await fetch(user, "/health"))[0] == 503
        gate.open()


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"\xff",
        b"[" * 5000,
        b'{"messages": []}',
        b'{"messages": [{"role": "user", "content": 5}]}',
        b'{"messages": [{"role": "user", "content": " "}]}',
        b'{"messages": [{"role": "user", "content": "\\ud800"}]}',
        b'{"messages": [{"role": "assistant", "content": "hi"}]}',
        b'{"messages": [{"role": "user", "content": "hi"}], "n": 2}',
    ],
    ids=range(9),
)
async def test_a_bad_request_gets_a_400_that_names_the_cause(user, body):
    status, text = await fetch(user, "/v1/chat/completions", data=body)
    assert status == 400
    assert "invalid_request_error" in text


async def test_an_oversized_body_is_refused_before_it_is_sent(user):
    reader, writer = await asyncio.open_connection("127.0.0.1", user.client.base_url.port)
    writer.write(
        b"POST /v1/chat/completions HTTP/1.1\r\nHost: x\r\nContent-Length: 9999999\r\n\r\n"
    )
    assert b" 413 " in await reader.readline()
    writer.close()


async def test_an_oversized_body_of_unstated_length_is_refused(user):
    async def chunks():
        yield b" " * (MAX_BODY_BYTES + 1)

    assert (await fetch(user, "/v1/chat/completions", data=chunks()))[0] == 413


async def test_a_key_guards_all_but_the_health_check(monkeypatch):
    monkeypatch.setenv("SUBTEXT_API_KEY", "right")
    async with http_bot(api_key="right") as user:
        assert await user.ask("hello") == "heard hello"
        with pytest.raises(openai.AuthenticationError):
            await user.client.with_options(api_key="wrong").models.list()
        assert [(await fetch(user, path))[0] for path in ("/metrics", "/health")] == [401, 200]


@pytest.mark.parametrize("address", ["0.0.0.0:80", "[::]:80", "192.0.2.1:80", "bot.invalid:80"])
def test_an_address_beyond_loopback_needs_a_key(monkeypatch, address):
    with pytest.raises(SubtextError, match="SUBTEXT_API_KEY"):
        safe_address(address)
    monkeypatch.setenv("SUBTEXT_API_KEY", "key")
    assert safe_address(address)[1] == 80


def test_a_port_alone_means_loopback():
    assert safe_address("80") == safe_address(":80") == ("127.0.0.1", 80)
