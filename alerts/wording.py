"""A message in plain words. Every channel lays out the same `Text`."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, tzinfo

from telluria.alerts.messages import Chance, Earthquake, Finding, Message, Status, TrackRecord
from telluria.alerts.phrases import Language, one_line, say
from telluria.models.times import DAY_US, to_datetime

_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_LIKELY = ((1, 2), (3, 5), (2, 3), (3, 4), (4, 5), (9, 10), (2, 5), (1, 3))
_LONGEST_ODDS = 100_000


@dataclass(frozen=True)
class Text:
    """Each string is one line of plain text."""

    language: Language
    headline: str
    lead: tuple[str, ...] = ()  # what to read first
    facts: tuple[tuple[str, str], ...] = ()  # label and text
    action: str = ""
    disclaimer: str = ""
    essential: int | None = None  # how many of the facts a chat message or SMS has room for

    def lines(self, brief: bool = False) -> list[str]:
        facts = self.facts[: self.essential] if brief else self.facts
        return [*self.lead, *(say(self.language, "line", label=label, text=text) for label, text in facts)]

    @property
    def instruction(self) -> str:
        return say(self.language, "space").join(filter(None, (self.disclaimer, self.action)))

    def tagged(self, tag: str, sentence: str = "") -> "Text":
        language = self.language
        headline = say(language, "tag", tag=say(language, f"tag.{tag}"), headline=self.headline)
        lead = (say(language, sentence), *self.lead) if sentence else self.lead
        return replace(self, headline=headline, lead=lead)

    def marked(self, status: Status) -> "Text":
        return self if status == "Actual" else self.tagged(status, f"status.{status}")


def _rounded(value: float) -> int:
    """To two figures, and from 20 to 100 to the nearest five."""
    return round(value / 5) * 5 if 20 < value < 100 else round(float(f"{value:.2g}"))


def odds(rate: float, language: Language) -> str:
    """The chance of one earthquake or more, where `rate` are expected."""
    probability = -math.expm1(-rate)
    if probability > 0.94:
        return say(language, "odds.huge")
    if probability < 1 / _LONGEST_ODDS:
        return say(language, "odds.tiny", all=f"{_LONGEST_ODDS:,}")
    if probability > 1 / 3:
        some, among = min(_LIKELY, key=lambda pair: abs(pair[0] / pair[1] - probability))
    else:
        some, among = 1, _rounded(1 / probability)
    return say(language, "odds", some=some, all=f"{among:,}")


def when(time_us: int, language: Language, zone: tzinfo = UTC, form: str = "time") -> str:
    """A local "time" with its offset from UTC, or a local "date"."""
    local = to_datetime(time_us).astimezone(zone)
    hours, minutes = f"{local:%z}"[:3], f"{local:%z}"[3:5]
    offset = f"{int(hours):+d}{'' if minutes == '00' else ':' + minutes}" if local.utcoffset() else ""
    return say(language, form, t=local, month=_MONTHS[local.month - 1], zone=f"UTC{offset}")


def _subject(finding: Finding) -> str:
    return "notice" if finding.level == "notice" else finding.kind


def event_name(finding: Finding, language: Language) -> str:
    high = finding.kind == "probability" and finding.level == "high"
    return say(language, f"event.{'high' if high else _subject(finding)}")


def headline(finding: Finding, language: Language) -> str:
    return say(language, "headline", what=event_name(finding, language), place=finding.place.in_(language))


def chance_sentence(chance: Chance | None, scale: str, language: Language, zone: tzinfo) -> str:
    if not chance:
        return say(language, "chance.none")
    sentence = say(
        language,
        "chance",
        scale=scale,
        magnitude=f"{chance.magnitude:.1f}",
        days=f"{chance.horizon_us / DAY_US:g}",
        date=when(chance.start_us, language, zone, "date"),
        odds=odds(chance.rate, language),
        usual=odds(chance.usual, language),
    )
    return sentence[0].upper() + sentence[1:]


def largest_sentence(shock: Earthquake, scale: str, language: Language, zone: tzinfo) -> str:
    date = when(shock.time_us, language, zone, "date")
    return say(language, "basis.trigger", scale=scale, magnitude=f"{shock.magnitude:.1f}", date=date)


def _basis(message: Message, language: Language, zone: tzinfo) -> str:
    if vote := message.finding.vote:
        return say(
            language,
            f"basis.{_subject(message.finding)}",
            agreeing=len(vote.agreeing),
            voters=vote.voters,
            stations=say(language, "comma").join(vote.agreeing),
            date=when(vote.since_us, language, zone, "date"),
        )
    sentences = [say(language, "basis.probability")]
    if shock := message.trigger:
        sentences.append(largest_sentence(shock, message.scale, language, zone))
    if stations := say(language, "comma").join(message.forecast_stations):
        sentences.append(say(language, "basis.stations", stations=stations))
    return say(language, "space").join(sentences)


def record_sentence(record: TrackRecord | None, scale: str, language: Language, zone: tzinfo) -> str:
    if not record or not record.alerts:
        return say(language, "record.none")
    return say(
        language,
        "record",
        date=when(record.since_us, language, zone, "date"),
        followed=record.alerts_with_earthquake,
        alerts=record.alerts,
        scale=scale,
        magnitude=f"{record.magnitude:.1f}",
        hits=record.hits,
        earthquakes=record.earthquakes,
        usual=f"{record.usual_hits:.{int(record.usual_hits < 10)}f}",
    )


def _windows(message: Message, language: Language) -> dict[str, str]:
    """The paper's windows of time and magnitude."""
    if not (vote := message.finding.vote):
        return {}
    facts = {"duration": say(language, "duration.none")}
    if stay := vote.stay:
        low, high = (max(1, round(us / DAY_US)) for us in (stay.low_us, stay.high_us))
        facts["duration"] = say(language, "duration", low=low, high=max(high, low + 1), count=stay.count)
    if (smallest := message.smallest_magnitude) is not None:
        facts["sizes"] = say(language, "sizes", scale=message.scale, magnitude=f"{smallest:.1f}")
    return facts


