"""The weekly bulletin: one page for people who get no other message in a quiet month."""

from dataclasses import dataclass
from datetime import UTC, tzinfo

from telluria.alerts.messages import Chance, Earthquake, Finding, Status, TrackRecord
from telluria.alerts.phrases import Language, say
from telluria.alerts.places import Name
from telluria.alerts.wording import Text, chance_sentence, headline, largest_sentence, record_sentence, when
from telluria.models.times import DAY_US

RADIUS_KM = 50.0  # each point of the maps shows the forecast within this distance


@dataclass(frozen=True)
class Bulletin:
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


def compose_bulletin(bulletin: Bulletin, language: Language, zone: tzinfo = UTC) -> Text:
    scale, chance = bulletin.scale, bulletin.chance
    facts = []
    for finding in bulletin.in_force:
        until = when(finding.until_us, language, zone)
        line = say(language, "bulletin.until", headline=headline(finding, language), time=until)
        if finding.assessed == "none":
            line = say(language, "tag", tag=say(language, "tag.blind"), headline=line)
        facts.append(("force", line))
    lead = [say(language, "bulletin.count", count=len(facts)) if facts else say(language, "bulletin.quiet")]
    if chance:
        facts.append(("region", chance_sentence(chance, scale, language, zone)))
        essential = len(facts)
        sizes = {"magnitude": f"{chance.magnitude:.1f}", "km": f"{RADIUS_KM:g}"}
        facts.append(
            ("maps", say(language, "bulletin.maps", scale=scale, days=chance.horizon_us // DAY_US, **sizes))
        )
    else:
        essential = len(facts)
        lead.insert(0, say(language, "bulletin.stale"))
    counts = {"count": len(bulletin.earthquakes), "raised": bulletin.raised}
    week = [
        say(language, "bulletin.week", scale=scale, magnitude=f"{bulletin.smallest_magnitude:.1f}", **counts)
    ]
    if bulletin.largest:
        week.append(largest_sentence(bulletin.largest, scale, language, zone))
    facts.append(("week", say(language, "space").join(week)))
    if bulletin.stations:
        network = {
            "stations": bulletin.stations,
            "reporting": bulletin.reporting,
            "trusted": bulletin.trusted,
        }
        facts.append(("stations", say(language, "bulletin.stations", **network)))
    facts.append(("odds", record_sentence(bulletin.record, scale, language, zone)))
    date = when(bulletin.issued_us, language, zone, "date")
    return Text(
        language,
        say(language, "bulletin.headline", region=bulletin.region.in_(language), date=date),
        tuple(lead),
        tuple((say(language, f"label.{key}"), text) for key, text in facts),
        disclaimer=say(language, "disclaimer"),
        essential=essential,
    ).marked(bulletin.status)
