"""The latest run of each job, for each of its keys."""

from typing import NamedTuple

from telluria.monitor.store.database import Store


class Failure(NamedTuple):
    """A task whose last run failed, `times` times in a row."""

    job: str
    key: str
    failed_us: int
    times: int
    error: str


def is_due(store: Store, job: str, key: str, every_us: int, now_us: int) -> bool:
    """Whether a task has not yet succeeded in this period of `every_us`. Periods count from 1970."""
    done_us = store.value("SELECT done_us FROM job_runs WHERE job = ? AND key = ?", job, key)
    return done_us is None or now_us // every_us != done_us // every_us


def failures(store: Store, job: str | None = None) -> list[Failure]:
    """The failing tasks of one job, or of all."""
    query = "SELECT job, key, failed_us, failures, error FROM job_runs WHERE failures"
    return [Failure(*row) for row in (store.rows(f"{query} AND job = ?", job) if job else store.rows(query))]


def save_success(store: Store, job: str, key: str, done_us: int | None) -> None:
    """Clear a task's failures. `done_us` is None for one that failed before and is no longer due."""
    store.run(
        "INSERT INTO job_runs (job, key, done_us) VALUES (?1, ?2, ?3)"
        " ON CONFLICT DO UPDATE SET done_us = coalesce(?3, done_us), failures = 0, error = NULL",
        job, key, done_us,
    )  # fmt: skip


def save_failure(store: Store, job: str, key: str, now_us: int, error: str) -> None:
    """Count one more failure of a task."""
    store.run(
        "INSERT INTO job_runs VALUES (?1, ?2, NULL, ?3, 1, ?4)"
        " ON CONFLICT DO UPDATE SET failed_us = ?3, failures = failures + 1, error = ?4",
        job, key, now_us, error,
    )  # fmt: skip


def job_summaries(store: Store) -> list[tuple[str, int | None, int]]:
    """Each job's name, the time of its last success, and its number of failing tasks."""
    return list(
        map(tuple, store.rows("SELECT job, max(done_us), sum(failures > 0) FROM job_runs GROUP BY job"))
    )
