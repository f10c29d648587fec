"""Who is told what, and what is left to send after an outage."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from telluria.alerts.messages import LEVELS, Finding, Level, Message

Role = Literal["authority", "analyst", "operator"]


@dataclass(frozen=True)
class Route:
    """What one recipient wants to be told."""

    name: str
    role: Role
    kinds: Collection[str]
    level: Level = "notice"  # the lowest wanted
    districts: Collection[str] = ()  # none: everywhere


@dataclass(frozen=True)
class Silence:
    """It covers what matches all of its parts. An empty part matches anything."""

    kind: str = ""
    alert: str = ""
    station: str = ""
    area: str = ""
    recipient: str = ""


def _concerns(route: Route, finding: Finding) -> set[str]:
    """The finding's districts that the recipient answers for."""
    return {name for name in finding.districts if not route.districts or name in route.districts}


def wants(route: Route, finding: Finding) -> bool:
    """Whatever its settings, an authority never gets a health alert, and only operators get a notice."""
    if (route.role == "authority" and not finding.for_authorities) or (
        route.role != "operator" and finding.level == "notice"
    ):
        return False
    if finding.kind not in route.kinds or LEVELS.index(finding.level) < LEVELS.index(route.level):
        return False
    return not (route.districts and finding.area) or bool(_concerns(route, finding))


def _stations(finding: Finding) -> set[str]:
    """The stations that an operators' message is about. No station's silence hides an advisory."""
    if finding.level == "notice" and finding.vote:
        return set(finding.vote.agreeing)
    return {problem.subject for problem in finding.problems}


def silenced(silences: Sequence[Silence], route: Route, message: Message) -> bool:
    """A silence on a station or an area hides only a message that concerns nothing else."""
    finding = message.finding
    matching = [
        silence
        for silence in silences
        if silence.kind in ("", finding.kind)
        and silence.alert in ("", message.alert)
        and silence.recipient in ("", route.name)
    ]
    stations, districts = _stations(finding), _concerns(route, finding)
    return (
        any(not (silence.station or silence.area) for silence in matching)
        or bool(stations and stations <= {silence.station for silence in matching})
        or bool(districts and districts <= {silence.area for silence in matching})
    )


def catch_up(
    waiting: Sequence[Message], heard: Collection[str], now_us: int
) -> tuple[list[list[Message]], list[list[Message]]]:
    """Sort one recipient's undelivered messages into chains, each ending in an alert's latest message.

    Returns the chains whose last message is to be sent, and those that are over and go into a digest.
    `heard` holds the identifiers that the recipient has, or may have: a Cancel of those is always sent.
    """
    replaced = {reference.identifier for message in waiting for reference in message.references}
    current: list[list[Message]] = []
    over: list[list[Message]] = []
    for last in (message for message in waiting if message.identifier not in replaced):
        earlier = {reference.identifier for reference in last.references}
        if last.type == "Cancel":
            news = any(identifier in heard for identifier in earlier)
        else:
            news = last.finding.until_us > now_us
        (current if news else over).append([*(m for m in waiting if m.identifier in earlier), last])
    return current, over


def with_missed_news(message: Message, missed: Sequence[Message]) -> Message:
    """The message, also reporting the shocks and corrections of the earlier ones that a reader has missed."""
    if (cause := message.finding.cause) is None:
        return message
    causes = [m.finding.cause for m in (*missed, message) if m.finding.cause]
    standing = {shock.id: shock for shock in cause.told}
    reported = {named.shock.id: named for earlier in causes for named in earlier.news}
    news = [replace(named, shock=standing[name]) for name, named in reported.items() if name in standing]
    corrections = [c for earlier in causes for c in earlier.corrections if c.before.shock.id not in reported]
    cause = replace(
        cause,
        news=()
        if message.type == "Cancel"
        else tuple(sorted(news, key=lambda named: -named.shock.magnitude)),
        corrections=tuple(dict.fromkeys([*corrections, *cause.corrections])),
    )
    return replace(message, finding=replace(message.finding, cause=cause))
