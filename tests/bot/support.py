import asyncio
import json
import os
import socket
import sys
import time
from pathlib import Path

from subtext_bot.settings import SECRETS

ROOT = Path(__file__).parents[2]
PROBE = str(Path(__file__).with_name("probe.py"))
SUBTEXT = str(Path(sys.executable).with_name("subtext"))
PATIENCE = 60


async def until(condition):
    """Wait for something to happen, however loaded the machine, and return it."""
    give_up = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < give_up, "it never happened"
        await asyncio.sleep(0.005)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def listening(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


def wait_for_port(port, process, seconds=PATIENCE):
    give_up = time.monotonic() + seconds
    while not listening(port):
        assert process.poll() is None and time.monotonic() < give_up, "the server did not start"
        time.sleep(0.1)


def environment(folder, **extra):
    """For a child process, which must never see the developer's own tokens, config or data."""
    kept = {k: v for k, v in os.environ.items() if k not in (*SECRETS, "SUBTEXT_CONFIG")}
    return {**kept, "SUBTEXT_HOME": str(folder / "home"), "SANIC_HOST": "127.0.0.1", **extra}


def write_config(folder, tables="", plugins=("commands", PROBE)):
    path = folder / "subtext.toml"
    path.write_text(f"plugins = {json.dumps(list(plugins))}\n{tables}")
    return path


class Gate:
    """Saying `gate.text` keeps the probe's worker thread busy until `open`."""

    def __init__(self, folder):
        self._path = folder / "gate"
        self.text = f"hold {self._path}"

    async def reached(self):
        await until(self._path.with_suffix(".held").exists)

    def open(self):
        self._path.touch()
