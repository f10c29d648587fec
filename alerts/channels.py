"""Delivery by e-mail, signed webhook and Apprise. Errors never quote an address, which may be a secret."""

import asyncio
import base64
import hashlib
import hmac
import json
import logging
import smtplib
import socket
import ssl
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from email.headerregistry import Address
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import format_datetime
from functools import cache
from typing import Any, Literal, Protocol

from telluria.alerts.cap import MEDIA_TYPE
from telluria.alerts.text import MESSAGES, Text
from telluria.alerts.translation import one_line
from telluria.models.times import SECOND_US, to_datetime

DEADLINE_S = 20.0
"""The longest that one attempt may take in all, however slowly the other side answers."""

for _library in ("httpx", "apprise", "urllib3"):  # each logs the addresses that it calls
    logging.getLogger(_library).setLevel(logging.CRITICAL)


class DeliveryError(Exception):
    """`maybe_received` says that the message may have arrived although no answer did."""

    def __init__(self, cause: str, maybe_received: bool = False) -> None:
        super().__init__(one_line(cause)[:300])
        self.maybe_received = maybe_received


@dataclass(frozen=True)
class Notification:
    """What one recipient is sent. A repeat has the same `identifier`."""

    identifier: str
    text: Text
    signature: str = ""
    link: str = ""
    colour: str = "#6b7280"
    cap: bytes | None = None
    map: bytes | None = None  # PNG
    details: dict[str, Any] = field(default_factory=dict)  # for programs

    def body(self, brief: bool = False) -> str:
        """The plain text without its headline. `brief` suits chat and SMS."""
        parts = [*self.text.lines(brief), self.text.disclaimer if brief else self.text.instruction, self.link]
        return "\n".join(filter(None, [*parts, "" if brief else self.signature, self.identifier]))


class Channel(Protocol):
    """One way to reach one recipient."""

    def send(self, notification: Notification, now_us: int) -> None:
        """Deliver, or raise `DeliveryError`."""

    def probe(self) -> str:
        """Try as much as can be tried without sending, and say how much that was."""


@cache
def _mail_template() -> Any:
    from jinja2 import Environment, PackageLoader

    return Environment(loader=PackageLoader("telluria.alerts"), autoescape=True).get_template("mail.html")


def as_html(notification: Notification, map_source: str = "") -> str:
    """One page. Unless `map_source` says where the map is, it is inside."""
    source = map_source or f"data:image/png;base64,{base64.b64encode(notification.map or b'').decode()}"
    _ = MESSAGES.translator(notification.text.language)
    return _mail_template().render(notification=notification, text=notification.text, _=_, map_source=source)


@contextmanager
def _smtp_connection(host: str, port: int, encrypted: bool) -> Iterator[smtplib.SMTP]:
    """A connection that is cut at the deadline. smtplib's own timeout starts anew with every byte."""
    opened: list[smtplib.SMTP] = []
    late = threading.Event()
    base: Any = smtplib.SMTP_SSL if encrypted else smtplib.SMTP

    class Watched(base):
        def connect(self, *address: Any) -> Any:
            opened.append(self)
            return super().connect(*address)

    def cut() -> None:
        late.set()
        for server in opened:
            with suppress(OSError, TypeError):  # there is no socket before connecting, or after closing
                socket.socket.shutdown(server.sock, socket.SHUT_RDWR)  # type: ignore[arg-type]

    watchdog = threading.Timer(DEADLINE_S, cut)
    watchdog.daemon = True
    watchdog.start()
    try:
        with closing(
            Watched(host, port, timeout=DEADLINE_S, **({"context": _trust()} if encrypted else {}))
        ) as server:
            yield server
    except OSError:
        if late.is_set():
            raise TimeoutError(f"no answer within {DEADLINE_S:g} s") from None
        raise
    finally:
        watchdog.cancel()


