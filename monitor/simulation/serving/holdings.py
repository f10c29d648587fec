"""What the servers serve. It can be added to, from any thread, while they run."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import NamedTuple

from pymseed import MiniSEEDError, MS3Record, sourceid2nslc

from telluria.ingest.live.feed import SIMULATED_SERVER
from telluria.ingest.miniseed import encode
from telluria.ingest.packets import Packet
from telluria.models.errors import InputError
from telluria.models.seismicity.catalog import Catalog

_RECORDS_A_READ = 500


class Stream(NamedTuple):
    """The SEED codes of one channel."""

    network: str
    station: str
    location: str
    channel: str

    @property
    def station_id(self) -> str:
        """The station as SeedLink 4 names it: NET_STA."""
        return f"{self.network}_{self.station}"


class Record(NamedTuple):
    """One miniSEED record, with its sequence number."""

    number: int
    stream: Stream
    start_us: int
    last_us: int  # the time of its last sample
    data: bytes

    def overlaps(self, start_us: int | None, end_us: int | None) -> bool:
        """Whether it has a sample in a period, of which either end may be open."""
        return (start_us is None or start_us <= self.last_us) and (end_us is None or self.start_us <= end_us)


class Event(NamedTuple):
    """An earthquake as the event service lists it."""

    id: str
    time_us: int
    latitude: float
    longitude: float
    depth_km: float
    magnitude: float
    magnitude_type: str
    updated_us: int
    aliases: tuple[str, ...] = ()
    deleted: bool = False


@dataclass(frozen=True)
class ServedStation:
    """A station as the station service describes it."""

    station: str
    latitude: float
    longitude: float
    channels: Sequence[str] = ("LQ1", "LQ2")
    rate_hz: float = 1.0
    azimuths: Sequence[float] = (0.0, 90.0)
    sensitivity: float = 1.0  # counts for each mV/km

    def streams(self, network: str) -> list[Stream]:
        """Its channels, in a network."""
        return [Stream(network, self.station, *name.rpartition(".")[::2]) for name in self.channels]


class Holdings:
    """The newest `max_records` miniSEED records, with the stations' sites and a catalogue."""

    def __init__(self, network: str = "XX", simulated: bool = False, max_records: int = 1_000_000) -> None:
        self.network, self.max_records = network, max_records
        self.organization = SIMULATED_SERVER if simulated else "Telluria"
        self.next_number = 1
        self._ring: dict[int, Record] = {}
        self._by_stream: dict[Stream, deque[Record]] = {}
        self._station_ids: set[str] = set()
        self._sites: dict[str, ServedStation] = {}
        self._events: dict[str, Event] = {}
        self._changed = threading.Condition()

    def add_packets(self, packets: Iterable[Packet]) -> None:
        """Add packets, as miniSEED records."""
        self.add_records(b"".join(record for packet in packets for record in encode(packet, self.network)))

    def add_records(self, data: bytes) -> None:
        """Add miniSEED records in the order in which recorders would finish them."""
        try:
            found = [(r.endtime, r.sourceid, r.starttime, r.record) for r in MS3Record.from_buffer(data)]
        except MiniSEEDError as error:
            raise InputError(f"the records to serve are not whole miniSEED: {error}") from None
        streams = {name: Stream(*sourceid2nslc(name)) for name in {entry[1] for entry in found}}
        for last_ns, name, start_ns, record in sorted(found):
            self.add_record(streams[name], start_ns // 1000, last_ns // 1000, record)

    def add_record(self, stream: Stream, start_us: int, last_us: int, data: bytes) -> None:
        """Add bytes as they are, even damaged ones."""
        with self._changed:
            record = self._ring[self.next_number] = Record(self.next_number, stream, start_us, last_us, data)
            self._by_stream.setdefault(stream, deque()).append(record)
            self._station_ids.add(stream.station_id)
            if oldest := self._ring.pop(self.next_number - self.max_records, None):
                self._by_stream[oldest.stream].popleft()
            self.next_number += 1
            self._changed.notify_all()

    def record(self, number: int) -> Record | None:
        """The record with this number, if it is still held."""
        return self._ring.get(number)

    def records_from(self, number: int, wait_s: float) -> list[Record]:
        """The next few records from `number` on, or from the oldest held."""
        with self._changed:
            self._changed.wait_for(lambda: self._ring and self.next_number > number, wait_s)
            first = max(number, self.next_number - len(self._ring))
            return [self._ring[n] for n in range(first, min(first + _RECORDS_A_READ, self.next_number))]

    def records_of(self, wanted: Callable[[Stream], bool], start_us: int, end_us: int) -> list[Record]:
        """The wanted streams' records of a period, by stream and time."""
        with self._changed:
            held = [records for stream, records in self._by_stream.items() if wanted(stream)]
            found = [record for records in held for record in records if record.overlaps(start_us, end_us)]
        return sorted(found, key=lambda record: (record.stream, record.start_us))

    def extents(self) -> list[tuple[Record, Record]]:
        """Each stream's oldest and newest record."""
        with self._changed:
            return [(records[0], records[-1]) for records in self._by_stream.values() if records]

    def has_station(self, pattern: str) -> bool:
        """Whether NET_STA, which may have wildcards, names a site or a station with records."""
        with self._changed:
            names = self._station_ids
            return pattern in names or any(fnmatchcase(name, pattern) for name in names)

    def add_site(self, site: ServedStation) -> None:
        """Add a station, which may have no records yet."""
        with self._changed:
            self._sites[site.station] = site
            self._station_ids.add(f"{self.network}_{site.station}")

    def sites(self) -> list[ServedStation]:
        """The stations that were added with `add_site`."""
        with self._changed:
            return list(self._sites.values())

    def add_events(self, catalog: Catalog) -> None:
        """An id seen before is a revision. An event without an id gets one."""
        columns = (catalog.time_us, catalog.latitude, catalog.longitude, catalog.depth_km, catalog.magnitude)
        rows = zip(
            *(column.tolist() for column in (catalog.id, *columns, catalog.magnitude_type)), strict=True
        )
        with self._changed:
            for name, time_us, latitude, longitude, depth_km, magnitude, scale in rows:
                name = name or f"event{len(self._events) + 1}"
                aliases = self._events[name].aliases if name in self._events else ()
                self._put(Event(name, time_us, latitude, longitude, depth_km, magnitude, scale, 0, aliases))

    def delete_event(self, name: str) -> None:
        """Mark an event as deleted."""
        with self._changed:
            self._put(self._events[name]._replace(deleted=True))

    def rename_event(self, name: str, preferred: str) -> None:
        """Give an event another preferred id. If that id is another event's, the two become one."""
        with self._changed:
            event = self._events.pop(name)
            kept = self._events.get(preferred, event)
            self._put(kept._replace(id=preferred, aliases=(*{*kept.aliases, *event.aliases}, name)))

    def events(self) -> list[Event]:
        """Every event, with the deleted ones."""
        with self._changed:
            return list(self._events.values())

    def _put(self, event: Event) -> None:
        self._events[event.id] = event._replace(updated_us=time.time_ns() // 1000)
