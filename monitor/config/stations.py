"""`[stations.CODE]`: where a station is, and how its dipoles were set up over time."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, model_validator

from telluria.ingest.files.options import DEFAULT
from telluria.ingest.live.stationxml import channel_names, read_calibrations
from telluria.ingest.recordings.channels import choose_channels
from telluria.models.errors import InputError
from telluria.models.geoelectric.dipoles import Dipoles
from telluria.models.geoelectric.sampling import BLOCK_US
from telluria.models.times import format_time
from telluria.monitor.config.section import LocalPath, Section, Time

ALWAYS = -(2**32)  # the block at which a station's first epoch starts
MAX_COVARIATES = 8

Name = Annotated[str, Field(min_length=1)]


class Setup(Section):
    """Where a station stands, and what turns its samples into the signal."""

    latitude: Annotated[float, Field(ge=-90, le=90)] | None = None
    longitude: Annotated[float, Field(ge=-360, le=360)] | None = None
    gains: Annotated[tuple[float, ...], Field(min_length=1, max_length=2)] | None = (
        None  # one for each channel
    )
    azimuths: tuple[float, float] | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        self.applied_to(Dipoles())
        if (self.latitude is None) != (self.longitude is None):
            raise InputError("give both latitude and longitude")
        return self

    def applied_to(self, before: Dipoles) -> Dipoles:
        """The dipoles after this set-up. What it does not name stays as it was."""
        one, two = (*self.gains, 1.0)[:2] if self.gains else before.gains
        return Dipoles((one, two), self.azimuths or before.azimuths)


class Change(Setup):
    """A new electrode, gain or site. What it does not name stays as it was."""

    start: Time


@dataclass(frozen=True)
class Epoch:
    """A station's set-up from a block on."""

    first_block: int
    dipoles: Dipoles
    position: tuple[float, float] | None


class StationSettings(Setup):
    """One station's section."""

    kind: Annotated[Name, Field(max_length=40)] = "electric"  # of signal, in the words that messages will use
    channels: Annotated[tuple[Name, ...], Field(min_length=1, max_length=2)] | None = None
    covariates: Annotated[tuple[Name, ...], Field(max_length=MAX_COVARIATES)] = ()
    states: LocalPath | None = None  # an outside method's table of probabilities, in place of samples
    retired: Time | None = None
    full_scale: Annotated[float, Field(gt=0)] | None = None
    stationxml: LocalPath | None = None
    epochs: tuple[Change, ...] = ()
    maintenance: tuple[tuple[Time, Time], ...] = ()

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if any(start >= end for start, end in self.maintenance):
            raise InputError("a maintenance period must end after it starts")
        names = [*(self.channels or ()), *self.covariates]
        if len(set(names)) < len(names):
            raise InputError("the channels and covariates must all have different names")
        count = len(self.channels) if self.channels else 2
        setups: list[Setup] = [self, *self.epochs]
        for setup in setups:
            if setup.gains and len(setup.gains) != count:
                raise InputError(
                    "give a gain for each channel; a station with one must name it in `channels`"
                )
            if setup.azimuths and count == 1:
                raise InputError("azimuths need two channels")
        return self

    def calibrated(self, code: str) -> "StationSettings":
        """With what its StationXML says. What the config itself states takes precedence."""
        return self if self.stationxml is None else _calibrated(self, self.stationxml, code)

    def history(self) -> list[Epoch]:
        """The station's epochs in time order. A change starts one with the block that holds it."""
        changes = sorted(self.epochs, key=lambda change: change.start)
        setups: list[tuple[int, Setup]] = [(ALWAYS, self), *((c.start // BLOCK_US, c) for c in changes)]
        epochs: dict[int, Epoch] = {}
        dipoles, position = Dipoles(), None
        for block, setup in setups:
            dipoles = setup.applied_to(dipoles)
            if setup.latitude is not None and setup.longitude is not None:
                position = (setup.latitude, setup.longitude)
            epochs[block] = Epoch(block, dipoles, position)
        return list(epochs.values())


@cache
def _calibrated(settings: StationSettings, path: Path, code: str) -> StationSettings:
    channels = settings.channels or choose_channels(code, channel_names(path, code), DEFAULT)
    stated = settings.model_dump(include=set(Setup.model_fields), exclude_none=True)
    changes: list[Change] = []
    for found in read_calibrations(path, code, channels):
        try:
            Dipoles((1, 1), found.azimuths)
        except InputError as error:
            raise InputError(f"{path}, station {code} from {format_time(found.start_us)}: {error}") from None
        latitude, longitude = found.position
        setup = {
            "latitude": latitude,
            "longitude": longitude,
            "gains": found.gains,
            "azimuths": found.azimuths,
        }
        change = Change.model_validate(setup | stated | {"start": format_time(found.start_us)})
        if not changes or change != changes[-1].model_copy(update={"start": change.start}):
            changes.append(change)
    first = changes[0].model_dump(exclude={"start"})
    return settings.model_copy(
        update=first | {"channels": channels, "epochs": (*changes[1:], *settings.epochs)}
    )