@dataclass(frozen=True)
class Email:
    """Mail through an SMTP server, whose certificate is verified."""

    to: str
    sender: str
    sender_name: str
    host: str
    port: int
    security: Literal["starttls", "tls", "none"]
    user: str = ""
    password: str = field(default="", repr=False)

    def mail(self, notification: Notification, now_us: int) -> EmailMessage:
        """The mail, with text, HTML, the map and the CAP file."""
        mail = EmailMessage(policy=SMTP.clone(cte_type="7bit"))
        # "=?" in a name would be read as the start of an encoded word, which could hold anything.
        name, subject = (
            one_line(text).replace("=?", "= ?") for text in (self.sender_name, notification.text.headline)
        )
        mail["From"] = Address(name, addr_spec=self.sender)
        mail["To"] = self.to
        mail["Subject"] = subject
        mail["Date"] = format_datetime(to_datetime(now_us))
        mail["Message-ID"] = f"<{notification.identifier}@{self.sender.rpartition('@')[2]}>"
        mail["Auto-Submitted"] = "auto-generated"
        mail.set_content(f"{notification.text.headline}\n\n{notification.body()}\n")
        mail.add_alternative(as_html(notification, "cid:map@telluria"), subtype="html")
        if notification.map:
            page: Any = mail.get_body(("html",))
            page.add_related(
                notification.map,
                "image",
                "png",
                cid="<map@telluria>",
                filename="map.png",
                disposition="inline",
            )
        if notification.cap:
            mail.add_attachment(
                notification.cap, *MEDIA_TYPE.split("/"), filename=f"{notification.identifier}.xml"
            )
        return mail

    @contextmanager
    def _session(self) -> Iterator[smtplib.SMTP]:
        connected = False
        try:
            with _smtp_connection(self.host, self.port, self.security == "tls") as server:
                if self.security == "starttls":
                    server.starttls(context=_trust())
                if self.user:
                    server.login(self.user, self.password)
                connected = True
                yield server
                with suppress(OSError):  # the mail is accepted by now
                    server.quit()
        except smtplib.SMTPRecipientsRefused as error:
            code, _ = next(iter(error.recipients.values()))
            raise DeliveryError(f"the mail server refused the address ({code})") from None
        except smtplib.SMTPResponseException as error:
            answer = (
                error.smtp_error
                if isinstance(error.smtp_error, str)
                else error.smtp_error.decode(errors="replace")
            )
            raise DeliveryError(f"the mail server answered {error.smtp_code} {answer}") from None
        except UnicodeError:
            raise DeliveryError("the mail server's name is not valid, or the login is not ASCII") from None
        except OSError as error:
            raise DeliveryError(f"mail server: {error.strerror or error}", connected) from None

    def send(self, notification: Notification, now_us: int) -> None:
        """Hand the mail to the server."""
        mail = self.mail(notification, now_us)
        with self._session() as server:
            server.send_message(mail, self.sender, [self.to])

    def probe(self) -> str:
        """Log in and offer the address, without sending."""
        with self._session() as server:
            server.ehlo_or_helo_if_needed()
            for code, answer in (server.mail(self.sender), server.rcpt(self.to)):
                if code >= 400:
                    raise smtplib.SMTPResponseException(code, answer)
        return "the mail server accepts the address"


def call(method: str, url: str, **options: Any) -> int:
    """One HTTP request's status. The answer's body is not read, and redirects are not followed."""
    import httpx

    async def status() -> int:
        async with (
            asyncio.timeout(DEADLINE_S),
            httpx.AsyncClient(timeout=None, verify=_trust()) as client,
            client.stream(method, url, **options) as answer,
        ):
            return answer.status_code

    try:
        return asyncio.run(status())
    except TimeoutError:
        raise DeliveryError(f"no answer within {DEADLINE_S:g} s", maybe_received=True) from None
    except httpx.ConnectError as error:
        raise DeliveryError(f"cannot connect: {error}") from None
    except (httpx.InvalidURL, UnicodeError):
        raise DeliveryError("the web address is not valid") from None
    except httpx.HTTPError as error:
        raise DeliveryError(f"no answer ({type(error).__name__})", maybe_received=True) from None


@cache
def _trust() -> ssl.SSLContext:
    return ssl.create_default_context()


@dataclass(frozen=True)
class Webhook:
    """A signed JSON POST."""

    url: str = field(repr=False)
    secret: str = field(repr=False)

    def send(self, notification: Notification, now_us: int) -> None:
        """The signature is the HMAC-SHA256 of `timestamp.body`."""
        document = {
            "identifier": notification.identifier,
            **notification.details,
            "language": notification.text.language,
            "headline": notification.text.headline,
            "text": notification.body(),
            "cap": notification.cap and notification.cap.decode(),
        }
        body, timestamp = json.dumps(document, ensure_ascii=False).encode(), str(now_us // SECOND_US)
        signature = hmac.new(self.secret.encode(), f"{timestamp}.".encode() + body, hashlib.sha256)
        headers = {
            "Content-Type": "application/json",
            "Telluria-Identifier": notification.identifier,
            "Telluria-Timestamp": timestamp,
            "Telluria-Signature": f"sha256={signature.hexdigest()}",
        }
        if not 200 <= (status := call("POST", self.url, content=body, headers=headers)) < 300:
            raise DeliveryError(f"the webhook answered {status}", maybe_received=status == 504)

    def probe(self) -> str:
        """Ask the server for the headers only."""
        return f"the webhook's server answers HEAD with {call('HEAD', self.url)}"


@dataclass(frozen=True)
class Chat:
    """Any of Apprise's services. A text too long for one SMS is split, so that its last line survives."""

    url: str = field(repr=False)

    def _notifier(self) -> Any:
        import apprise

        notifier = apprise.Apprise()
        if not notifier.add(self.url):
            raise DeliveryError("Apprise does not understand the address")
        if "overflow=" not in self.url:
            for service in notifier:
                service.overflow_mode = apprise.OverflowMode.SPLIT
        return notifier

    def send(self, notification: Notification, now_us: int) -> None:
        """Send the brief text."""
        body, title = notification.body(brief=True), notification.text.headline
        if not self._notifier().notify(body=body, title=title, body_format="text", timeout=DEADLINE_S):
            raise DeliveryError("the service did not accept the message", maybe_received=True)

    def probe(self) -> str:
        """Check the form of the address."""
        self._notifier()
        return "Apprise understands the address; only `telluria alerts DIR test` can try the service"
