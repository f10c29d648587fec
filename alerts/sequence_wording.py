"""A probability alert in words. It opens with what happened."""

from datetime import tzinfo

from telluria.alerts.messages import Cause, Message, NamedShock, ShockCorrection
from telluria.alerts.text import (
    Fact,
    Text,
    capital,
    chance_sentence,
    from_town,
    listed,
    odds,
    record_sentence,
    remaining_sentence,
    rounded,
    sentences,
    time_text,
)
from telluria.alerts.translation import Translator, translatable
from telluria.models.text import format_position

_MOST_SHOCKS = 3
_TSUNAMI_MAGNITUDE = 7.0
_LONGEST_SIMULATED_ODDS = 1_000  # simulated futures cannot tell rarer chances apart
_NEAR_KM = 50
_SHAKING = {
    3: translatable("weak (III or less)"),
    4: translatable("light (IV)"),
    5: translatable("moderate (V)"),
    6: translatable("strong (VI)"),
    7: translatable("very strong (VII)"),
    8: translatable("severe (VIII)"),
    9: translatable("violent (IX or more)"),
}
_CHANGES = {
    "forecast": translatable("The aftershock forecast is now ready."),
    "increased": translatable("The chance of further earthquakes has risen."),
    "grown": translatable("The earthquakes have spread, and the area has been drawn anew."),
    "merged": translatable("Neighbouring alerts have become one."),
    "renewed": translatable("The alert stays in force. This is the forecast for the coming week."),
    "reissued": translatable("The alert is issued again under a new status."),
    "ended": translatable("The chance has fallen below the level for an alert."),
    "withdrawn": translatable("The alert is not extended."),
    "retracted": translatable("The alert is withdrawn, since its cause no longer stands."),
}


def _size(scale: str, named: NamedShock) -> str:
    return f"{scale} {named.shock.magnitude:.1f}"


def _place(_: Translator, named: NamedShock) -> str:
    return from_town(_, named.town, named.shock.latitude, named.shock.longitude)


def _short_place(_: Translator, named: NamedShock) -> str:
    near = named.town.distance_km(named.shock.latitude, named.shock.longitude) <= _NEAR_KM
    return _("near {town}", town=named.town.name_in(_.language)) if near else _place(_, named)


def cause_headline(_: Translator, cause: Cause, scale: str, as_news: bool = False) -> str:
    """The shock in the first words if it is news, and otherwise the name of the alert."""
    named = cause.main if cause.main.shock in cause.told else cause.subject
    if as_news and cause.news:
        named = cause.news[0]
    size, place = _size(scale, named), _short_place(_, named)
    if as_news:
        return _("{size} earthquake {place}: more may follow", size=size, place=place)
    return _("Aftershock alert for the {size} earthquake {place}", size=size, place=place)


def _struck(_: Translator, named: NamedShock, scale: str, zone: tzinfo) -> str:
    shock = named.shock
    values = {
        "size": _size(scale, named),
        "place": _place(_, named),
        "time": time_text(_, shock.time_us, zone),
    }
    if shock.depth_km is None:
        return _("An earthquake of {size} struck {place} on {time}.", **values)
    depth = max(round(shock.depth_km), 0)
    return _(
        "An earthquake of {size} struck {place} on {time}, at a depth of {depth} km.", depth=depth, **values
    )


def _correction(_: Translator, correction: ShockCorrection, scale: str, zone: tzinfo) -> str:
    before, after = correction.before, correction.after
    values = {
        "size": _size(scale, before),
        "place": _place(_, before),
        "time": time_text(_, before.shock.time_us, zone),
    }
    if after is None:
        return _(
            "The earthquake of {size} reported {place} on {time} has been removed from the catalogue.",
            **values,
        )
    revised = _(
        "The earthquake of {size} reported {place} on {time} has been revised. It was of {new_size},"
        " {new_place}.",
        new_size=_size(scale, after),
        new_place=_place(_, after),
        **values,
    )
    deep = after.shock.deep != before.shock.deep and after.shock.depth_km is not None
    return sentences(
        _, revised, _("Its depth was {depth} km.", depth=round(after.shock.depth_km or 0)) if deep else ""
    )


def _lead(_: Translator, message: Message, cause: Cause, zone: tzinfo, first: bool) -> list[str]:
    finding, scale = message.finding, message.scale
    subject = cause.news[0] if cause.news else cause.subject
    shocks = cause.news or ((subject,) if first else ())
    lead = [_struck(_, named, scale, zone) for named in shocks[:_MOST_SHOCKS]]
    if len(shocks) > _MOST_SHOCKS:
        lead.append(_("Further large earthquakes there: {count}.", count=len(shocks) - _MOST_SHOCKS))
    if not first:
        lead += [_correction(_, correction, scale, zone) for correction in cause.corrections]
    if shocks and cause.main.shock.magnitude > subject.shock.magnitude:
        size, time = _size(scale, cause.main), time_text(_, cause.main.shock.time_us, zone)
        lead.append(_("The largest of this sequence was the {size} of {time}.", size=size, time=time))
    if cause.news and subject.shock.magnitude >= _TSUNAMI_MAGNITUDE and not subject.shock.deep:
        lead.append(_("Telluria does not assess tsunamis. On a coast, follow the tsunami warnings first."))
    explained = first or (cause.corrections and message.type != "Cancel")
    if message.event in _CHANGES and not explained and (message.event != "renewed" or finding.chance):
        lead.append(_(_CHANGES[message.event]))
    if message.event == "ended":
        lead.append(remaining_sentence(_, finding.chance))
    elif message.event == "withdrawn":
        lead.append(_("Without current data, the chance cannot be assessed. This is not an all-clear."))
    elif finding.assessed == "part" and finding.chance:
        lead.append(
            _("The earthquake catalogue is not up to date, so the chances may be higher than stated.")
        )
    elif message.event in ("renewed", "assessment") and not finding.chance:
        lead.append(_("Without current data, the chance cannot be assessed. This is not an all-clear."))
    return lead


