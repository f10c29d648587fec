"""One series of states under both tests."""

from dataclasses import dataclass

from models.arrays import Bools, Floats
from models.geoelectric.reliability import Events, PaperTest, paper_test
from models.geoelectric.shift_test import ShiftTest, shift_test
from models.geoelectric.states import States


@dataclass(frozen=True, eq=False)
class Trial:
    """What a station's states are tested against."""

    events: Events
    start_us: int  # the catalogue is complete from here
    end_us: int  # up to here
    near: Bools
    seed: int = 0

    def assess(self, states: States, leave: Floats | None = None) -> "Assessment":
        covered = states.between(self.start_us, self.end_us)
        scored = states.between(self.start_us - states.length_us, self.end_us - states.length_us)
        return Assessment(
            covered.first_us,
            covered.end_us,
            shift_test(scored, self.events, self.near),
            paper_test(covered, self.events, self.seed, leave),
        )


@dataclass(frozen=True, eq=False)
class Assessment:
    start_us: int
    end_us: int
    shift: ShiftTest
    paper: PaperTest
