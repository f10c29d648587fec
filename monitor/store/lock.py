"""One hub to a store. The system frees the lock however its holder ends."""

import fcntl
import time
from pathlib import Path
from typing import IO

from telluria.models.errors import InputError

_LOCK_FILE = "hub.lock"


def _locked(file: IO[str], kind: int) -> bool:
    try:
        fcntl.flock(file, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def claim(directory: Path) -> IO[str]:
    """Holds the lock until the file is closed."""
    file = (directory / _LOCK_FILE).open("a")
    for _ in range(10):  # `hub_is_running` holds it for a moment
        if _locked(file, fcntl.LOCK_EX):
            return file
        time.sleep(0.05)
    file.close()
    raise InputError(f"another hub is using {directory}; stop it first")


def hub_is_running(directory: Path) -> bool:
    """Whether another process holds the lock of this monitor's folder."""
    if not (directory / _LOCK_FILE).exists():
        return False
    with (directory / _LOCK_FILE).open() as file:
        return not _locked(file, fcntl.LOCK_SH)
