"""The embedded monitor's workers. Their checkpoints are stored with their blocks, in one transaction."""

import threading
from collections.abc import Iterable, Sequence
from typing import Any

from telluria.ingest.packets import Packet
from telluria.monitor.hub.hub import Hub
from telluria.monitor.store.events import CatalogUpdate, apply_update
from telluria.monitor.store.stations import load_checkpoint, save_checkpoint
from telluria.monitor.worker.output import Output
from telluria.monitor.worker.worker import StationWorker


class Workers:
    """A worker for each station, started from its stored checkpoint."""

    def __init__(self, hub: Hub) -> None:
        self._hub = hub
        self._workers: dict[str, StationWorker] = {}

    def get(self, code: str) -> StationWorker:
        """A station's worker."""
        if code not in self._workers:
            hub = self._hub
            with hub.store.snapshot():
                checkpoint = load_checkpoint(hub.store, code)
            self._workers[code] = StationWorker(
                code, hub.config.station(code), hub.config.monitor.grace, checkpoint
            )
        return self._workers[code]

    def commit(self, codes: Iterable[str], until_us: int | None = None) -> None:
        """Close these stations' blocks and store them."""
        self.store(self.get(code).drain(until_us) for code in sorted(codes))

    def store(self, outputs: Iterable[Output]) -> None:
        """Store outputs, each with its worker's checkpoint."""

        def checkpointed() -> Iterable[Output]:
            for output in outputs:
                save_checkpoint(self._hub.store, output.station, self.get(output.station).checkpoint())
                yield output

        self._hub.accept(checkpointed())


class EmbeddedIntake:
    """Sources' data goes straight to the workers and the hub. See `Intake` for the methods."""

    def __init__(self, hub: Hub) -> None:
        self._hub, self._workers = hub, Workers(hub)
        self._lock = threading.Lock()
        self._unsaved: set[str] = set()
        self._heard: dict[str, Output] = {}
        self._cursors: dict[str, Any] = {}
        self._broken = False

    def now_us(self) -> int:
        """The monitor's present."""
        return self._hub.now_us

    def packets(self, packets: Sequence[Packet]) -> None:
        """Give packets to their workers, and store the blocks that close."""
        with self._lock:
            now_us = self.now_us()
            for packet in packets:
                self._workers.get(packet.station).add(packet, now_us)
            outputs = [
                self._workers.get(code).drain() for code in sorted({packet.station for packet in packets})
            ]
            self._unsaved.update(output.station for output in outputs)
            self._heard.update((output.station, output) for output in outputs if not output.has_data)
            if closed := [output for output in outputs if output.has_data]:
                self._store(closed)

    def _store(self, outputs: list[Output]) -> None:
        """Once a write has failed, the workers are ahead of the store, and nothing more of theirs is kept."""
        if not self._broken:
            self._broken = True
            self._workers.store(outputs)
            self._broken = False

    def catalog(self, update: CatalogUpdate) -> None:
        """Store news of a catalogue."""
        with self._hub.store.transaction():
            apply_update(self._hub.store, update, self.now_us())

    def link(self, name: str, error: str | None) -> None:
        """Record that a source works, or why it does not."""
        self._hub.link(name, error)

    def cursor(self, key: str) -> Any:
        """How far a source had read."""
        with self._lock, self._hub.store.snapshot():
            return self._cursors.get(key, self._hub.store.get(f"cursor:{key}"))

    def save_cursor(self, key: str, value: Any) -> None:
        """Note how far a source has read. `save` makes that durable."""
        with self._lock:
            self._cursors[key] = value

    def report(self) -> None:
        """Tell the hub how new each station's data is."""
        with self._lock:
            heard, self._heard = self._heard, {}
            self._hub.accept(heard.values())

    def save(self) -> None:
        """Make the cursors durable, with all the packets that came before them."""
        with self._lock:
            if self._broken:
                return
            with self._hub.store.transaction():
                self._store([self._workers.get(code).drain() for code in sorted(self._unsaved)])
                for key, value in self._cursors.items():
                    self._hub.store.put(f"cursor:{key}", value)
            self._unsaved, self._cursors = set(), {}
