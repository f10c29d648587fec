"""`[stations.CODE]`: where a station is, and how its dipoles were set up over time."""

from dataclasses import dataclass
from typing import Annotated, Self

from pydantic import Field, model_validator

from models.errors import InputError
from models.geoelectric.blocks import BLOCK_US
from models.geoelectric.dipoles import Dipoles
from monitor.settings import LocalPath, Section, Time

ALWAYS = -(2**32)  # the block at which a station's first epoch starts


class Setup(Section):
    latitude: Annotated[float, Field(ge=-90, le=90)] | None = None
    longitude: Annotated[float, Field(ge=-360, le=360)] | None = None
    gains: tuple[float, float] | None = None
    azimuths: tuple[float, float] | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        Dipoles(self.gains or (1, 1), self.azimuths)
        if (self.latitude is None) != (self.longitude is None):
            raise InputError("give both latitude and longitude")
        return self


class Change(Setup):
    """A new electrode, gain or site. What it does not name stays as it was."""

    start: Time


@dataclass(frozen=True)
class Epoch:
    first_block: int
    dipoles: Dipoles
    position: tuple[float, float] | None


class StationSettings(Setup):
    channels: tuple[str, str] | None = None
    full_scale: Annotated[float, Field(gt=0)] | None = None
    stationxml: LocalPath | None = None
    epochs: tuple[Change, ...] = ()
    maintenance: tuple[tuple[Time, Time], ...] = ()

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if any(start >= end for start, end in self.maintenance):
            raise InputError("a maintenance period must end after it starts")
        if self.channels and self.channels[0] == self.channels[1]:
            raise InputError("name two different channels")
        return self

    def history(self) -> list[Epoch]:
        """The station's epochs in time order. A change starts one with the block that holds it."""
        changes = sorted(self.epochs, key=lambda change: change.start)
        setups: list[tuple[int, Setup]] = [(ALWAYS, self), *((c.start // BLOCK_US, c) for c in changes)]
        epochs: dict[int, Epoch] = {}
        dipoles, position = Dipoles(), None
        for block, setup in setups:
            dipoles = Dipoles(setup.gains or dipoles.gains, setup.azimuths or dipoles.azimuths)
            if setup.latitude is not None and setup.longitude is not None:
                position = (setup.latitude, setup.longitude)
            epochs[block] = Epoch(block, dipoles, position)
        return list(epochs.values())
