import pytest

from tests.conftest import corpus_tools, succeed


@pytest.fixture
def build(tmp_path):
    """Builds into `tmp_path / out`, and returns that folder."""

    def run(*arguments, out="out"):
        succeed("build", *arguments, "--out", tmp_path / out, "--workers", 1)
        return tmp_path / out

    return run


@pytest.fixture
def refusal():
    """Runs a command that must fail, and returns its one line of error."""

    def run(*arguments):
        result = corpus_tools(*arguments)
        assert result.exit_code == 1, result.output
        return result.stderr.splitlines()[-1]

    return run
