"""Browsers' sessions. The cookie is a random secret, which names a file in the monitor's folder.

So a restart signs nobody out, and signing out also ends every copy of the cookie.
"""

import hashlib
import json
import secrets
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from fastapi import Request, Response

from telluria.models.times import SECOND_US
from telluria.monitor.config.file import Config
from telluria.monitor.web.hosts import is_encrypted

FOLDER = "sessions"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


class Session:
    """The session of one request. A visitor who has not signed in has no file, and no `values`."""

    def __init__(self, config: Config, request: Request) -> None:
        self._request, self._folder = request, config.directory / FOLDER
        self._lasts_s = config.web.sign_in_lasts // SECOND_US
        # Browsers do not keep cookies apart by port, so each monitor names its own.
        self._cookie = f"telluria-{_digest(str(config.directory.resolve()))[:8]}"
        self._secret = request.cookies.get(self._cookie, "")
        self.values: dict[str, Any] = {}
        with suppress(OSError, ValueError):
            if not self._has_expired(self._file):
                self.values = json.loads(self._file.read_bytes())

    @property
    def _file(self) -> Path:
        return self._folder / _digest(self._secret)

    def _has_expired(self, file: Path) -> bool:
        return time.time() - file.stat().st_mtime > self._lasts_s

    def csrf_token(self) -> str:
        """The value that each form must send back. Another site cannot know it."""
        self._secret = self._secret or secrets.token_urlsafe(32)
        return _digest(f"form {self._secret}")

    def start(self, **values: Any) -> None:
        """Replace the session by a new one, under a cookie that nobody can have seen."""
        self.end()
        self._secret = secrets.token_urlsafe(32)
        self._folder.mkdir(0o700, exist_ok=True)
        for file in self._folder.iterdir():
            with suppress(FileNotFoundError):
                if self._has_expired(file):
                    file.unlink()
        self.update(**values)

    def update(self, **values: Any) -> None:
        """Change some values of a session that has started."""
        self.values |= values
        draft = self._folder / secrets.token_hex(8)
        draft.write_text(json.dumps(self.values))
        draft.replace(self._file)

    def end(self) -> None:
        """Sign out."""
        self._file.unlink(missing_ok=True)
        self.values = {}

    def send_cookie(self, reply: Response) -> None:
        """Give the browser its cookie, if that is new."""
        if self._secret != self._request.cookies.get(self._cookie, ""):
            secure = is_encrypted(self._request)
            reply.set_cookie(self._cookie, self._secret, self._lasts_s, httponly=True, secure=secure)
