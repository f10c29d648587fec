"""The replica, through the `litestream` program.

Each primary has a term, numbered from 1, and its own part of the replica. `N/claim` is an empty database that
says that term N has begun, and `N/store` is that primary's store. So an old primary can see that it was
replaced, and can never write over its successor's copy.
"""

import json
import re
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from telluria.models.errors import InputError
from telluria.models.times import parse_time
from telluria.monitor.config.replica import ReplicaSettings
from telluria.monitor.config.section import reveal
from telluria.monitor.store.database import create_empty

_PATIENCE_S = 20.0
# The shell ends Litestream when its input closes, so that it never outlives a monitor that was killed.
_UNTIL_INPUT_CLOSES = (
    'exec 3<&0; "$@" & child=$!; (read -r _ <&3; kill "$child") >/dev/null 2>&1 & wait "$child"'
)


class Replica:
    """Every method raises InputError, whose text holds no secret, if the replica cannot be used."""

    def __init__(self, settings: ReplicaSettings) -> None:
        self._settings, self._url = settings, urlsplit(reveal(settings.url))
        if not self._url.scheme or (self._url.scheme == "file" and self._url.netloc):
            raise InputError("write replica.url like s3://bucket/path or file:///a/mounted/folder")
        self.name = f"{self._url.scheme}://{self._url.hostname or ''}{self._url.path}"

    @contextmanager
    def _command(
        self, action: str, part: str, database: Path | None = None
    ) -> Iterator[tuple[list[str], Path]]:
        """The start of a command line, and its database. A private file holds the secrets meanwhile."""
        url = self._url._replace(path=f"{self._url.path.rstrip('/')}/{part}").geturl()
        replica = {name: reveal(value) for name, value in self._settings.options.items()} | {"url": url}
        with tempfile.TemporaryDirectory() as name:
            database, config = database or Path(name) / "claim.db", Path(name) / "litestream.yml"
            settings = {
                "logging": {"level": "error", "stderr": True},
                "dbs": [{"path": str(database), "replica": replica}],
            }
            config.write_text(json.dumps(settings), encoding="utf-8")
            yield [self._settings.program, action, "-config", str(config), "-no-expand-env"], database

    def _run(self, command: list[str], patience_s: float | None = _PATIENCE_S) -> str:
        try:
            done = subprocess.run(command, capture_output=True, text=True, timeout=patience_s)
        except FileNotFoundError:
            raise InputError(
                f"[replica] needs the program {command[0]}, version 0.5, which is not installed"
            ) from None
        except subprocess.TimeoutExpired:
            raise InputError(f"{self.name} does not answer") from None
        if done.returncode:
            cause = (done.stderr or done.stdout).strip().rpartition("error=")[2].strip('"')
            raise InputError(f"{self.name}: {re.sub(r'://[^/@ ]*@', '://', cause)}")
        return done.stdout

    def _times_us(self, part: str) -> list[int]:
        """When the part's most recent changes were made."""
        with self._command("ltx", part) as (command, database):
            return [
                parse_time(line.split()[-1]) for line in self._run([*command, str(database)]).splitlines()[1:]
            ]

    def has_begun(self, term: int) -> bool:
        """Whether some monitor has claimed a term."""
        return bool(self._times_us(f"{term}/claim"))

    def last_term(self) -> int:
        """The present primary's term, or 0 if the replica is new."""
        term = 0
        while self.has_begun(term + 1):
            term += 1
        return term

    def claim(self, term: int) -> None:
        """Begin a term, which ends the one before it."""
        with self._command("replicate", f"{term}/claim") as (command, database):
            create_empty(database)
            self._run([*command, "-once"])

    def newest_us(self, term: int) -> int | None:
        """When the newest change that has reached the replica was made."""
        return max(self._times_us(f"{term}/store"), default=None)

    def restore(self, term: int, path: Path) -> bool:
        """Write a term's store to a new file. Returns False if that primary never copied it."""
        with self._command("restore", f"{term}/store", path) as (command, _):
            self._run([*command, "-if-replica-exists", str(path)], patience_s=None)
        return path.exists()

    @contextmanager
    def replicating(self, term: int, path: Path) -> Iterator[subprocess.Popen[bytes]]:
        """Copy every change of the store at `path`, until the block ends or the process does."""
        with (
            self._command("replicate", f"{term}/store", path) as (command, _),
            subprocess.Popen(
                ["sh", "-c", _UNTIL_INPUT_CLOSES, "sh", *command],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            ) as process,
        ):
            yield process
