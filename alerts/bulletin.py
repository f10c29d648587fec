"""The weekly bulletin: one page for people who get no other message in a quiet month."""

from dataclasses import dataclass
from datetime import UTC, tzinfo

from telluria.alerts.messages import Chance, Earthquake, Finding, Status, TrackRecord
from telluria.alerts.places import Name
from telluria.alerts.text import (
    MESSAGES,
    Text,
    chance_sentence,
    date_text,
    record_sentence,
    sentences,
    time_text,
)
from telluria.alerts.wording import headline, largest_sentence
from telluria.models.times import DAY_US

RADIUS_KM = 50.0  # each point of the maps shows the forecast within this distance


@dataclass(frozen=True)
class Bulletin:
    """A week's summary, as it was issued."""

    identifier: str
    issued_us: int
    status: Status
    region: Name
    scale: str
    forecast: int  # the number of the forecast on its maps
    chance: Chance | None  # for the whole region; None if the forecast is stale
    in_force: tuple[Finding, ...]
    raised: int  # alerts in the past week
    smallest_magnitude: float
    earthquakes: tuple[tuple[float, float, float], ...]  # in the past week: latitude, longitude, magnitude
    largest: Earthquake | None
    stations: int
    reporting: int
    trusted: int
    record: TrackRecord | None  # of the probability alerts


def compose_bulletin(bulletin: Bulletin, language: str, zone: tzinfo = UTC) -> Text:
    """The bulletin in words."""
    _, scale, chance = MESSAGES.translator(language), bulletin.scale, bulletin.chance
    facts = []
    for finding in bulletin.in_force:
        name, until = headline(finding, language, scale), time_text(_, finding.until_us, zone)
        line = _("{headline}, until {time}", headline=name, time=until)
        if finding.assessed == "none":
            line = _("[{tag}] {headline}", tag=_("Cannot be assessed"), headline=line)
        facts.append((_("In force"), line))
    issued = time_text(_, bulletin.issued_us, zone)
    lead = [_("As of {time}, no alert is in force.", time=issued)]
    if facts:
        lead = [_("Alerts in force as of {time}: {count}.", time=issued, count=len(facts))]
    if chance:
        facts.append((_("Whole region"), chance_sentence(_, chance, scale, zone)))
    else:
        lead.insert(0, _("Without current data, the chance cannot be assessed. This is not an all-clear."))
    essential = len(facts)
    if chance:
        legend = _(
            "Left: the chance of an earthquake of {size} or more within {km} km in {days} days."
            " Right: how many times the usual rate that is. Circles are the past week's earthquakes,"
            " and outlines are alerts.",
            size=f"{scale} {chance.magnitude:.1f}",
            km=f"{RADIUS_KM:g}",
            days=chance.horizon_us // DAY_US,
        )
        facts.append((_("The maps"), legend))
    week = _(
        "Earthquakes recorded from {size} up: {count}. New alerts: {raised}.",
        size=f"{scale} {bulletin.smallest_magnitude:.1f}",
        count=len(bulletin.earthquakes),
        raised=bulletin.raised,
    )
    largest = largest_sentence(_, bulletin.largest, scale, zone) if bulletin.largest else ""
    facts.append((_("Past week"), sentences(_, week, largest)))
    if bulletin.stations:
        network = _(
            "{reporting} of {stations} stations send usable data. Trusted, having shown that they improve"
            " forecasts: {trusted}. The others have no effect on the maps or the alerts.",
            reporting=bulletin.reporting,
            stations=bulletin.stations,
            trusted=bulletin.trusted,
        )
        facts.append((_("Stations"), network))
    facts.append((_("Record of probability alerts"), record_sentence(_, bulletin.record, scale, zone)))
    date = date_text(_, bulletin.issued_us, zone)
    return Text(
        _.language,
        _("Weekly bulletin, {region}: {date}", region=bulletin.region.in_(language), date=date),
        tuple(lead),
        tuple(facts),
        disclaimer=_("This is not a prediction of an earthquake, and not a call to evacuate."),
        essential=essential,
    ).marked(bulletin.status)
