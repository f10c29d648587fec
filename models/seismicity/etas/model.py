"""A whole ETAS model: triggering, magnitudes and background."""

from dataclasses import dataclass

from models.seismicity.catalog import Catalog
from models.seismicity.etas.background import Background
from models.seismicity.etas.kernels import Parameters, class_shares, mean_offspring
from models.seismicity.etas.plane import with_margin
from models.seismicity.gutenberg_richter import GutenbergRichter


@dataclass(frozen=True, eq=False)
class EtasModel:
    parameters: Parameters
    magnitudes: GutenbergRichter
    background: Background

    @property
    def branching_ratio(self) -> float:
        """The mean number of an event's direct offspring. Below one, every sequence dies out."""
        return mean_offspring(self.parameters, class_shares(self.magnitudes))

    def triggers(self, catalog: Catalog) -> Catalog:
        """The events that the model takes notice of."""
        return catalog.at_least(self.magnitudes.mc).within(with_margin(self.background.box))
