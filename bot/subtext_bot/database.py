"""History and plugin data in one SQLite file that only its owner can read.

Calls take well under a millisecond, so they run on the event loop. Each commits at once to the
write-ahead log, which outlives a killed process.
"""

import json
import sqlite3
import time
from collections.abc import Iterator, MutableMapping
from pathlib import Path
from typing import Any, Literal

from cachetools import TTLCache
from pydantic_core import to_json

from subtext_bot.message import Message, Reply, Turn
from subtext_bot.plugin import SubtextError
from subtext_bot.settings import History

VERSION = 1
SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS exchanges (
    id INTEGER PRIMARY KEY, platform TEXT, chat TEXT, user TEXT, at REAL,
    said TEXT, answer TEXT, reply BLOB
);
CREATE INDEX IF NOT EXISTS exchanges_by_chat ON exchanges (platform, chat, id);
CREATE INDEX IF NOT EXISTS exchanges_by_age ON exchanges (at);
CREATE TABLE IF NOT EXISTS data (
    platform TEXT, scope TEXT, owner TEXT, plugin TEXT, key TEXT, value TEXT,
    PRIMARY KEY (platform, scope, owner, plugin, key)
) WITHOUT ROWID;
PRAGMA user_version = {VERSION};
COMMIT;
"""
FRAMEWORK = ""  # The plugin name under which the bot keeps its own data.
MAX_UNRECORDED = 10_000

Scope = Literal["user", "chat", "server", "shared"]


class StoredData(MutableMapping[str, Any]):
    """One plugin's JSON values about one user, chat or server."""

    ROWS = "FROM data WHERE platform = ? AND scope = ? AND owner = ? AND plugin = ?"

    def __init__(self, db: sqlite3.Connection, *address: str) -> None:
        self._db = db
        self._address = address

    def __getitem__(self, key: str) -> Any:
        query = f"SELECT value {self.ROWS} AND key = ?"
        if row := self._db.execute(query, (*self._address, key)).fetchone():
            return json.loads(row[0])
        raise KeyError(key)

    def __setitem__(self, key: str, value: Any) -> None:
        row = (*self._address, key, json.dumps(value))
        self._db.execute("REPLACE INTO data VALUES (?, ?, ?, ?, ?, ?)", row)

    def __delitem__(self, key: str) -> None:
        if not self._db.execute(f"DELETE {self.ROWS} AND key = ?", (*self._address, key)).rowcount:
            raise KeyError(key)

    def __iter__(self) -> Iterator[str]:
        return iter([key for (key,) in self._db.execute(f"SELECT key {self.ROWS}", self._address)])

    def __len__(self) -> int:
        return int(self._db.execute(f"SELECT count(*) {self.ROWS}", self._address).fetchone()[0])


