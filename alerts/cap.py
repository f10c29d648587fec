"""Messages as OASIS CAP 1.2 documents, and the Atom feed that lists them."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, tzinfo
from urllib.parse import quote
from xml.etree import ElementTree as xml

from telluria.alerts.messages import Message
from telluria.alerts.text import MESSAGES
from telluria.alerts.translation import ENGLISH, one_line
from telluria.alerts.wording import compose, event_name, place_name
from telluria.models.times import DAY_US, SECOND_US, format_time, to_datetime

CAP = "urn:oasis:names:tc:emergency:cap:1.2"
ATOM = "http://www.w3.org/2005/Atom"
MEDIA_TYPE = "application/cap+xml"
_SEVERITY = {"notice": "Unknown", "elevated": "Minor", "high": "Moderate"}


@dataclass(frozen=True)
class Issuer:
    """Who issues the messages."""

    sender: str  # no space, comma, < or &
    name: str
    zone: tzinfo = UTC
    url: str = ""  # where recipients reach the monitor's pages
    contact: str = ""
    public: bool = False


def _add(parent: xml.Element, **children: str) -> None:
    """Children in the order given, leaving out the empty ones."""
    for tag, text in children.items():
        if text:
            xml.SubElement(parent, tag).text = text


def _serialise(root: xml.Element) -> bytes:
    xml.indent(root)
    return xml.tostring(root, encoding="UTF-8", xml_declaration=True) + b"\n"


def _time(time_us: int, zone: tzinfo) -> str:
    """CAP allows neither Z nor fractions of a second, and writes UTC as -00:00."""
    return to_datetime(time_us).astimezone(zone).isoformat(timespec="seconds").replace("+00:00", "-00:00")


def _parameters(message: Message) -> dict[str, str]:
    finding = message.finding
    values: dict[str, str] = {"kind": finding.kind, "level": finding.level, "change": message.event}
    if finding.area:
        values["assessed"] = finding.assessed
    if chance := finding.chance:
        values |= {
            "magnitude": f"{message.scale} {chance.magnitude:g}",
            "horizon_days": f"{chance.horizon_us / DAY_US:g}",
            "probability": f"{chance.probability:.3g}",
            "usual_probability": f"{chance.usual_probability:.3g}",
        }
    if finding.next_us:
        values["next_update"] = format_time(finding.next_us // SECOND_US * SECOND_US)
    if cause := finding.cause:
        shock = cause.subject.shock
        values |= {
            "sequence": cause.sequence,
            "earthquake": shock.id,
            "earthquake_time": format_time(shock.time_us),
            "earthquake_magnitude": f"{message.scale} {shock.magnitude:g}",
            "epicentre": f"{shock.latitude:.3f},{shock.longitude:.3f}",
        }
        if cause.aftershocks:
            values["larger_probability"] = f"{cause.aftershocks.larger:.3g}"
    return values | message.sources


def _certainty(message: Message) -> str:
    finding = message.finding
    if finding.kind == "health":
        return "Observed"
    if not finding.chance:
        return "Unknown"
    return "Likely" if finding.chance.probability > 0.5 else "Possible"


def _urgency(message: Message) -> str:
    cause = message.finding.cause
    if message.type == "Cancel":
        return "Past"
    if cause and cause.news:
        return "Immediate" if cause.people else "Expected"
    return "Future" if message.finding.for_authorities else "Unknown"


def _info(root: xml.Element, message: Message, issuer: Issuer, language: str) -> None:
    finding, over = message.finding, message.type == "Cancel"
    _, text = MESSAGES.translator(language), compose(message, language, issuer.zone)
    info = xml.SubElement(root, "info")
    _add(
        info,
        language=language,
        category="Geo",
        event=event_name(_, finding),
        responseType="None" if over else "Monitor" if finding.for_authorities else "Assess",
        urgency=_urgency(message),
        severity=finding.cause.severity if finding.cause else _SEVERITY[finding.level],
        certainty=_certainty(message),
        effective=_time(message.sent_us, issuer.zone),
        expires=_time(max(finding.until_us, message.sent_us + SECOND_US), issuer.zone),
        senderName=one_line(issuer.name),
        headline=text.headline,
        description="\n".join(text.lines()),
        instruction=text.instruction,
        web=issuer.url and f"{issuer.url}/alerts",
        contact=one_line(issuer.contact),
    )
    for name, value in _parameters(message).items():
        if value := one_line(value):
            _add(xml.SubElement(info, "parameter"), valueName=f"telluria:{name}", value=value)
    if finding.area:
        area = xml.SubElement(info, "area")
        _add(area, areaDesc=place_name(_, finding))
        for ring in finding.area.rings(wrap=True):
            _add(area, polygon=" ".join(f"{latitude:.4f},{longitude:.4f}" for latitude, longitude in ring))


def cap_document(message: Message, issuer: Issuer, languages: Sequence[str] = (ENGLISH,)) -> bytes:
    """One document, with an `info` block in each of the languages."""
    outside = message.finding.for_authorities
    audience = "Civil protection authorities" if outside else "The network's operators"
    public = issuer.public and outside
    root = xml.Element("alert", xmlns=CAP)
    _add(
        root,
        identifier=message.identifier,
        sender=issuer.sender,
        sent=_time(message.sent_us, issuer.zone),
        status=message.status,
        msgType=message.type,
        scope="Public" if public else "Restricted",
        restriction="" if public else audience,
        note="This is an exercise on simulated data." if message.simulated else "",
        references=" ".join(
            f"{issuer.sender},{earlier.identifier},{_time(earlier.sent_us, issuer.zone)}"
            for earlier in message.references
        ),
        incidents=message.alert,
    )
    for language in languages:
        _info(root, message, issuer, language)
    return _serialise(root)


def atom_feed(messages: Sequence[Message], issuer: Issuer, language: str, now_us: int) -> bytes:
    """Newest first. Each entry links to its CAP document, under `issuer.url`."""
    origin = f"urn:telluria:{quote(issuer.sender, safe='@')}"
    root = xml.Element("feed", {"xmlns": ATOM, "xml:lang": language})
    updated_us = max((message.sent_us for message in messages), default=now_us)
    _add(root, id=f"{origin}:alerts", title=one_line(issuer.name), updated=format_time(updated_us))
    _add(xml.SubElement(root, "author"), name=one_line(issuer.name))
    xml.SubElement(root, "link", rel="self", href=f"{issuer.url}/alerts/feed.atom?language={language}")
    for message in reversed(sorted(messages, key=lambda message: message.sent_us)):  # noqa: C413 (ties too)
        text = compose(message, language, issuer.zone)
        entry = xml.SubElement(root, "entry")
        _add(
            entry,
            id=f"{origin}:{message.identifier}",
            title=text.headline,
            updated=format_time(message.sent_us),
            summary="\n".join([*text.lines(), text.instruction]),
        )
        address = f"{issuer.url}/alerts/cap/{message.identifier}.xml"
        xml.SubElement(entry, "link", rel="alternate", type=MEDIA_TYPE, href=address)
    return _serialise(root)
