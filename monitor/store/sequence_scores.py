"""The scores of sequence forecasts, by model."""

from dataclasses import dataclass

from telluria.models.aftershocks.forecast import WINDOWS
from telluria.models.aftershocks.scoring import WindowOutcome
from telluria.monitor.store.database import LATEST_US, Store


@dataclass(frozen=True)
class Standing:
    """One model's record for one window and magnitude.

    A sequence's forecasts overlap, so `sequences` says more than `forecasts` about the weight of evidence.
    """

    model: str
    window: str
    magnitude: float
    sequences: int
    forecasts: int
    came: int  # earthquakes, summed over the forecasts
    expected: float
    covered: float  # the share of counts inside the 95% range
    log_score: float  # the mean log of the probability given to the class of the count; higher is better


def ended_windows(store: Store, until_us: int) -> list[tuple[int, str, int, int]]:
    """The unscored windows that had ended by `until_us`: the forecast's number, the name, start and end."""
    rows = store.rows(
        "SELECT forecast, window_name, time_us, end_us"
        " FROM sequence_windows INDEXED BY sequence_windows_waiting"
        " JOIN sequence_forecasts ON number = forecast WHERE scored_us IS NULL AND end_us <= ?",
        until_us,
    )
    return [tuple(row) for row in rows]


def save_scores(store: Store, number: int, window: str, outcomes: list[WindowOutcome], now_us: int) -> None:
    """Record a window's outcomes, if it has any. It no longer waits."""
    rows = [
        (one.count.magnitude, now_us, one.came, one.count.mean, one.covered, one.log_score)
        for one in outcomes
    ]
    store.run_many(
        "INSERT INTO sequence_scores VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        [(number, window, *row) for row in rows],
    )
    store.run(
        "UPDATE sequence_windows SET scored_us = ? WHERE forecast = ? AND window_name = ?",
        now_us, number, window,
    )  # fmt: skip


def scores_of(store: Store, number: int) -> dict[tuple[str, float], tuple[int, float]]:
    """What came, and the log score, by the window and magnitude of one forecast."""
    rows = store.rows(
        "SELECT window_name, magnitude, came, log_score FROM sequence_scores WHERE forecast = ?", number
    )
    return {(window, magnitude): (came, log_score) for window, magnitude, came, log_score in rows}


def scoreboard(store: Store, at_us: int = LATEST_US) -> list[Standing]:
    """Every model's record at `at_us`, the shortest window first. All models are scored on the same cases."""
    rows = store.rows(
        "SELECT model, window_name, magnitude, count(DISTINCT sequence), count(*), sum(came), sum(mean),"
        " avg(covered), avg(log_score) FROM sequence_scores JOIN sequence_forecasts ON number = forecast"
        " WHERE scored_us <= ? GROUP BY window_name, magnitude, model",
        at_us,
    )
    return sorted((Standing(*row) for row in rows), key=lambda standing: WINDOWS[standing.window])
