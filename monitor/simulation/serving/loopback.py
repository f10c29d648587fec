"""What the simulator's two servers share: a thread, and a port on this machine only."""

import socket
import sys
import threading
from contextlib import suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer
from typing import Any, Self

from telluria.models.errors import InputError

HOST = "127.0.0.1"


class LoopbackServer(ThreadingTCPServer):
    """Serves inside a `with` block. Leaving it cuts the open connections. Port 0 is any free one."""

    allow_reuse_address = True
    request_queue_size = 64

    def __init__(self, port: int, handler: type[BaseRequestHandler]) -> None:
        try:
            super().__init__((HOST, port), handler)
        except (OSError, OverflowError) as error:
            raise InputError(f"cannot listen on port {port}: {error}") from None
        self.port: int = self.server_address[1]
        self.address = f"{HOST}:{self.port}"
        self._connections: set[socket.socket] = set()

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=(0.1,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        for connection in list(self._connections):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        self.server_close()

    def process_request(self, request: Any, client_address: Any) -> None:
        """Serve a new connection, and remember it so that it can be cut."""
        self._connections.add(request)
        super().process_request(request, client_address)

    def close_request(self, request: Any) -> None:
        """Close a connection and forget it."""
        self._connections.discard(request)
        super().close_request(request)

    def handle_error(self, request: Any, client_address: Any) -> None:
        """Print what went wrong in a handler."""
        if not isinstance(sys.exception(), OSError):  # a client that leaves is no fault
            super().handle_error(request, client_address)
