"""Finds the earthquake sequences that are under way, and follows each through revisions of the catalogue.

A shock of the opening magnitude or more joins the sequence in whose zone it lies, or else opens its own.
Every such shock keeps its sequence open for a time that grows with its magnitude.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import compress
from typing import Literal

import numpy as np

from telluria.models.aftershocks.zones import DEEP_KM, LONG_RUPTURE_MAGNITUDE, Zone, enclosing, shock_zone
from telluria.models.forecast.zones import rupture_length_km
from telluria.models.geography import KM_PER_DEGREE, Box, distance_km
from telluria.models.seismicity.catalog import Catalog
from telluria.models.times import DAY_US, SECOND_US, to_datetime

LOOK_BACK_US = 730 * DAY_US
"""How much of the catalogue the search reads, unless a known sequence began earlier."""
MAJOR_WITHIN = 1.5
"""A shock within this many magnitude units of the main shock is major."""
_WIDENS_WITHIN = 1.0  # if smaller shocks widened the zone too, it would creep along a busy fault
SHAPING_US = 7 * DAY_US
"""The aftershocks of this first period show where a long rupture lies."""
REVISION_ALLOWANCE = 0.3
"""A known shock may be revised this far under the opening magnitude, and still count."""
_SAME_SHOCK_US, _SAME_SHOCK_KM = 20 * SECOND_US, 150.0

Status = Literal["open", "over", "merged", "withdrawn"]


def opening_magnitude(mc: float) -> float:
    """The default magnitude that opens a sequence: 5, or two units above `mc` where that is less.

    >>> opening_magnitude(0.5), opening_magnitude(4.5), opening_magnitude(5.5)
    (2.5, 5.0, 5.5)
    """
    return round(max(mc, min(mc + 2, 5.0)), 2)


def duration_us(magnitude: float) -> int:
    """How long a shock keeps its sequence open: 10 days up to M5, 50 for M6, and a year from M7.3."""
    return round(min(365, 10 * 10 ** (0.7 * max(magnitude - 5, 0)))) * DAY_US


@dataclass(frozen=True)
class Shock:
    """One earthquake. `depth_km` is None where the catalogue gives none."""

    id: str
    time_us: int
    latitude: float
    longitude: float
    depth_km: float | None
    magnitude: float
    magnitude_type: str = ""

    @classmethod
    def at(cls, catalog: Catalog, index: int) -> "Shock":
        """The catalogue's event at a position."""
        depth_km = float(catalog.depth_km[index])
        return cls(
            str(catalog.id[index]),
            int(catalog.time_us[index]),
            float(catalog.latitude[index]),
            float(catalog.longitude[index]),
            None if math.isnan(depth_km) else depth_km,
            float(catalog.magnitude[index]),
            str(catalog.magnitude_type[index]),
        )

    @property
    def deep(self) -> bool:
        """Whether it lies below 70 km."""
        return self.depth_km is not None and self.depth_km > DEEP_KM

    def same_as(self, other: "Shock") -> bool:
        """Whether two reports are of one earthquake: the same id, or nearly the same time and place."""
        if self.id and self.id == other.id:
            return True
        return abs(self.time_us - other.time_us) <= _SAME_SHOCK_US and bool(
            distance_km(self.latitude, self.longitude, other.latitude, other.longitude) <= _SAME_SHOCK_KM
        )

    def listed_in(self, catalog: Catalog, least_magnitude: float) -> bool:
        """Whether the catalogue still has this earthquake, at `least_magnitude` or more."""
        near = catalog.between(self.time_us - DAY_US, self.time_us + DAY_US).at_least(least_magnitude)
        return any(self.same_as(Shock.at(near, index)) for index in range(len(near)))


