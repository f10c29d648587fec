"""A station's indexes on consecutive windows aligned to the epoch."""

from dataclasses import dataclass

import numpy as np

from models.arrays import Bools, Floats, Ints

INDEX_NAMES = ("c1", "v1", "s1", "k1", "c2", "v2", "s2", "k2")


@dataclass(frozen=True, eq=False)
class Windows:
    """No window is left out: an invalid one has a row of NaN in `indexes`."""

    first_us: int
    length_us: int
    coverage: Floats  # (n,): the measured share of the worse channel
    indexes: Floats  # (n, 8), in the order of INDEX_NAMES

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
