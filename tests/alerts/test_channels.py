import hmac
import logging
from dataclasses import replace

import pytest
from lxml import html

from telluria.alerts.cap import Issuer, cap_document
from telluria.alerts.channels import Chat, DeliveryError, Email, Notification, Webhook
from telluria.alerts.places import Name
from telluria.alerts.text import MESSAGES
from telluria.alerts.wording import compose
from tests.alerts.cases import FOLDED, HOSTILE, NOW, finding, life
from tests.alerts.receivers import Endpoint, Mailbox


def notification(language="en"):
    (message,) = life(finding("advisory", place=Name(HOSTILE, HOSTILE)))
    cap = cap_document(message, Issuer("a@example.org", "Observatory"))
    return Notification(message.identifier, compose(message, language), cap=cap, map=b"\x89PNG")


def email_to(mailbox):
    return Email("office@example.org", "telluria@example.org", HOSTILE, "127.0.0.1", mailbox.port, "none")


@pytest.mark.parametrize("language", MESSAGES.languages())
def test_mail_carries_the_map_and_the_cap_file_and_names_stay_text(language):
    sent = notification(language)
    with Mailbox() as mailbox:
        email_to(mailbox).send(sent, NOW)
    (mail,) = mailbox.received
    assert mail.envelope == ["office@example.org"] and mail["Bcc"] is None
    assert mail["Subject"] == sent.text.headline.replace("=?", "= ?")
    assert mailbox.identifiers() == [sent.identifier]
    parts = {part.get_content_type(): part.get_content() for part in mail.walk() if not part.is_multipart()}
    assert parts["image/png"] == sent.map and parts["application/cap+xml"] == sent.cap
    page = html.fromstring(parts["text/html"])
    assert FOLDED in parts["text/plain"] and FOLDED in page.findtext(".//h1") and not page.findall(".//b")


def test_mail_failures_name_their_cause():
    with Mailbox() as mailbox:
        channel = email_to(mailbox)
        assert "accepts" in channel.probe() and not mailbox.received
        unknown = replace(channel, to="nobody@example.org")
        for attempt in (unknown.probe, lambda: unknown.send(notification(), NOW)):
            with pytest.raises(DeliveryError, match="550"):
                attempt()
        with pytest.raises(DeliveryError, match="STARTTLS"):
            replace(channel, security="starttls", user="me", password="hush").send(notification(), NOW)
    with pytest.raises(DeliveryError, match="refused") as failure:
        channel.send(notification(), NOW)
    assert not failure.value.maybe_received and not mailbox.received


def test_a_webhook_is_signed():
    with Endpoint() as endpoint:
        Webhook(endpoint.url, "key").send(notification(), NOW)
    ((headers, body),) = endpoint.received
    signed = hmac.digest(b"key", headers["Telluria-Timestamp"].encode() + b"." + body, "sha256")
    assert headers["Telluria-Signature"] == f"sha256={signed.hex()}"
    assert endpoint.documents()[0]["cap"].encode() == notification().cap


def test_chat_goes_through_apprise():
    with Endpoint() as endpoint:
        Chat(endpoint.url.replace("http", "json")).send(notification(), NOW)
    (document,) = endpoint.documents()
    assert FOLDED in document["title"]
    assert all(
        words in document["message"]
        for words in ("1 in 4", "not a call to evacuate", notification().identifier)
    )


@pytest.mark.parametrize("status", [302, 500, None])
def test_failures_do_not_give_the_address_away(status, caplog):
    caplog.set_level(logging.DEBUG)
    with Endpoint() as endpoint:
        endpoint.status = status
        if status is None:
            endpoint.down()
        for channel in (
            Webhook(endpoint.url, "key"),
            Chat(endpoint.url.replace("http", "json")),
            Chat("hush"),
        ):
            with pytest.raises(DeliveryError) as failure:
                channel.send(notification(), NOW)
            assert "hush" not in f"{failure.value} {channel} {caplog.text}"
