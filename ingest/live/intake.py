"""Where live sources hand over what they fetch: to the hub when embedded, to Kafka in a cluster."""

from collections.abc import Sequence
from typing import Any, Protocol

from telluria.ingest.live.updates import CatalogUpdate
from telluria.ingest.packets import Packet


class Intake(Protocol):
    """Any thread may call these. An exception from one is no fault of the source, and stops the monitor."""

    def now_us(self) -> int:
        """The monitor's present."""

    def packets(self, packets: Sequence[Packet]) -> None:
        """Each station's two electric channels. Repeats and late packets are welcome."""

    def catalog(self, update: CatalogUpdate) -> None:
        """One reading of a catalogue. Repeats are welcome."""

    def link(self, name: str, error: str | None) -> None:
        """Say that a source works, or why it does not."""

    def cursor(self, key: str) -> Any:
        """The JSON value last saved under `key`, or None."""

    def save_cursor(self, key: str, value: Any) -> None:
        """Cheap to call. The value becomes durable later, never before the data handed over ahead of it."""
