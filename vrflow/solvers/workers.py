"""Where a sweep's runs are computed: in local processes, or on a Dask cluster."""

import logging
import multiprocessing
import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, ProcessPoolExecutor
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any

from vrflow.errors import ConnectionFailed, MissingExtra
from vrflow.signals import starting_children
from vrflow.solvers.threads import core_count

_log = logging.getLogger(__name__)


class _Pool(ProcessPoolExecutor):
    workers: frozenset[BaseProcess] = frozenset()

    def submit(self, work: Callable[..., Any], /, *arguments: Any, **options: Any) -> Future[Any]:
        others = set(multiprocessing.active_children())
        with starting_children():  # a worker starts with the first work that needs it
            future = super().submit(work, *arguments, **options)
            self.workers |= set(multiprocessing.active_children()) - others
        return future


@contextmanager
def local_workers(count: int | None) -> Iterator[Executor]:
    """Processes that end at once when the block does, or when this process dies. Default: one a core."""
    count = count or min(core_count(), 61)  # Windows can wait on no more
    context = multiprocessing.get_context("spawn")
    lifeline, held_end = context.Pipe(duplex=False)
    pool = _Pool(count, context, initializer=_follow_parent, initargs=(lifeline,))
    with lifeline, pool, held_end:
        try:
            yield pool
        finally:
            for worker in pool.workers:  # one that is still loading does not watch the lifeline yet
                worker.kill()


def _follow_parent(lifeline: Connection) -> None:
    def wait() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv()
        os._exit(0)

    threading.Thread(target=wait, daemon=True).start()


@contextmanager
def cluster_workers(address: str) -> Iterator[Executor]:
    try:
        from distributed import Client
    except ImportError:
        raise MissingExtra("--scheduler", "cluster") from None
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ConnectionFailed(f"cannot reach a Dask scheduler at {address}: {error}") from None
    with client:
        if not client.nthreads():
            _log.warning("The scheduler at %s has no worker yet; waiting for one.", address)
        yield client.get_executor(pure=False)