class Database:
    """With no path, nothing touches the disk."""

    def __init__(self, path: Path | None, history: History) -> None:
        self._limits = history
        self._accounts: dict[str, str] = {}
        # (platform, chat) -> (user, reply), where the chat's newest reply was not to be stored
        self._unrecorded: TTLCache[tuple[str, str], tuple[str, Reply]]
        self._unrecorded = TTLCache(MAX_UNRECORDED, history.hours * 3600)
        try:
            self._db = _connect(path)
        except (OSError, sqlite3.Error) as error:
            raise SubtextError(
                f"cannot use {path} ({error}): move it away, or set SUBTEXT_HOME to another folder"
            ) from error
        # Bots that share the file may keep history for different times, so each notes its own.
        self._hours_kept = self.data("", "shared", "hours")
        self.expire()

    def close(self) -> None:
        self._db.close()

    def sign_in(self, platform: str, account: str) -> None:
        """Keep this bot's rows apart from those of other bots that use the same file."""
        self._accounts[platform] = f"{platform}:{account}"
        self._note_hours(platform)

    def _note_hours(self, platform: str) -> None:
        if self._hours_kept.get(self._own(platform)) != self._limits.hours:
            self._hours_kept[self._own(platform)] = self._limits.hours

    def _own(self, platform: str) -> str:
        return self._accounts.get(platform, platform)

    def data(self, platform: str, scope: Scope, owner: str, plugin: str = FRAMEWORK) -> StoredData:
        return StoredData(self._db, self._own(platform), scope, owner, plugin)

    def history(self, message: Message) -> list[Turn]:
        rows = self._newest(message, "said, answer", self._limits.exchanges)
        return [
            turn
            for said, answer in reversed(rows)
            for turn in (Turn("user", said), Turn("bot", answer))
        ]

    def last_reply(self, message: Message) -> Reply | None:
        if unrecorded := self._unrecorded.get((message.platform, message.chat)):
            return unrecorded[1]
        rows = self._newest(message, "reply", 1)
        return Reply(**json.loads(rows[0][0])) if rows else None

    def remember(self, message: Message, reply: Reply) -> None:
        if not reply.remember:
            self._unrecorded[message.platform, message.chat] = message.user, reply
            return
        self._unrecorded.pop((message.platform, message.chat), None)
        self._note_hours(message.platform)
        chat = (self._own(message.platform), message.chat)
        row = (*chat, message.user, time.time(), message.text, reply.text)
        self._db.execute(
            "INSERT INTO exchanges VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
            (*row, to_json(reply, fallback=str)),
        )
        self._db.execute(
            "DELETE FROM exchanges WHERE id IN (SELECT id FROM exchanges "
            "WHERE platform = ? AND chat = ? ORDER BY id DESC LIMIT -1 OFFSET ?)",
            (*chat, self._limits.exchanges),
        )

    def erase_history(self, platform: str, scope: Literal["user", "chat"], owner: str) -> None:
        who = (self._own(platform), owner)
        self._db.execute(f"DELETE FROM exchanges WHERE platform = ? AND {scope} = ?", who)
        for (where, chat), (user, _) in list(self._unrecorded.items()):
            if (where, user if scope == "user" else chat) == (platform, owner):
                self._unrecorded.pop((where, chat), None)

    def erase(
        self, platform: str, scope: Literal["user", "chat"], owner: str, *, is_group: bool = False
    ) -> None:
        """Everything kept under one id, from the file's bytes too.

        That is in every scope: a direct conversation is its own server, and on Telegram it has
        its user's id. But where a user speaks under a group's id, the group keeps its data.
        """
        self.erase_history(platform, scope, owner)
        scopes = ["user"] if is_group else ["user", "chat", "server"]
        self._db.executemany(
            "DELETE FROM data WHERE platform = ? AND owner = ? AND scope = ?",
            [(self._own(platform), owner, one) for one in scopes],
        )
        self._empty_log()

    def expire(self) -> None:
        for account, hours in list(self._hours_kept.items()):
            # The plus makes SQLite search by age, which few rows match.
            query = "DELETE FROM exchanges WHERE +platform = ? AND at < ?"
            self._db.execute(query, (account, _hours_ago(hours)))
        self._empty_log()

    def move_group(self, platform: str, old: str, new: str) -> None:
        """Follow a group to its new id. Repeating the call is harmless."""
        ids = (new, self._own(platform), old)
        self._db.execute("UPDATE exchanges SET chat = ? WHERE platform = ? AND chat = ?", ids)
        self._db.execute(
            "UPDATE OR IGNORE data SET owner = ? "
            "WHERE platform = ? AND scope IN ('chat', 'server') AND owner = ?",
            ids,
        )
        self.data(platform, "server", new)["formerly"] = old

    def _newest(self, message: Message, columns: str, count: int) -> list[Any]:
        return self._db.execute(
            f"SELECT {columns} FROM exchanges WHERE platform = ? AND chat = ? AND at >= ? "
            "ORDER BY id DESC LIMIT ?",
            (self._own(message.platform), message.chat, _hours_ago(self._limits.hours), count),
        ).fetchall()

    def _empty_log(self) -> None:
        """Deleted text stays in the write-ahead log until it is truncated."""
        self._db.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def _hours_ago(hours: float) -> float:
    return time.time() - hours * 3600


def _connect(path: Path | None) -> sqlite3.Connection:
    if path:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.touch(mode=0o600)
        path.chmod(0o600)  # SQLite gives its side files the same mode.
    db = sqlite3.connect(path or ":memory:", isolation_level=None)
    [version] = db.execute("PRAGMA user_version").fetchone()
    if version > VERSION:
        db.close()
        raise SubtextError(f"{path} was written by a newer Subtext: upgrade subtext-bot")
    db.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL; PRAGMA secure_delete=ON")
    if version < VERSION:
        db.executescript(SCHEMA)
    return db
