"""History through the live path, on data time.

A replay moves in steps. A step's blocks, posteriors and cursor are one transaction, and so is each job that
then falls due. So a replay that is killed and run again goes on exactly as if it had not been.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Self

from telluria.ingest.packets import Packet
from telluria.models.errors import InputError
from telluria.models.geoelectric.blocks import Blocks
from telluria.models.geoelectric.sampling import BLOCK_US
from telluria.models.times import DAY_US, HOUR_US, SECOND_US
from telluria.monitor.clock import wall_clock_us
from telluria.monitor.hub import reprocessing
from telluria.monitor.hub.hub import Hub
from telluria.monitor.hub.workers import Workers
from telluria.monitor.jobs.health import report as health
from telluria.monitor.jobs.job import Job
from telluria.monitor.jobs.runner import ProcessPool, outcomes, record
from telluria.monitor.jobs.schedule import JOBS
from telluria.monitor.store.database import Store
from telluria.monitor.store.job_runs import failures
from telluria.monitor.store.known_events import next_known_us
from telluria.monitor.worker.output import Output

_LONGEST_SILENCE_US = 31 * DAY_US  # of stations and catalogue; a replay jumps over a longer one
_REPORT_US = 5 * SECOND_US  # so that `status` can follow a long replay


class Replay:
    """A replay under way, which runs `jobs` in order after each step.

    `key` names the input, so that the same input resumes and another starts from its own beginning.
    """

    def __init__(self, hub: Hub, key: str, jobs: Sequence[Job] = JOBS) -> None:
        self._hub, self._key = hub, f"replay:{key}"
        self._jobs, self._pool = jobs, ProcessPool()
        self._step_us = DAY_US if hub.config.training.minimum_history >= 30 * DAY_US else 2 * HOUR_US
        self._reported_us = wall_clock_us()
        self.done_us: int | None
        self.done_us, self._next_job = hub.store.get(self._key, (None, len(self._jobs)))

    def __enter__(self) -> Self:
        self._run_jobs()
        return self

    def __exit__(self, error: object, *_: object) -> None:
        with self._pool:
            if error is None and self.done_us is not None:
                self._finish()

    def next_stop_us(self, after_us: int) -> int:
        """The end of the next step: the usual one, or an earlier time at which some job wants to run."""
        hub, stop_us = self._hub, (after_us // self._step_us + 1) * self._step_us
        wakes = [
            int(t)
            for job in self._jobs
            if job.wakes
            for t in job.wakes(hub.store, hub.config, after_us, stop_us)
        ]
        return min([stop_us, *(t for t in wakes if t > after_us)])

    def step(self, until_us: int, feed: Callable[[], None]) -> None:
        """Move the clock to `until_us`, let `feed` give the hub the data before it, and run what is due."""
        self._hub.move_clock(until_us)
        self.done_us, self._next_job = until_us, 0
        with self._hub.store.transaction():
            feed()
            self._save()
        self._run_jobs()
        if wall_clock_us() - self._reported_us > _REPORT_US:
            self._reported_us = wall_clock_us()
            health.publish(self._hub)

    def _save(self) -> None:
        self._hub.store.put(self._key, (self.done_us, self._next_job))

    def _run_jobs(self) -> None:
        for job in self._jobs[self._next_job :]:
            self._next_job += 1
            if not job.only_at_end:
                self._run(job)

    def _run(self, job: Job) -> None:
        hub = self._hub
        if results := list(outcomes(job, hub.store, hub.config, hub.now_us, self._pool, alone_inline=True)):
            with hub.store.transaction():
                record(hub, job, results)
                self._save()

    def _finish(self) -> None:
        with self._hub.store.transaction():
            self._save()
            self._hub.accept(settle=True)
        reprocessing.catch_up(self._hub)
        for job in self._jobs:
            if job.only_at_end:
                self._run(job)
        health.publish(self._hub)


def replay_blocks(
    hub: Hub,
    key: str,
    start_us: int,
    end_us: int,
    source: Callable[[int, int], Iterable[tuple[str, Blocks]]],
    progress: Callable[[float], None] = lambda share: None,
    jobs: Sequence[Job] = JOBS,
) -> None:
    """`source(first, end)` gives each station's blocks from number `first` up to `end`."""

    def feed(first: int, end: int) -> None:
        found = source(first, end) if first < end else ()
        hub.accept(Output(code, blocks.end * BLOCK_US, blocks=[blocks]) for code, blocks in found)

    with Replay(hub, key, jobs) as replay:
        at_us = replay.done_us or start_us
        while at_us < end_us:
            stop_us = min(replay.next_stop_us(at_us), end_us)
            replay.step(stop_us, partial(feed, at_us // BLOCK_US, stop_us // BLOCK_US))
            at_us = stop_us
            progress((at_us - start_us) / (end_us - start_us))


def replay_catalog(
    hub: Hub,
    key: str,
    start_us: int,
    end_us: int,
    progress: Callable[[float], None],
    jobs: Sequence[Job] = JOBS,
) -> None:
    """A replay with no waveforms, of what the store already holds. What is due at `start_us` is done too."""
    replay_blocks(hub, key, start_us - 1, end_us, lambda *_: (), progress, jobs)


def require_no_failure(store: Store) -> None:
    """Raise an InputError if a job of the replay is still failing at its end."""
    if failed := failures(store):
        raise InputError("; ".join(f"the job {f.job!r} failed: {f.error}" for f in failed[:3]))


def replay_packets(
    hub: Hub,
    key: str,
    read: Callable[[int | None], Iterator[Packet]],
    start_us: int | None = None,
    end_us: int | None = None,
) -> None:
    """`read(start_us)` gives packets in order of their start. It may skip those that end by `start_us`."""
    workers, received_us = Workers(hub), wall_clock_us()
    end_us = min(end_us or received_us, received_us)

    def feed(packets: list[Packet], from_us: int, until_us: int) -> None:
        for packet in packets:
            workers.get(packet.station).add(
                packet.split(until_us)[0].split(from_us)[1], received_us, in_order=True
            )
        workers.commit({packet.station for packet in packets}, until_us)

    with Replay(hub, key) as replay:
        at_us = first_us = replay.done_us or start_us or 0
        packets = (p for p in read(first_us or None) if p.end_us > first_us and p.start_us < end_us)
        running: list[Packet] = []
        ahead = next(packets, None)
        while (ahead or running) and at_us < end_us:
            if ahead and not running:
                next_us = (
                    min(ahead.start_us, next_known_us(hub.store, at_us - 1)) if at_us else ahead.start_us
                )
                at_us = next_us if next_us - at_us > _LONGEST_SILENCE_US else at_us
            stop_us = min(replay.next_stop_us(at_us), end_us)
            while ahead and ahead.start_us < stop_us:
                running.append(ahead)
                ahead = next(packets, None)
            if ahead is None:
                stop_us = min(stop_us, max(packet.end_us for packet in running))
            replay.step(stop_us, partial(feed, running, at_us, stop_us))
            at_us, running = stop_us, [packet for packet in running if packet.end_us > stop_us]
        if replay.done_us is None:
            raise InputError("the waveforms hold no samples in that period")
