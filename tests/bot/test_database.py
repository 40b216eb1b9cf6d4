import sqlite3
import time
from contextlib import closing
from types import SimpleNamespace

import pytest

from subtext_bot import Message, SubtextError, database
from subtext_bot import pipeline as pipeline_module
from tests.adapters.bots import WatchedPipeline
from tests.bot.support import until


@pytest.fixture
def path(tmp_path):
    return tmp_path / "home" / "subtext.db"


async def say(pipeline, text):
    return (await pipeline.handle(Message(text, "test", "chat", "user"))).text


def on_disk(path):
    return b"".join(file.read_bytes() for file in path.parent.iterdir())


async def test_only_the_owner_can_read_it(path):
    async with WatchedPipeline(path) as pipeline:
        await say(pipeline, "hello")
        assert {file.stat().st_mode & 0o777 for file in path.parent.iterdir()} == {0o600}


async def test_two_bots_on_one_file_do_not_share_a_chat(path):
    message = Message("hello", "test", "chat", "user")
    async with WatchedPipeline(path) as first, WatchedPipeline(path) as second:
        first.database.sign_in("test", "1")
        second.database.sign_in("test", "2")
        await first.handle(message)
        assert first.database.history(message) and not second.database.history(message)


async def test_forgotten_text_leaves_the_files(path):
    async with WatchedPipeline(path) as pipeline:
        await say(pipeline, "my secret")
        assert b"my secret" in on_disk(path)
        await say(pipeline, "/forget")
        assert b"my secret" not in on_disk(path)


async def test_history_expires_in_a_chat_that_nobody_returns_to(path, monkeypatch):
    monkeypatch.setattr(pipeline_module, "EXPIRY_INTERVAL", 0.01)
    async with WatchedPipeline(path) as pipeline:
        await say(pipeline, "my secret")
        monkeypatch.setattr(database, "time", SimpleNamespace(time=lambda: time.time() + 23 * 3600))
        pipeline.database.expire()
        assert b"my secret" in on_disk(path)
        monkeypatch.setattr(database, "time", SimpleNamespace(time=lambda: time.time() + 25 * 3600))
        await until(lambda: b"my secret" not in on_disk(path))


async def test_only_the_newest_exchanges_are_kept(path):
    async with WatchedPipeline(path, history={"exchanges": 1}) as pipeline:
        await say(pipeline, "my secret")
        await say(pipeline, "say two")
        assert await say(pipeline, "history") == "user: say two / bot: two"
    assert b"my secret" not in on_disk(path)


def test_a_newer_or_damaged_file_is_refused_and_left_alone(tmp_path):
    newer, damaged = tmp_path / "newer.db", tmp_path / "damaged.db"
    with closing(sqlite3.connect(newer)) as db:
        db.execute(f"PRAGMA user_version = {database.VERSION + 1}")
    damaged.write_text("not a database, but long enough to look like one")
    for path, fix in ((newer, "upgrade"), (damaged, "SUBTEXT_HOME")):
        before = path.read_bytes()
        with pytest.raises(SubtextError, match=fix):
            WatchedPipeline(path)
        assert path.read_bytes() == before


async def test_each_bot_on_a_file_keeps_history_for_its_own_time(path, monkeypatch):
    async with WatchedPipeline(path, history={"hours": 168}) as weekly:
        weekly.database.sign_in("test", "1")
        await say(weekly, "my secret")
        for hours, kept in ((25, True), (169, False)):
            later = time.time() + hours * 3600
            monkeypatch.setattr(database, "time", SimpleNamespace(time=lambda now=later: now))
            async with WatchedPipeline(path):
                assert (b"my secret" in on_disk(path)) == kept


async def test_forget_erases_a_direct_conversations_settings(path):
    async with WatchedPipeline(path) as pipeline:
        for text in ("hello", "/never", "/pause", "/forget"):
            await pipeline.handle(Message(text, "test", "dm-8642", "user-9753", moderator=True))
        assert b"8642" not in on_disk(path) and b"9753" not in on_disk(path)
