"""Names for areas, and the districts by which alerts are routed."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from telluria.alerts.areas import Area
from telluria.alerts.translation import one_line
from telluria.models.arrays import Bools
from telluria.models.geography import Grid
from telluria.models.towns import Town, Towns, reads_chinese

_MOST_NAMED = 4


@dataclass(frozen=True)
class Name:
    """A proper name as it is usually written, and in Traditional Chinese."""

    en: str
    zh: str

    @classmethod
    def of(cls, town: Town) -> "Name":
        """A town's name."""
        return cls(town.name, town.chinese_name or town.name)

    def in_(self, language: str) -> str:
        """The name for a reader of `language`, on one line."""
        return one_line(self.zh if reads_chinese(language) else self.en)


@dataclass(frozen=True)
class District:
    """An area that a recipient answers for."""

    name: Name
    outline: tuple[tuple[float, float], ...]  # latitude, longitude


REGIONS = {
    "taiwan": Name("Taiwan", "臺灣"),
    "sumatra": Name("Sumatra", "蘇門答臘"),
    "iberia": Name("Iberia", "伊比利"),
}


@cache
def _cells_of(district: District, grid: Grid) -> Bools:
    """The cells that share ground with the district."""
    import shapely

    corners = np.array(district.outline)
    middle = corners[:, 1].mean()
    shape = shapely.Polygon(corners[:, ::-1] + [float(grid.box.unwrap(middle)) - middle, 0])
    latitudes, longitudes = grid.centres()
    up, along = grid.step_latitude * 0.499, grid.step_longitude * 0.499
    cells = shapely.box(longitudes - along, latitudes - up, longitudes + along, latitudes + up)
    return shapely.intersects(shape, cells)


def districts_in(area: Area, districts: tuple[District, ...]) -> list[District]:
    """The districts that the area reaches, the largest overlap first."""
    mask = area.mask
    shared = {district: int((_cells_of(district, area.grid) & mask).sum()) for district in districts}
    return sorted((district for district in districts if shared[district]), key=lambda d: -shared[d])


def name_of(area: Area, towns: Towns, districts: tuple[District, ...] = ()) -> Name:
    """The districts that the area reaches, and then the largest towns in the rest of it. It may be empty."""
    reached, unnamed = districts_in(area, districts), area.mask
    for district in reached:
        unnamed &= ~_cells_of(district, area.grid)
    inside = towns.select(Area.of(area.grid, unnamed).contains(towns.latitude, towns.longitude))
    largest = inside.select(
        np.argsort(-inside.population, kind="stable")[: max(_MOST_NAMED - len(reached), 0)]
    )
    names = [district.name for district in reached] + [Name.of(town) for town in largest]
    more = "…" if len(names) > _MOST_NAMED else ""
    shown = names[:_MOST_NAMED]
    return Name(", ".join(name.en for name in shown) + more, "、".join(name.zh for name in shown) + more)
