"""Faults that the monitor once had. Each is put back in, to show that the drills notice it."""

from dataclasses import replace
from unittest.mock import patch

from telluria.alerts import following
from telluria.ingest.live.interest import Interest
from telluria.monitor import clock, running
from telluria.monitor.jobs.forecasts import schedule
from telluria.monitor.store import alert_views


def a_second_shock_is_no_news():
    notable = following._notable
    return patch.object(following, "_notable", lambda *given: [] if len(given) > 3 else notable(*given))


def a_deleted_shock_is_not_retracted():
    return patch.object(
        following, "_check", lambda alert, _: following._Checked(alert, alert.finding.cause.told)
    )


def a_mistyped_shock_counts_as_deleted():
    update = Interest.update

    def withdrawing(self, reading, *more, **options):
        wrong = replace(reading, withdrawn=(*reading.withdrawn, *reading.unsound), unsound={}, unsound_us=())
        return update(self, wrong, *more, **options)

    return patch.object(Interest, "update", withdrawing)


def a_renamed_catalogue_keeps_its_old_copy():
    return patch.object(schedule, "_catalog_names", lambda config: [])


def an_unreleased_alert_is_public():
    return patch.object(alert_views, "_VISIBLE", alert_views._VISIBLE.replace("(?1 OR", "(?1 OR 1 OR"))


def a_step_of_the_clock_is_followed():
    return patch.object(clock, "LARGEST_STEP_US", 2**62)


def a_store_stays_in_the_future():
    return patch.object(running, "rewind", lambda store, now_us: store.put("clock_us", now_us))


MUTATIONS = (
    a_second_shock_is_no_news,
    a_deleted_shock_is_not_retracted,
    a_mistyped_shock_counts_as_deleted,
    a_renamed_catalogue_keeps_its_old_copy,
    an_unreleased_alert_is_public,
    a_step_of_the_clock_is_followed,
    a_store_stays_in_the_future,
)
