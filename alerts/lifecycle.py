"""The life of an alert: raise, update, end, expire.

Each function takes the open alerts of one kind and what is the case now, and returns what changes. Bad news
is told at once; anything else must last first. Probability alerts have their rules in `following`.
"""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from telluria.alerts.areas import Area, patches
from telluria.alerts.messages import LEVELS, Assessed, Event, Finding, Message, Reference
from telluria.models.arrays import Bools
from telluria.models.geography import Grid
from telluria.models.times import DAY_US, HOUR_US, to_datetime

RENEW_AHEAD_US = DAY_US
ASSESSMENT_DELAY_US = 6 * HOUR_US  # a shorter gap in the data, or return of it, is not reported
GROWTH = 0.25  # the share of new ground that is worth an Update


@dataclass(frozen=True)
class Alert:
    """An alert as it stands. `told` lists its messages, and those of the alerts that it has absorbed."""

    id: str
    raised_us: int
    finding: Finding  # as last told
    told: tuple[Reference, ...] = ()
    pending: str = ""  # a change that has not lasted long enough to be told
    pending_us: int = 0
    closed: str = ""  # "ended", "withdrawn", "retracted", "expired" or "merged"


@dataclass(frozen=True, eq=False)
class Survey:
    """The stations' view of the map. `held` is wider than `raised`, so that an advisory does not flap."""

    grid: Grid
    raised: Bools  # cells that start an alert
    held: Bools  # cells that keep one going
    blind: Bools  # cells that cannot be assessed
    covered: Bools  # cells for which there is a basis at all
    describe: Callable[[Area], Finding]
    linger_us: int  # how long the condition must be gone before an alert ends


@dataclass
class Changes:
    """What one step does to the alerts. It holds at most one message for each alert."""

    now_us: int
    alerts: dict[str, Alert] = field(default_factory=dict)  # those that changed, as they are now
    messages: list[Message] = field(default_factory=list)

    def open_after(self, before: Iterable[Alert]) -> list[Alert]:
        """The alerts that are open once these changes are made."""
        return [alert for alert in ({a.id: a for a in before} | self.alerts).values() if not alert.closed]

    def tell(self, alert: Alert, event: Event, finding: Finding, absorbed: Sequence[Alert] = ()) -> None:
        """Add an alert's next message, which also closes the alerts that it absorbs."""
        told = alert.told + tuple(reference for other in absorbed for reference in other.told)
        identifier = f"{alert.id}.{len(told) + 1}"
        message = Message(
            identifier, alert.id, self.now_us, event, finding, told, tuple(other.id for other in absorbed)
        )
        self.messages.append(message)
        closed = event if message.type == "Cancel" else ""
        told += (Reference(identifier, self.now_us),)
        self.alerts[alert.id] = Alert(alert.id, alert.raised_us, finding, told, closed=closed)
        self.alerts |= {other.id: replace(other, closed="merged") for other in absorbed}

    def start(self, finding: Finding) -> None:
        """Raise an alert. Its identifier follows from the time and the subject, so a rerun gives the same."""
        subject = finding.area.cells if finding.area else finding.key
        digest = hashlib.sha256(repr((subject, finding.cause and finding.cause.sequence)).encode())
        name = f"{finding.kind}-{to_datetime(self.now_us):%Y%m%dT%H%M%S}-{digest.hexdigest()[:6]}"
        self.tell(Alert(name, self.now_us, finding), "raised", finding)

    def expire(self, alerts: Iterable[Alert]) -> list[Alert]:
        """Close the alerts whose time is up, and return the others, oldest first."""
        live = []
        for alert in sorted(alerts, key=lambda alert: (alert.raised_us, alert.id)):
            if alert.finding.until_us <= self.now_us:
                self.alerts[alert.id] = replace(alert, closed="expired")
            else:
                live.append(alert)
        return live

    def lasted(self, alert: Alert, change: str, delay_us: int) -> bool:
        """Note that `change` is the case now (none, if empty), and say whether it has been for `delay_us`."""
        if alert.pending != change:
            alert = self.alerts[alert.id] = replace(alert, pending=change, pending_us=self.now_us)
        return bool(change) and self.now_us - alert.pending_us >= delay_us

    def renews(self, told: Finding, found: Finding) -> bool:
        """Whether the promised update is due, or the alert is about to expire although it still holds."""
        if told.next_us is not None and self.now_us >= told.next_us:
            return True
        if told.chance and self.now_us >= told.chance.start_us + told.chance.horizon_us:
            return True
        return told.until_us - self.now_us <= RENEW_AHEAD_US and found.until_us > told.until_us

    def finish(self, complete: Callable[[Message], Message]) -> None:
        """Pass each message through `complete`, which may add to it and to its identifier."""
        self.messages = [complete(message) for message in self.messages]
        for message in self.messages:
            alert = self.alerts[message.alert]
            told = (*message.references, Reference(message.identifier, message.sent_us))
            self.alerts[alert.id] = replace(alert, told=told, finding=message.finding)


