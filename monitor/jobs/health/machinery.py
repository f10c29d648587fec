"""The monitor's own working: its jobs, its links to the outside, its clock and its config."""

from collections.abc import Iterator

from telluria.models.phrase import Phrase
from telluria.models.times import MINUTE_US, describe_duration, format_minute
from telluria.monitor.config.file import Config
from telluria.monitor.config.source_names import catalog_link, source_link
from telluria.monitor.store.database import Store
from telluria.monitor.store.health import Problem
from telluria.monitor.store.job_runs import failures
from telluria.monitor.store.links import all_links

CLOCK_STEP, CONFIG_FAULT, STARTED = "clock_step_us", "config_fault", "started_us"  # facts of a live run
REPLICATED = "replicated_us"  # when the newest change that the replica holds was made
_LONGEST_LAG_US = 2 * MINUTE_US
_LINK_PATIENCE_US = 5 * MINUTE_US
_LONGEST_SILENCE_US = 15 * MINUTE_US  # of a source that polls each minute or faster


def job_problems(store: Store, config: Config, now_us: int) -> Iterator[Problem]:
    """The jobs whose last run failed."""
    for failure in failures(store):
        text = Phrase(
            "The job {job} failed: {error}. It is tried again; if it goes on failing, look at the log.",
            job=f"{failure.job} {failure.key}".strip(),
            error=failure.error.rstrip("."),
        )
        yield Problem(f"job:{failure.job}:{failure.key}", "error", text)


def link_problems(store: Store, config: Config, now_us: int) -> Iterator[Problem]:
    """The sources and sinks that fail, and the catalogues that are no longer being asked."""
    links = {link.name: link for link in all_links(store)}
    for link in links.values():
        if link.failing_us is not None and link.error is not None:
            text = Phrase(
                "{name} has failed since {time}: {error}. It is tried again; `telluria check` tests it now.",
                name=link.name,
                time=format_minute(link.failing_us),
                error=link.error.rstrip("."),
            )
            lasting = now_us - link.failing_us >= _LINK_PATIENCE_US
            yield Problem(f"link:{link.name}", "error" if lasting else "warning", text)
    if (started_us := store.get(STARTED)) is None:
        return
    polls = {catalog_link(catalog.name): catalog.poll for catalog in config.catalogs}
    polls |= {source_link(source.name): source.poll for source in config.sources if source.kind != "seedlink"}
    for name, poll_us in polls.items():
        known = links.get(name)
        heard_us = max(started_us, (known and known.ok_us) or 0)
        if not (known and known.error) and now_us - heard_us > _LONGEST_SILENCE_US + 3 * poll_us:
            text = Phrase(
                "{name} has not been read since {time}. Restart the monitor, or a cluster's ingest role.",
                name=name,
                time=format_minute(heard_us),
            )
            yield Problem(f"link:{name}", "error", text)


def run_problems(store: Store, config: Config, now_us: int) -> Iterator[Problem]:
    """A system clock that has leapt, and an edit of the config that cannot be used."""
    if step_us := store.get(CLOCK_STEP):
        text = Phrase(
            "The system clock has leapt by {span}, so the monitor keeps its own time. Correct the system "
            "clock. If its new time is right, restart the monitor with `telluria run --trust-clock`.",
            span=Phrase("{a}{b}", a="+" if step_us > 0 else "-", b=describe_duration(abs(step_us))),
        )
        yield Problem("clock", "error", text)
    if fault := store.get(CONFIG_FAULT):
        text = Phrase(
            "The edited config cannot be used, so the one before still applies. Correct it: {fault}",
            fault=fault,
        )
        yield Problem("config", "error", text)


def replica_lag_us(store: Store, config: Config, now_us: int) -> int | None:
    """How far the replica is behind the store, or None if there is none or the monitor has not run live."""
    since_us = config.replica and store.get(REPLICATED, store.get(STARTED))
    return max(now_us - since_us, 0) if since_us else None


def replica_problems(store: Store, config: Config, now_us: int) -> Iterator[Problem]:
    """A replica from which a standby would lose more than moments."""
    lag_us = replica_lag_us(store, config, now_us) or 0
    if min(lag_us, now_us - store.get(STARTED, now_us)) > _LONGEST_LAG_US:
        text = Phrase(
            "The replica is {span} behind, which a standby would lose. Check its storage and its line."
            " If a standby has taken over, stop this monitor.",
            span=describe_duration(lag_us),
        )
        yield Problem("replica", "error", text)
