"""The jobs that raise, update and end alerts. Each is due only when it would change something."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from telluria.alerts.advisory import NOTICE_US, notice, survey_voters
from telluria.alerts.areas import Area
from telluria.alerts.lifecycle import Changes, follow_areas, follow_conditions
from telluria.alerts.messages import Chance, Finding, Level, ReportedProblem
from telluria.ingest.towns import towns_around
from telluria.models.times import DAY_US
from telluria.monitor.config.file import Config
from telluria.monitor.jobs.alerts import evidence
from telluria.monitor.jobs.alerts.issuing import save_changes, status_of
from telluria.monitor.jobs.alerts.outbox import dispatch
from telluria.monitor.jobs.job import Job, Task
from telluria.monitor.store import alerts as records
from telluria.monitor.store.alert_views import Visibility, visible_messages
from telluria.monitor.store.database import Store
from telluria.monitor.store.health import live_problems
from telluria.monitor.store.posteriors import state_caveat
from telluria.monitor.store.stations import all_stations

if TYPE_CHECKING:
    from telluria.monitor.hub.hub import Hub

Watch = Callable[[Store, Config, int], Changes]

HEALTH_JOB = "health alerts"
_REMINDER_US = 30 * DAY_US  # of a problem that nobody fixes
_FIRST_SEEN = "alerts:problems"


def advisories(store: Store, config: Config, now_us: int) -> Changes:
    """What the trusted stations' states change in the advisories."""

    def chance_in(area: Area) -> Chance | None:
        present = evidence.present_forecast(store, config, now_us)
        return present.outlook.chance_in(area) if present and not present.stale else None

    voters = evidence.voters(store, config, now_us)
    survey = survey_voters(
        voters,
        config.region.grid,
        now_us,
        chance_in,
        partial(towns_around, config.region.box),
        config.alerts.districts,
    )
    return follow_areas(records.open_alerts(store, "advisory"), survey, now_us)


def notices(store: Store, config: Config, now_us: int) -> Changes:
    """One digest of the newly flagged stations that are not trusted, and then none until it has expired."""
    changes = Changes(now_us)
    if changes.expire(records.open_alerts(store, "notice")):
        return changes
    flagged = [
        station
        for station in all_stations(store)
        if now_us - (station.flag_since_us or 0) < 2 * NOTICE_US
        and station.persistent_state(now_us, config.monitor.silent_after) in (0, 1)
    ]
    if not flagged:
        return changes
    earlier = visible_messages(store, Visibility(staff=True), topic="notice", since_us=now_us - 2 * NOTICE_US)
    told_us = {
        code: m.finding.vote.since_us for m in earlier if m.finding.vote for code in m.finding.vote.agreeing
    }
    trusted = evidence.trusted_stations(store)
    fresh = [s for s in flagged if s.code not in trusted and (s.flag_since_us or 0) > told_us.get(s.code, 0)]
    if fresh:
        caveats = {station.code: state_caveat(store, station) for station in fresh}
        changes.start(
            notice({station.code: station.flag_since_us or 0 for station in fresh}, caveats, now_us)
        )
    return changes


def _first_seen(store: Store, now_us: int) -> dict[str, int]:
    before = store.get(_FIRST_SEEN, {})
    return {problem["key"]: before.get(problem["key"], now_us) for problem in live_problems(store)}


def health(store: Store, config: Config, now_us: int) -> Changes:
    """Problems of one sort share an alert, so that a network-wide outage is one message."""
    alerts, seen = records.open_alerts(store, "health"), _first_seen(store, now_us)
    told = {f"{alert.finding.key}:{p.subject}" for alert in alerts for p in alert.finding.problems}
    sorts = defaultdict(list)
    for problem in live_problems(store):
        sort, _, subject = problem["key"].partition(":")
        subject = subject.strip(":") or sort
        if f"{sort}:{subject}" in told or now_us - seen[problem["key"]] >= config.alerts.health_after:
            reported = ReportedProblem(subject, problem["text"], json.dumps(problem.get("phrase")))
            sorts[sort].append((reported, problem["severity"] == "error"))
    findings = []
    for sort, found in sorts.items():
        problems, errors = zip(*found, strict=True)
        level: Level = "high" if any(errors) else "elevated"
        findings.append(Finding("health", level, now_us + _REMINDER_US, sort, problems=problems))
    return follow_conditions(alerts, findings, now_us, config.alerts.health_after)


def apply(hub: "Hub", changes: Changes) -> None:
    """Store the changes and, in the same transaction, the outbox's rows for them."""
    store, config = hub.store, hub.config
    status = status_of(store, config, hub.replaying)
    changes.messages = [
        replace(evidence.with_context(store, config, m), status=status) for m in changes.messages
    ]
    save_changes(store, config, changes)
    if not hub.replaying:
        dispatch(store, config, changes.now_us)


def _due(watch: Watch, store: Store, config: Config, now_us: int) -> list[Task]:
    news = watch is health and _first_seen(store, now_us) != store.get(_FIRST_SEEN, {})
    return [Task("", now_us)] if news or watch(store, config, now_us).alerts else []


def _commit(watch: Watch, hub: "Hub", task: Task, _: None) -> None:
    """The watch looks again, since the store may have moved on before this transaction began."""
    now_us = hub.now_us
    if watch is health:
        if hub.replaying:
            return
        hub.store.put(_FIRST_SEEN, _first_seen(hub.store, now_us))
    apply(hub, watch(hub.store, hub.config, now_us))


def job_of(
    name: str,
    watch: Watch,
    poll_s: float,
    wakes: Callable[[Store, Config, int, int], Iterable[int]] | None = None,
) -> Job:
    """The job that makes a watch's changes."""
    due, commit = partial(_due, watch), partial(_commit, watch)
    return Job(name, due, lambda *_: None, commit, heavy=False, poll_s=poll_s, wakes=wakes)
