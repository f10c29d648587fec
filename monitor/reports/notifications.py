"""From what is stored to what one recipient is sent."""

import hashlib
import logging
import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from telluria.alerts.areas import Area
from telluria.alerts.bulletin import Bulletin, compose_bulletin
from telluria.alerts.channels import Channel, Chat, Email, Notification, Webhook
from telluria.alerts.messages import Cause, Message
from telluria.alerts.probability import Outlook
from telluria.alerts.text import Text
from telluria.alerts.translation import one_line
from telluria.alerts.wording import compose, compose_digest, compose_trial, compose_waiting
from telluria.monitor.config.alerts import Recipient, web_address
from telluria.monitor.config.file import Config
from telluria.monitor.config.people import alert_link
from telluria.monitor.config.section import reveal
from telluria.monitor.jobs.alerts.issuing import issuer_of
from telluria.monitor.store import alerts as records
from telluria.monitor.store.database import Store
from telluria.monitor.store.forecasts import load_issue

_COLOURS = {"notice": "#6b7280", "elevated": "#d97706", "high": "#dc2626"}
_drawing = threading.Lock()  # matplotlib is not safe in threads


def channel_of(config: Config, recipient: Recipient) -> Channel:
    """The way to reach a recipient, with the config's secrets filled in."""
    if recipient.email and (smtp := config.alerts.smtp):
        server = (smtp.host, smtp.port, smtp.encryption, smtp.user, reveal(smtp.password))
        return Email(recipient.email, smtp.sender, config.alerts.sender_name, *server)
    if recipient.webhook and recipient.secret:
        return Webhook(web_address(reveal(recipient.webhook)), reveal(recipient.secret))
    assert recipient.apprise
    return Chat(reveal(recipient.apprise))


def _notification(config: Config, identifier: str, text: Text, **details: object) -> Notification:
    issuer = issuer_of(config)
    signature = " · ".join(one_line(part) for part in (issuer.name, issuer.contact) if part)
    return Notification(identifier, text, signature, issuer.url and f"{issuer.url}/alerts", details=details)


def _drawn(draw: Callable[[], bytes]) -> bytes | None:
    """A map that cannot be drawn must not hold up the words."""
    with _drawing:
        try:
            return draw()
        except Exception:
            logging.getLogger("telluria").exception("a map could not be drawn")
            return None


@lru_cache(maxsize=64)
def _area_png(area: Area, cause: Cause | None, colour: str, simulated: bool, language: str) -> bytes:
    from telluria.monitor.reports.plots.alerts import area_map

    return area_map(area, cause, colour, simulated, language)


def _colour(message: Message) -> str:
    return _COLOURS["notice" if message.type == "Cancel" else message.finding.level]


def map_of(message: Message, language: str) -> bytes | None:
    """The map of a message's area, as PNG."""
    area, cause = message.finding.area, None if message.event == "retracted" else message.finding.cause
    return (
        _drawn(lambda: _area_png(area, cause, _colour(message), message.simulated, language))
        if area
        else None
    )


def message_notification(
    store: Store, config: Config, recipient: Recipient, message: Message, purpose: str, first: bool
) -> Notification:
    """`purpose` is "message", or that of an escalation, which has an identifier of its own."""
    approval = records.handling_of(store, message.alert).approval
    zone, released = issuer_of(config).zone, approval in ("", "approved")
    identifier = message.identifier if purpose == "message" else f"{message.identifier}.{purpose}"
    if purpose == "unapproved" and recipient.role != "analyst":
        text = compose_waiting(message, recipient.language, zone)
        return _notification(config, identifier, text, purpose=purpose, status=message.status, released=False)
    request = purpose
    if purpose == "message":
        request = "approval" if approval == "awaited" and message.type != "Cancel" else ""
    text = compose(message, recipient.language, zone, first, request)
    finding = message.finding
    notification = _notification(
        config, identifier, text, purpose=purpose, alert=message.alert, type=message.type, kind=finding.kind,
        level=finding.level, status=message.status, released=released,
    )  # fmt: skip
    picture = map_of(message, recipient.language) if recipient.email else None
    return replace(
        notification,
        link=alert_link(config, recipient, message.alert),
        colour=_colour(message),
        cap=records.cap_of(store, message.identifier),
        map=picture,
    )


def digest_notification(config: Config, language: str, missed: Sequence[Sequence[Message]]) -> Notification:
    """Its identifier follows from the messages that it stands for."""
    covers = sorted(message.identifier for chain in missed for message in chain)
    identifier = f"digest-{hashlib.sha256(' '.join(covers).encode()).hexdigest()[:16]}"
    text = compose_digest(missed, language, issuer_of(config).zone)
    return _notification(config, identifier, text, purpose="digest", covers=covers)


@lru_cache(maxsize=2)
def _bulletin_png(directory: Path, bulletin: Bulletin) -> bytes:
    from telluria.monitor.reports.plots.alerts import bulletin_maps

    assert bulletin.chance
    with Store(directory) as store:
        forecast = load_issue(store, bulletin.forecast).forecast
    return bulletin_maps(bulletin, Outlook(forecast, bulletin.chance.magnitude))


def bulletin_map(config: Config, bulletin: Bulletin) -> bytes | None:
    """A bulletin's maps, as PNG. One without a current forecast has none."""
    return _drawn(lambda: _bulletin_png(config.directory, bulletin)) if bulletin.chance else None


def bulletin_notification(config: Config, bulletin: Bulletin, language: str) -> Notification:
    """A bulletin, with its maps."""
    text = compose_bulletin(bulletin, language, issuer_of(config).zone)
    notification = _notification(
        config, bulletin.identifier, text, purpose="bulletin", status=bulletin.status
    )
    return replace(notification, colour="#1d4ed8", map=bulletin_map(config, bulletin))


def trial_notification(config: Config, language: str, now_us: int) -> Notification:
    """The message that tries a recipient's channel."""
    text = compose_trial(language)
    return _notification(config, f"test-{now_us}", text, purpose="test", status="Test")
