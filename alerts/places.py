"""Names for areas, and the districts by which alerts are routed."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from telluria.alerts.areas import Area
from telluria.alerts.phrases import Language, one_line
from telluria.models.arrays import Bools
from telluria.models.geography import Grid, distance_km

_MOST_NAMED = 4
_FARTHEST_TOWN_KM = 300
_COMPASS = (
    ("north", "北"), ("north-east", "東北"), ("east", "東"), ("south-east", "東南"),
    ("south", "南"), ("south-west", "西南"), ("west", "西"), ("north-west", "西北"),
)  # fmt: skip


@dataclass(frozen=True)
class Name:
    en: str
    zh: str

    def in_(self, language: Language) -> str:
        return one_line(self.en if language == "en" else self.zh)


@dataclass(frozen=True)
class District:
    """An area that a recipient answers for."""

    name: Name
    outline: tuple[tuple[float, float], ...]  # latitude, longitude


# The seats of the counties and larger cities, and towns on the long east coast.
TOWNS = (
    ("Taipei", "臺北", 25.04, 121.56), ("New Taipei", "新北", 25.01, 121.46),
    ("Keelung", "基隆", 25.13, 121.74), ("Taoyuan", "桃園", 24.99, 121.30),
    ("Hsinchu", "新竹", 24.80, 120.97), ("Miaoli", "苗栗", 24.56, 120.82),
    ("Taichung", "臺中", 24.15, 120.67), ("Changhua", "彰化", 24.08, 120.54),
    ("Nantou", "南投", 23.91, 120.68), ("Yunlin", "雲林", 23.71, 120.54),
    ("Chiayi", "嘉義", 23.48, 120.45), ("Tainan", "臺南", 22.99, 120.21),
    ("Kaohsiung", "高雄", 22.63, 120.30), ("Pingtung", "屏東", 22.67, 120.49),
    ("Hengchun", "恆春", 22.00, 120.74), ("Yilan", "宜蘭", 24.75, 121.75),
    ("Nan'ao", "南澳", 24.46, 121.80), ("Hualien", "花蓮", 23.98, 121.60),
    ("Yuli", "玉里", 23.33, 121.32), ("Chenggong", "成功", 23.10, 121.38),
    ("Taitung", "臺東", 22.76, 121.14), ("Lanyu", "蘭嶼", 22.04, 121.55),
    ("Penghu", "澎湖", 23.57, 119.58),
)  # fmt: skip
REGIONS = {
    "taiwan": Name("Taiwan", "臺灣"),
    "sumatra": Name("Sumatra", "蘇門答臘"),
    "iberia": Name("Iberia", "伊比利"),
}
_TOWN_LATITUDES = np.array([town[2] for town in TOWNS])
_TOWN_LONGITUDES = np.array([town[3] for town in TOWNS])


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


def name_of(area: Area, districts: tuple[District, ...] = ()) -> Name:
    """The districts and towns in the area; failing those, its bearing from a town, or its position."""
    reached = districts_in(area, districts)
    latitude, longitude = area.centre
    away_km = distance_km(latitude, longitude, _TOWN_LATITUDES, _TOWN_LONGITUDES)
    unnamed = area.mask
    for district in reached:
        unnamed = unnamed & ~_cells_of(district, area.grid)
    inside = Area.of(area.grid, unnamed).contains(_TOWN_LATITUDES, _TOWN_LONGITUDES)
    names = [district.name for district in reached]
    names += [Name(*TOWNS[town][:2]) for town in np.argsort(away_km) if inside[town]]
    if names:
        shown, more = names[:_MOST_NAMED], len(names) - _MOST_NAMED
        english, chinese = ", ".join(name.en for name in shown), "、".join(name.zh for name in shown)
        if more > 0:
            return Name(f"{english} and {more} more", f"{chinese}等 {len(names)} 地")
        return Name(f"{english} area", f"{chinese}一帶")
    nearest = int(away_km.argmin())
    if away_km[nearest] > _FARTHEST_TOWN_KM:
        return _position(latitude, (longitude + 180) % 360 - 180)
    english, chinese, town_latitude, town_longitude = TOWNS[nearest]
    east = (longitude - town_longitude) * math.cos(math.radians(latitude))
    point = _COMPASS[round(math.atan2(east, latitude - town_latitude) / (math.pi / 4)) % 8]
    km = max(10, round(away_km[nearest] / 10) * 10)
    return Name(f"about {km} km {point[0]} of {english}", f"{chinese}{point[1]}方約 {km} 公里一帶")


def _position(latitude: float, longitude: float) -> Name:
    up, along = f"{abs(latitude):.1f}", f"{abs(longitude):.1f}"
    north, east = latitude >= 0, longitude >= 0
    return Name(
        f"around {up}°{'N' if north else 'S'} {along}°{'E' if east else 'W'}",
        f"{'北' if north else '南'}緯 {up} 度、{'東' if east else '西'}經 {along} 度一帶",
    )
