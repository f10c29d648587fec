"""A message in plain words, in any language that has a file in `locale/`."""

import json
from collections.abc import Sequence
from datetime import UTC, tzinfo

from telluria.alerts.messages import Earthquake, Finding, Message, ReportedProblem, Vote
from telluria.alerts.sequence_wording import cause_headline, sequence_text
from telluria.alerts.text import (
    MESSAGES,
    Fact,
    Text,
    chance_sentence,
    date_text,
    from_town,
    listed,
    record_sentence,
    remaining_sentence,
    rounded,
    sentences,
    time_text,
)
from telluria.alerts.translation import Translator, one_line, translatable
from telluria.models.phrase import translated
from telluria.models.times import DAY_US

_MOST_NAMED = 3
_SIGNALS = {  # any other kind is named as the config has it
    "electric": translatable("the ground's electric field"),
    "magnetic": translatable("the magnetic field"),
    "strain": translatable("ground strain"),
    "tilt": translatable("ground tilt"),
    "water level": translatable("the groundwater level"),
    "radon": translatable("radon"),
}
_PARTS = {  # of the health report, by the first word of a problem's key
    "station": translatable("stations"),
    "catalog": translatable("earthquake catalogue"),
    "job": translatable("failed jobs"),
    "forecast": translatable("forecasts"),
    "link": translatable("connections"),
    "delivery": translatable("undelivered alerts"),
    "silence": translatable("silenced alerts"),
    "position": translatable("stations without a position"),
    "states": translatable("tables of states"),
    "rows": translatable("catalogue rows that were set aside"),
    "sequence": translatable("aftershock forecasts"),
    "clock": translatable("system clock"),
    "config": translatable("config"),
    "replica": translatable("replica"),
    "store": translatable("damaged store"),
}
_AREA_CHANGES = {
    "grown": translatable("The area has grown."),
    "increased": translatable("The chance has risen further."),
    "merged": translatable("Neighbouring alerts have become one."),
    "shrunk": translatable("The area has become smaller."),
    "renewed": translatable("The alert stays in force. This is the forecast for the coming week."),
    "reissued": translatable("The alert is issued again under a new status."),
    "ended": translatable("The conditions for this alert are no longer met."),
    "withdrawn": translatable("The data behind this alert no longer supports it. This is not an all-clear."),
}
_HEALTH_CHANGES = {
    "grown": translatable("More has gone wrong."),
    "increased": translatable("The problem has become worse."),
    "shrunk": translatable("Some of it is fixed. This remains."),
    "renewed": translatable("This is still not fixed."),
    "ended": translatable("This is no longer reported as a problem."),
}
_TAGS = {
    "ended": translatable("Ended"),
    "withdrawn": translatable("Withdrawn"),
    "retracted": translatable("Retracted"),
}
_REQUESTS = {
    "approval": (
        translatable("Approval needed"),
        translatable("No authority has been told. An analyst must approve or reject this alert."),
    ),
    "unapproved": (
        translatable("Still not approved"),
        translatable("Nobody has approved or rejected this alert in time, so no authority has been told."),
    ),
    "unacknowledged": (
        translatable("Not acknowledged"),
        translatable("Nobody has acknowledged this alert in time. Please make sure that it has been seen."),
    ),
}


def _signals(_: Translator, vote: Vote) -> str:
    return listed(_, (_(_SIGNALS[kind]) if kind in _SIGNALS else one_line(kind) for kind in vote.signals))


def _few(_: Translator, names: Sequence[str]) -> str:
    return listed(_, names[:_MOST_NAMED]) + ("…" if len(names) > _MOST_NAMED else "")


def event_name(_: Translator, finding: Finding) -> str:
    """What kind of alert it is, as CAP's `event`."""
    if finding.kind == "health":
        return _("Monitor needs attention")
    if finding.level == "notice":
        return _("Station notice, not trusted")
    if vote := finding.vote:
        electric = vote.signals == ("electric",)
        return (
            _("Geoelectric advisory") if electric else _("Advisory from {signals}", signals=_signals(_, vote))
        )
    if finding.cause:
        return _("Earthquake and aftershocks")
    return _("High earthquake probability") if finding.level == "high" else _("Raised earthquake probability")


def place_name(_: Translator, finding: Finding) -> str:
    """What an alert is about: its area, its stations, or the part of the monitor that has a problem."""
    if finding.kind == "health":
        part = _(_PARTS[finding.key]) if finding.key in _PARTS else finding.key
        subjects = [problem.subject for problem in finding.problems if problem.subject != finding.key]
        return _("{first} ({second})", first=part, second=_few(_, subjects)) if subjects else part
    if finding.level == "notice" and finding.vote:
        return one_line(_few(_, finding.vote.agreeing))
    if finding.landmark and finding.area:
        return from_town(_, finding.landmark, *finding.area.centre)
    if finding.cause:
        return listed(_, (at.town.name_in(_.language) for at in finding.cause.towns)) or finding.place.in_(
            _.language
        )
    return finding.place.in_(_.language)


