"""The hub: the one writer of blocks, posteriors and models.

It keeps no state outside the store, so whatever a transaction did not commit never happened.
"""

from collections.abc import Callable, Iterable
from typing import Self

from telluria.models.errors import InputError
from telluria.models.geoelectric.sampling import BLOCK_US
from telluria.models.geoelectric.station_model import StationModel
from telluria.models.phrase import Phrase
from telluria.monitor.config.file import MAX_CODE_LENGTH, MAX_STATIONS, Config
from telluria.monitor.hub import arrivals, reprocessing, setups
from telluria.monitor.hub.storm_watch import Ballot
from telluria.monitor.hub.tracking import Tracker
from telluria.monitor.store.database import Store
from telluria.monitor.store.links import record_link
from telluria.monitor.store.lock import claim
from telluria.monitor.store.notices import add_notice
from telluria.monitor.store.posteriors import ModelRecord, add_model, latest_number
from telluria.monitor.store.stations import Station, find_station, save_station, station_count
from telluria.monitor.store.storms import first_undecided
from telluria.monitor.store.writing import prepare_for_writing
from telluria.monitor.version import VERSION
from telluria.monitor.worker.output import Output


class Hub:
    """With a `clock` it is live. Without one it replays, and `move_clock` tells it the time.

    An `assisting` hub writes for a running one, from another process. It leaves the lock and the start-up to
    that one.
    """

    def __init__(
        self, config: Config, clock: Callable[[], int] | None = None, assisting: bool = False
    ) -> None:
        self.config, self._clock = config, clock
        self._lock = None if assisting else claim(config.directory)
        self.store = Store(config.directory)
        prepare_for_writing(self.store, durable=not self.replaying)
        self._replay_us = self.store.clock_us
        self.tracker = Tracker(self.store, config.monitor.persistence)
        if assisting:
            return
        with self.store.transaction():
            self.store.put("simulated", config.simulated or self.store.simulated)
            published = self.store.get("publishing", False)
            self.store.put("publishing", config.influxdb is not None)
            if not published:
                self.store.changed("everything", "", 0, 0)
            setups.follow_config(self)
        reprocessing.catch_up(self)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.store.db.close()
        if self._lock:
            self._lock.close()

    @property
    def replaying(self) -> bool:
        """Whether the hub runs on data time rather than on a clock."""
        return self._clock is None

    @property
    def now_us(self) -> int:
        """The monitor's present."""
        return self._clock() if self._clock else self._replay_us

    def move_clock(self, now_us: int) -> None:
        """Move a replay's present forward."""
        self._replay_us = max(self._replay_us, now_us)

    def accept(self, outputs: Iterable[Output] = (), settle: bool = False) -> None:
        """Store what workers made, and issue the posteriors that follow. An old repeat changes nothing.

        With `settle`, no window waits any longer for other stations' word on a storm.
        """
        with self.store.transaction():
            now_us, moved = self.now_us, set()
            self.store.put("clock_us", now_us)
            ballot, stations = Ballot(self.store, now_us), dict[str, Station]()
            for output in outputs:
                code = output.station
                station = stations[code] = stations.get(code) or self.station(code)
                before = station.next_block
                arrivals.take(self, station, output, ballot, now_us)
                if station.next_block != before:
                    moved.add(code)
            save_station(self.store, *stations.values())
            moved |= ballot.decide(settle)
            undecided = first_undecided(self.store) if moved else {}
            advancing = [stations.get(code) or self.station(code) for code in sorted(moved)]
            for station in advancing:
                self._advance(station, undecided.get(station.code) or station.next_block or 0)
            save_station(self.store, *advancing)

    def adopt(
        self, code: str, model: StationModel, from_us: int, cutoff_us: int, outcome: str, detail: str = ""
    ) -> int | None:
        """Keep a model trained on the span given and, unless `outcome` is "rejected", let it take over.

        It applies from the station's next window. `Tracker.take_over` says what becomes of the flags.
        Returns its number, or None if a new epoch has made it void.
        """
        station = self.station(code)
        if from_us < station.epoch_block * BLOCK_US:
            return None
        number = 1 + latest_number(self.store, code)
        applies_us = None
        if outcome != "rejected":
            applies_us = self.tracker.take_over(station, number, model, outcome)
            save_station(self.store, station)
        if outcome == "restarts":
            text = Phrase(
                "Model {number} differs much from the one before, so the flags start again. {detail}",
                number=number,
                detail=detail,
            )
            self.notice(code, text)
        record = ModelRecord(
            code, number, self.now_us, int(from_us), int(cutoff_us), applies_us, outcome, detail,
            bool(model.persistent), int(model.length_us), VERSION, model.to_json(),
        )  # fmt: skip
        add_model(self.store, record)
        return number

    def retire(self, station: Station, why: str) -> None:
        """Send a station back to learning."""
        if station.model is not None:
            self.notice(station.code, Phrase("{why}, so the station is learning again.", why=why))
        self.tracker.retire(station)

    def notice(self, subject: str, text: str) -> None:
        """Tell the operator something."""
        add_notice(self.store, self.now_us, subject, text)

    def link(self, name: str, error: str | None) -> None:
        """Record that a source or sink works, or why it does not. `error` must hold no secret."""
        with self.store.transaction():
            record_link(self.store, self.now_us, name, error)

    def station(self, code: str) -> Station:
        """A station's stored state. One that is new is admitted."""
        if (station := find_station(self.store, code)) is None:
            if not 0 < len(code) <= MAX_CODE_LENGTH:
                raise InputError(f"a station's code has 1 to {MAX_CODE_LENGTH} characters, not {len(code)}")
            if station_count(self.store) >= MAX_STATIONS:
                raise InputError(f"a monitor holds at most {MAX_STATIONS:,} stations")
            station = Station(code)
            setups.apply_setup(self, station)
        return station

    def _advance(self, station: Station, ready_block: int) -> None:
        """Issue the posteriors up to a block, and enter the epochs that begin on the way."""
        named = station.code in self.config.stations
        for epoch in self.config.station(station.code).history() if named else ():
            if station.epoch_block < epoch.first_block <= ready_block:
                self.tracker.issue(station, epoch.first_block)
                self.retire(station, Phrase("A new epoch has begun"))
                setups.enter(self.config, station, epoch)
        self.tracker.issue(station, ready_block)
