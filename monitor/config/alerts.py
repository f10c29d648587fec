"""The `[alerts]` section."""

import re
from datetime import UTC, tzinfo
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, Field, SecretStr, StringConstraints, model_validator

from telluria.alerts.messages import Level
from telluria.alerts.places import District, Name
from telluria.alerts.probability import MAGNITUDE, ProbabilityPolicy
from telluria.alerts.routing import Role, Route
from telluria.alerts.text import MESSAGES
from telluria.models.errors import InputError
from telluria.models.geography import Box
from telluria.monitor.config.regions import Region
from telluria.monitor.config.section import Duration, Interval, Section, default, reveal

SHORTEST_TOKEN = 16
_POLICY = ProbabilityPolicy()
_KINDS = {
    "authority": ("advisory", "probability", "bulletin"),
    "analyst": ("advisory", "probability", "bulletin"),
    "operator": ("advisory", "probability", "health"),
}


def _address(text: str) -> str:
    if not re.fullmatch(
        r"[\w!#$%&'*+/=?^`{|}~-]+(\.[\w!#$%&'*+/=?^`{|}~-]+)*@[\w-]+(\.[\w-]+)*", text, re.ASCII
    ):
        raise InputError("write one plain address, like duty@example.org")
    return text


def _sender(text: str) -> str:
    if not text.isprintable() or re.search(r"[\s,<&]", text):
        raise InputError("CAP allows no space, comma, < or & in a sender")
    return text


def web_address(text: str) -> str:
    """`text`, if it is an http or https address. The error does not quote it."""
    try:
        parts = urlsplit(text)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or re.search(r"\s", text) or not text.isprintable():
        raise InputError("a web address looks like https://host/path")
    return text


def _zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise InputError(f"{name!r} is not a time zone; write it like Asia/Taipei") from None
    return name


def known_language(tag: str) -> str:
    """The language that a user means by `tag`, if messages can be written in it."""
    if (language := MESSAGES.find(tag)) is None:
        raise InputError(f"there is no language {tag!r}; choose {' or '.join(MESSAGES.languages())}")
    return language


def revealed_token(token: SecretStr) -> str:
    """A token's text, if it is long enough."""
    if len(text := reveal(token)) < SHORTEST_TOKEN:
        raise InputError(f"a token for alerts needs at least {SHORTEST_TOKEN} characters")
    return text


Label = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
Address = Annotated[Label, AfterValidator(_address)]
Language = Annotated[str, AfterValidator(known_language)]
Chance = Annotated[float, Field(gt=0, lt=1)]
Corner = tuple[Annotated[float, Field(ge=-90, le=90)], Annotated[float, Field(ge=-360, le=360)]]


class AreaSettings(Section):
    """One `[[alerts.areas]]` entry."""

    name: Label
    name_zh: Label | None = None
    box: tuple[float, float, float, float] | None = None
    polygon: Annotated[tuple[Corner, ...], Field(min_length=3, max_length=100_000)] | None = None

    @model_validator(mode="after")
    def _has_one_outline(self) -> Self:
        if (self.box is None) == (self.polygon is None):
            raise InputError("give either box = [S, N, W, E] or polygon = [[latitude, longitude], ...]")
        self.district()
        return self

    def district(self) -> District:
        """The area's name and outline."""
        outline = self.polygon or ()
        if self.box:
            box = Box(*self.box)
            outline = (
                (box.south, box.west),
                (box.south, box.east),
                (box.north, box.east),
                (box.north, box.west),
            )
        return District(Name(self.name, self.name_zh or self.name), outline)


class Recipient(Section):
    """One `[[alerts.recipients]]` entry."""

    name: Label
    role: Role
    email: Address | None = None
    webhook: SecretStr | None = None
    secret: SecretStr | None = None
    apprise: SecretStr | None = None
    language: Language = "en"
    kinds: tuple[Literal["advisory", "probability", "health", "bulletin"], ...] | None = None
    level: Level = "notice"
    areas: tuple[Label, ...] = ()
    escalation: bool = False
    token: SecretStr | None = None

    @model_validator(mode="after")
    def _reachable(self) -> Self:
        if sum(way is not None for way in (self.email, self.webhook, self.apprise)) != 1:
            raise InputError("give one of email, webhook and apprise; for a second way, add a recipient")
        if bool(self.webhook) != bool(self.secret):
            raise InputError("a webhook, and only a webhook, needs a secret with which to sign")
        if self.role == "authority" and "health" in (self.kinds or ()):
            raise InputError("health alerts do not go to an authority")
        return self

    @property
    def route(self) -> Route:
        """What the recipient is told. By default only e-mail carries the bulletin."""
        kinds = self.kinds
        if kinds is None:
            kinds = tuple(kind for kind in _KINDS[self.role] if self.email or kind != "bulletin")  # type: ignore[misc]
        return Route(self.name, self.role, kinds, self.level, self.areas)


class SmtpSettings(Section):
    """The `[alerts.smtp]` section."""

    host: Label
    port: Annotated[int, Field(ge=1, le=65535)] = 587
    sender: Address
    security: Literal["starttls", "tls", "none"] | None = None
    user: str = ""
    password: SecretStr = SecretStr("")

    @property
    def encryption(self) -> Literal["starttls", "tls", "none"]:
        """Unless `security` says otherwise, mail is encrypted whenever it leaves this machine."""
        local = self.host in ("localhost", "127.0.0.1", "::1")
        return self.security or ("tls" if self.port == 465 else "none" if local else "starttls")


