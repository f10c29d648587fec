"""`[studies]`: which studies the monitor runs, and on what."""

from typing import Annotated, Literal, get_args

from pydantic import Field

from telluria.monitor.config.section import Section

StudyName = Literal["regimes", "next_event", "magnitude_test", "tips"]
STUDIES: tuple[StudyName, ...] = get_args(StudyName)
LEAST_EVENTS = 20  # no study can use fewer, so none is started


class StudySettings(Section):
    """The studies to run, and the magnitude of their targets."""

    run: tuple[StudyName, ...] = STUDIES
    magnitude: Annotated[float, Field(ge=-2, le=9)] = 5.0


TEMPLATE = """\
# The studies page. It informs the seismologist, and never moves the forecast or raises an alert.
[studies]
# run = ["regimes", "next_event", "magnitude_test", "tips"]
# magnitude = 5.0  # next_event and tips forecast events from this magnitude
"""
