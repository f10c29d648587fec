"""Watched folders, of waveforms or of catalogue exports. Their files are only ever read."""

import re
import time
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Protocol

import numpy as np

from telluria.ingest.files.input_file import UnrecognisedError
from telluria.ingest.files.options import ReadOptions
from telluria.ingest.live.feed import SourceError, Watch, log, summary
from telluria.ingest.live.scanning import ChangedFile, Scanner
from telluria.ingest.live.updates import CatalogUpdate
from telluria.ingest.notes import collected_notes
from telluria.ingest.packets import Packet
from telluria.ingest.recordings.waveforms import read_waveforms
from telluria.models.errors import InputError

MAX_STATION_CODE = 100
_OVERLAP_NS = 600 * 10**9  # a restart reads again what changed this long before the cursor
_MOST_UNREAD = 1000  # that a cursor names; with more, it stays behind them
_GROWING_FILES = 5000
_PACKETS_AT_ONCE = 16


class Reader(Protocol):
    """What a watched folder does with each of its files."""

    growing: bool  # whether a file may be read while it is being written
    question: str  # what is wanted of the files; when it changes, they are all read again

    def order(self, file: ChangedFile) -> int:
        """Files that are found together are read by this key, the lowest first."""

    def read(self, path: Path, watch: Watch) -> Iterator[list[Packet] | CatalogUpdate]:
        """What the file holds, in parts."""

    def note_removals(self, watch: Watch) -> None:
        """Do what is needed about files that were read and have since been removed."""


class FolderFeed:
    """A file that cannot be read is reported until it changes or goes, and is tried again at each start."""

    def __init__(self, key: str, root: Path, reader: Reader, every_s: float) -> None:
        self._key, self._root, self._reader, self._every_s = key, root, reader, every_s
        self._scanner: Scanner | None = None
        self._since_ns = 0
        self._waiting: dict[Path, ChangedFile] = {}  # until they have stayed the same for one poll
        self._unread: dict[Path, str] = {}  # and why
        self._passed: deque[Path] = deque(maxlen=_MOST_UNREAD)  # the latest files of another kind
        self._read_ns = 0

    def _resume(self, watch: Watch) -> Scanner:
        saved, question = watch.intake.cursor(self._key), self._reader.question
        if saved and saved["root"] == str(self._root) and saved.get("question", question) == question:
            self._since_ns = saved["since_ns"]
            self._waiting = {
                Path(name): ChangedFile(Path(name), self._since_ns, 0) for name in saved["unread"]
            }
        return Scanner(self._root, self._since_ns - _OVERLAP_NS)

    def step(self, watch: Watch) -> float:
        """Read what is new, and return the seconds until the next look."""
        self._scanner = self._scanner or self._resume(watch)
        try:
            found, faults = self._scanner.scan()
        except OSError as error:
            raise SourceError(f"{self._root}: {error.strerror}") from None
        fresh = {file.path: file for file in found}
        files, self._waiting = list((self._waiting | fresh).values()), {}
        for file in sorted(files, key=self._reader.order) if len(files) > 1 else files:
            settled = file.path not in fresh
            self._unread.pop(file.path, None)
            try:
                if settled or self._reader.growing:
                    self._hand_over(file.path, watch)
                    self._read_ns = max(self._read_ns, file.changed_ns)
                else:
                    self._waiting[file.path] = file
            except _FileFault as unread:
                self._set_aside(file, unread.args[0], settled)
            if watch.stop.is_set():
                return 0
        self._unread = {path: why for path, why in self._unread.items() if path.exists()}
        if files and len(self._unread) + len(self._waiting) <= _MOST_UNREAD:
            self._since_ns = max(self._since_ns, min(self._read_ns, time.time_ns()))
            names = sorted(map(str, {*self._unread, *self._waiting, *self._passed}))
            cursor = {"root": str(self._root), "since_ns": self._since_ns, "unread": names}
            watch.intake.save_cursor(self._key, cursor | {"question": self._reader.question})
        if not files:  # a file that was renamed has been read under its new name
            self._reader.note_removals(watch)
        watch.works(summary([*faults, *self._unread.values()]))
        return self._every_s

    def _hand_over(self, path: Path, watch: Watch) -> None:
        for part in _guarded(self._reader.read(path, watch)):
            if watch.stop.is_set():
                return
            if isinstance(part, CatalogUpdate):
                watch.intake.catalog(part)
            else:
                watch.intake.packets(part)

    def _set_aside(self, file: ChangedFile, error: Exception, settled: bool) -> None:
        if not settled:
            self._waiting[file.path] = file
        elif isinstance(error, UnrecognisedError):
            if file.path not in self._passed:
                self._passed.append(file.path)
                log.warning("passed over: %s", in_config_words(str(error)))
        else:
            why = in_config_words(str(error))
            self._unread[file.path] = why if str(file.path) in why else f"{file.path}: {why}"