def _area(alert: Alert, grid: Grid) -> Area:
    assert alert.finding.area
    return alert.finding.area.on(grid)


def follow_areas(alerts: Iterable[Alert], survey: Survey, now_us: int) -> Changes:
    """Alerts that come to touch are merged into the oldest. One that falls into pieces stays one alert."""
    changes = Changes(now_us)
    live = changes.expire(alerts)
    if not live and not survey.raised.any():
        return changes
    areas = {alert.id: _area(alert, survey.grid) for alert in live}
    for patch in patches(survey.grid, survey.raised, areas.values()):
        group = [alert for alert in live if patch[list(areas[alert.id].cells)].any()]
        if not group:
            changes.start(survey.describe(Area.of(survey.grid, patch)))
            continue
        told = np.logical_or.reduce([areas[alert.id].mask for alert in group])
        _follow_patch(changes, group, told, patch, survey)
    return changes


def _follow_patch(changes: Changes, group: list[Alert], told: Bools, patch: Bools, survey: Survey) -> None:
    holding = patch & (survey.raised | (told & survey.held))
    blind = told & survey.blind & ~holding
    if not holding.any():
        for alert in group:
            _follow_lapse(changes, alert, survey)
        return
    mask = np.logical_or.reduce(patches(survey.grid, holding | blind))
    assessed: Assessed = "part" if blind.any() else "all"
    found = replace(survey.describe(Area.of(survey.grid, mask)), assessed=assessed)
    alert, *others = group
    before = alert.finding
    reached = {district for member in group for district in member.finding.districts}
    if (mask & ~told).sum() > GROWTH * told.sum() or set(found.districts) - reached:
        changes.tell(alert, "grown", found, others)
    elif others:
        changes.tell(alert, "merged", found, others)
    elif changes.renews(before, found):
        changes.tell(alert, "renewed", found)
    elif assessed != before.assessed:
        if changes.lasted(alert, assessed, ASSESSMENT_DELAY_US):
            changes.tell(alert, "assessment", found)
    else:
        shrunk = 2 * mask.sum() <= told.sum()
        if changes.lasted(alert, "shrunk" if shrunk else "", survey.linger_us):
            changes.tell(alert, "shrunk", found)


def _follow_lapse(changes: Changes, alert: Alert, survey: Survey) -> None:
    """Nothing holds the alert. Missing data never ends it: it stands until it expires."""
    mask = _area(alert, survey.grid).mask
    if (mask & survey.blind).any():
        if changes.lasted(alert, "" if alert.finding.assessed == "none" else "none", ASSESSMENT_DELAY_US):
            changes.tell(
                alert, "assessment", replace(alert.finding, assessed="none", chance=None, next_us=None)
            )
    elif changes.lasted(alert, "lapsed", survey.linger_us):
        # "Ended" is said only where most of the area can still be judged.
        event: Event = "ended" if 2 * (mask & survey.covered).sum() > mask.sum() else "withdrawn"
        chance = survey.describe(Area.of(survey.grid, mask)).chance
        changes.tell(alert, event, replace(alert.finding, assessed="all", chance=chance, next_us=None))


def follow_conditions(
    alerts: Iterable[Alert], findings: Iterable[Finding], now_us: int, linger_us: int
) -> Changes:
    """The same for findings without an area, each matched to its alert by key."""
    changes = Changes(now_us)
    present = {finding.key: finding for finding in findings}
    for alert in changes.expire(alerts):
        before, found = alert.finding, present.pop(alert.finding.key, None)
        if found is None:
            if changes.lasted(alert, "lapsed", linger_us):
                changes.tell(alert, "ended", before)
            continue
        old, new = ({problem.subject for problem in finding.problems} for finding in (before, found))
        if LEVELS.index(found.level) > LEVELS.index(before.level):
            changes.tell(alert, "increased", found)
        elif new - old:
            changes.tell(alert, "grown", found)
        elif changes.renews(before, found):
            changes.tell(alert, "renewed", found)
        elif changes.lasted(alert, "shrunk" if old - new else "", linger_us):
            changes.tell(alert, "shrunk", found)
    for finding in present.values():
        changes.start(finding)
    return changes
