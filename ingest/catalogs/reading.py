"""What reading a catalogue gives."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from telluria.models.arrays import Ints
from telluria.models.seismicity.catalog import Catalog


@dataclass(frozen=True, eq=False)
class Reading:
    """A catalogue's earthquakes, and what it says of the rows that are not among them."""

    catalog: Catalog  # earthquakes with a magnitude, each with an id
    updated_us: Ints  # when each was last revised, or NO_TIME
    aliases: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # an event's other ids
    withdrawn: tuple[str, ...] = ()  # ids that are deleted or are no earthquakes
    notes: tuple[str, ...] = ()
    own_ids: bool = True  # False if every id was made from its event's values
    # Rows that are listed, but lack a value or have an impossible one. They are not deleted.
    unsound: Mapping[str, str] = field(default_factory=dict)  # those with an id, each with the cause
    unsound_us: tuple[int, ...] = ()  # the origin times of all that have one
    zone_assumed: tuple[str, ...] = ()  # the files whose times name no zone, and are taken as UTC