def headline(finding: Finding, language: str, scale: str = "M") -> str:
    """An alert's name, with no tag. `scale` is that of its message."""
    _ = MESSAGES.translator(language)
    if finding.cause:
        return cause_headline(_, finding.cause, scale)
    return _("{label}: {text}", label=event_name(_, finding), text=place_name(_, finding))


def largest_sentence(_: Translator, shock: Earthquake, scale: str, zone: tzinfo) -> str:
    """The size and date of a week's largest earthquake."""
    size, date = f"{scale} {shock.magnitude:.1f}", date_text(_, shock.time_us, zone)
    return _("The largest in the past week was {size}, on {date}.", size=size, date=date)


def _caveats(_: Translator, vote: Vote) -> list[Fact]:
    return [(one_line(code), one_line(_.catalog.gettext(caveat))) for code, caveat in vote.caveats]


def _vote_facts(_: Translator, message: Message, vote: Vote, zone: tzinfo) -> list[Fact]:
    """The paper's windows of time and magnitude, and the stations behind them."""
    duration = _("Too few earlier spells lasted this long to say how long it will go on.")
    if stay := vote.stay:
        low, high = (max(1, round(us / DAY_US)) for us in (stay.low_us, stay.high_us))
        duration = _(
            "Earlier spells like this typically went on for another {low} to {high} days (from"
            " {count} spells).",
            low=low,
            high=max(high, low + 1),
            count=stay.count,
        )
    facts = [(_("How long"), duration)]
    if (smallest := message.smallest_magnitude) is not None:
        sizes = _(
            "Earthquakes from {size} upwards are expected more often. Nearly all are small, and the advisory"
            " does not say how large one will be.",
            size=f"{message.scale} {smallest:.1f}",
        )
        facts.append((_("Magnitudes"), sizes))
    basis = _(
        "Measurements of {signals} have stayed in the state that went with more earthquakes here in the past"
        " (flagged on {date}). Trusted stations that show it: {stations} ({agreeing} of the area's"
        " {voters}).",
        signals=_signals(_, vote),
        date=date_text(_, vote.since_us, zone),
        stations=listed(_, vote.agreeing),
        agreeing=len(vote.agreeing),
        voters=vote.voters,
    )
    return [*facts, (_("Based on"), basis), *_caveats(_, vote)]


def _area_lead(_: Translator, message: Message, first: bool) -> list[str]:
    finding = message.finding
    lead = [_(_AREA_CHANGES[message.event])] if message.event in _AREA_CHANGES and not first else []
    if message.event == "ended":
        lead.append(remaining_sentence(_, finding.chance))
    elif finding.assessed == "none":
        lead.append(_("Without current data, the chance cannot be assessed. This is not an all-clear."))
    elif finding.assessed == "part":
        lead.append(
            _(
                "Some of the data has stopped, so part of the area cannot be assessed. This is not"
                " an all-clear."
            )
        )
    elif message.event == "assessment" and not first:
        lead.append(_("Data has returned, and the alert still holds."))
    return lead


def _area_text(_: Translator, message: Message, zone: tzinfo, first: bool) -> Text:
    """An advisory, or a probability alert of Telluria 0.1, which names no cause."""
    finding, in_force = message.finding, message.type != "Cancel"
    assert finding.area
    where = _("{place} (about {km2} km²)", place=place_name(_, finding), km2=rounded(finding.area.km2))
    facts = [(_("Where"), where)]
    if in_force:
        facts.append((_("Until"), time_text(_, finding.until_us, zone)))
    if in_force or finding.chance:
        facts.append((_("Chance"), chance_sentence(_, finding.chance, message.scale, zone)))
    essential = len(facts)
    if finding.next_us:
        facts.append((_("Next update"), time_text(_, finding.next_us, zone)))
    if in_force and finding.assessed != "none":
        if finding.vote:
            facts += _vote_facts(_, message, finding.vote, zone)
        elif message.trigger:
            facts.append((_("Based on"), largest_sentence(_, message.trigger, message.scale, zone)))
        facts.append((_("Track record"), record_sentence(_, message.record, message.scale, zone)))
    action = _("Check that response plans and duty staff are ready.")
    if finding.vote:
        action = _(
            "Consider low-cost steps, such as bringing forward building inspections, drills and"
            " checks of supplies."
        )
    return Text(
        _.language,
        headline(finding, _.language),
        tuple(_area_lead(_, message, first)),
        tuple(facts),
        action if in_force else "",
        _("This is not a prediction of an earthquake, and not a call to evacuate."),
        essential,
    )


