"""A running bot behind each adapter, and a user who talks to it through that platform."""

import asyncio
import subprocess
import sys
from contextlib import asynccontextmanager, contextmanager
from functools import partial

import aiohttp
import openai

from subtext_bot.adapters import discord, http, telegram
from subtext_bot.loader import load_plugins
from subtext_bot.pipeline import Pipeline
from subtext_bot.server import run_adapters
from subtext_bot.settings import Settings
from tests.adapters import fake_discord, fake_telegram
from tests.bot.support import PROBE, environment, free_port, listening, until, wait_for_port

ACTION = "action_subtext_fallback"
ADAPTER = "subtext_bot.adapters.rasa"


class WatchedPipeline(Pipeline):
    """Keeps every result, so that a test can tell silence from slowness."""

    def __init__(self, database=None, **settings):
        settings = Settings.model_validate({"plugins": ["commands", PROBE]} | settings)
        super().__init__(settings, load_plugins(settings), database)
        self.results = []

    async def handle(self, *args, **kwargs):
        self.results.append(result := await super().handle(*args, **kwargs))
        return result

    async def outcomes(self, count):
        await until(lambda: len(self.results) >= count)
        return [result.outcome for result in self.results]


@asynccontextmanager
async def running(adapter, pipeline, ready):
    stopping = asyncio.Event()
    async with pipeline:
        task = asyncio.create_task(run_adapters([adapter], pipeline, stopping))
        try:
            await until(lambda: ready() or task.done())
            if task.done():
                task.result()
            yield stopping, task
        finally:
            stopping.set()
            await task


class ChatUser:
    def __init__(self, server, pipeline, stopping, task):
        self.server, self.pipeline, self.stopping, self.task = server, pipeline, stopping, task

    async def post(self, text, **where):
        await self.server.deliver(self.server.event(text, **where))

    async def ask(self, text, **where):
        handled, sent = len(self.pipeline.results), len(self.server.sent)
        await self.post(text, **where)
        await self.pipeline.outcomes(handled + 1)
        return "\n".join(self.server.texts[sent:]) or None

    async def ignores(self, *events, **how):
        """Events keep their order, so once a later one is answered these had their chance."""
        handled = len(self.pipeline.results)
        for event in events:
            await self.server.deliver(event, **how)
        return (
            await self.ask("marker") == "heard marker" and len(self.pipeline.results) == handled + 1
        )


@asynccontextmanager
async def chat_bot(platform, *, token=None, access=None, prepare=lambda server: None, **settings):
    """`platform` is "discord", "telegram" (polling) or "webhook"."""
    on_discord = platform == "discord"
    async with fake_discord.FakeDiscord() if on_discord else fake_telegram.FakeTelegram() as server:
        prepare(server)
        if on_discord:
            adapter = partial(discord.serve, token or fake_discord.TOKEN)
            settings["discord"] = access or {}
        else:
            adapter = partial(telegram.serve, token or fake_telegram.TOKEN)
            settings["telegram"] = {"api_url": server.url} | (access or {})
        if platform == "webhook":
            server.webhook_port = free_port()
            settings["telegram"]["webhook_url"] = "https://bot.invalid/hook"
            settings["telegram"]["webhook_listen"] = str(server.webhook_port)

        def ready():
            return server.ready and (platform != "webhook" or listening(server.webhook_port))

        pipeline = WatchedPipeline(**settings)
        async with running(adapter, pipeline, ready) as controls:
            yield ChatUser(server, pipeline, *controls)


class HttpUser:
    def __init__(self, client, url, pipeline):
        self.client, self.url, self.pipeline = client, url, pipeline
        self._messages = [{"role": "system", "content": "You are ignored."}]

    async def complete(self, text, **options):
        messages = [*self._messages, {"role": "user", "content": text}]
        return await self.client.chat.completions.create(model="any", messages=messages, **options)

    async def ask(self, text):
        try:
            answer = (await self.complete(text)).choices[0].message.content
        except openai.InternalServerError as error:
            assert text not in error.response.text
            return None
        self._messages += [
            {"role": "user", "content": text},
            {"role": "assistant", "content": answer},
        ]
        return answer or None


@asynccontextmanager
async def http_bot(api_key="none", **settings):
    port, pipeline = free_port(), WatchedPipeline(**settings)
    url = f"http://127.0.0.1:{port}"
    async with (
        running(partial(http.serve, ("127.0.0.1", port)), pipeline, lambda: listening(port)),
        openai.AsyncOpenAI(base_url=f"{url}/v1", api_key=api_key, max_retries=0) as client,
    ):
        yield HttpUser(client, url, pipeline)


def action_server_command(port, actions=ADAPTER):
    return [sys.executable, "-m", "rasa_sdk", "--actions", actions, "--port", str(port)]


@contextmanager
def child(command, folder, port=None, env=None, seconds=60, **options):
    env = environment(folder) | (env or {})
    with subprocess.Popen(command, cwd=folder, env=env, **options) as process:
        try:
            if port:
                wait_for_port(port, process, seconds)
            yield process
        finally:
            process.terminate()


@contextmanager
def action_server(folder, actions=ADAPTER, **options):
    port = free_port()
    with child(action_server_command(port, actions), folder, port, **options):
        yield f"http://127.0.0.1:{port}/webhook"


class RasaUser:
    """Calls the action server as Rasa does, and keeps the tracker as Rasa would."""

    def __init__(self, url):
        self.url, self.events, self.domain, self.form = url, [], {}, {}
        self.follow_up = None

    async def ask(self, text, intent="nlu_fallback"):
        self.events.append({"event": "user", "text": text})
        ours = [response for response in await self.call(intent) if response.get("subtext")]
        return ours[0]["text"] if ours else None

    async def call(self, intent="nlu_fallback"):
        text = [event["text"] for event in self.events if event["event"] == "user"][-1]
        tracker = {"sender_id": "user", "events": self.events, "active_loop": self.form}
        body = {"next_action": ACTION, "domain": self.domain, "version": "3.6.21"}
        body["tracker"] = tracker | {"latest_message": {"text": text, "intent": {"name": intent}}}
        async with aiohttp.request("POST", self.url, json=body, raise_for_status=True) as response:
            result = await response.json()
        [self.follow_up] = [event["name"] for event in result["events"]]
        self.events.append({"event": "action", "name": ACTION})
        self.events += [{"event": "bot", "text": r["text"]} for r in result["responses"]]
        self.events.append({"event": "action", "name": self.follow_up})
        return result["responses"]


class TerminalUser:
    def __init__(self, process):
        self._process = process

    async def ask(self, text):
        print(text, file=self._process.stdin, flush=True)
        line = await asyncio.to_thread(self._process.stdout.readline)
        assert line, "the chat ended"
        return line.strip() or None
