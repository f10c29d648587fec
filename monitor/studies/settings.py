"""`[studies]`: which studies the monitor runs, and on what."""

from typing import Annotated, Literal, get_args

from pydantic import Field

from telluria.monitor.settings import Section

StudyName = Literal["regimes", "next_event", "magnitude_test", "tips"]
STUDIES: tuple[StudyName, ...] = get_args(StudyName)
LEAST_EVENTS = 20  # no study can use fewer, so none is started


class StudySettings(Section):
    run: tuple[StudyName, ...] = STUDIES
    magnitude: Annotated[float, Field(ge=-2, le=9)] = 5.0