def _forecast_facts(_: Translator, message: Message, cause: Cause, zone: tzinfo) -> list[Fact]:
    chance, scale = message.finding.chance, message.scale
    unknown = _("No current forecast can give it; an update follows when one can. Expect aftershocks.")
    facts = [(_("Chance"), chance_sentence(_, chance, scale, zone) if chance else unknown)]
    if coming := cause.aftershocks:
        facts = facts if chance else []
        larger = odds(_, coming.larger, _LONGEST_SIMULATED_ODDS)
        sentence = _(
            "{odds} within a week, for one of {size} or more.", odds=larger, size=_size(scale, cause.main)
        )
        felt = _(
            "Probably {low} to {high} of {scale} {magnitude} or more within a week."
            " The middle estimate is {median}.",
            low=_count(coming.low),
            high=_count(coming.high),
            median=_count(coming.median),
            scale=scale,
            magnitude=f"{coming.felt_magnitude:.1f}",
        )
        doubt = _("In tests on past sequences, this chance was two to three times too high.")
        facts += [
            (_("A larger earthquake"), sentences(_, capital(sentence), doubt)),
            (_("Aftershocks that may be felt"), felt),
        ]
    chances = [
        _("{town} {what}", town=at.town.name_in(_.language), what=odds(_, at.chance, _LONGEST_SIMULATED_ODDS))
        for at in cause.towns
        if at.chance is not None
    ]
    return facts + ([(_("Chance of strong shaking within a week"), listed(_, chances))] if chances else [])


def _count(number: int) -> str:
    return rounded(number) if number > 20 else str(number)


def _shaking_fact(_: Translator, cause: Cause, scale: str) -> Fact:
    towns = [
        _(
            "{town} {what}",
            town=at.town.name_in(_.language),
            what=_(_SHAKING[min(max(int(at.mmi + 0.5), 3), 9)]),
        )
        for at in sorted(cause.towns, key=lambda at: -at.mmi)
    ]
    if cause.people:
        people = _(
            "About {people} people live in towns that probably had strong shaking.",
            people=rounded(cause.people),
        )
    else:
        people = _("Probably no town had strong shaking.")
    estimates = _("Estimates on the Mercalli scale, not measurements: {towns}.", towns=listed(_, towns))
    return _("Shaking from the {size}", size=_size(scale, cause.subject)), sentences(
        _, people, estimates if towns else ""
    )


def _epicentre(_: Translator, named: NamedShock) -> str:
    position = format_position(named.shock.latitude, named.shock.longitude)
    return _("{first} ({second})", first=capital(_place(_, named)), second=position)


def sequence_text(_: Translator, message: Message, zone: tzinfo, first: bool) -> Text:
    """A message that has a cause. `first` is for a reader who has not heard of the alert."""
    finding, cause = message.finding, message.finding.cause
    assert cause and finding.area
    first = first or message.event == "raised"
    headline = cause_headline(_, cause, message.scale, as_news=first or bool(cause.news))
    lead = tuple(_lead(_, message, cause, zone, first))
    disclaimer = _("These are chances, not a prediction. Follow official warnings and orders to evacuate.")
    if message.type == "Cancel":
        chance = (
            [(_("Chance"), chance_sentence(_, finding.chance, message.scale, zone))] if finding.chance else []
        )
        care = (
            _("Damaged buildings and slopes stay dangerous.")
            if cause.people and message.event != "retracted"
            else ""
        )
        return Text(_.language, headline, lead, tuple(chance), care, disclaimer if chance else "")
    facts = _forecast_facts(_, message, cause, zone)
    if first or cause.news or cause.corrections:
        facts.insert(0, _shaking_fact(_, cause, message.scale))
    if finding.next_us:
        time = time_text(_, finding.next_us, zone)
        facts.append(
            (_("Next update"), _("By {time}, and at once after another large earthquake.", time=time))
        )
    essential = len(facts)
    size = rounded(finding.area.km2)
    facts += [
        (_("Epicentre"), _epicentre(_, cause.subject)),
        (_("Area"), _("About {km2} km², where most of the coming earthquakes are expected.", km2=size)),
        (_("Track record"), record_sentence(_, message.record, message.scale, zone)),
    ]
    if stations := listed(_, message.forecast_stations):
        facts.append(
            (
                _("Stations"),
                _("The forecast also uses these trusted stations: {stations}.", stations=stations),
            )
        )
    action = _("Keep people out of damaged buildings and away from slopes, and keep duty staff ready.")
    if not cause.people:
        action = _("Check that response plans and duty staff are ready.")
    return Text(_.language, headline, lead, tuple(facts), action, disclaimer, essential)