class AlertSettings(Section):
    """The `[alerts]` section."""

    actual: bool = False
    public: bool = False
    sender: Annotated[Label, AfterValidator(_sender)] = "telluria@localhost"
    sender_name: Label = "Telluria"
    contact: str = ""
    url: Annotated[str, AfterValidator(web_address)] | None = None
    time_zone: Annotated[str, AfterValidator(_zone)] | None = None
    token: SecretStr | None = None
    approval: bool = False
    approve_within: Interval = default("2h")
    acknowledge_within: Interval = default("12h")
    health_after: Duration = default("10min")
    heartbeat: SecretStr | None = None
    heartbeat_every: Interval = default("60s")
    languages: tuple[Language, ...] = ()
    large_magnitude: Annotated[float, Field(ge=0, le=10)] = _POLICY.large_magnitude
    magnitude: Annotated[float, Field(ge=0, le=8)] = MAGNITUDE
    probability: Chance = _POLICY.probability
    high_probability: Chance = _POLICY.high_probability
    gain: Annotated[float, Field(ge=1)] = _POLICY.gain
    radius_km: Annotated[float, Field(gt=0, le=1000)] = _POLICY.radius_km
    smtp: SmtpSettings | None = None
    areas: Annotated[tuple[AreaSettings, ...], Field(max_length=1000)] = ()
    recipients: Annotated[tuple[Recipient, ...], Field(max_length=1000)] = ()

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        areas = [area.name for area in self.areas]
        for what, names in (("areas", areas), ("recipients", [r.name for r in self.recipients])):
            if twice := next((name for name in names if names.count(name) > 1), None):
                raise InputError(f"two {what} are called {twice!r}")
        for recipient in self.recipients:
            if recipient.email and not self.smtp:
                raise InputError(f"mail to {recipient.name!r} needs an [alerts.smtp] section")
            if unknown := next((name for name in recipient.areas if name not in areas), None):
                raise InputError(
                    f"{recipient.name!r} has the area {unknown!r}, which no [[alerts.areas]] defines"
                )
        if self.approval and not any(recipient.role == "analyst" for recipient in self.recipients):
            raise InputError('approval needs a recipient with role = "analyst", or nobody would be asked')
        if self.actual and "sender" not in self.model_fields_set:
            raise InputError(
                "actual = true needs a sender that names your organisation, like duty@example.org"
            )
        return self

    @property
    def policy(self) -> ProbabilityPolicy:
        """The thresholds of probability alerts."""
        return ProbabilityPolicy(
            self.probability, self.gain, self.radius_km, self.high_probability, self.large_magnitude
        )

    @property
    def districts(self) -> tuple[District, ...]:
        """The areas by which alerts are named and routed."""
        return tuple(area.district() for area in self.areas)

    def zone(self, preset: str | None) -> tzinfo:
        """The time zone of the times in messages."""
        name = self.time_zone or ("Asia/Taipei" if (preset or "").strip().lower() == "taiwan" else None)
        return ZoneInfo(name) if name else UTC


_TEMPLATE = """\
[alerts]
# actual = false  # until this is true, every message has the status Test
# sender = "duty@observatory.example"  # names you in CAP
# sender_name = "Telluria"
# contact = ""
# url = "https://telluria.observatory.example"  # where recipients reach the pages
# time_zone = "Asia/Taipei"  # of the times in messages; UTC outside the taiwan preset
# token = "${{TELLURIA_TOKEN}}"  # 16 characters or more; lets the page acknowledge and approve
# approval = false  # an analyst must approve before an authority is told
# approve_within = "2h"  # then it is escalated
# acknowledge_within = "12h"
# heartbeat = "${{HEARTBEAT_URL}}"  # called every minute, so that something outside notices a dead monitor
# large_magnitude = {d.large_magnitude}  # a shallow earthquake this large always brings an alert
# A smaller sequence gets one at this chance of this magnitude in 7 days, and this gain over the usual:
# probability = {d.probability}
# magnitude = {d.magnitude}
# gain = {d.gain:g}

# [alerts.smtp]
# host = "mail.observatory.example"
# port = 587
# sender = "telluria@observatory.example"
# user = "telluria"
# password = "${{SMTP_PASSWORD}}"

# [[alerts.areas]]
# name = "East"
# name_zh = "東部"
# box = [{box.south:g}, {box.north:g}, {middle:g}, {box.east:g}]  # or polygon = [[latitude, longitude], ...]

# [[alerts.recipients]]
# name = "Fire agency"
# role = "authority"  # or "analyst", or "operator"
# email = "duty@agency.example"  # or webhook = "https://..." with secret = "...", or apprise = "tgram://..."
# language = "en"  # or "zh-TW"
# areas = ["East"]  # everywhere if not set
"""


def alerts_template(region: Region) -> str:
    """The section as `telluria init` writes it."""
    box = region.box
    return _TEMPLATE.format(d=AlertSettings(), box=box, middle=round((box.west + box.east) / 2, 1))
