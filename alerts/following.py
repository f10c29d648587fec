"""The life of a probability alert, which follows one earthquake sequence.

Every step compares what an alert has told with the catalogue as it stands. So a new large shock, a revision
and a deletion each bring a message at once, with or without a forecast. Otherwise an alert speaks when its
forecast gets much worse, and at the time that it promised, when it is renewed or ended.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace

from telluria.alerts.lifecycle import ASSESSMENT_DELAY_US, Alert, Changes
from telluria.alerts.messages import Event, Finding, ShockCorrection
from telluria.alerts.situation import LARGE_REVISION, SMALL_REVISION, WEEK_US, Situation, differs, version_in
from telluria.models.aftershocks.sequences import Sequence, Shock
from telluria.models.times import DAY_US, HOUR_US

INCREASE = 3.0
"""The factor on the expected number of earthquakes that is worth an Update."""
LEAST_HELD = 0.6
"""An area is drawn anew when it holds less than this part of the added chance that a new one would."""
LARGE_HOLD_US = 3 * DAY_US
"""An alert stays in force for at least this long after a large shock."""
BLIND_US = 30 * DAY_US
"""An alert that cannot be assessed is kept for this long after its last shock."""
_NEARLY_SURE = 0.85  # a chance that was told as 9 in 10 has no worse news to follow it


@dataclass(frozen=True)
class _Checked:
    """An open alert, with its shocks as the catalogue has them now."""

    alert: Alert
    shocks: tuple[Shock, ...]
    corrections: tuple[ShockCorrection, ...] = ()

    @property
    def magnitude(self) -> float:
        return max(shock.magnitude for shock in self.shocks)


def follow_sequences(
    alerts: Iterable[Alert],
    situation: Situation,
    approved: Collection[str] = (),
    unreleased: Collection[str] = (),
) -> Changes:
    """What changes now. `alerts` holds the open ones, and those that closed lately.

    `approved` names those that an analyst has released, and `unreleased` those that wait or were rejected.
    """
    alerts, changes = list(alerts), Changes(situation.now_us)
    followers = defaultdict(list)
    for alert in changes.expire(alert for alert in alerts if not alert.closed):
        checked = _check(alert, situation)
        by_size = sorted(checked.shocks, key=lambda shock: -shock.magnitude)
        if home := next((q for shock in by_size for q in situation.sequences if shock in q.shocks), None):
            followers[home.id].append(replace(checked, shocks=tuple(s for s in by_size if s in home.shocks)))
        elif checked.corrections:
            changes.tell(
                alert, "retracted", replace(_corrected(replace(checked, shocks=()), situation), next_us=None)
            )
        else:  # its sequence is over
            _review_area(changes, checked, situation)
    finished = [
        alert
        for alert in [*alerts, *changes.alerts.values()]
        if alert.closed not in ("", "retracted", "merged")
    ]
    earlier = [shock for alert in finished if alert.finding.cause for shock in alert.finding.cause.told]
    for sequence in situation.sequences:
        fresh = [shock for shock in situation.recent(sequence) if not _was_told(shock, earlier)]
        if group := sorted(followers[sequence.id], key=lambda checked: -checked.magnitude):
            _follow(changes, group, sequence, fresh, situation, approved, unreleased)
        else:
            _consider(changes, sequence, fresh, situation, changes.open_after(alerts))
    return changes


def _was_told(shock: Shock, earlier: list[Shock]) -> bool:
    """A shock that has since been revised far upwards is news again."""
    told = version_in(earlier, shock)
    return told is not None and shock.magnitude < told.magnitude + LARGE_REVISION - 1e-6


def _check(alert: Alert, situation: Situation) -> _Checked:
    """Find what must be corrected. A shock that was deleted, or has become a minor one, is dropped."""
    if (cause := alert.finding.cause) is None:
        return _adopted(alert, situation)
    shocks: list[Shock] = []
    corrections, named = [], situation.exposure.named
    for told in cause.told:
        present = situation.present(told)
        if present in shocks:  # two reports have turned out to be one earthquake
            present = None
        prominent = told in (cause.subject.shock, cause.main.shock)
        if present is None or differs(told, present, SMALL_REVISION if prominent else LARGE_REVISION):
            corrections.append(ShockCorrection(named(told), named(present) if present else None))
        if present is not None:
            shrunk = present.magnitude <= told.magnitude - LARGE_REVISION + 1e-6 or present.deep > told.deep
            if not shrunk or situation.large(present):
                shocks.append(present)
    for known in cause.neighbours if shocks else ():
        if (present := situation.present(known)) is None or differs(known, present, LARGE_REVISION):
            corrections.append(ShockCorrection(named(known), named(present) if present else None))
    return _Checked(alert, tuple(shocks), tuple(corrections))


def _adopted(alert: Alert, situation: Situation) -> _Checked:
    """An alert of Telluria 0.1 names no shock. It takes over those of the largest sequence in its area."""
    area, told_us = alert.finding.area, alert.told[-1].sent_us
    assert area
    for sequence in situation.sequences:
        known = [shock for shock in sequence.shocks if shock.time_us <= told_us]
        if any(area.contains(shock.latitude, shock.longitude) for shock in known):
            return _Checked(alert, tuple(_notable(known, sequence, situation)))
    return _Checked(alert, ())


def _notable(
    shocks: list[Shock], sequence: Sequence, situation: Situation, told: Collection[Shock] = ()
) -> list[Shock]:
    """The shocks to tell: the large ones, and the largest if it exceeds those already `told`."""
    largest = max([*told, *shocks], key=lambda shock: shock.magnitude, default=None)
    return [shock for shock in shocks if shock is largest or situation.large(shock, sequence.shocks)]


def _consider(
    changes: Changes, sequence: Sequence, fresh: list[Shock], situation: Situation, others: list[Alert]
) -> None:
    """Raise an alert for a sequence that has none, if it has a new large shock or a high enough chance.

    Inside another alert's area, that alert already tells the chance.
    """
    outlook, policy, latest = situation.outlook, situation.policy, sequence.latest
    news = _notable(fresh, sequence, situation)
    if any(situation.large(shock, sequence.shocks) for shock in fresh):
        changes.start(situation.finding(sequence, news, news))
        return
    if not outlook or sequence.deep or outlook.rate[situation.cells(sequence)].sum() < policy.probability:
        return
    if any(a.finding.area and a.finding.area.contains(latest.latitude, latest.longitude) for a in others):
        return
    told = news or [latest]
    if (chance := situation.estimate(sequence, told).chance) and policy.passes(chance):
        changes.start(situation.finding(sequence, told, news))


def _follow(
    changes: Changes,
    group: list[_Checked],
    sequence: Sequence,
    fresh: list[Shock],
    situation: Situation,
    approved: Collection[str],
    unreleased: Collection[str],
) -> None:
    """The alert with the largest shock speaks for the sequence, and takes in the others.

    An approval covers the zone that the analyst saw: a larger shock outside it gets an alert of its own.
    A released alert is never taken into one that is not, since its readers would then hear nothing.
    """
    lead, *others = group
    alert = lead.alert
    already = {shock for checked in group for shock in checked.shocks}
    news = _notable([shock for shock in fresh if shock not in already], sequence, situation, already)
    zone = alert.finding.cause.zone if alert.finding.cause else sequence.zone
    outside = any(s.magnitude > lead.magnitude and not zone.contains(s.latitude, s.longitude) for s in news)
    if outside and alert.id in approved:
        changes.start(situation.finding(sequence, news, news))
        return
    joining = [other for other in others if alert.id not in unreleased or other.alert.id in unreleased]
    for other in (other for other in others if other not in joining):
        if other.corrections:
            changes.tell(other.alert, "corrected", _corrected(other, situation))
        else:
            _review_area(changes, other, situation)
    told = [*dict.fromkeys(shock for checked in (lead, *joining) for shock in checked.shocks), *news]
    corrections = tuple(correction for checked in (lead, *joining) for correction in checked.corrections)
    event: Event | None
    if news:
        event = "shock"
    elif corrections:
        worse = any(c.after and c.after.shock.magnitude > c.before.shock.magnitude for c in corrections)
        event = "increased" if worse else "corrected"
    else:
        event = "merged" if joining else _forecast_news(changes, alert, sequence, told, situation)
    if event:
        finding = situation.finding(sequence, told, news, corrections)
        if event in ("ended", "withdrawn"):  # the chance that remains, in the area that was under alert
            area, outlook = alert.finding.area, situation.outlook
            chance = outlook.chance_in(area) if area and outlook and event == "ended" else None
            finding = replace(finding, area=area, chance=chance, next_us=None)
        changes.tell(alert, event, finding, [other.alert for other in joining])


def _corrected(checked: _Checked, situation: Situation) -> Finding:
    """What an alert last said, with its corrections and without the chances that rested on the old values."""
    before, cause = checked.alert.finding, checked.alert.finding.cause
    if cause:
        subject = situation.exposure.named(checked.shocks[0]) if checked.shocks else cause.subject
        told = checked.shocks or cause.told
        cause = replace(cause, told=told, subject=subject, corrections=checked.corrections)
        cause = replace(cause, news=(), aftershocks=None, neighbours=(), towns=())
    return replace(before, cause=cause, chance=None, assessed="none")


def _promised_us(alert: Alert) -> int:
    return alert.finding.next_us or alert.finding.until_us - DAY_US


def _forecast_news(
    changes: Changes, alert: Alert, sequence: Sequence, told: list[Shock], situation: Situation
) -> Event | None:
    """What there is to tell when no shock is new or revised."""
    before, now_us, policy = alert.finding, situation.now_us, situation.policy
    estimate = situation.estimate(sequence, told)
    chance = estimate.chance
    if now_us >= _promised_us(alert):
        if estimate.assessed != "all":
            return "renewed" if now_us - sequence.shocks[-1].time_us < BLIND_US else "withdrawn"
        young = any(now_us - shock.time_us < LARGE_HOLD_US and situation.large(shock) for shock in told)
        return "renewed" if young or (chance and policy.passes(chance, holding=True)) else "ended"
    if chance and not before.chance:
        return "forecast"
    awaited = before.cause and not before.cause.aftershocks and now_us - alert.told[-1].sent_us < HOUR_US
    if awaited and situation.sequence_forecast(sequence, told):
        return "forecast"
    if chance and before.chance and before.area:
        likely = before.level != "high" and chance.probability >= policy.high_probability
        tripled = chance.rate >= INCREASE * before.chance.rate and before.chance.probability < _NEARLY_SURE
        if likely or tripled:
            return "increased"
        held, due = (situation.share_in(area, sequence) for area in (before.area, estimate.area))
        spread = held < LEAST_HELD * due
        reached = set(situation.districts_of(estimate.area)) - set(before.districts)
        if (spread or reached) and policy.passes(chance, holding=True):
            return "grown"
    lost = before.assessed == "all" and estimate.assessed != "all"
    return "assessment" if changes.lasted(alert, "lost" if lost else "", ASSESSMENT_DELAY_US) else None


def _review_area(changes: Changes, checked: _Checked, situation: Situation) -> None:
    """Keep the promise of an alert that does not speak for a sequence, by the chance in its own area."""
    alert, outlook = checked.alert, situation.outlook
    before = alert.finding
    assert before.area
    if situation.now_us < _promised_us(alert):
        return
    found = replace(_corrected(checked, situation), next_us=None)
    if outlook is None or situation.stale:
        changes.tell(alert, "withdrawn", found)
    else:
        chance = outlook.chance_in(before.area)
        found = replace(found, assessed="all", chance=chance)
        if situation.policy.passes(chance, holding=True):
            next_us = situation.now_us + WEEK_US
            changes.tell(alert, "renewed", replace(found, next_us=next_us, until_us=next_us + DAY_US))
        else:
            changes.tell(alert, "ended", found)
