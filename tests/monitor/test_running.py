"""A live monitor whose clock, config and threads go wrong."""

import json
import threading
import time
from contextlib import contextmanager
from dataclasses import replace

import pytest
import time_machine

from telluria.models.errors import InputError
from telluria.models.times import DAY_US, HOUR_US, YEAR_US
from telluria.monitor.clock import SteadyClock, wall_clock_us
from telluria.monitor.config.file import load_config
from telluria.monitor.hub.hub import Hub
from telluria.monitor.jobs import live
from telluria.monitor.jobs.health.machinery import STARTED
from telluria.monitor.jobs.health.report import problems
from telluria.monitor.jobs.job import Job
from telluria.monitor.running import resume_clock
from telluria.monitor.store.database import Store
from tests.servers import Role, wait_for

CONFIG = "[region]\nbox = [41, 44, 11.5, 15]\n[web]\nenabled = false\n"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "telluria.toml").write_text(CONFIG)
    return tmp_path


def idle_job(name, due, poll_s):
    return Job(name, due, lambda *_: None, lambda *_: None, heavy=False, poll_s=poll_s)


@contextmanager
def running(folder, monkeypatch, *jobs):
    """Yields the hub and a list that receives the failure that stops it."""
    monkeypatch.setattr(live, "JOBS", jobs)
    monkeypatch.setattr(live, "URGENT_JOBS", ())
    monkeypatch.setattr(live, "prepare", lambda: None)
    monkeypatch.setattr(live.soundness, "JOB", replace(live.soundness.JOB, heavy=False))
    stop, failures = threading.Event(), []

    def run():
        try:
            live.run_hub(hub, stop=stop)
        except Exception as error:
            failures.append(error)

    with Hub(load_config(folder), SteadyClock()) as hub:
        (thread := threading.Thread(target=run)).start()
        try:
            yield hub, stop, failures
        finally:
            stop.set()
            thread.join()


@pytest.mark.parametrize("step_us", [8 * HOUR_US, -8 * HOUR_US, 20 * YEAR_US])
def test_jobs_carry_on_through_a_step_of_the_clock_and_back(folder, monkeypatch, step_us):
    asked_us = []

    def two_more_runs():
        count = len(asked_us)
        wait_for(lambda: len(asked_us) >= count + 2)

    job = idle_job("note the time", lambda store, config, now_us: asked_us.append(now_us) or [], 0.2)
    with running(folder, monkeypatch, job) as (_, _, failures):
        two_more_runs()
        with time_machine.travel(time.time() + step_us / 1e6):
            two_more_runs()
        two_more_runs()
    assert not failures and asked_us == sorted(asked_us)
    assert wall_clock_us() - HOUR_US < asked_us[0] and asked_us[-1] <= wall_clock_us()


def test_a_monitor_whose_job_hangs_stops_and_names_it(folder, monkeypatch):
    monkeypatch.setattr(live, "STUCK_AFTER_S", 3)
    release = threading.Event()
    with running(folder, monkeypatch, idle_job("hangs", lambda *_: release.wait() and [], 0.1)) as run:
        stopped = run[1].wait(60)
        release.set()
    assert stopped and "stuck in 'hangs'" in str(run[2][0])


def ran_live(folder, at_us):
    with Hub(load_config(folder), lambda: at_us) as hub:
        hub.store.put(STARTED, at_us)
        hub.accept()


@pytest.mark.parametrize("last_run_us", [-YEAR_US, YEAR_US])
def test_a_clock_far_from_the_last_run_is_refused_until_it_is_trusted(folder, last_run_us):
    ran_live(folder, wall_clock_us() + last_run_us)
    with pytest.raises(InputError, match=r"Correct the system clock.*--trust-clock"):
        resume_clock(folder, SteadyClock(), trusted=False)
    resume_clock(folder, clock := SteadyClock(), trusted=True)
    assert abs(clock() - wall_clock_us()) < HOUR_US


def test_an_outage_of_weeks_needs_no_word_from_the_operator(folder):
    ran_live(folder, wall_clock_us() - 60 * DAY_US)
    resume_clock(folder, clock := SteadyClock(), trusted=False)
    assert abs(clock() - wall_clock_us()) < HOUR_US


def test_a_catalogue_that_is_no_longer_read_is_a_problem(folder):
    (folder / "telluria.toml").write_text(CONFIG + '[[catalogs]]\nname = "a"\nkind = "folder"\npath = "a"')
    ran_live(folder, now_us := wall_clock_us())
    with Hub(load_config(folder), lambda: now_us) as hub:
        hub.link("Catalogue a", None)
        found = [
            [p.text for p in problems(hub.store, hub.config, now_us + later_us) if p.key.startswith("link")]
            for later_us in (HOUR_US // 10, HOUR_US)
        ]
    assert found[0] == [] and "Catalogue a has not been read since" in found[1][0]


def test_an_edit_is_taken_up_and_a_bad_one_changes_nothing(folder, telluria):
    def report():
        with Store(folder) as store:
            found = store.get("health") or {"stations": [], "problems": []}
        return [s["station"] for s in found["stations"]], {p["key"]: p["text"] for p in found["problems"]}

    with Role(folder, "all", folder / "log") as monitor:
        wait_for(lambda: "catalog" in report()[1])
        (folder / "telluria.toml").write_text(CONFIG + "[stations.NEW]\n")
        wait_for(lambda: report()[0] == ["NEW"])
        (folder / "telluria.toml").write_text(CONFIG + "[stations.NEW]\n[stations.BAD]\nlatitude = 42\n")
        assert "give both latitude and longitude" in wait_for(lambda: report()[1].get("config"))
        assert report()[0] == ["NEW"] and monitor.alive
        monitor.stop()
    stopped = json.loads(telluria("status", folder, "--json").stdout)
    assert "is not running" in stopped["problems"][0]["text"]
