"""`telluria run`: the monitor or one role of it, started again in place whenever its config is edited."""

import logging
import os
import threading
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
from telluria.monitor.standby.service import require_primary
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


class ConfigWatch:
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

    def reload(self) -> bool:
        """Read the file again. Returns whether there is a new config."""
        before = self.config
        try:
            edited, self.fault = usable_config(self._directory, self._role), ""
        except (InputError, OSError) as error:
            edited, self.fault = before, str(error)
            log.error("the edited config is not used: %s", error)
        self.config = before if edited == before else edited
        return self.config is not before

    def follow(self, stop: threading.Event) -> None:
        """Set `stop` once there is a new config. The file must rest a moment, so that it is read whole."""
        seen = self._tried
        while not stop.wait(_LOOK_S):
            before, seen = seen, self._stamp()
            if seen == before != self._tried:
                self._tried = seen
                if self.reload():
                    log.info("taking up the edited config")
                    stop.set()


def report_run(hub: Hub, clock: SteadyClock, watch: ConfigWatch) -> None:
    """Tell health of a leap of the system clock, and of a bad edit."""
    clock()
    with hub.store.transaction():
        hub.store.put(CLOCK_STEP, clock.step_us)
        hub.store.put(CONFIG_FAULT, watch.fault)


def _end_if_stuck(stop: threading.Event, stopped: threading.Event) -> None:
    """A thread that hangs cannot be ended, so the process is. The store loses nothing by that."""
    stop.wait()
    if not stopped.wait(_LONGEST_STOP_S):
        log.error("the monitor does not stop by itself, and is ended")
        os._exit(1)


def run_monitor(directory: Path, role: str = "all", trust_clock: bool = False) -> None:
    """Run until a signal comes. `role` is `all`, or a cluster's `ingest`, `worker` or `hub`."""
    watch, clock = ConfigWatch(directory, role), SteadyClock()
    if role in ("all", "hub"):
        require_primary(watch.config)
        resume_clock(directory, clock, trust_clock)

    def keep_reporting(live: Live) -> None:
        report_run(live.hub, clock, watch)
        while not live.stop.wait(5):
            report_run(live.hub, clock, watch)

    services, config = [*SERVICES, keep_reporting], None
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
