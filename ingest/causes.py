"""Why a connection failed, in words for the operator."""

import errno
import re
import socket
import ssl

_CAUSES = {
    errno.ECONNREFUSED: "the connection was refused; check the address, and that the server runs",
    errno.ECONNRESET: "the server closed the connection",
    errno.ECONNABORTED: "the server closed the connection",
    errno.EPIPE: "the server closed the connection",
    errno.ENETUNREACH: "the network cannot be reached from this machine",
    errno.EHOSTUNREACH: "there is no route to the server",
}


def plain_cause(error: BaseException) -> str:
    """The system's error that lies behind a library's, or else the library's own text.

    >>> plain_cause(ConnectionResetError(errno.ECONNRESET, "Connection reset by peer"))
    'the server closed the connection'
    >>> plain_cause(socket.gaierror(-2, "Name or service not known"))
    "the server's name was not found; check its spelling, and this machine's DNS"
    """
    cause: BaseException | None = error
    while cause is not None:
        if isinstance(cause, socket.gaierror):
            return "the server's name was not found; check its spelling, and this machine's DNS"
        if isinstance(cause, ssl.SSLCertVerificationError):
            return f"the server's certificate is not trusted ({cause.verify_message})"
        if isinstance(cause, ssl.SSLError):
            return "the encrypted connection failed; check that this port of the server uses TLS"
        if isinstance(cause, TimeoutError):
            return "the server did not answer in time"
        if isinstance(cause, OSError) and cause.strerror:
            return _CAUSES.get(cause.errno or 0, cause.strerror)
        cause = cause.__cause__ or cause.__context__
    return re.sub(r"\[Errno -?\d+\] ", "", str(error)) or type(error).__name__
