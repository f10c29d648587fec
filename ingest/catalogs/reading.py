"""What reading a catalogue gives."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from telluria.models.arrays import Ints
from telluria.models.seismicity.catalog import Catalog


@dataclass(frozen=True, eq=False)
class Reading:
    catalog: Catalog  # earthquakes with a magnitude, each with an id
    updated_us: Ints  # when each was last revised, or NO_TIME
    aliases: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # an event's other ids
    withdrawn: tuple[str, ...] = ()  # ids that are deleted, are no earthquakes or have no magnitude
    notes: tuple[str, ...] = ()
    own_ids: bool = True  # False if every id was made from its event's values
