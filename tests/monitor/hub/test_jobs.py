import os

from telluria.models.errors import InputError
from telluria.models.times import DAY_US, MINUTE_US
from telluria.monitor.jobs.health.machinery import job_problems
from telluria.monitor.jobs.job import Job, Task
from telluria.monitor.jobs.runner import ProcessPool, outcomes, record
from telluria.monitor.store.job_runs import is_due
from tests.monitor.hub.monitors import hub_in


def daily(store, config, now_us):
    return [Task(key, now_us) for key in "ab" if is_due(store, "test", key, DAY_US, now_us)]


def where(store, config, task):
    if task.at_us == DAY_US:
        os._exit(1)
    return os.getpid()


def keep(hub, task, result):
    hub.store.put(task.key, [*hub.store.get(task.key, []), result])


def run(hub, job, now_us):
    hub.move_clock(now_us)
    with ProcessPool() as pool:
        record(hub, job, outcomes(job, hub.store, hub.config, now_us, pool, alone_inline=False))
    return [problem.text.partition(".")[0] for problem in job_problems(hub.store, hub.config, now_us)]


def test_missed_runs_are_caught_up_once(tmp_path):
    job = Job("test", daily, lambda store, config, task: task.at_us // DAY_US, keep, heavy=False)
    with hub_in(tmp_path) as hub:
        for day in (1, 1.5, 2, 9.2, 9.7):
            run(hub, job, int(day * DAY_US))
        assert hub.store.get("a") == [1, 2, 9]


def test_a_failed_commit_is_undone_shown_and_retried_later(tmp_path):
    def commit(hub, task, result):
        keep(hub, task, result)
        if task.key == "a" and task.at_us < 2 * MINUTE_US:
            raise InputError("not yet")

    job = Job("test", daily, lambda store, config, task: task.at_us // MINUTE_US, commit, heavy=False)
    with hub_in(tmp_path) as hub:
        for minute in (0, 1, 2):
            assert run(hub, job, minute * MINUTE_US) == ["The job test a failed: not yet"]
        assert run(hub, job, 3 * MINUTE_US) == []
        assert (hub.store.get("a"), hub.store.get("b")) == ([3], [0])


def test_heavy_tasks_run_elsewhere_and_their_crash_is_survived(tmp_path):
    job = Job("test", daily, where, keep)
    with hub_in(tmp_path) as hub:
        assert len(run(hub, job, DAY_US)) == 2
        assert run(hub, job, 2 * DAY_US) == []
        assert hub.store.get("a")[0] != os.getpid()
