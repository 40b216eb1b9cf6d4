"""An OpenAI-compatible API. It keeps no history, so copies can stand behind a load balancer."""

import asyncio
import hmac
import ipaddress
import json
import logging
import re
import time
import uuid
from collections.abc import Iterator
from typing import Any, Literal

from aiohttp import web
from aiohttp.typedefs import Handler
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic import BaseModel, Field, ValidationError

from subtext_bot.message import Message, Turn
from subtext_bot.pipeline import Pipeline
from subtext_bot.plugin import SubtextError
from subtext_bot.result import Outcome
from subtext_bot.settings import parse_address, secret

log = logging.getLogger(__name__)

MODEL = "subtext"
MAX_BODY_BYTES = 2**20


class Part(BaseModel):
    type: str
    text: str = ""


class ChatMessage(BaseModel):
    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: str | list[Part] | None = None

    @property
    def text(self) -> str:
        if isinstance(self.content, list):
            return "\n".join(part.text for part in self.content if part.type == "text")
        return self.content or ""


class Completion(BaseModel):
    """Sampling options, tools and the model's name are accepted and ignored."""

    messages: list[ChatMessage] = Field(min_length=1, fail_fast=True)
    stream: bool | None = False
    n: Literal[1] | None = 1
    user: str | None = None


def safe_address(address: str) -> tuple[str, int]:
    host, port = parse_address(address)
    try:
        loopback = host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        loopback = False
    if not secret("SUBTEXT_API_KEY") and not loopback:
        raise SubtextError(f"others can reach {address}: set SUBTEXT_API_KEY, or use 127.0.0.1")
    return host, port


async def serve(address: tuple[str, int], pipeline: Pipeline, stopping: asyncio.Event) -> None:
    api = _Api(pipeline)
    app = web.Application(client_max_size=MAX_BODY_BYTES, middlewares=[_guard])
    app.router.add_post("/v1/chat/completions", api.complete)
    app.router.add_get("/v1/models", api.models)
    app.router.add_get("/v1/models/{name}", api.model)
    app.router.add_get("/health", api.health)
    app.router.add_get("/metrics", api.metrics)
    # With handler_cancellation, a caller who hangs up gives up their place in the queue.
    runner = web.AppRunner(app, access_log=None, handler_cancellation=True)
    await runner.setup()
    try:
        await web.TCPSite(runner, *address).start()
        log.info("Serving HTTP on %s:%d", *runner.addresses[0][:2])
        await stopping.wait()
    except OSError as error:
        raise SubtextError(f"cannot serve HTTP ({error}): choose another address") from error
    finally:
        await runner.cleanup()


@web.middleware
async def _guard(request: web.Request, handler: Handler) -> web.StreamResponse:
    if request.path != "/health" and not _authorised(request):
        return _error(401, "Send SUBTEXT_API_KEY as a bearer token.")
    try:
        if (size := request.content_length or 0) > MAX_BODY_BYTES:
            raise web.HTTPRequestEntityTooLarge(MAX_BODY_BYTES, size)
        return await handler(request)
    except web.HTTPClientError as error:
        return _error(error.status, error.text or error.reason)


def _authorised(request: web.Request) -> bool:
    if not (key := secret("SUBTEXT_API_KEY")):
        return True
    given = request.headers.get("Authorization", "").partition(" ")[2].strip()
    return hmac.compare_digest(given.encode(errors="replace"), key.encode(errors="replace"))


def _error(status: int, message: str) -> web.Response:
    kinds = {401: "authentication_error", 429: "rate_limit_error", 500: "server_error"}
    error = {"message": message, "type": kinds.get(status, "invalid_request_error"), "code": None}
    headers = {"Retry-After": "1"} if status == 429 else None
    return web.json_response({"error": error}, status=status, headers=headers)


class _Api:
    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline = pipeline
        self._card = {
            "id": MODEL,
            "object": "model",
            "created": int(time.time()),
            "owned_by": MODEL,
        }

    async def complete(self, request: web.Request) -> web.Response:
        completion = _parse(await request.read())
        name = f"chatcmpl-{uuid.uuid4().hex}"
        result = await self._pipeline.handle(_message(completion, name))
        if result.outcome in (Outcome.SHED, Outcome.FAILED):
            return _error(429 if result.outcome is Outcome.SHED else 500, result.outcome.excuse)
        head = {"id": name, "created": int(time.time()), "model": MODEL}
        text = result.text or ""
        finish = "content_filter" if result.outcome is Outcome.FILTERED else "stop"
        if completion.stream:
            events = "".join(f"data: {event}\n\n" for event in _events(head, text, finish))
            return web.Response(text=events, content_type="text/event-stream")
        message = {"role": "assistant", "content": text}
        choice = {"index": 0, "message": message, "finish_reason": finish}
        return web.json_response({**head, "object": "chat.completion", "choices": [choice]})

    async def models(self, _: web.Request) -> web.Response:
        return web.json_response({"object": "list", "data": [self._card]})

    async def model(self, request: web.Request) -> web.Response:
        if request.match_info["name"] != MODEL:
            raise web.HTTPNotFound(text=f"The only model is {MODEL}.")
        return web.json_response(self._card)

    async def health(self, _: web.Request) -> web.Response:
        if stuck := self._pipeline.stuck:
            return web.json_response({"status": "stuck", "plugins": stuck}, status=503)
        return web.json_response({"status": "ok"})

    async def metrics(self, _: web.Request) -> web.Response:
        body = generate_latest(self._pipeline.metrics.registry)
        return web.Response(body=body, headers={"Content-Type": CONTENT_TYPE_LATEST})


def _parse(body: bytes) -> Completion:
    try:
        return Completion.model_validate_json(body)
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(map(str, problem["loc"])) or "body"
        raise web.HTTPBadRequest(text=f"{place}: {problem['msg']}") from error


def _message(completion: Completion, name: str) -> Message:
    spoken = [entry for entry in completion.messages if entry.role in ("user", "assistant")]
    if not spoken or spoken[-1].role != "user" or not spoken[-1].text.strip():
        raise web.HTTPBadRequest(text="messages: the last one must be the user's, and hold text")
    history = [Turn("user" if m.role == "user" else "bot", m.text) for m in spoken[:-1] if m.text]
    return Message(spoken[-1].text, "http", name, completion.user or name, history=history)


def _events(head: dict[str, Any], text: str, finish: str) -> Iterator[str]:
    """A reply is ranked and checked as a whole, so its stream begins only when it is complete."""
    words = [{"content": word} for word in re.findall(r"\S+\s*|\s+", text)]
    for delta in ({"role": "assistant", "content": ""}, *words, {}):
        choice = {"index": 0, "delta": delta, "finish_reason": None if delta else finish}
        yield json.dumps({**head, "object": "chat.completion.chunk", "choices": [choice]})
    yield "[DONE]"
