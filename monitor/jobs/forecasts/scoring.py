"""The job that scores issued forecasts and shadow forecasts, as far as the catalogue is complete."""

from collections.abc import Iterable, Iterator
from itertools import islice, pairwise
from typing import TYPE_CHECKING

from telluria.models.forecast.maps import MAGNITUDES
from telluria.models.times import DAY_US
from telluria.monitor.config.file import Config
from telluria.monitor.jobs.job import Task
from telluria.monitor.store.database import Store
from telluria.monitor.store.forecast_readers import entries_after, latest_entry
from telluria.monitor.store.forecasts import SCHEDULED, IssuedForecast, fit_at, load_issue
from telluria.monitor.store.job_runs import is_due
from telluria.monitor.store.known_events import catalog_at, coverage_at
from telluria.monitor.store.trust import StationRecord, load_records, save_records

if TYPE_CHECKING:
    from telluria.monitor.hub.hub import Hub
    from telluria.monitor.store.scores import Scores

NAME = "score forecasts"
_AT_ONCE = 500  # forecasts in memory


def due(store: Store, config: Config, now_us: int) -> Iterator[Task]:
    """Once in each `score_every`, from the first forecast on."""
    if latest_entry(store) and is_due(store, NAME, "", config.forecast.score_every, now_us):
        yield Task("", now_us)


def _scores_so_far(store: Store, config: Config, at_us: int) -> "Scores":
    """The stored scores. If the magnitude or the horizon must change, the whole archive is scored anew."""
    from telluria.models.forecast.scoring import Scoreboard
    from telluria.monitor.store.scores import Scores, load_scores

    settings, before, fit = config.forecast, load_scores(store), fit_at(store)
    assert fit
    magnitude = settings.score_magnitude
    if magnitude is None:
        so_far = before.board.magnitude if before and len(before.board.windows) else MAGNITUDES[0]
        magnitude = max(so_far, fit.model.magnitudes.mc)
    board, done = Scoreboard(magnitude, settings.score_days), {"maps": 0, "tests": 0, "shadows": 0}
    if before and (before.board.magnitude, before.board.horizon_days) == (magnitude, board.horizon_days):
        board, done = before.board, before.done
    elif before:
        done["shadows"] = before.done["shadows"]
    return Scores(board, done, at_us, config.region.scale)


def compute(store: Store, config: Config, task: Task) -> tuple["Scores", dict[str, StationRecord]] | None:
    """The scores and the stations' records, after every window that has ended since the last scoring."""
    from telluria.models.forecast.scoring import TEST_DAYS
    from telluria.monitor.jobs.forecasts.shadows import score_shadows

    coverage, catalog = coverage_at(store, config, task.at_us), catalog_at(store, task.at_us)
    if not coverage.complete:
        return None
    scores = _scores_so_far(store, config, task.at_us)
    board, done = scores.board, scores.done

    def ended(part: str, windows: Iterable[tuple[int, int, int]]) -> Iterator[tuple[IssuedForecast, int]]:
        """Each next forecast whose window is complete, with the window's end. Holes are passed over."""
        for number, start_us, end_us in windows:
            if end_us > coverage.complete[-1][1]:
                return
            done[part] = number
            if coverage.holds(start_us, end_us):
                yield load_issue(store, number), end_us

    for part, days, take in (("maps", board.horizon_days, board.add), ("tests", TEST_DAYS, board.test)):
        scheduled = (entry for entry in entries_after(store, done[part]) if entry.reason == SCHEDULED)
        for issued, _ in ended(
            part, ((e.number, e.time_us, e.time_us + round(days * DAY_US)) for e in scheduled)
        ):
            if (
                days in issued.forecast.horizons_days
                and issued.forecast.model.magnitudes.mc <= board.magnitude + 1e-6
            ):
                take(issued.forecast, catalog)
    in_force = (
        (
            one.number,
            one.time_us,
            min(load_issue(store, one.number).header["shadows_until_us"], later.time_us),
        )
        for one, later in pairwise(entries_after(store, done["shadows"]))
    )
    records, windows = load_records(store), ended("shadows", in_force)
    while batch := list(islice(windows, _AT_ONCE)):
        records = score_shadows(records, batch, catalog)
    return scores, records


def commit(hub: "Hub", task: Task, result: tuple["Scores", dict[str, StationRecord]] | None) -> None:
    """Store the scores and the records."""
    from telluria.monitor.store.scores import save_scores

    if result is not None:
        save_scores(hub.store, result[0])
        save_records(hub.store, task.at_us, result[1])
