"""Each station's present state."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from operator import attrgetter

from telluria.models.errors import InputError
from telluria.models.geoelectric.blocks import BLOCK_US, BLOCKS_A_DAY
from telluria.models.geoelectric.flags import NO_FLAG
from telluria.monitor.config.stations import ALWAYS
from telluria.monitor.store.database import LATEST_US, Store


@dataclass
class Station:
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

    @property
    def history_us(self) -> tuple[int, int]:
        """The span of the present epoch's data that is ready to use. It is empty before any."""
        if self.first_block is None or self.screened_block is None:
            return 0, 0
        first = max(self.first_block, self.epoch_block)
        return first * BLOCK_US, max(first, self.screened_block) * BLOCK_US

    def silent(self, now_us: int, silent_after_us: int) -> bool:
        return self.newest_us is None or now_us - self.newest_us > silent_after_us

    def persistent_state(self, now_us: int, silent_after_us: int) -> int | None:
        """The flagged state, NO_FLAG, or None if that cannot be assessed: missing is not quiet."""
        return self.flag if self.assessed and not self.silent(now_us, silent_after_us) else None


_NAMES = [field.name for field in fields(Station)]
_SAVE = f"INSERT OR REPLACE INTO stations ({', '.join(_NAMES)}) VALUES ({', '.join('?' * len(_NAMES))})"
_columns = attrgetter(*_NAMES)


def all_stations(store: Store) -> list[Station]:
    return [Station(*row) for row in store.rows(f"SELECT {', '.join(_NAMES)} FROM stations ORDER BY code")]


def chosen_stations(store: Store, codes: Sequence[str]) -> list[Station]:
    """Those that the user names, or all if none."""
    stations = all_stations(store)
    if unknown := set(codes) - {station.code for station in stations}:
        raise InputError(f"the monitor has no station {', '.join(sorted(unknown))}")
    return [station for station in stations if not codes or station.code in codes]


def find_station(store: Store, code: str) -> Station | None:
    found = store.rows(f"SELECT {', '.join(_NAMES)} FROM stations WHERE code = ?", code)
    return Station(*found[0]) if found else None


def save_station(store: Store, station: Station) -> None:
    store.run(_SAVE, *_columns(station))


def history_needed_us(store: Store, station: Station, minimum_us: int) -> int:
    """How much more data a first model needs: the minimum's span of time, at least half of it usable."""
    start_us, end_us = station.history_us
    usable = store.value(
        "SELECT total(usable) FROM days WHERE station = ? AND day >= ?",
        station.code, start_us // BLOCK_US // BLOCKS_A_DAY,
    )  # fmt: skip
    return max(minimum_us - (end_us - start_us), minimum_us // 2 - int(usable) * BLOCK_US, 0)


@dataclass(frozen=True)
class Stay:
    """A time for which a flag was raised. `end_us` is None while it still is."""

    state: int
    start_us: int
    end_us: int | None


def stays(store: Store, code: str, until_us: int = LATEST_US) -> list[Stay]:
    changes = store.rows(
        "SELECT flag, time_us, lead(time_us) OVER (ORDER BY time_us, rowid) FROM flag_changes"
        " WHERE station = ? AND time_us <= ? ORDER BY time_us, rowid",
        code, until_us,
    )  # fmt: skip
    return [Stay(*change) for change in changes if change["flag"] != NO_FLAG]
