"""A station's indexes on consecutive windows aligned to the epoch."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from telluria.models.arrays import Bools, Floats, Ints

INDEX_NAMES = ("c1", "v1", "s1", "k1", "c2", "v2", "s2", "k2")


@dataclass(frozen=True, eq=False)
class Windows:
    """No window is left out: an invalid one has a row of NaN in `indexes`."""

    first_us: int
    length_us: int
    coverage: Floats  # (n,): the measured share of the worse channel
    indexes: Floats  # (n, 8), in the order of INDEX_NAMES

    @classmethod
    def runs(cls, parts: Sequence["Windows"]) -> list["Windows"]:
        """Join each part to the one before it, wherever it follows on directly."""
        groups: list[list[Windows]] = []
        end_us = None
        for part in parts:
            if part.first_us != end_us:
                groups.append([])
            groups[-1].append(part)
            end_us = part.first_us + len(part) * part.length_us
        return [
            cls(
                g[0].first_us,
                g[0].length_us,
                np.hstack([w.coverage for w in g]),
                np.vstack([w.indexes for w in g]),
            )
            for g in groups
        ]

    def __len__(self) -> int:
        return len(self.coverage)

    @property
    def start_us(self) -> Ints:
        return self.first_us + self.length_us * np.arange(len(self))

    @property
    def end_us(self) -> Ints:
        return self.start_us + self.length_us

    @property
    def valid(self) -> Bools:
        return ~np.isnan(self.indexes[:, 0])

    def without(self, missing: Bools) -> "Windows":
        """The same windows, with those marked in `missing` made invalid."""
        indexes = np.where(missing[:, None], np.nan, self.indexes)
        return Windows(self.first_us, self.length_us, self.coverage, indexes)
