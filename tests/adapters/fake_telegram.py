"""Enough of the Bot API for the real python-telegram-bot, with the documented limits."""

import asyncio
import itertools
import json
import math
import re
import time
from urllib.parse import urlsplit

import aiohttp
from aiohttp import web

from tests.adapters.fake_server import FakeServer, Sent

TOKEN = "123456:telegram-test-token"
BOT = {"id": 123456, "is_bot": True, "first_name": "Subtext", "username": "Subtext_bot"}


def units(text):
    return len(text.encode("utf-16-le")) // 2


def ok(result):
    return web.json_response({"ok": True, "result": result})


def error(status, description, **parameters):
    body = {"ok": False, "error_code": status, "description": description}
    return web.json_response(
        body | ({"parameters": parameters} if parameters else {}), status=status
    )


def entities(text):
    kinds = {"bot_command": r"^/\w+(@\w+)?", "mention": r"(?<!\w)@\w+"}
    return [
        {"type": kind, "offset": units(text[: match.start()]), "length": units(match[0])}
        for kind, pattern in kinds.items()
        for match in re.finditer(pattern, text)
    ]


class FakeTelegram(FakeServer):
    """Group number N has the id -N."""

    limit = 4096

    def __init__(self):
        super().__init__()
        self.token = TOKEN
        self.ready = False
        self.webhook = self.webhook_port = None
        self.migrated = {}
        self.polling_faults = []
        self._admins = set()
        self.pending = []
        self._news = asyncio.Event()
        self._serial = itertools.count(1)
        self.app.router.add_post("/bot{token}/{method}", self._call)

    def event(self, text, *, chat=11, thread=None, author=1, direct=False, moderator=False, age=0,
              addressed=True, bot=False, **extra):  # fmt: skip
        """In a group it is addressed by /chat, which gets through privacy mode."""
        if addressed and not direct and not text.startswith("/"):
            text = f"/chat@{BOT['username']} {text}"
        if moderator:
            self._admins.add(author)
        message = {
            "message_id": next(self._serial),
            "date": int(time.time() - age),
            "chat": {"id": chat, "type": "private"}
            if direct
            else {"id": -chat, "type": "supergroup"},
            "from": {"id": author, "is_bot": bot, "first_name": "someone"},
            "text": text,
            "entities": entities(text),
        }
        if thread:
            message |= {"message_thread_id": thread, "is_topic_message": True}
        return message | extra

    async def deliver(self, message, kind="message", secret=None):
        update = {"update_id": next(self._serial), kind: message}
        if not self.webhook:
            self.pending.append(update)
            self._news.set()
            return None
        # This is the operator's proxy too, which ends TLS and forwards to loopback.
        url = f"http://127.0.0.1:{self.webhook_port}{urlsplit(self.webhook['url']).path}"
        header = {"X-Telegram-Bot-Api-Secret-Token": secret or self.webhook["secret_token"]}
        async with aiohttp.request("POST", url, json=update, headers=header) as response:
            return response.status

    async def _call(self, request):
        if request.match_info["token"] != self.token:
            return error(401, "Unauthorized")
        form = dict(await request.post())
        match request.match_info["method"]:
            case "getMe":
                return ok(BOT | {"can_read_all_group_messages": False})
            case "getUpdates":
                return await self._get_updates(request, form)
            case "sendMessage":
                return self._send_message(request, form)
            case "getChatMember":
                member = {"user": {"id": int(form["user_id"]), "is_bot": False, "first_name": "x"}}
                admin = member["user"]["id"] in self._admins
                return ok(
                    member | {"status": "creator" if admin else "member", "is_anonymous": False}
                )
            case "setMyCommands":
                self.menu = [command["command"] for command in json.loads(form["commands"])]
            case "sendChatAction":
                self.typing.append(abs(int(form["chat_id"])))
            case "setWebhook":
                if not re.fullmatch(r"[\w-]{1,256}", form["secret_token"], re.ASCII):
                    return error(400, "Bad Request: secret token contains unallowed characters")
                self.webhook, self.ready = form, True
            case "deleteWebhook":
                self.webhook = None
            case _:
                return error(404, "Not Found")
        return ok(True)

    async def _get_updates(self, request, form):
        self.ready = True
        if self.polling_faults:
            if self.polling_faults.pop() == "drop":
                request.transport.close()
            return error(409, "Conflict: terminated by other getUpdates request")
        self.pending = [u for u in self.pending if u["update_id"] >= int(form.get("offset", 0))]
        if not self.pending and float(form.get("timeout", 0)):
            self._news.clear()
            await self._news.wait()
        return ok(self.pending[:100])

    def _send_message(self, request, form):
        chat, text = int(form["chat_id"]), form["text"]
        match self.faults.popleft() if self.faults else None:
            case "flood":
                return error(429, "Too Many Requests: retry after 1", retry_after=1)
            case "drop":
                request.transport.close()
                return ok(None)
            case "gateway error":
                return error(502, "Bad Gateway")
            case "forbidden":
                return error(403, "Forbidden: bot was kicked")
        wait = self.flood_wait("all", 30, 1) or (chat < 0 and self.flood_wait(chat, 20, 60))
        if wait:
            return error(429, "Too Many Requests", retry_after=math.ceil(wait))
        if chat in self.migrated:
            return error(400, "Bad Request: upgraded", migrate_to_chat_id=self.migrated[chat])
        if not text.strip() or units(text) > self.limit:
            return error(400, "Bad Request: message is empty or too long")
        self.accept(Sent(abs(chat), int(form.get("message_thread_id", 0)) or None, text, form))
        return ok(
            {"message_id": next(self._serial), "date": 1, "chat": {"id": chat, "type": "group"}}
        )
