"""Each station's present state."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from operator import attrgetter
from typing import Any, Literal

from telluria.models.errors import InputError
from telluria.models.geoelectric.blocks import WARMING_UP
from telluria.models.geoelectric.flags import NO_FLAG
from telluria.models.geoelectric.sampling import BLOCK_US, BLOCKS_A_DAY, FAST, Sampling
from telluria.models.phrase import Phrase, stored
from telluria.models.times import DAY_US
from telluria.monitor.config.stations import ALWAYS
from telluria.monitor.store.database import LATEST_US, Store

Condition = Literal["ok", "no data", "silent", "unusable", "warming up", "in maintenance", "retired"]
IN_MAINTENANCE = Phrase("it is in maintenance")  # a fault that needs no repair, like WARMING_UP
_UNUSABLE_BLOCKS = 4  # in a row; that is 58 minutes at a fast station
_SILENT_INTERVALS = 3


@dataclass
class Station:
    """A row of the table `stations`. Block numbers count 864 s, even where a station's blocks are longer."""

    code: str
    latitude: float | None = None
    longitude: float | None = None
    epoch_block: int = ALWAYS  # where the present epoch starts
    first_block: int | None = None
    next_block: int | None = None
    screened_block: int | None = None  # blocks before this have their storm verdict, and make windows
    archived_block: int = ALWAYS  # the archive has no means for blocks before this
    newest_us: int | None = None  # the newest sample of the channel that is further behind
    heard_us: int | None = None  # the monitor's clock when that sample came
    set_aside: int = 0  # packets
    set_aside_why: str = ""
    model: int | None = None  # the number of the model in force; None while learning
    next_window_us: int | None = None
    probability: float | None = None  # of state 1, after the latest window
    flags_from_us: int | None = None
    flag: int = NO_FLAG
    flag_since_us: int | None = None
    assessed: bool = False
    kind: str = "electric"  # of signal, as the config names it
    bin_us: int = FAST.bin_us  # the interval of its means
    channels: int = 2
    covariates_json: str = "[]"
    retired_us: int | None = None
    unusable_since_us: int | None = None  # the start of the unusable blocks that reach up to the newest
    fault: str = ""  # why the newest block is unusable, such as "LQE is flat"
    channel_names_json: str = "[]"

    @property
    def history_us(self) -> tuple[int, int]:
        """The span of the present epoch's data that is ready to use. It is empty before any."""
        if self.first_block is None or self.screened_block is None:
            return 0, 0
        first = max(self.first_block, self.epoch_block)
        return first * BLOCK_US, max(first, self.screened_block) * BLOCK_US

    @property
    def sampling(self) -> Sampling:
        """The station's block, default window and band."""
        return Sampling(self.bin_us)

    @property
    def channel_names(self) -> list[str]:
        """A name for each channel: the source's own where that is known, else "channel 1" or "channel 2"."""
        known = [*json.loads(self.channel_names_json), "", ""]
        return [known[i] or f"channel {i + 1}" for i in range(self.channels)]

    @property
    def covariates(self) -> list[str]:
        """The names of the covariates that the config gives it."""
        return [] if self.covariates_json == "[]" else json.loads(self.covariates_json)

    def silent(self, now_us: int, silent_after_us: int) -> bool:
        """Whether the newest sample is too old. A slow station is allowed a block and three intervals."""
        allowed_us = max(silent_after_us, _SILENT_INTERVALS * self.bin_us + self.sampling.slow * DAY_US)
        return self.newest_us is None or now_us - self.newest_us > allowed_us

    def condition(self, now_us: int, silent_after_us: int) -> Condition:
        """Whether the station gives usable data now. Unless it is "ok", nothing may rest on its state."""
        if self.retired_us is not None and self.retired_us <= now_us:
            return "retired"
        if self.newest_us is None:
            return "no data"
        if self.silent(now_us, silent_after_us):
            return "silent"
        since_us, until_us = self.unusable_since_us, (self.next_block or 0) * BLOCK_US
        if since_us is None or until_us - since_us < _UNUSABLE_BLOCKS * self.sampling.block_us:
            return "ok"
        expected: dict[str, Condition] = {WARMING_UP: "warming up", IN_MAINTENANCE: "in maintenance"}
        return expected.get(self.fault, "unusable")

    def persistent_state(self, now_us: int, silent_after_us: int) -> int | None:
        """The flagged state, NO_FLAG, or None if that cannot be assessed: missing is not quiet."""
        return self.flag if self.assessed and self.condition(now_us, silent_after_us) == "ok" else None


