"""What a catalogue source hands over."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields, replace

from telluria.models.seismicity.catalog import Catalog
from telluria.models.times import DAY_US, format_day

_LARGEST_MAGNITUDE = 10.0


@dataclass(frozen=True)
class CatalogSource:
    """A catalogue that the monitor reads, and how its magnitudes relate to the region's."""

    name: str
    scale: str  # of its magnitudes
    mc: float  # it is complete from this magnitude, on its own scale
    offset: float = 0.0  # added to its magnitudes, this gives the region's scale
    final: bool = False  # a finished catalogue in a replay: each event counts as known when it happened


@dataclass(frozen=True, eq=False)
class CatalogUpdate:
    """One reading of a catalogue."""

    source: CatalogSource
    events: Catalog  # new, revised or unchanged
    withdrawn: tuple[str, ...] = ()
    complete_until_us: int | None = None
    complete_from_us: int | None = None  # None: from the source's first event, with no break
    aliases: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # an event's other ids
    # The period that `events` lists. In it, a new id beside an event that has gone is that event, renamed.
    listed_us: tuple[int, int] | None = None
    exhaustive: bool = False  # the list leaves nothing out, so an event that stays away has been deleted
    # Listed, but with a value that is missing or impossible: the cause by id, and the origin times.
    unsound: Mapping[str, str] = field(default_factory=dict)
    unsound_us: tuple[int, ...] = ()
    warnings: tuple[str, ...] = ()  # of rows that were set aside, for the operator
    # What the complete period holds for: south, north, west, east and the least magnitude. None: everything.
    extent: tuple[float, ...] | None = None

    def checked(self, now_us: int) -> "CatalogUpdate":
        """The update with impossible reports moved from `events` to `unsound`."""
        events = self.events
        huge = ~(events.magnitude <= _LARGEST_MAGNITUDE)
        wrong = huge | ((events.time_us > now_us + DAY_US) & (not self.source.final))
        if not wrong.any():
            return self
        causes = {
            events.id[row]: f"its magnitude, {events.magnitude[row]:g}, is impossible"
            if huge[row]
            else f"its date, {format_day(int(events.time_us[row]))}, is in the future"
            for row in wrong.nonzero()[0]
        }
        return replace(self, events=events[~wrong], unsound={**self.unsound, **causes})

    def emptied(self) -> "CatalogUpdate":
        """An update from the same source that says nothing."""
        return CatalogUpdate(self.source, self.events[:0])

    def to_bytes(self) -> bytes:
        """The update as a message for Kafka."""
        parts = {f.name: getattr(self, f.name) for f in fields(self)}
        columns = [getattr(self.events, f.name).tolist() for f in fields(Catalog)]
        return json.dumps(parts | {"source": asdict(self.source), "events": columns}).encode()

    @classmethod
    def from_bytes(cls, data: bytes) -> "CatalogUpdate":
        """The inverse of `to_bytes`.

        >>> events = Catalog.of([1], 2, 3, 4, 5, "ML", "x")
        >>> update = CatalogUpdate(CatalogSource("a", "ML", 3), events, listed_us=(0, 9))
        >>> again = CatalogUpdate.from_bytes(update.to_bytes())
        >>> again.source == update.source, again.events.id.tolist(), again.listed_us
        (True, ['x'], (0, 9))
        """
        parts = json.loads(data)
        rebuilt = {
            "source": CatalogSource(**parts["source"]),
            "events": Catalog.of(*parts["events"]),
            "withdrawn": tuple(parts["withdrawn"]),
            "aliases": {own: tuple(others) for own, others in parts["aliases"].items()},
            "listed_us": parts["listed_us"] and tuple(parts["listed_us"]),
        }
        return cls(**(parts | rebuilt))