def _area_text(message: Message, language: Language, zone: tzinfo, first: bool) -> Text:
    finding = message.finding
    assert finding.area
    size = f"{_rounded(finding.area.km2):,}"
    facts = {"where": say(language, "where", place=finding.place.in_(language), km2=size)}
    in_force = message.type != "Cancel"
    if in_force:
        facts["until"] = when(finding.until_us, language, zone)
    if in_force or finding.chance:
        facts["chance"] = chance_sentence(finding.chance, message.scale, language, zone)
    essential = len(facts)
    if in_force and finding.assessed != "none":
        facts |= _windows(message, language)
        facts["basis"] = _basis(message, language, zone)
        facts["record"] = record_sentence(message.record, message.scale, language, zone)
    lead = [] if first or message.event in ("raised", "assessment") else [f"change.{message.event}"]
    if finding.assessed != "all":
        lead.append(f"assessed.{finding.assessed}")
    elif message.event == "assessment" and not first:
        lead.append("change.assessment")
    return Text(
        language,
        headline(finding, language),
        tuple(say(language, key) for key in lead),
        tuple((say(language, f"label.{key}"), text) for key, text in facts.items()),
        say(language, f"action.{finding.kind}") if in_force else "",
        say(language, "disclaimer"),
        essential,
    )


def _operators_text(message: Message, language: Language, zone: tzinfo, first: bool) -> Text:
    finding = message.finding
    action = "" if message.type == "Cancel" else say(language, f"action.{_subject(finding)}")
    if finding.kind != "health":
        lead = (_basis(message, language, zone),)
        return Text(language, headline(finding, language), lead, (), action, say(language, "disclaimer"))
    changed = not first and message.event not in ("raised", "reissued")
    return Text(
        language,
        headline(finding, language),
        (say(language, f"health.{message.event}"),) if changed else (),
        tuple((one_line(problem.subject), one_line(problem.detail)) for problem in finding.problems),
        action,
        essential=5,
    )


def compose(
    message: Message, language: Language, zone: tzinfo = UTC, first: bool = False, purpose: str = ""
) -> Text:
    """`first` is for a reader who has not heard of the alert: an Update is then worded as news.

    `purpose` is "approval", "unapproved" or "unacknowledged" when the reader is asked to step in.
    """
    first = first and message.type != "Cancel"
    text = (_area_text if message.finding.area else _operators_text)(message, language, zone, first)
    if message.type == "Cancel":
        text = text.tagged(message.event)
    elif message.finding.assessed == "none":
        text = text.tagged("blind")
    elif message.type == "Update" and not first:
        text = text.tagged("update")
    if purpose:
        text = text.tagged(purpose, f"purpose.{purpose}")
    # A fault at a station is no drill, even while the monitor is on trial.
    return text.marked(message.status) if message.simulated or message.finding.for_authorities else text


def compose_digest(missed: Sequence[Sequence[Message]], language: Language, zone: tzinfo = UTC) -> Text:
    """One line for each alert that is over, given its messages in order."""
    facts = []
    for messages in missed:
        last = messages[-1]
        start, end = (
            when(time_us, language, zone)
            for time_us in (
                messages[0].sent_us,
                last.sent_us if last.type == "Cancel" else last.finding.until_us,
            )
        )
        facts.append((headline(last.finding, language), say(language, "digest.span", start=start, end=end)))
    title = say(language, "digest.headline", count=len(missed))
    text = Text(language, title, (say(language, "digest.lead"),), tuple(facts), essential=5)
    statuses = {messages[-1].status for messages in missed}
    return text.marked("Exercise" if "Exercise" in statuses else "Actual" if "Actual" in statuses else "Test")
