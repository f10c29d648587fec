"""`telluria.toml`: all of its sections, and reading it."""

import tomllib
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, StringConstraints, ValidationError, model_validator

from telluria.ingest.files.text import read_text
from telluria.models.errors import InputError
from telluria.models.geography import Box
from telluria.monitor.config.alerts import AlertSettings
from telluria.monitor.config.folder import CONFIG_FILE, require_monitor
from telluria.monitor.config.forecast import ForecastSettings
from telluria.monitor.config.influxdb import InfluxSettings
from telluria.monitor.config.kafka import KafkaSettings
from telluria.monitor.config.regions import Region, preset, region_of
from telluria.monitor.config.replica import ReplicaSettings
from telluria.monitor.config.section import Duration, Interval, Section, default
from telluria.monitor.config.sources import CatalogSettings, WaveformSource
from telluria.monitor.config.stations import StationSettings
from telluria.monitor.config.studies import StudySettings
from telluria.monitor.config.training import TrainingSettings
from telluria.monitor.config.web import WebSettings

MAX_STATIONS = 10_000
MAX_CODE_LENGTH = 100
MAX_CONFIG_BYTES = 20_000_000

StationCode = Annotated[str, StringConstraints(min_length=1, max_length=MAX_CODE_LENGTH)]


class RegionSettings(Section):
    """`[region]`: a preset, a box, or a preset's magnitudes and stations in another box."""

    preset: str | None = None
    box: tuple[float, float, float, float] | None = None
    name: str | None = None
    mc: Annotated[float, Field(ge=-2, le=9)] | None = None
    scale: str | None = None

    @model_validator(mode="after")
    def _usable(self) -> Self:
        _ = self.resolved().forecast_grid
        return self

    def resolved(self) -> Region:
        """The region that these settings describe."""
        if self.preset is not None:
            region = preset(self.preset)
            if self.box is not None:
                region = replace(region, box=Box(*self.box), grid=region_of(Box(*self.box)).grid)
        elif self.box is not None:
            region = region_of(Box(*self.box))
        else:
            raise InputError("give a preset or a box")
        mc = region.mc if self.mc is None else self.mc
        return replace(region, name=self.name or region.name, mc=mc, scale=self.scale or region.scale)


class MonitorSettings(Section):
    """`[monitor]`: timing that applies to every station."""

    grace: Duration = default("60s")
    persistence: Interval = default("14d")
    silent_after: Interval = default("1h")
    keep_means: Interval | None = None


class Config(Section):
    """A whole `telluria.toml`. Times and durations are in microseconds."""

    directory: Path = Path()
    simulated: bool = False
    area: RegionSettings = Field(alias="region")
    monitor: MonitorSettings = MonitorSettings()
    stations: dict[StationCode, StationSettings] = Field(default={}, max_length=MAX_STATIONS)
    sources: tuple[WaveformSource, ...] = ()
    catalogs: tuple[CatalogSettings, ...] = ()
    training: TrainingSettings = TrainingSettings()
    forecast: ForecastSettings = ForecastSettings()
    alerts: AlertSettings = AlertSettings()
    studies: StudySettings = StudySettings()
    web: WebSettings = WebSettings()
    kafka: KafkaSettings | None = None
    influxdb: InfluxSettings | None = None
    replica: ReplicaSettings | None = None

    @cached_property
    def region(self) -> Region:
        """The monitored region."""
        return self.area.resolved()

    def station(self, code: str) -> StationSettings:
        """A station that the config does not name has the defaults."""
        return self.stations[code].calibrated(code) if code in self.stations else StationSettings()


def parse_config(text: str, directory: Path) -> Config:
    """The config in `text`, whose paths are relative to `directory`."""
    path = directory / CONFIG_FILE
    try:
        return Config.model_validate(
            {**tomllib.loads(text), "directory": directory}, context={"directory": directory}
        )
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None
    except ValidationError as error:
        faults = []
        for fault in error.errors():
            cause = "there is no such setting" if fault["type"] == "extra_forbidden" else fault["msg"]
            place = ".".join(str(part) for part in fault["loc"])
            faults.append(f"{place}: {cause.removeprefix('Value error, ')}")
        raise InputError(f"{path}: {'; '.join(faults)}") from None


def load_config(directory: Path) -> Config:
    """The config of a monitor's folder."""
    require_monitor(directory)
    path = directory / CONFIG_FILE
    if path.stat().st_size > MAX_CONFIG_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_CONFIG_BYTES // 10**6} MB")
    return parse_config(read_text(path), directory.resolve())
