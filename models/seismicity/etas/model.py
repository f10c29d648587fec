"""A whole ETAS model: triggering, magnitudes and background."""

from dataclasses import dataclass

from telluria.models.seismicity.catalog import Catalog
from telluria.models.seismicity.etas.background import Background
from telluria.models.seismicity.etas.kernels import Parameters, class_shares, mean_offspring
from telluria.models.seismicity.gutenberg_richter import GutenbergRichter


@dataclass(frozen=True, eq=False)
class EtasModel:
    """What a fit gives."""

    parameters: Parameters
    magnitudes: GutenbergRichter
    background: Background

    @property
    def branching_ratio(self) -> float:
        """The mean number of an event's direct offspring. Below one, every sequence dies out."""
        return mean_offspring(self.parameters, class_shares(self.magnitudes))

    def triggers(self, catalog: Catalog) -> Catalog:
        """The events that the model takes notice of."""
        return catalog.at_least(self.magnitudes.mc).within(self.background.box.widened())
