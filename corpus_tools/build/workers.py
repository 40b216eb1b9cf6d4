"""Where batches run: here, in a pool of processes, or on a Dask cluster."""

import gc
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import (
    FIRST_COMPLETED,
    BrokenExecutor,
    CancelledError,
    Executor,
    Future,
    ProcessPoolExecutor,
    wait,
)
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import TypeVar

from corpus_tools.errors import InputError

Key = TypeVar("Key")
Task = Callable[[], bytes]

IN_FLIGHT = 8  # tasks for each worker; bounds the results that wait in memory
CLUSTER_PATIENCE = 30  # seconds


@dataclass(frozen=True)
class Workers:
    count: int | None = None  # one for each core
    cluster: str | None = None

    def run(self, tasks: Mapping[Key, Task]) -> Iterator[tuple[Key, bytes]]:
        """Results in whatever order they finish."""
        if self.cluster:
            with _cluster(self.cluster) as (executor, threads):
                yield from _run_on(executor, tasks, IN_FLIGHT * threads)
        elif (count := min(self.count or _cores(), len(tasks))) > 1:
            with _pool(count) as executor:
                yield from _run_on(executor, tasks, IN_FLIGHT * count)
        else:
            yield from ((key, task()) for key, task in tasks.items())


def _cores() -> int:
    from joblib import cpu_count  # unlike os.cpu_count, it knows a container's limit

    return int(cpu_count())


def _run_on(
    executor: Executor, tasks: Mapping[Key, Task], window: int
) -> Iterator[tuple[Key, bytes]]:
    waiting = iter(tasks.items())
    running: dict[Future[bytes], Key] = {}
    while True:
        running |= {
            executor.submit(task): key for key, task in islice(waiting, window - len(running))
        }
        if not running:
            return
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            yield running.pop(future), future.result()


@contextmanager
def _pool(count: int) -> Iterator[Executor]:
    os.environ.setdefault("OMP_NUM_THREADS", "1")  # for the workers' NumPy
    pool = ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), _start_worker)
    try:
        yield pool
    except BrokenExecutor:
        raise InputError("a worker was killed: run the same command again to resume") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker() -> None:
    """A worker leaves Ctrl-C to its parent, and does not outlive it."""
    gc.set_threshold(100_000)  # a film is thousands of tuples, and none is part of a cycle
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def exit_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=exit_with_parent, daemon=True).start()


@contextmanager
def _cluster(address: str) -> Iterator[tuple[Executor, int]]:
    try:
        from distributed import Client, KilledWorker
    except ModuleNotFoundError:
        raise InputError(
            "--cluster needs Dask: install subtext-bot with the `cluster` extra"
        ) from None
    try:
        client = Client(address, timeout=CLUSTER_PATIENCE, set_as_default=False)
    except (OSError, ValueError):
        raise InputError(f"no Dask scheduler answers at {address}") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=CLUSTER_PATIENCE)
            yield client.get_executor(pure=False), sum(client.nthreads().values())
        except TimeoutError:
            raise InputError(f"the Dask scheduler at {address} has no workers") from None
        except (KilledWorker, CancelledError):
            raise InputError(
                "the cluster lost work: run the same command again to resume"
            ) from None
