"""`telluria run`: the monitor or one role of it, started again in place whenever its config is edited."""

import logging
import os
import threading
from collections.abc import Callable
from pathlib import Path

from telluria.models.errors import InputError
from telluria.models.times import DAY_US, describe_duration, format_minute
from telluria.monitor.app import SERVICES
from telluria.monitor.clock import LARGEST_STEP_US, SteadyClock
from telluria.monitor.config.file import Config, load_config
from telluria.monitor.config.folder import CONFIG_FILE
from telluria.monitor.feeds.running import require_usable_sources, source_tasks
from telluria.monitor.hub.hub import Hub
from telluria.monitor.jobs.health.machinery import CLOCK_STEP, CONFIG_FAULT, STARTED
from telluria.monitor.jobs.live import run_hub
from telluria.monitor.jobs.service import Live
from telluria.monitor.store.database import Store
from telluria.monitor.store.lock import claim
from telluria.monitor.store.rewinding import rewind
from telluria.monitor.supervisor import SIGNALLED

LONGEST_PAUSE_US = 180 * DAY_US  # between two live runs, before the system clock is doubted
_LOOK_S = 1.0
_LONGEST_STOP_S = 90.0
log = logging.getLogger("telluria")


def resume_clock(directory: Path, clock: SteadyClock, trusted: bool) -> None:
    """Refuse a system clock that does not fit the store's time, unless the operator says that it is right."""
    with claim(directory), Store(directory) as store:
        now_us, last_us = clock(), store.clock_us
        times = "the system clock says {}, and the monitor last ran at {}".format(
            *map(format_minute, (now_us, last_us))
        )
        advice = "Correct the system clock or, if it is right, start once with --trust-clock"
        if last_us - now_us > LARGEST_STEP_US:
            if not trusted:
                raise InputError(f"{times}, which is later. {advice}")
            log.warning("what was dated in the future is set aside in %s", rewind(store, now_us))
        elif now_us - last_us > LONGEST_PAUSE_US and store.get(STARTED) and not trusted:
            raise InputError(f"{times}, {describe_duration(now_us - last_us)} before. {advice}")
        clock.resume_from(store.clock_us)


def usable_config(directory: Path, role: str) -> Config:
    """The folder's config, with all that can be found wrong in it before anything is started."""
    config = load_config(directory)
    if config.kafka is None and role != "all":
        raise InputError(f"--role {role} is for a cluster, and the config has no [kafka] section")
    for code in config.stations:
        config.station(code)
    if role in ("all", "ingest"):
        require_usable_sources(config)
    return config


class _ConfigWatch:
    """Follows the config's file. `config` is the last version that could be used."""

    def __init__(self, directory: Path, role: str) -> None:
        self._directory, self._role = directory, role
        self._tried = self._stamp()
        self.config, self.fault = usable_config(directory, role), ""

    def _stamp(self) -> tuple[int, int] | None:
        try:
            status = (self._directory / CONFIG_FILE).stat()
        except OSError:
            return None
        return status.st_mtime_ns, status.st_size

    def follow(self, stop: threading.Event) -> None:
        """Set `stop` once there is a new config. The file must rest a moment, so that it is read whole."""
        seen = self._tried
        while not stop.wait(_LOOK_S):
            before, seen = seen, self._stamp()
            if seen != before or seen == self._tried:
                continue
            self._tried = seen
            try:
                edited, self.fault = usable_config(self._directory, self._role), ""
            except (InputError, OSError) as error:
                self.fault = str(error)
                log.error("the edited config is not used: %s", error)
                continue
            if edited != self.config:
                log.info("taking up the edited config")
                self.config = edited
                stop.set()


def _reporter(clock: SteadyClock, watch: _ConfigWatch) -> Callable[[Live], None]:
    """The service that tells health of a leap of the clock, or of a bad edit."""

    def report(live: Live) -> None:
        told = None
        while not live.stop.is_set():
            if (news := (round(clock.step_us, -6), watch.fault)) != told:
                with live.hub.store.transaction():
                    live.hub.store.put(CLOCK_STEP, news[0])
                    live.hub.store.put(CONFIG_FAULT, news[1])
                told = news
            live.stop.wait(_LOOK_S)

    return report


def _end_if_stuck(stop: threading.Event, stopped: threading.Event) -> None:
    """A thread that hangs cannot be ended, so the process is. The store loses nothing by that."""
    stop.wait()
    if not stopped.wait(_LONGEST_STOP_S):
        log.error("the monitor does not stop by itself, and is ended")
        os._exit(1)


def run_monitor(directory: Path, role: str = "all", trust_clock: bool = False) -> None:
    """Run until a signal comes. `role` is `all`, or a cluster's `ingest`, `worker` or `hub`."""
    watch, clock = _ConfigWatch(directory, role), SteadyClock()
    if role in ("all", "hub"):
        resume_clock(directory, clock, trust_clock)
    services, config = [*SERVICES, _reporter(clock, watch)], None
    while config is not watch.config and not SIGNALLED.is_set():
        config, stop, stopped = watch.config, threading.Event(), threading.Event()
        threading.Thread(target=watch.follow, args=(stop,), daemon=True).start()
        threading.Thread(target=_end_if_stuck, args=(stop, stopped), daemon=True).start()
        if config.kafka is None:
            with Hub(config, clock) as hub:
                run_hub(hub, services, stop=stop)
        else:
            from telluria.monitor.cluster.roles import run_role

            run_role(config, role, services, source_tasks, clock, stop)
        stopped.set()
