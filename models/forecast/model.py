"""What a forecast is made from: ETAS and the smoothed map, both on the forecast's grid."""

from dataclasses import dataclass

from telluria.models.arrays import Floats
from telluria.models.forecast.intensity import USUAL_DEPTH_KM
from telluria.models.geography import Grid
from telluria.models.seismicity.etas.kernels import Parameters
from telluria.models.seismicity.gutenberg_richter import GutenbergRichter

REVISION = 2


@dataclass(frozen=True, eq=False)
class ForecastModel:
    """Rates are of events at `magnitudes.mc` or more."""

    grid: Grid
    start_us: int  # the data it was fitted to
    end_us: int
    magnitudes: GutenbergRichter
    usual: Floats  # the smoothed map: events a day in each cell
    parameters: Parameters | None  # None where the catalogue is too thin for ETAS
    background: Floats  # the events a day in each cell that nothing triggers
    depths_km: tuple[float, ...] = (USUAL_DEPTH_KM,)  # equally likely
    mw_offset: float = 0.0  # added to a magnitude, it gives Mw
    cell_depth_km: Floats | None = None  # the usual depth in each cell; without it, `depths_km` holds
    revision: int = REVISION  # a model of an earlier revision can be read, but issues no forecast

    @property
    def name(self) -> str:
        return "smoothed map" if self.parameters is None else "ETAS"
