import pytest

from subtext_bot.settings import SECRETS
from tests.bot.support import Gate


@pytest.fixture(autouse=True)
def no_real_secrets(monkeypatch):
    for name in SECRETS:
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def gate(tmp_path):
    yield (gate := Gate(tmp_path))
    gate.open()
