"""Enough of Discord's REST API and gateway for the real discord.py, with the documented limits."""

import itertools
import json
import re
import time
from contextlib import ExitStack
from datetime import UTC, datetime
from unittest.mock import patch

import discord
import yarl
from aiohttp import web

from tests.adapters.fake_server import FakeServer, Sent

TOKEN = "discord-test-token"
BOT, GUILD, MODERATORS, OWNER = 900000000000000001, 500, 501, 502
CHANNELS = (11, 12, 13)
MANAGE_MESSAGES = str(discord.Permissions(manage_messages=True).value)
PRIVILEGED = discord.Intents(members=True, presences=True, message_content=True).value


def user(number, bot=False):
    name = f"user{number}"
    return {"id": str(number), "username": name, "discriminator": "0", "avatar": None, "bot": bot}


def reply(body, status=200, **headers):
    headers["Content-Type"] = "application/json"  # discord.py cannot read it with a charset.
    return web.Response(body=json.dumps(body).encode(), status=status, headers=headers)


def error(status, code):
    return reply({"code": code, "message": "refused"}, status)


class FakeDiscord(FakeServer):
    limit = 2000

    def __init__(self):
        super().__init__()
        self.shards = 1
        self.identified = []
        self.resumes = self.heartbeats = 0
        self.heartbeat_ms = 40_000
        self.acknowledged = {}
        self.deleted = []
        self.socket = None
        self._events = []
        self._nonces = set()
        self._serial = itertools.count()
        self.app.middlewares.append(self._authorise)
        self.app.add_routes(
            [
                web.get("/ws", self._gateway),
                web.get("/users/@me", self._fixed(user(BOT, bot=True))),
                web.get("/oauth2/applications/@me", self._application),
                web.get("/gateway/bot", self._gateway_address),
                web.put("/applications/{id}/commands", self._set_commands),
                web.post("/channels/{id}/typing", self._type),
                web.post("/channels/{id}/messages", self._create_message),
                web.post("/interactions/{id}/{token}/callback", self._callback),
                web.post("/webhooks/{id}/{token}", self._follow_up),
                web.delete("/webhooks/{id}/{token}/messages/@original", self._delete),
            ]
        )

    async def __aenter__(self):
        await super().__aenter__()
        self._patches = ExitStack()
        self._patches.enter_context(patch.object(discord.http.Route, "BASE", self.url))
        self._patches.enter_context(
            patch.object(discord.gateway.DiscordWebSocket, "DEFAULT_GATEWAY", yarl.URL(self._ws))
        )
        return self

    async def __aexit__(self, *_):
        await super().__aexit__()
        self._patches.close()

    @property
    def ready(self):
        return self.socket is not None

    def event(self, text, *, chat=11, thread=None, author=1, direct=False, moderator=False, age=0,
              addressed=True, bot=False, **extra):  # fmt: skip
        mentions = [user(BOT, bot=True)] if addressed and not direct else []
        content = f"<@{BOT}> {text}" if mentions else text
        event = self._message(thread or chat, user(author, bot), content, age)
        if not direct:
            member = {"roles": [str(MODERATORS)] if moderator else [], "flags": 0}
            event |= {"guild_id": str(GUILD), "member": member, "mentions": mentions}
        return event | {"_parent": thread and chat} | extra

    async def deliver(self, event):
        if event["_parent"]:
            await self.dispatch(
                "THREAD_CREATE", self._thread(event["channel_id"], event["_parent"])
            )
        await self.dispatch("MESSAGE_CREATE", event)

    async def slash(self, name, *, moderator=False, **options):
        [declared] = [command for command in self.commands if command["name"] == name]
        assert set(options) <= {option["name"] for option in declared["options"]}
        token = self._snowflake()
        member = {"user": user(1), "roles": [], "flags": 0}
        values = [{"name": key, "type": 3, "value": value} for key, value in options.items()]
        event = {
            "id": token, "token": token, "application_id": str(BOT), "type": 2, "version": 1,
            "attachment_size_limit": 1, "guild_id": str(GUILD), "channel": {"id": "11", "type": 0},
            "member": member | {"permissions": MANAGE_MESSAGES if moderator else "0"},
            "data": {"id": "1", "name": name, "type": 1, "options": values},
        }  # fmt: skip
        await self.dispatch("INTERACTION_CREATE", event)
        return token

    async def dispatch(self, kind, data):
        """While the bot is away, events wait for it to resume."""
        self._events.append({"op": 0, "t": kind, "s": len(self._events) + 1, "d": data})
        if self.socket is not None:
            await self.socket.send_json(self._events[-1])

    async def disconnect(self, code=4000):
        socket, self.socket = self.socket, None
        await socket.close(code=code)

    @property
    def _ws(self):
        return self.url.replace("http", "ws") + "/ws"

    def _snowflake(self, age=0):
        moment = datetime.fromtimestamp(time.time() - age, UTC)
        return str(discord.utils.time_snowflake(moment) + next(self._serial))

    def _message(self, channel, author, content, age=0):
        return {
            "id": self._snowflake(age), "channel_id": str(channel), "author": author,
            "content": content, "type": 0, "mentions": [], "mention_roles": [],
        }  # fmt: skip

    def _thread(self, number, parent):
        metadata = {
            "archived": False, "auto_archive_duration": 60,
            "archive_timestamp": "2025-01-01T00:00:00+00:00",
        }  # fmt: skip
        return {
            "id": number, "guild_id": str(GUILD), "parent_id": str(parent), "owner_id": "1",
            "name": "thread", "type": 11, "message_count": 0, "member_count": 1,
            "thread_metadata": metadata,
        }  # fmt: skip

    def _guild(self):
        return {
            "id": str(GUILD), "name": "guild", "unavailable": False, "owner_id": str(OWNER),
            "channels": [{"id": str(n), "type": 0, "name": "c", "position": n} for n in CHANNELS],
            "members": [{"user": user(BOT, bot=True), "roles": [], "flags": 0}],
            "roles": [
                {"id": str(GUILD), "name": "@everyone", "permissions": "3072"},
                {"id": str(MODERATORS), "name": "mods", "permissions": MANAGE_MESSAGES},
            ],
        }  # fmt: skip

    @web.middleware
    async def _authorise(self, request, handler):
        by_url = request.path.startswith(("/ws", "/interactions", "/webhooks"))
        if not by_url and request.headers.get("Authorization") != f"Bot {TOKEN}":
            return error(401, 0)
        if not by_url and (wait := self.flood_wait("all", 50, seconds=1)):
            return reply({"retry_after": wait, "global": True}, 429, Via="1.1 proxy")
        return await handler(request)

    async def _gateway(self, request):
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        await socket.send_json({"op": 10, "d": {"heartbeat_interval": self.heartbeat_ms}})
        async for frame in socket:
            op, data = frame.json()["op"], frame.json()["d"]
            if op == 1:
                self.heartbeats += 1
                await socket.send_json({"op": 11})
            elif op == 2:
                await self._identify(socket, data)
            elif op == 6:
                self.resumes += 1
                for event in self._events[data["seq"] :]:
                    await socket.send_json(event)
                self.socket = socket
                await self.dispatch("RESUMED", {})
        return socket

    async def _identify(self, socket, data):
        if data["intents"] & PRIVILEGED:
            await socket.close(code=4014)
            return
        self.identified.append(data["shard"])
        ready = {"user": user(BOT, bot=True), "session_id": "s", "resume_gateway_url": self._ws}
        ready |= {"shard": data["shard"], "guilds": []}
        if data["shard"][0]:
            await socket.send_json({"op": 0, "t": "READY", "s": 1, "d": ready})
            return
        self.socket = socket
        await self.dispatch("READY", ready | {"guilds": [{"id": str(GUILD), "unavailable": True}]})
        await self.dispatch("GUILD_CREATE", self._guild())

    def _fixed(self, body):
        async def handler(_):
            return reply(body)

        return handler

    async def _application(self, _):
        blank = dict.fromkeys(["name", "description", "verify_key"], "")
        flags = {"icon": None, "bot_public": True, "bot_require_code_grant": False}
        return reply({"id": str(BOT), "owner": user(OWNER)} | blank | flags)

    async def _gateway_address(self, _):
        limit = {"total": 1000, "remaining": 1000, "reset_after": 0, "max_concurrency": 1}
        return reply({"url": self._ws, "shards": self.shards, "session_start_limit": limit})

    async def _set_commands(self, request):
        self.commands = await request.json()
        for entry in (*self.commands, *(o for c in self.commands for o in c["options"])):
            named = re.fullmatch(r"[a-z0-9_-]{1,32}", entry["name"])
            if not named or not 0 < len(entry["description"]) <= 100:
                return error(400, 50035)
        self.menu = [command["name"] for command in self.commands]
        return reply([])

    async def _type(self, request):
        self.typing.append(int(request.match_info["id"]))
        return web.Response(status=204)

    async def _create_message(self, request):
        channel, payload = int(request.match_info["id"]), await request.json()
        match fault := self.faults.popleft() if self.faults else None:
            case "flood":
                return reply({"retry_after": 0.05, "global": False}, 429, Via="1.1 proxy")
            case "gateway error":
                return error(502, 0)
            case "forbidden":
                return error(403, 50013)
            case "no history" if "message_reference" in payload:
                return error(400, 160002)
        if len(nonce := payload["nonce"]) > 25:
            return error(400, 50035)
        if nonce in self._nonces and payload["enforce_nonce"]:
            return reply(self._message(channel, user(BOT, bot=True), payload["content"]))
        self._nonces.add(nonce)
        response = self._post(channel, payload)
        if fault == "drop":  # The worst case: it was posted, and the bot cannot know.
            request.transport.close()
        return response

    def _post(self, channel, payload):
        if not payload["content"].strip():
            return error(400, 50006)
        if len(payload["content"]) > self.limit:
            return error(400, 50035)
        self.accept(
            Sent(channel, None if channel in CHANNELS else channel, payload["content"], payload)
        )
        return reply(self._message(channel, user(BOT, bot=True), payload["content"]))

    async def _callback(self, request):
        token, payload = request.match_info["token"], await request.json()
        if token in self.acknowledged:
            return error(400, 40060)
        if time.time() - discord.utils.snowflake_time(int(token)).timestamp() > 3:
            return error(404, 10062)
        self.acknowledged[token] = payload["type"]
        if payload["type"] == discord.InteractionResponseType.channel_message.value:
            self._post(11, payload["data"])
        return reply({"interaction": {"id": token, "type": 2}})

    async def _follow_up(self, request):
        if request.match_info["token"] not in self.acknowledged:
            return error(404, 10015)
        return self._post(11, await request.json())

    async def _delete(self, request):
        self.deleted.append(request.match_info["token"])
        return web.Response(status=204)
