"""The catalogue and the forecasts of a store that ran with a clock far ahead, brought back to the present."""

from telluria.models.times import DAY_US
from telluria.monitor.store.database import Store
from telluria.monitor.store.forecast_readers import latest_entry
from telluria.monitor.store.forecasts import remove_after
from telluria.monitor.store.scores import load_scores, save_scores


def rewind_forecasts(store: Store, now_us: int) -> None:
    """What was learned in the future counts as learned now. What was issued or scored then is removed."""
    store.run("UPDATE events SET known_us = max(?1, time_us) WHERE known_us > ?1", now_us)
    store.run("UPDATE events SET replaced_us = ?1 WHERE replaced_us > ?1", now_us)
    store.run("UPDATE events SET absent_us = NULL WHERE absent_us > ?", now_us)
    store.run("DELETE FROM completeness WHERE known_us > ?", now_us)
    store.run("UPDATE completeness SET until_us = ?1 WHERE until_us > ?1", now_us)
    store.run("DELETE FROM complete_periods WHERE from_us > ?", now_us)
    store.run("UPDATE complete_periods SET until_us = ?1 WHERE until_us > ?1", now_us)
    store.run(
        "INSERT OR REPLACE INTO completeness SELECT source, ?, from_us, max(until_us) FROM complete_periods"
        " GROUP BY source",
        now_us,
    )
    remove_after(store, now_us)
    store.run("DELETE FROM station_records WHERE time_us > ?", now_us)
    if (scores := load_scores(store)) is None or scores.time_us <= now_us:
        return
    from telluria.models.forecast.scoring import TEST_DAYS, Scoreboard

    board, scored_us = scores.board, store.value("SELECT max(time_us) FROM station_records")
    tests = board.tests[board.tests[:, 0] + TEST_DAYS * DAY_US <= now_us]
    last_shadow = latest_entry(store, scored_us - 1) if scored_us else None
    scores.board, scores.time_us = Scoreboard(board.magnitude, board.horizon_days, tests=tests), now_us
    scores.done = {"maps": 0, "tests": 0, "shadows": last_shadow.number if last_shadow else 0}
    save_scores(store, scores)
