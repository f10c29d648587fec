"""Towns as arrays, and where a point lies from them."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from telluria.models.arrays import Array, Bools, Floats, Ints
from telluria.models.geography import Box, distance_km

_SMALLEST_POPULATION = 500  # assumed for a town whose population is not recorded
_WELL_KNOWN_POPULATION = 200_000  # a larger city is no better as a landmark


def reads_chinese(language: str) -> bool:
    """Whether a language tag stands for Chinese in Traditional characters."""
    return language.lower().startswith(("zh-tw", "zh-hk", "zh-hant"))


@dataclass(frozen=True)
class Town:
    """One town. `chinese_name` is in Traditional characters, and is empty where none is known."""

    name: str
    chinese_name: str
    country: str  # ISO 3166 two-letter code
    latitude: float
    longitude: float
    population: int  # 0 where it is not recorded

    def name_in(self, language: str) -> str:
        """The name for a reader of `language`, a tag such as `en` or `zh-TW`."""
        return self.chinese_name if reads_chinese(language) and self.chinese_name else self.name

    def distance_km(self, latitude: float, longitude: float) -> float:
        """How far a point is from the town."""
        return float(distance_km(self.latitude, self.longitude, latitude, longitude))

    def azimuth(self, latitude: float, longitude: float) -> float:
        """The direction from the town to a point, in degrees clockwise from north.

        >>> Town("A", "", "", 0.0, 179.5, 0).azimuth(0.0, -179.5)
        90.0
        """
        here, there = math.radians(self.latitude), math.radians(latitude)
        across = math.radians(longitude - self.longitude)
        north = math.cos(here) * math.sin(there) - math.sin(here) * math.cos(there) * math.cos(across)
        return math.degrees(math.atan2(math.sin(across) * math.cos(there), north)) % 360


@dataclass(frozen=True, eq=False)
class Towns:
    """Many towns, with one array for each field of `Town`. `towns[3]` is a `Town`, and so is each item."""

    name: Array
    chinese_name: Array
    country: Array
    latitude: Floats
    longitude: Floats
    population: Ints

    @classmethod
    def of(cls, towns: list[Town]) -> "Towns":
        """The given towns, in their order."""
        return cls.of_columns({f.name: [getattr(town, f.name) for town in towns] for f in fields(Town)})

    @classmethod
    def of_columns(cls, columns: Mapping[str, list[Any]]) -> "Towns":
        """Towns from a list for each field of `Town`."""
        types = {"latitude": np.float64, "longitude": np.float64, "population": np.int64}
        return cls(**{name: np.array(column, types.get(name, object)) for name, column in columns.items()})

    def __len__(self) -> int:
        return len(self.name)

    def __getitem__(self, index: int) -> Town:
        return Town(*(getattr(self, field.name).item(index) for field in fields(self)))

    def __iter__(self) -> Iterator[Town]:
        return (self[index] for index in range(len(self)))

    def select(self, which: Bools | Ints | slice) -> "Towns":
        """The towns picked by a mask, by positions or by a slice."""
        return Towns(*(getattr(self, field.name)[which] for field in fields(self)))

    def distances_km(self, latitude: float, longitude: float) -> Floats:
        """Each town's distance from a point."""
        return distance_km(latitude, longitude, self.latitude, self.longitude)

    def inside(self, box: Box) -> "Towns":
        """The towns in a box, in their order here."""
        return self.select(box.contains(self.latitude, self.longitude))

    def nearest(self, latitude: float, longitude: float) -> Town:
        """The town nearest to a point, however small it is."""
        return self[int(self.distances_km(latitude, longitude).argmin())]

    def landmark(self, latitude: float, longitude: float) -> Town:
        """The town to name a point by: a near one, and a larger one if that is not much farther.

        A town with a hundred times the people may be about two and a half times as far.
        """
        size = np.clip(self.population, _SMALLEST_POPULATION, _WELL_KNOWN_POPULATION) ** 0.2
        return self[int(((self.distances_km(latitude, longitude) + 2) / size).argmin())]
