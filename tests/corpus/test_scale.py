"""Builds that are killed, and builds on a cluster, give the bytes of an unbroken one."""

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.conftest import succeed
from tests.corpus.films import contents, save_films

CLI = [sys.executable, "-c", "from corpus_tools.cli import app; app()"]


@pytest.fixture(scope="module")
def films(tmp_path_factory):
    return save_films(tmp_path_factory.mktemp("films"), 160, scenes=25)


@pytest.fixture(scope="module")
def unbroken(films, tmp_path_factory):
    out = tmp_path_factory.mktemp("unbroken")
    succeed("build", films, "--out", out, "--workers", 1)
    return contents(out)


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def test_a_killed_build_resumes(films, unbroken, tmp_path):
    command = [*CLI, "build", films, "--out", tmp_path, "--workers", "2"]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as build:
        wait_for(lambda: list(tmp_path.glob(".subtext-unfinished/" + "?" * 32)))
        build.kill()
        build.communicate(timeout=60)  # the pipe closes only once the workers are gone too
    assert not (tmp_path / "report.json").exists()
    assert "Resuming" in succeed("build", films, "--out", tmp_path, "--workers", 3).stderr
    assert contents(tmp_path) == unbroken


def test_a_cluster_survives_losing_a_worker(films, unbroken, tmp_path):
    from distributed import Client, LocalCluster

    scheduler = LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None)
    address = scheduler.scheduler_address
    command = [sys.executable, "-m", "distributed.cli.dask_worker", address, "--nthreads", "1"]
    command += ["--no-nanny", "--no-dashboard", "--host", "127.0.0.1"]
    workers = {name: subprocess.Popen([*command, "--name", name]) for name in ("doomed", "spared")}
    try:
        with (
            scheduler,
            Client(address, set_as_default=False) as client,
            ThreadPoolExecutor() as side,
        ):
            client.wait_for_workers(2, timeout=120)
            doomed = next(w for w in scheduler.scheduler.workers.values() if w.name == "doomed")
            killed = side.submit(
                lambda: wait_for(lambda: doomed.processing) or workers["doomed"].kill()
            )
            succeed("build", films, "--out", tmp_path, "--cluster", address)
            killed.result()
    finally:
        for worker in workers.values():
            worker.kill()
            worker.wait()
    assert contents(tmp_path) == unbroken
