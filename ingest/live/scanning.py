"""Finding the files under a folder that are new or have changed."""

import os
import time
from array import array
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

_COLD_NS = 24 * 3600 * 10**9
_FULL_SCAN_S = 3600
_UNFINISHED = (".part", ".partial", ".tmp", ".crdownload", ".filepart", "~")


class ChangedFile(NamedTuple):
    """A file that is new or has changed."""

    path: Path
    changed_ns: int  # its ctime, which a copy or a move cannot set back
    modified_ns: int


@dataclass(frozen=True, slots=True)
class _Listing:
    changed_ns: int
    newest_ns: int
    folders: list[str]
    files: "array[int]"  # a hash of each one's name, size and time


class Scanner:
    """The first scan finds what changed from `since_ns` on, and each later one what changed since the last.

    A folder in which nothing has happened for a day is opened only once an hour, or when it gains a file.
    """

    def __init__(self, root: Path, since_ns: int = 0) -> None:
        self.root, self._since_ns = root, since_ns
        self._listings: dict[str, _Listing] = {}
        self._full_scan = -float("inf")

    def scan(self) -> tuple[list[ChangedFile], list[str]]:
        """Also says which folders could not be read. OSError if that is the root."""
        full = time.monotonic() - self._full_scan >= _FULL_SCAN_S
        listings: dict[str, _Listing] = {}
        found: list[ChangedFile] = []
        faults, visited = [], set()
        waiting = [(str(self.root), self._since_ns)]
        while waiting:
            folder, since_ns = waiting.pop()
            try:
                status = Path(folder).stat()
                if (status.st_dev, status.st_ino) in visited:
                    continue
                visited.add((status.st_dev, status.st_ino))
                if status.st_mtime_ns != status.st_ctime_ns >= since_ns and folder != str(self.root):
                    since_ns = 0  # moved here whole, which leaves its files' times as they were
                listings[folder] = self._list(folder, status.st_ctime_ns, since_ns, full, found)
            except OSError as error:
                if folder == str(self.root):
                    raise
                if not isinstance(error, FileNotFoundError):
                    faults.append(f"{folder}: {error.strerror}")
                continue
            waiting += [(name, since_ns) for name in listings[folder].folders]
        self._listings, self._since_ns = listings, 0
        if full:
            self._full_scan = time.monotonic()
        return found, faults

    def _list(
        self, folder: str, changed_ns: int, since_ns: int, full: bool, found: list[ChangedFile]
    ) -> _Listing:
        before = self._listings.get(folder)
        cold = before and max(before.newest_ns, changed_ns) < time.time_ns() - _COLD_NS
        if before and cold and before.changed_ns == changed_ns and not full:
            return before
        known, folders, files, newest_ns = set(before.files if before else ()), [], array("q"), 0
        for entry, status in _entries(folder):
            if entry.is_dir():
                folders.append(entry.path)
            elif entry.is_file() and status.st_size:
                files.append(hash((entry.name, status.st_size, status.st_ctime_ns)))
                newest_ns = max(newest_ns, status.st_ctime_ns)
                if files[-1] not in known and status.st_ctime_ns >= since_ns:
                    found.append(ChangedFile(Path(entry.path), status.st_ctime_ns, status.st_mtime_ns))
        return _Listing(changed_ns, newest_ns, folders, files)


def _entries(folder: str) -> Iterator[tuple[os.DirEntry[str], os.stat_result]]:
    with os.scandir(folder) as entries:
        for entry in entries:
            if not entry.name.startswith((".", "~$")) and not entry.name.endswith(_UNFINISHED):
                try:
                    yield entry, entry.stat()
                except FileNotFoundError:
                    continue