def in_config_words(message: str) -> str:
    """A reader's message for an operator, who has keys of the config in place of a command's options.

    >>> in_config_words("give --day-order dmy. Mend the file, or give --skip-damaged")
    'give `day_order` dmy. Mend the file'
    """
    message = message.replace(", or give --skip-damaged", "")
    message = message.replace("give --first-sample and --sample-interval", "a watched folder needs them")
    message = message.replace("give --sample-interval", "append the rows to one file")
    message = message.replace("--channels A or --channels A,B", "the station's `channels`")
    return re.sub(r"(?<!\S)--([a-z-]+)", lambda option: f"`{option[1].replace('-', '_')}`", message)


class _FileFault(Exception):
    """Wraps a file's fault, to tell it from one of the monitor's."""


def _guarded(parts: Iterator[list[Packet] | CatalogUpdate]) -> Iterator[list[Packet] | CatalogUpdate]:
    try:
        yield from parts
    except Exception as error:  # whatever one file does to a reader, the others must still be read
        raise _FileFault(error) from None


class WaveformReader:
    """Reads waveform files, and of one that grows only what is new."""

    growing, question = True, ""

    def __init__(self, options: ReadOptions) -> None:
        self._options = replace(options, arriving=True)
        self._sent: dict[Path, dict[tuple[str, str, int], int]] = {}  # of recent files, each packet's length

    def order(self, file: ChangedFile) -> int:
        """The time of its first sample."""
        try:
            with collected_notes(logged=False):
                return next((packet.start_us for packet in read_waveforms([file.path], self._options)), 0)
        except Exception:  # reading it will tell why
            return 0

    def read(self, path: Path, watch: Watch) -> Iterator[list[Packet]]:
        """The samples that have not been sent, a few packets at a time."""
        packets = self._unsent(path)
        while True:
            with collected_notes(logged=False) as notes:  # the watch says each only once
                batch = list(islice(packets, _PACKETS_AT_ONCE))
            watch.note([in_config_words(text) for text in notes])
            if not batch:
                return
            yield batch

    def note_removals(self, watch: Watch) -> None:
        """Nothing is needed: recorders remove their old files."""

    def describe(self, path: Path) -> str:
        """The stations and channels of a file, for `check`."""
        names = sorted({f"{packet.station} {packet.channel}" for packet in self._unsent(path)})
        return ", ".join(names) or "no samples"

    def _unsent(self, path: Path) -> Iterator[Packet]:
        before, sent = self._sent.pop(path, {}), {}
        for packet in read_waveforms([path], self._options):
            if not 0 < len(packet.station) <= MAX_STATION_CODE:
                raise InputError(
                    "its station is not known; put it in a folder named by the code, or set `station`"
                )
            key = packet.station, packet.channel, packet.start_us
            # A day's file may be made whole with fills, which real values replace as the day goes on.
            real = np.flatnonzero(~np.isnan(packet.samples))
            sent[key], count = int(real[-1]) + 1 if len(real) else 0, before.get(key, 0)
            if count < sent[key]:
                yield replace(
                    packet, start_us=packet.time_us(count), samples=packet.samples[count : sent[key]]
                )
        self._sent[path] = sent
        if sum(map(len, self._sent.values())) > 20 * _GROWING_FILES or len(self._sent) > _GROWING_FILES:
            del self._sent[next(iter(self._sent))]