@dataclass(frozen=True)
class Sequence:
    """A sequence as known at one time. `shocks` are those of the opening magnitude or more, in time order.

    `id` never changes. It is the origin time of the shock that opened the sequence, as first reported.
    `status` is "open", or tells why the sequence ended: its time is "over", it was "merged" into the larger
    sequence `merged_into`, or its shock was "withdrawn" (deleted, or revised to a small one).
    """

    id: str
    shocks: tuple[Shock, ...]
    zone: Zone
    status: Status = "open"
    merged_into: str | None = None

    @property
    def first(self) -> Shock:
        """The shock that opened the sequence."""
        return self.shocks[0]

    @property
    def main(self) -> Shock:
        """The largest shock so far; of equal ones, the earliest."""
        return max(self.shocks, key=lambda shock: shock.magnitude)

    @property
    def major(self) -> tuple[Shock, ...]:
        """The shocks within 1.5 magnitude units of the main shock, which is one of them."""
        least = self.main.magnitude - MAJOR_WITHIN - 1e-6
        return tuple(shock for shock in self.shocks if shock.magnitude >= least)

    @property
    def latest(self) -> Shock:
        """The newest major shock."""
        return self.major[-1]

    @property
    def deep(self) -> bool:
        """Whether the main shock lies below 70 km."""
        return self.main.deep

    @property
    def ends_us(self) -> int:
        """When the sequence will be over, unless another shock comes."""
        return max(shock.time_us + duration_us(shock.magnitude) for shock in self.shocks)


class _Group:
    """A sequence while it is being put together."""

    def __init__(self, shock: Shock, zone: Zone) -> None:
        self.members = [(shock, zone)]
        self.main, self.zone = shock, zone
        self.ends_us = shock.time_us + duration_us(shock.magnitude)

    def takes(self, shock: Shock) -> bool:
        """A shallow shock never joins a deep sequence, and a deep one never leads a shallow sequence."""
        if shock.deep != self.main.deep and (self.main.deep or shock.magnitude > self.main.magnitude):
            return False
        if abs(shock.latitude - self.zone.latitude) * KM_PER_DEGREE > self.zone.reach_km:
            return False
        depth_km = math.nan if shock.depth_km is None else shock.depth_km
        return bool(self.zone.contains(shock.latitude, shock.longitude, depth_km))

    def absorb(self, other: "_Group") -> None:
        self.members = sorted(self.members + other.members, key=lambda member: member[0].time_us)
        self.ends_us = max(self.ends_us, other.ends_us)
        if other.main.magnitude >= self.main.magnitude - _WIDENS_WITHIN - 1e-6:
            by_size = sorted(self.members, key=lambda member: -member[0].magnitude)
            self.main = by_size[0][0]
            least = self.main.magnitude - _WIDENS_WITHIN - 1e-6
            self.zone = enclosing(*(zone for shock, zone in by_size if shock.magnitude >= least))

    def sequence(self) -> Sequence:
        shocks = tuple(shock for shock, _ in self.members)
        return Sequence(f"{to_datetime(shocks[0].time_us):%Y%m%dT%H%M%S}", shocks, self.zone)


def find_sequences(
    catalog: Catalog,
    at_us: int,
    least_magnitude: float,
    previous: Iterable[Sequence] = (),
    box: Box | None = None,
) -> list[Sequence]:
    """The sequences that are open at `at_us`, largest first, and then those of `previous` that have ended.

    `catalog` is as known at `at_us`; later events are not looked at. `least_magnitude` opens a sequence.
    `previous` holds the sequences found earlier, ended ones too, so that each keeps its id through a larger
    shock, a revision or a change of an event's id. With a `box`, a shock outside it counts only if its
    rupture could reach the box.
    """
    previous = sorted(previous, key=lambda sequence: sequence.id)
    was_open = [sequence for sequence in previous if sequence.status == "open"]
    start_us = min([at_us - LOOK_BACK_US, *(sequence.first.time_us - DAY_US for sequence in was_open)])
    catalog = catalog.between(start_us, at_us + 1)
    shocks = _opening_shocks(catalog, least_magnitude, [s for known in was_open for s in known.shocks])
    shocks = _reaching(shocks, box) if box else shocks
    groups = [group for group in _grouped(shocks, catalog) if group.ends_us > at_us]
    groups.sort(key=lambda group: -group.main.magnitude)
    found = _identified([group.sequence() for group in groups], previous)
    kept = {sequence.id for sequence in found}
    return found + [
        _ended(known, found, catalog, least_magnitude) for known in was_open if known.id not in kept
    ]