def _notice_text(_: Translator, message: Message, vote: Vote, zone: tzinfo) -> Text:
    flagged = _(
        "These stations have entered a persistent state, the last of them on {date}: {stations}.",
        date=date_text(_, vote.since_us, zone),
        stations=listed(_, vote.agreeing),
    )
    untrusted = _(
        "They are not trusted: they have not shown that they improve forecasts. This notice goes to operators"
        " only, and no authority is told."
    )
    return Text(
        _.language,
        headline(message.finding, _.language),
        (flagged, untrusted),
        tuple(_caveats(_, vote)),
        _("Check the stations for a technical cause, such as a sensor's fault or work nearby."),
        _("This is not a prediction of an earthquake, and not a call to evacuate."),
        essential=0,
    )


def _problem_fact(_: Translator, problem: ReportedProblem) -> Fact:
    detail = translated(json.loads(problem.phrase) or problem.detail, _.catalog.gettext)
    return one_line(problem.subject), one_line(detail)


def _health_text(_: Translator, message: Message, first: bool) -> Text:
    return Text(
        _.language,
        headline(message.finding, _.language),
        (_(_HEALTH_CHANGES[message.event]),) if message.event in _HEALTH_CHANGES and not first else (),
        tuple(_problem_fact(_, problem) for problem in message.finding.problems),
        "" if message.type == "Cancel" else _("The Health page, or telluria status, has the details."),
        essential=5,
    )


def compose(
    message: Message, language: str, zone: tzinfo = UTC, first: bool = False, request: str = ""
) -> Text:
    """`first` is for a reader who has not heard of the alert: an Update is then worded as news.

    `request` is "approval", "unapproved" or "unacknowledged" when the reader is asked to step in.
    """
    _, finding, first = MESSAGES.translator(language), message.finding, first and message.type != "Cancel"
    cause = finding.cause
    if cause:
        text = sequence_text(_, message, zone, first)
    elif finding.area:
        text = _area_text(_, message, zone, first)
    else:
        text = (
            _notice_text(_, message, finding.vote, zone) if finding.vote else _health_text(_, message, first)
        )
    if message.type == "Cancel":
        text = text.tagged(_(_TAGS[message.event]))
    elif cause and (first or cause.news or message.type == "Alert"):
        pass  # nothing stands before the shock
    elif cause and cause.corrections:
        text = text.tagged(_("Correction"))
    elif finding.assessed == "none":
        text = text.tagged(_("Cannot be assessed"))
    elif message.type == "Update" and not first:
        text = text.tagged(_("Update"))
    if request:
        text = text.tagged(*map(_, _REQUESTS[request]))
    # A fault at a station is no drill, even while the monitor is on trial.
    return text.marked(message.status) if message.simulated or finding.for_authorities else text


def compose_waiting(message: Message, language: str, zone: tzinfo = UTC) -> Text:
    """For staff who may not approve, and so may not read the alert: only that one is waiting."""
    _ = MESSAGES.translator(language)
    lead = _(
        "An alert of {time} still waits for an analyst's approval.", time=time_text(_, message.sent_us, zone)
    )
    action = _("No authority has been told. Please find an analyst, who must approve or reject it.")
    return Text(_.language, _("An alert is waiting for approval"), (lead,), action=action).marked(
        message.status
    )


def compose_digest(missed: Sequence[Sequence[Message]], language: str, zone: tzinfo = UTC) -> Text:
    """One line for each alert that is over, given its messages in order."""
    _, facts = MESSAGES.translator(language), []
    for messages in missed:
        last = messages[-1]
        end_us = last.sent_us if last.type == "Cancel" else last.finding.until_us
        span = _(
            "From {start} to {end}.",
            start=time_text(_, messages[0].sent_us, zone),
            end=time_text(_, end_us, zone),
        )
        false = (
            _("The alert is withdrawn, since its cause no longer stands.")
            if last.event == "retracted"
            else ""
        )
        facts.append((headline(last.finding, language, last.scale), sentences(_, span, false)))
    title = _("Alerts that are over, and did not reach you: {count}", count=len(missed))
    lead = _(
        "These could not be delivered while they were in force. Any that is still in force comes separately."
    )
    statuses = {messages[-1].status for messages in missed}
    text = Text(_.language, title, (lead,), tuple(facts), essential=5)
    return text.marked("Exercise" if "Exercise" in statuses else "Actual" if "Actual" in statuses else "Test")


def compose_trial(language: str) -> Text:
    """The message of `telluria alerts DIR test`."""
    _ = MESSAGES.translator(language)
    lead = (_("An operator is trying the delivery of alerts."),)
    return Text(_.language, _("Telluria can reach you"), lead).marked("Test")
