"""A station's indexes on consecutive windows aligned to the epoch."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from telluria.models.arrays import Bools, Floats, Ints

INDEX_NAMES = ("c1", "v1", "s1", "k1", "c2", "v2", "s2", "k2")


@dataclass(frozen=True, eq=False)
class Windows:
    """No window is left out: an invalid one has a row of NaN in `indexes`.

    A station of one channel has NaN in the last four columns throughout.
    """

    first_us: int
    length_us: int
    coverage: Floats  # (n,): the measured share of the worse channel
    indexes: Floats  # (n, 8), in the order of INDEX_NAMES
    covariates: Mapping[str, Floats] = field(default_factory=dict)  # (n, 2): mean and variance, or NaN

    @classmethod
    def runs(cls, parts: Sequence["Windows"]) -> list["Windows"]:
        """Join each part to the one before it, wherever it follows on directly."""
        groups: list[list[Windows]] = []
        after = None
        for part in parts:
            if (part.first_us, part.length_us) != after:
                groups.append([])
            groups[-1].append(part)
            after = part.first_us + len(part) * part.length_us, part.length_us
        return [
            replace(
                group[0],
                coverage=np.hstack([part.coverage for part in group]),
                indexes=np.vstack([part.indexes for part in group]),
                covariates={
                    name: np.vstack([part.covariates[name] for part in group]) for name in group[0].covariates
                },
            )
            for group in groups
        ]

    def __len__(self) -> int:
        return len(self.coverage)

    @property
    def start_us(self) -> Ints:
        """When each window starts."""
        return self.first_us + self.length_us * np.arange(len(self))

    @property
    def end_us(self) -> Ints:
        """When each window ends."""
        return self.start_us + self.length_us

    @property
    def valid(self) -> Bools:
        """Which windows have indexes."""
        return ~np.isnan(self.indexes[:, 0])

    def without(self, missing: Bools) -> "Windows":
        """The same windows, with those marked in `missing` made invalid."""
        return replace(self, indexes=np.where(missing[:, None], np.nan, self.indexes))
