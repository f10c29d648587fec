"""The parts from which messages are worded: a text's layout, and chances, times and places in words."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import tzinfo
from pathlib import Path

from telluria.alerts.messages import Chance, Status, TrackRecord
from telluria.alerts.translation import Domain, Translator, translatable
from telluria.models.times import DAY_US, to_datetime
from telluria.models.towns import Town

MESSAGES = Domain(Path(__file__).parent / "locale")
"""The translations of everything that a recipient reads."""

_MONTHS = (
    translatable("Jan"), translatable("Feb"), translatable("Mar"), translatable("Apr"),
    translatable("May"), translatable("Jun"), translatable("Jul"), translatable("Aug"),
    translatable("Sep"), translatable("Oct"), translatable("Nov"), translatable("Dec"),
)  # fmt: skip
_COMPASS = (
    translatable("north"), translatable("north-east"), translatable("east"), translatable("south-east"),
    translatable("south"), translatable("south-west"), translatable("west"), translatable("north-west"),
)  # fmt: skip
_LIKELY = ((1, 2), (3, 5), (2, 3), (3, 4), (4, 5), (9, 10), (2, 5), (1, 3))
_LONGEST_ODDS = 100_000
_AT_TOWN_KM = 3

Fact = tuple[str, str]
"""A label and its text."""


@dataclass(frozen=True)
class Text:
    """A message in words, which every channel lays out in its own way. Each string is one line."""

    language: str
    headline: str
    lead: tuple[str, ...] = ()  # what to read first
    facts: tuple[Fact, ...] = ()
    action: str = ""
    disclaimer: str = ""
    essential: int | None = None  # how many of the facts a chat message or SMS has room for

    def lines(self, brief: bool = False) -> list[str]:
        """The lead and the facts, as plain text."""
        _ = MESSAGES.translator(self.language)
        facts = self.facts[: self.essential] if brief else self.facts
        return [*self.lead, *(_("{label}: {text}", label=label, text=text) for label, text in facts)]

    @property
    def instruction(self) -> str:
        """The disclaimer, and what to do."""
        return sentences(MESSAGES.translator(self.language), self.disclaimer, self.action)

    def tagged(self, tag: str, sentence: str = "") -> "Text":
        """The text with a tag before its headline, and a sentence before its lead."""
        _ = MESSAGES.translator(self.language)
        lead = (sentence, *self.lead) if sentence else self.lead
        return replace(self, headline=_("[{tag}] {headline}", tag=tag, headline=self.headline), lead=lead)

    def marked(self, status: Status) -> "Text":
        """The text, saying in its first words if it is a test or an exercise."""
        _ = MESSAGES.translator(self.language)
        if status == "Exercise":
            sentence = _("This is an exercise on simulated data. Nothing in it describes the real world.")
            return self.tagged(_("SIMULATED"), sentence)
        if status == "Test":
            return self.tagged(_("TEST"), _("This is a test message. Do not act on it."))
        return self


def sentences(_: Translator, *parts: str) -> str:
    """The parts that are not empty, one after another."""
    first, *rest = [part for part in parts if part] or [""]
    # Translators: two sentences in a row.
    return _("{first} {second}", first=first, second=sentences(_, *rest)) if rest else first


def listed(_: Translator, items: Iterable[str]) -> str:
    """The items, with commas between them."""
    return _.catalog.gettext(translatable(", ")).join(items)


def capital(text: str) -> str:
    """The text with its first letter in upper case."""
    return text[:1].upper() + text[1:]


def rounded(value: float) -> str:
    """To two figures, and from 20 to 100 to the nearest five.

    >>> rounded(43), rounded(1234.5)
    ('45', '1,200')
    """
    return f"{round(value / 5) * 5 if 20 < value < 100 else round(float(f'{value:.2g}')):,}"


def odds(_: Translator, probability: float, longest: int = _LONGEST_ODDS) -> str:
    """A chance as "about 1 in 45". One below 1 in `longest` is only said to be less than that."""
    if probability > 0.94:
        return _("more than 9 in 10")
    if probability < 1 / longest:
        return _("less than 1 in {all}", all=f"{longest:,}")
    if probability > 1 / 3:
        some, among = min(_LIKELY, key=lambda pair: abs(pair[0] / pair[1] - probability))
        return _("about {some} in {all}", some=some, all=among)
    return _("about {some} in {all}", some=1, all=rounded(1 / probability))


def date_text(_: Translator, time_us: int, zone: tzinfo) -> str:
    """A local date."""
    local = to_datetime(time_us).astimezone(zone)
    return _("{day} {month} {year}", day=local.day, month=_(_MONTHS[local.month - 1]), year=local.year)


def time_text(_: Translator, time_us: int, zone: tzinfo) -> str:
    """A local date and time, with its offset from UTC."""
    local = to_datetime(time_us).astimezone(zone)
    hours, minutes = f"{local:%z}"[:3], f"{local:%z}"[3:5]
    offset = f"{int(hours):+d}{'' if minutes == '00' else ':' + minutes}" if local.utcoffset() else ""
    return _(
        "{date}, {time} ({zone})",
        date=date_text(_, time_us, zone),
        time=f"{local:%H:%M}",
        zone=f"UTC{offset}",
    )


def from_town(_: Translator, town: Town, latitude: float, longitude: float) -> str:
    """Where a point lies, as "13 km south of Hualien City"."""
    km, name = town.distance_km(latitude, longitude), town.name_in(_.language)
    if km < _AT_TOWN_KM:
        return _("at {town}", town=name)
    direction = _(_COMPASS[round(town.azimuth(latitude, longitude) / 45) % 8])
    return _("{km} km {direction} of {town}", km=rounded(km), direction=direction, town=name)


def chance_sentence(_: Translator, chance: Chance | None, scale: str, zone: tzinfo) -> str:
    """A chance beside the usual one, with the magnitude and the days that it is for."""
    if not chance:
        return _("No current forecast can give the chance.")
    sentence = _(
        "{odds} (usually {usual}), for an earthquake of {scale} {magnitude} or more here in the {days} days"
        " from {date}.",
        odds=odds(_, chance.probability),
        usual=odds(_, chance.usual_probability),
        scale=scale,
        magnitude=f"{chance.magnitude:.1f}",
        days=f"{chance.horizon_us / DAY_US:g}",
        date=date_text(_, chance.start_us, zone),
    )
    return capital(sentence)


def latest_chance_fact(_: Translator, chance: Chance, scale: str, zone: tzinfo) -> Fact:
    """The chance by a forecast that is newer than the message."""
    return _("Latest forecast"), chance_sentence(_, chance, scale, zone)


def remaining_sentence(_: Translator, chance: Chance | None) -> str:
    """What the chance still is, when an alert ends."""
    if chance and chance.usual_probability and (gain := chance.probability / chance.usual_probability) >= 1.5:
        return _(
            "The chance is still about {gain} times the usual, so this is not an all-clear.",
            gain=rounded(gain),
        )
    return _("Earthquakes remain possible at any time.")


def record_sentence(_: Translator, record: TrackRecord | None, scale: str, zone: tzinfo) -> str:
    """How the earlier alerts of one kind have fared."""
    if not record or not record.alerts:
        return _("None yet: this monitor has issued no earlier alert of this kind.")
    outcome = _(
        "Since {date}, {followed} of {alerts} such alerts had an earthquake of {scale} {magnitude} or more"
        " inside them. They covered {hits} of the region's {earthquakes} such earthquakes; the usual rate"
        " would give {usual}.",
        date=date_text(_, record.since_us, zone),
        followed=record.alerts_with_earthquake,
        alerts=record.alerts,
        scale=scale,
        magnitude=f"{record.magnitude:.1f}",
        hits=record.hits,
        earthquakes=record.earthquakes,
        usual=f"{record.usual_hits:.{int(record.usual_hits < 10)}f}",
    )
    running = _("Of these alerts, still in force: {count}.", count=record.running) if record.running else ""
    return sentences(_, outcome, running)
