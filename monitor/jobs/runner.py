"""Running jobs: what is due, in which process, and what happens when one fails."""

import logging
import multiprocessing
import os
import signal
import sqlite3
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path
from typing import Any, Self

from telluria.models.errors import InputError
from telluria.models.times import HOUR_US, MINUTE_US
from telluria.monitor.config.file import Config
from telluria.monitor.hub.hub import Hub
from telluria.monitor.jobs.job import Job, Task
from telluria.monitor.jobs.threads import one_thread
from telluria.monitor.store.database import Store
from telluria.monitor.store.job_runs import failures, save_failure, save_success

LONGEST_TASK_S = 6 * 3600
_FINDING = "(finding what is due)"
log = logging.getLogger("telluria")


class ProcessPool:
    """Processes for heavy tasks, one a core. They start when needed, and die with their parent."""

    def __init__(self) -> None:
        self._pool: ProcessPoolExecutor | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def results(self, job: Job, config: Config, tasks: list[Task]) -> Iterator[Any]:
        """Each task's result, or its exception, in order."""
        if self._pool is None:
            self._pool = ProcessPoolExecutor(
                mp_context=multiprocessing.get_context("spawn"), initializer=_start_process
            )
        futures = [self._pool.submit(_compute_apart, job.compute, config, task) for task in tasks][::-1]
        while futures:
            result = _attempt(partial(futures.pop().result, LONGEST_TASK_S))
            if isinstance(result, BrokenExecutor | TimeoutError):
                self.stop()
            yield result

    def stop(self) -> None:
        """End the processes, whatever they are doing."""
        pool, self._pool = self._pool, None
        if pool:
            processes = list(pool._processes.values())  # Python 3.11 has no public way to end a hung task
            pool.shutdown(wait=False, cancel_futures=True)
            for process in processes:
                process.kill()
                process.join()  # the store's log is folded in only when its last connection closes


def _start_process() -> None:
    def follow_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.nice(5)
    threading.Thread(target=follow_parent, daemon=True).start()


def _compute(compute: Callable[..., Any], store: Store, config: Config, task: Task) -> Any:
    with store.snapshot():
        return compute(store, config, task)


@cache
def _own_store(directory: Path) -> Store:
    """A pool's process keeps its connection, and with it what it has read."""
    return Store(directory)


def _compute_apart(compute: Callable[..., Any], config: Config, task: Task) -> Any:
    with one_thread():
        return _compute(compute, _own_store(config.directory), config, task)


def _attempt(work: Callable[[], Any]) -> Any:
    """A job's fault is the job's own. The store's, such as a full disk, stops the monitor."""
    try:
        return work()
    except sqlite3.OperationalError:
        raise
    except Exception as error:
        return error


def outcomes(
    job: Job, store: Store, config: Config, now_us: int, pool: ProcessPool, alone_inline: bool
) -> Iterator[tuple[Task, Any]]:
    """Compute what is due. A failed task waits a minute; unless it is urgent, twice as long each time."""
    failed = failures(store, job.name)
    longest_us = MINUTE_US if job.urgent else 6 * HOUR_US
    resting = {
        one.key
        for one in failed
        if 0 <= now_us - one.failed_us < min(MINUTE_US << min(one.times - 1, 9), longest_us)
    }
    if _FINDING in resting:
        return
    with store.snapshot():
        found = _attempt(lambda: [task for task in job.due(store, config, now_us) if task.key not in resting])
    if isinstance(found, Exception):
        yield Task(_FINDING, now_us), found
        return
    wanted = resting | {task.key for task in found}
    yield from ((Task(one.key, now_us), _NoLongerDue) for one in failed if one.key not in wanted)
    if job.heavy and len(found) > alone_inline:
        yield from zip(found, pool.results(job, config, found), strict=True)
    else:
        yield from ((task, _attempt(partial(_compute, job.compute, store, config, task))) for task in found)


class _NoLongerDue:
    """The result of a task that failed before, and is no longer due."""


def _commit(hub: Hub, job: Job, task: Task, result: Any) -> None:
    with hub.store.savepoint():
        job.commit(hub, task, result)


def record(hub: Hub, job: Job, results: Iterable[tuple[Task, Any]]) -> None:
    """Commit each result together with the record of its run."""
    for task, result in results:
        with hub.store.transaction():
            if result is _NoLongerDue:
                save_success(hub.store, job.name, task.key, None)
                continue
            error = (
                result
                if isinstance(result, Exception)
                else _attempt(partial(_commit, hub, job, task, result))
            )
            if error is None:
                save_success(hub.store, job.name, task.key, int(task.at_us))
                continue
            expected = isinstance(error, InputError)
            text = str(error) if expected else f"{type(error).__name__}: {error}"
            log.error("job %s %s failed: %s", job.name, task.key, text, exc_info=None if expected else error)
            save_failure(hub.store, job.name, task.key, hub.now_us, text)
