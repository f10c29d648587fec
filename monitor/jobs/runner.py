"""Running jobs: what is due, in which process, and what happens when one fails."""

import logging
import multiprocessing
import os
import signal
import sqlite3
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from functools import partial
from typing import TYPE_CHECKING, Any, Self

from telluria.models.errors import InputError
from telluria.models.times import HOUR_US, MINUTE_US
from telluria.monitor.config.file import Config
from telluria.monitor.jobs.job import Job, Task
from telluria.monitor.store.database import Store

if TYPE_CHECKING:
    from telluria.monitor.hub.hub import Hub

LONGEST_TASK_S = 6 * 3600
_FINDING = "(finding what is due)"
log = logging.getLogger("telluria")


def last_done_us(store: Store, job: str, key: str = "") -> int | None:
    """The `at_us` of the last task of this job and key that succeeded."""
    return store.value("SELECT done_us FROM job_runs WHERE job = ? AND key = ?", job, key)


def is_due(store: Store, job: str, key: str, every_us: int, now_us: int) -> bool:
    """Once in each period of `every_us`, counted from 1970."""
    done_us = last_done_us(store, job, key)
    return done_us is None or now_us // every_us > done_us // every_us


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
        pool, self._pool = self._pool, None
        if pool:
            processes = list(pool._processes.values())  # Python 3.11 has no public way to end a hung task
            pool.shutdown(wait=False, cancel_futures=True)
            for process in processes:
                process.kill()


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


def _compute_apart(compute: Callable[..., Any], config: Config, task: Task) -> Any:
    with Store(config.directory) as store:
        return _compute(compute, store, config, task)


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
    """Compute what is due. A task that failed waits a minute, then twice as long each time, up to 6 hours."""
    failed = store.rows("SELECT key, failed_us, failures FROM job_runs WHERE job = ? AND failures", job.name)
    resting = {
        key for key, at_us, n in failed if now_us < at_us + min(MINUTE_US << min(n - 1, 9), 6 * HOUR_US)
    }
    if _FINDING in resting:
        return
    with store.snapshot():
        found = _attempt(lambda: [task for task in job.due(store, config, now_us) if task.key not in resting])
    if isinstance(found, Exception):
        yield Task(_FINDING, now_us), found
        return
    wanted = resting | {task.key for task in found}
    yield from ((Task(key, now_us), _NoLongerDue) for key, _, _ in failed if key not in wanted)
    if job.heavy and len(found) > alone_inline:
        yield from zip(found, pool.results(job, config, found), strict=True)
    else:
        yield from ((task, _attempt(partial(_compute, job.compute, store, config, task))) for task in found)


class _NoLongerDue:
    """The result of a task that failed before, and is no longer due."""


def record(hub: "Hub", job: Job, results: Iterable[tuple[Task, Any]]) -> None:
    """Commit each result together with the record of its run."""
    store = hub.store
    for task, result in results:
        with store.transaction():
            store.run("INSERT OR IGNORE INTO job_runs (job, key) VALUES (?, ?)", job.name, task.key)
            error = result if isinstance(result, Exception) else None
            if error is None and result is not _NoLongerDue:
                store.run("SAVEPOINT task")
                error = _attempt(partial(job.commit, hub, task, result))
                if isinstance(error, Exception):
                    store.run("ROLLBACK TO task")
                store.run("RELEASE task")
            if isinstance(error, Exception):
                expected = isinstance(error, InputError)
                text = str(error) if expected else f"{type(error).__name__}: {error}"
                log.error(
                    "job %s %s failed: %s", job.name, task.key, text, exc_info=None if expected else error
                )
                change, values = "failed_us = ?, failures = failures + 1, error = ?", (hub.now_us, text)
            else:
                change = "done_us = coalesce(?, done_us), failures = 0, error = ?"
                values = (None if result is _NoLongerDue else int(task.at_us), None)  # type: ignore[assignment]
            store.run(f"UPDATE job_runs SET {change} WHERE job = ? AND key = ?", *values, job.name, task.key)
