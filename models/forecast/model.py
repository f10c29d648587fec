"""What a forecast is made from: ETAS and the smoothed map, both on the forecast's grid."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from telluria.models.arrays import Floats
from telluria.models.errors import InputError
from telluria.models.forecast.intensity import USUAL_DEPTH_KM
from telluria.models.forecast.shaking import Layers, in_layers
from telluria.models.geography import Grid
from telluria.models.seismicity.etas.kernels import Parameters, class_shares, mean_offspring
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
    parameters: Parameters | None  # None only in revision 1, where the catalogue was too thin for ETAS
    background: Floats  # the events a day in each cell that nothing triggers
    depths_km: tuple[float, ...] = (USUAL_DEPTH_KM,)  # equally likely, in the region as a whole
    mw_offset: float = 0.0  # added to a magnitude, it gives Mw
    cell_depth_km: Floats | None = None  # rows of equally likely depths, with a column for each cell
    revision: int = REVISION  # a model of an earlier revision can be read, but issues no forecast
    # Where in each cell its background lies: rows of the latitude and longitude of a rectangle's centre, and
    # of its sides as a share of the cell's. Without it, the background fills the cells.
    focus: Floats | None = None

    @property
    def name(self) -> str:
        """What kind of model it is."""
        return "smoothed map" if self.parameters is None else "ETAS"

    @property
    def etas(self) -> Parameters:
        """The parameters, for making a forecast."""
        if self.parameters is None:
            raise InputError("this model is a smoothed map from an earlier version, and must be fitted again")
        return self.parameters

    @property
    def branching_ratio(self) -> float:
        """The mean number of a shallow event's direct offspring. Above one, activity is growing."""
        return mean_offspring(self.etas, class_shares(self.magnitudes))

    def depth_layers(self) -> Floats:
        """Rows of equally likely depths, with a column for each cell."""
        if self.cell_depth_km is not None:
            return self.cell_depth_km
        return np.broadcast_to(np.array(self.depths_km)[:, None], (len(self.depths_km), self.grid.size))

    @cached_property
    def foci(self) -> Floats:
        """The three rows of `focus`, whether the model has it or not."""
        return np.array([*self.grid.centres(), np.ones(self.grid.size)]) if self.focus is None else self.focus

    @cached_property
    def background_density(self) -> Floats:
        """The background's events a day and km², where each cell has them."""
        return self.background / (self.grid.areas_km2() * self.foci[2] ** 2)

    @cached_property
    def layers(self) -> Layers:
        """The usual share of each cell's events in each layer of depth."""
        if self.cell_depth_km is None:
            return {self.depths_km: np.ones(self.grid.size)}
        return in_layers(self.cell_depth_km)

    @cached_property
    def depth_factors(self) -> Floats:
        """Each cell's mean productivity, over that of shallow events."""
        return self.etas.depth_factor(self.depth_layers()).mean(axis=0)
