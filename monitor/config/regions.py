"""Region presets, and the region of any box."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from telluria.models.errors import InputError
from telluria.models.geography import Box, Grid

FORECAST_STEP = 0.1
RELIABILITY_STEP = 1 / 3
USGS_OFFSETS = {"taiwan": 0.34}  # for the same shock, the region's own magnitude is this much higher


@dataclass(frozen=True)
class Region:
    """A part of the world, with the magnitudes of its catalogue and the stations known there."""

    name: str
    box: Box
    grid: Grid  # the coarse cells of the reliability maps
    mc: float  # the magnitude from which the region's catalogue is complete
    scale: str  # the magnitude scale of every product
    stations: Mapping[str, tuple[float, float]] = field(default_factory=dict)  # latitude, longitude
    segments: Mapping[str, Box] = field(default_factory=dict)  # parts whose regimes are studied apart

    @property
    def forecast_grid(self) -> Grid:
        """The fine cells of the forecast maps."""
        return Grid.covering(self.box, FORECAST_STEP)


def nominal_offset(region: Region, scale: str) -> float:
    """What to add to magnitudes on `scale` to give the region's, going by the scales' names alone."""
    worldwide = scale.lower().startswith(("mb", "ms", "mw"))
    return USGS_OFFSETS.get(region.name, 0.0) if worldwide and region.scale == "ML" else 0.0


def region_of(box: Box, name: str = "custom", mc: float = 4.5, scale: str = "Mw") -> Region:
    """The defaults suit the worldwide USGS catalogue."""
    return Region(name, box, Grid.covering(box, round(RELIABILITY_STEP, 4)), mc, scale)


# Positions from the CGRG laboratory, National Central University.
_GEMS = {
    "KUOL": (24.9629, 121.1420),
    "HUAL": (24.6745, 121.3677),
    "TOCH": (24.8435, 121.8052),
    "ENAN": (24.4758, 121.7849),
    "SIHU": (23.6370, 120.2293),
    "HERM": (24.1088, 120.5015),
    "CHCH": (23.2197, 120.1618),
    "DAHU": (24.4106, 120.9024),
    "KAOH": (22.6577, 120.2893),
    "PULI": (23.9208, 120.9788),
    "SHRL": (25.1559, 121.5619),
    "SHCH": (24.1183, 121.6250),
    "FENL": (23.7156, 121.4112),
    "YULI": (23.3247, 121.3181),
    "RUEY": (22.9732, 121.1557),
    "LIOQ": (23.0321, 120.6632),
    "LISH": (24.2532, 121.2551),
    "DABA": (23.4535, 120.7489),
    "WANL": (22.5909, 120.5937),
    "FENG": (22.2043, 120.7007),
}
_TAIWAN = Grid(20.8, 118.4, 0.3418, 0.3330, 16, 16)  # the cells of Wen et al., who do not give the corner

# Stations that joined after the study: known by name, but not part of a preset's network.
LATER_STATIONS = {"HUZS": (25.1991, 121.6006)}

# The megathrust's segments, from Table 2 of Rizal et al. (2024).
_SUMATRA = {
    "Aceh-Andaman": Box(2.2, 7.0, 92, 97),
    "Nias-Simeulue": Box(-0.8, 2.2, 94, 99),
    "Mentawai-Siberut": Box(-1.9, -0.8, 97, 100),
    "Mentawai-Pagai": Box(-3.8, -1.9, 97, 102),
    "Enggano": Box(-6.0, -3.8, 99, 104),
}

PRESETS = {
    "taiwan": Region("taiwan", _TAIWAN.box, _TAIWAN, 3.0, "ML", _GEMS),
    "sumatra": replace(region_of(Box(-6, 7, 92, 104), "sumatra"), segments=_SUMATRA),
    "iberia": region_of(Box(34, 44, -15, -5), "iberia"),  # the box of Alves
}


def preset(name: str) -> Region:
    """The built-in region of this name, in any letter case."""
    try:
        return PRESETS[name.strip().lower()]
    except KeyError:
        raise InputError(
            f"no region is called {name!r}; choose {', '.join(PRESETS)}, or give a box"
        ) from None


def parse_box(text: str) -> Box:
    """The box that a user typed as south, north, west and east."""
    try:
        south, north, west, east = (float(part) for part in text.split(","))
    except ValueError:
        raise InputError(f"{text!r} is not a box; write four numbers, S,N,W,E") from None
    return Box(south, north, west, east)