def _opening_shocks(catalog: Catalog, least_magnitude: float, known: list[Shock]) -> list[Shock]:
    """A small revision of a known shock's magnitude does not take it out of its sequence."""
    times_us = np.array(sorted(shock.time_us for shock in known), dtype=np.int64)
    near_known = np.searchsorted(times_us, catalog.time_us - _SAME_SHOCK_US) < np.searchsorted(
        times_us, catalog.time_us + _SAME_SHOCK_US
    )
    large = catalog.magnitude >= least_magnitude - 1e-6
    shocks = [Shock.at(catalog, index) for index in np.flatnonzero(large).tolist()]
    nearly = near_known & ~large & (catalog.magnitude >= least_magnitude - REVISION_ALLOWANCE - 1e-6)
    for index in np.flatnonzero(nearly).tolist():
        shock = Shock.at(catalog, index)
        if any(shock.same_as(old) and not _among(old, shocks) for old in known):
            shocks.append(shock)
    return sorted(shocks, key=lambda shock: shock.time_us)


def _reaching(shocks: list[Shock], box: Box) -> list[Shock]:
    latitude, longitude, magnitude = (
        np.array([(s.latitude, s.longitude, s.magnitude) for s in shocks]).reshape(-1, 3).T
    )
    reaches = box.distance_km(latitude, longitude) <= 1.5 * rupture_length_km(magnitude)
    return list(compress(shocks, reaches))


def _among(shock: Shock, others: Iterable[Shock]) -> bool:
    return any(shock.same_as(other) for other in others)


def _grouped(shocks: list[Shock], catalog: Catalog) -> list[_Group]:
    """The groups that are open at the time of the last shock."""
    groups: list[_Group] = []
    for shock in shocks:
        after = None
        if shock.magnitude >= LONG_RUPTURE_MAGNITUDE:
            after = catalog.between(shock.time_us + 1, shock.time_us + SHAPING_US)
        own = _Group(
            shock, shock_zone(shock.latitude, shock.longitude, shock.depth_km, shock.magnitude, after)
        )
        groups = sorted((g for g in groups if g.ends_us > shock.time_us), key=lambda g: -g.main.magnitude)
        home = next((group for group in groups if group.takes(shock)), own)
        if home is own:
            groups.append(own)
        else:
            home.absorb(own)
        if home.main is shock:
            for smaller in [g for g in groups if g.main.magnitude < shock.magnitude and home.takes(g.main)]:
                home.absorb(smaller)
                groups.remove(smaller)
    return groups


def _identified(found: list[Sequence], previous: list[Sequence]) -> list[Sequence]:
    """Each sequence takes the id of the earlier one whose main shock, or else first shock, it holds.

    Where two earlier ones have become one, an open one goes before an ended one, then the larger.
    """
    since_us = min((sequence.first.time_us for sequence in found), default=0) - DAY_US
    recent = [known for known in previous if known.status == "open" or known.shocks[-1].time_us > since_us]
    by_claim = sorted(recent, key=lambda known: (known.status != "open", -known.main.magnitude))
    ids: dict[int, str] = {}
    for known in by_claim:
        for anchor in (known.main, known.first):
            holder = next((i for i, sequence in enumerate(found) if _among(anchor, sequence.shocks)), None)
            if holder is not None:
                ids.setdefault(holder, known.id)
                break
    taken = {known.id for known in previous}
    for index, sequence in enumerate(found):
        if index not in ids:
            spare = (f"{sequence.id}-{n}" if n > 1 else sequence.id for n in range(1, len(taken) + 2))
            ids[index] = next(name for name in spare if name not in taken)
            taken.add(ids[index])
    return [replace(sequence, id=ids[index]) for index, sequence in enumerate(found)]


def _ended(known: Sequence, found: list[Sequence], catalog: Catalog, least_magnitude: float) -> Sequence:
    """A shock that stands as it was is not withdrawn, though a changed region or magnitude leaves it out."""
    if not known.main.listed_in(catalog, min(least_magnitude, known.main.magnitude) - REVISION_ALLOWANCE):
        return replace(known, status="withdrawn")
    holder = next((sequence for sequence in found if _among(known.main, sequence.shocks)), None)
    return replace(known, status="merged", merged_into=holder.id) if holder else replace(known, status="over")
