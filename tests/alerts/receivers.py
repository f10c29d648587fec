"""Real SMTP and HTTP servers on loopback. Each can be taken down and brought back on the same port."""

import asyncio
import email
import email.policy
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from aiosmtpd.smtp import SMTP


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.05)
    return value


class Receiver:
    """`before_answer` runs once a message is kept and before the sender is told so."""

    def __init__(self):
        self.port, self.received, self.before_answer = 0, [], lambda: None
        self.up()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.down()


class Mailbox(Receiver):
    def __init__(self, ssl=None, **options):
        self.ssl, self.options = ssl, options
        super().__init__()

    def up(self):
        self.loop = asyncio.new_event_loop()
        self.thread = threading.Thread(target=self.loop.run_forever, daemon=True)
        self.thread.start()
        opening = self.loop.create_server(
            lambda: SMTP(self, hostname="localhost", **self.options), "127.0.0.1", self.port, ssl=self.ssl
        )
        self.server = asyncio.run_coroutine_threadsafe(opening, self.loop).result()
        self.port = self.server.sockets[0].getsockname()[1]

    def down(self):
        if self.thread.is_alive():
            self.loop.call_soon_threadsafe(self.loop.stop)
            self.thread.join()
            self.server.close()

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address.startswith("nobody@"):
            return "550 no such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        mail = email.message_from_bytes(envelope.content, policy=email.policy.default)
        mail.envelope = envelope.rcpt_tos
        self.received.append(mail)
        self.before_answer()
        return "250 OK"

    def identifiers(self):
        return [mail["Message-ID"].strip().strip("<>").split("@")[0] for mail in self.received]


class Endpoint(Receiver):
    status = 200

    def up(self):
        endpoint = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                if (status := endpoint.status) == 200 and self.command != "HEAD":
                    endpoint.received.append((self.headers, body))
                    endpoint.before_answer()
                self.send_response(status)
                self.end_headers()

            do_GET = do_HEAD = do_POST

            def log_message(self, *_):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", self.port), Handler)
        self.server.handle_error = lambda *_: None  # a killed sender breaks the pipe
        self.port = self.server.server_port
        threading.Thread(target=self.server.serve_forever, args=(0.02,), daemon=True).start()

    def down(self):
        self.server.shutdown()
        self.server.server_close()

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}/hook/hush-hush"

    def documents(self):
        return [json.loads(body) for _, body in self.received]

    def identifiers(self):
        return [document["identifier"] for document in self.documents()]
