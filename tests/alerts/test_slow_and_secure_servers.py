"""Deadlines, and mail over TLS with a login, against servers on loopback."""

import socket
import ssl
import subprocess
import threading
from contextlib import contextmanager, suppress
from dataclasses import replace
from shutil import which

import pytest
from aiosmtpd.smtp import AuthResult

from telluria.alerts import channels
from telluria.alerts.channels import Chat, DeliveryError, Email, Notification, Webhook
from telluria.alerts.wording import compose_trial
from tests.alerts.cases import NOW
from tests.alerts.receivers import Mailbox

TRIAL = Notification("test-1", compose_trial("en"))


@contextmanager
def dripping(start):
    """A server that begins its answer, and then sends one byte at a time for as long as anyone listens."""
    done, hung_up = threading.Event(), threading.Event()

    def serve():
        connection, _ = server.accept()
        with connection, suppress(OSError):
            connection.sendall(start)
            while not done.wait(0.05):
                connection.sendall(b"a")
        hung_up.set()

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=serve, daemon=True).start()
        try:
            yield server.getsockname()[1], hung_up
        finally:
            done.set()


@pytest.mark.timeout(120)
@pytest.mark.parametrize("kind", ["webhook", "mail", "chat"])
def test_a_server_that_answers_byte_by_byte_meets_the_deadline(monkeypatch, kind):
    monkeypatch.setattr(channels, "DEADLINE_S", 1.0)
    with dripping(b"220 " if kind == "mail" else b"HTTP/1.1 200 OK\r\nSlow: ") as (port, hung_up):
        channel = {
            "webhook": Webhook(f"http://127.0.0.1:{port}/", "key"),
            "mail": Email("a@example.org", "b@example.org", "", "127.0.0.1", port, "none"),
            "chat": Chat(f"json://127.0.0.1:{port}/"),
        }[kind]
        with pytest.raises(
            DeliveryError, match="did not accept" if kind == "chat" else "no answer within 1 s"
        ):
            channel.send(TRIAL, NOW)
        assert kind == "chat" or hung_up.wait(60), "the connection is closed, not abandoned"


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    if not which("openssl"):
        pytest.skip("openssl makes the mail server's certificate")
    path = tmp_path_factory.mktemp("tls") / "server.pem"
    options = "req -x509 -newkey rsa:2048 -nodes -subj /CN=mail -addext subjectAltName=IP:127.0.0.1"
    made = subprocess.run(["openssl", *options.split(), "-keyout", "-"], capture_output=True, check=True)
    path.write_bytes(made.stdout)
    return path


@pytest.mark.filterwarnings("ignore:Requiring AUTH while not requiring TLS", "ignore:Session.login_data")
@pytest.mark.parametrize("security", ["starttls", "tls"])
def test_mail_is_encrypted_and_logs_in(certificate, monkeypatch, security):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(certificate)
    logins = []

    def check(server, session, envelope, mechanism, login):
        logins.append(login.password)
        return AuthResult(success=(login.login, login.password) == (b"telluria", b"hush"), handled=False)

    options = (
        {"tls_context": context, "require_starttls": True}
        if security == "starttls"
        else {"auth_require_tls": False}
    )
    with Mailbox(
        context if security == "tls" else None, authenticator=check, auth_required=True, **options
    ) as mailbox:
        channel = Email(
            "a@example.org", "b@example.org", "", "127.0.0.1", mailbox.port, security, "telluria", "hush"
        )
        with pytest.raises(DeliveryError, match="certificate verify failed"):
            channel.send(TRIAL, NOW)
        assert not logins, "the password goes to no server that is not verified"

        monkeypatch.setattr(channels, "_trust", lambda: ssl.create_default_context(cafile=certificate))
        with pytest.raises(DeliveryError, match="535") as refusal:
            replace(channel, password="wrong").send(TRIAL, NOW)
        with pytest.raises(DeliveryError, match="530"):
            replace(channel, user="").send(TRIAL, NOW)
        assert "wrong" not in str(refusal.value) and "accepts" in channel.probe() and not mailbox.received
        channel.send(TRIAL, NOW)
    assert mailbox.identifiers() == ["test-1"]