_NAMES = [field.name for field in fields(Station)]
_LOAD = f"SELECT {', '.join(_NAMES)} FROM stations"
_SAVE = f"INSERT OR REPLACE INTO stations ({', '.join(_NAMES)}) VALUES ({', '.join('?' * len(_NAMES))})"
_columns = attrgetter(*_NAMES)


def _phrase(form: Any) -> Any:
    if not isinstance(form, dict):
        return form
    return Phrase(form["template"], **{name: _phrase(value) for name, value in form["values"].items()})


def _station(row: Sequence[Any]) -> Station:
    station = Station(*row)
    station.fault = station.fault and _phrase(json.loads(station.fault))
    return station


def all_stations(store: Store, where: str = "true", *arguments: Any) -> list[Station]:
    """Every station, or those that meet an SQL condition, by code."""
    return [_station(row) for row in store.rows(f"{_LOAD} WHERE {where} ORDER BY code", *arguments)]


def chosen_stations(store: Store, codes: Sequence[str]) -> list[Station]:
    """Those that the user names, or all if none."""
    stations = all_stations(store)
    if unknown := set(codes) - {station.code for station in stations}:
        raise InputError(f"the monitor has no station {', '.join(sorted(unknown))}")
    return [station for station in stations if not codes or station.code in codes]


def find_station(store: Store, code: str) -> Station | None:
    """The station with this code, if there is one."""
    return next(iter(all_stations(store, "code = ?", code)), None)


def save_station(store: Store, *stations: Station) -> None:
    """Store the state of one station or more."""
    rows = (replace(s, fault=json.dumps(stored(s.fault))) if s.fault else s for s in stations)
    store.run_many(_SAVE, map(_columns, rows))


def station_count(store: Store) -> int:
    """How many stations the store holds."""
    return store.value("SELECT count(*) FROM stations")


def load_checkpoint(store: Store, code: str) -> bytes | None:
    """The saved state of a station's worker, in an embedded monitor."""
    return store.value("SELECT state FROM checkpoints WHERE station = ?", code)


def save_checkpoint(store: Store, code: str, state: bytes) -> None:
    """Save the state of a station's worker."""
    store.run("INSERT OR REPLACE INTO checkpoints VALUES (?, ?)", code, state)


def training_candidates(store: Store, minimum_us: int, every_us: int, suspected: set[str]) -> list[Station]:
    """Stations with no model and `minimum_us` of history, and those whose model is to be refitted.

    That is so when the data has entered a new period of `every_us`, or a step in gain is `suspected`.
    """
    return all_stations(
        store,
        "CASE WHEN model IS NULL THEN (screened_block - max(first_block, epoch_block)) * ?1 >= ?2"
        " ELSE code IN (SELECT value FROM json_each(?4))"
        "  OR max(first_block, epoch_block, screened_block) * ?1 / ?3"
        "   > (SELECT cutoff_us FROM models WHERE station = code ORDER BY number DESC LIMIT 1) / ?3 END",
        BLOCK_US, minimum_us, every_us, json.dumps(sorted(suspected)),
    )  # fmt: skip


def history_needed_us(store: Store, station: Station, minimum_us: int) -> int:
    """How much more data a first model needs: the minimum's span of time, at least half of it usable."""
    start_us, end_us = station.history_us
    usable = store.value(
        "SELECT total(usable) FROM days WHERE station = ? AND day >= ?",
        station.code, start_us // BLOCK_US // BLOCKS_A_DAY,
    )  # fmt: skip
    return max(minimum_us - (end_us - start_us), minimum_us // 2 - int(usable) * BLOCK_US, 0)


@dataclass(frozen=True)
class FlagPeriod:
    """A time for which a flag was raised. `end_us` is None while it still is."""

    state: int
    start_us: int
    end_us: int | None


def stays(store: Store, code: str, until_us: int = LATEST_US) -> list[FlagPeriod]:
    """The times for which a station's flag was raised, up to `until_us`."""
    changes = store.rows(
        "SELECT flag, time_us, lead(time_us) OVER (ORDER BY time_us, rowid) FROM flag_changes"
        " WHERE station = ? AND time_us <= ? ORDER BY time_us, rowid",
        code, until_us,
    )  # fmt: skip
    return [FlagPeriod(*change) for change in changes if change["flag"] != NO_FLAG]
