"""Cursors that the hub sets for the sources, and moving the sources' own cursors back.

The hub writes `STORED` and `LOST`. Sources only read them, when they start.
"""

import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from telluria.ingest.live.intake import Intake
from telluria.models.times import DAY_US, HOUR_US

STORED = "stored"  # for each station, up to when the store has its data, from a replay or any source
LOST = "lost"  # the latest losses, each as the fields of a `Loss`
_REFILLED = "refilled"  # the number of the last loss that the sources have taken on


@dataclass(frozen=True)
class Loss:
    """What the sources handed over from `since_us` to `until_us` never reached the store."""

    number: int  # higher than that of any earlier loss
    since_us: int
    until_us: int
    stations: Mapping[str, int]  # up to when the store had each station's data before the loss


def catalog_key(name: str) -> str:
    """The cursor of the event service with this name."""
    return f"catalog:{name}"


def replayed_key(name: str) -> str:
    """The cursor that says up to when a replay has given the store what this catalogue would."""
    return f"replayed:{name}"


def is_from_hub(key: str) -> bool:
    """Whether a cursor is one that the hub or a replay writes."""
    return key in (STORED, LOST) or key.startswith(replayed_key(""))


def is_future(time_us: int, now_us: int) -> bool:
    """Whether a saved time can only have come from a wrong clock."""
    return time_us > now_us + HOUR_US


def new_losses(intake: Intake) -> list[Loss]:
    """The losses that the sources have not yet taken on."""
    losses = [Loss(**fields) for fields in intake.cursor(LOST) or ()]
    return [loss for loss in losses if loss.number > (intake.cursor(_REFILLED) or 0)]


def taken_on(intake: Intake, losses: Iterable[Loss]) -> None:
    """Note that every source's cursor has been moved back for these losses."""
    if number := max((loss.number for loss in losses), default=None):
        intake.save_cursor(_REFILLED, number)


def rewind_folder(intake: Intake, key: str, losses: Iterable[Loss]) -> None:
    """Let a watched folder read again the files that were lost; all files, if its cursor is in the future."""
    if saved := intake.cursor(key):
        since_ns = min([saved["since_ns"], *((loss.since_us - DAY_US) * 1000 for loss in losses)])
        if is_future(saved["since_ns"] // 1000, time.time_ns() // 1000):  # files are dated by the system
            since_ns = 0
        if since_ns != saved["since_ns"]:
            intake.save_cursor(key, saved | {"since_ns": since_ns})


def rewind_event_service(intake: Intake, name: str, start_us: int, losses: Iterable[Loss]) -> None:
    """Let an event service read again from before a loss, and then its whole history from `start_us`.

    If its cursor is in the future, it starts afresh.
    """
    key = catalog_key(name)
    saved, since_us = intake.cursor(key), min((loss.since_us for loss in losses), default=None)
    if saved and is_future(max(saved["until_us"], saved["hinted_us"]), intake.now_us()):
        intake.save_cursor(key, None)
    elif saved and since_us is not None:
        until_us = min(max(since_us - DAY_US, start_us), saved["until_us"])
        intake.save_cursor(key, saved | {"until_us": until_us, "reread_us": [0] * len(saved["reread_us"])})
