import numpy as np
import pytest

from telluria.ingest.catalogs.files import read_catalogs
from telluria.models.forecast.file_periods import file_period, file_periods, without_stray_rows
from telluria.models.seismicity.catalog import Catalog
from telluria.models.times import DAY_US, YEAR_US, parse_time

FIRST_US, NOW_US = parse_time("2020"), parse_time("2026")
EXPORT_US = np.sort(FIRST_US + np.random.default_rng(0).integers(3 * YEAR_US, size=3000))
SPAN = EXPORT_US[0], EXPORT_US[-1] + 1


def export_with(*dates):
    return Catalog.of([*EXPORT_US, *map(parse_time, dates)], 23, 121, 10, 4)


@pytest.mark.parametrize("dates", [["1970"], ["2042"], ["1970", "1985", "2042"], ["1970"] * 40])
def test_rows_with_impossible_dates_are_set_aside_and_stretch_nothing(dates):
    events = export_with(*dates)
    kept, warning = without_stray_rows(events, NOW_US)
    assert file_periods(events.time_us) == [SPAN] and kept.time_us.tolist() == EXPORT_US.tolist()
    assert f"dated {dates[0]}-01-01" in warning


def test_a_shock_after_a_long_silence_is_kept_but_vouches_for_nothing():
    events = export_with("2025-06")
    assert without_stray_rows(events, NOW_US) == (events, None) and file_period(events.time_us) == SPAN


def test_a_missing_month_is_a_hole():
    kept = EXPORT_US[(parse_time("2021-03") > EXPORT_US) | (parse_time("2021-04") < EXPORT_US)]
    (_, end_us), (start_us, _) = file_periods(kept)
    assert 31 * DAY_US <= start_us - end_us < 35 * DAY_US


@pytest.mark.parametrize(
    "name",
    [
        "taiwan/GDMScatalog_2000-2025_ML3.csv.gz",
        "italy/amatrice_serafini_M3.0.csv",
        "etas_published/italy.csv",
        "etas_published/iran.csv",
        "san_jacinto/SanJac_catalog.csv.gz",
    ],
)
def test_whole_real_catalogues_have_no_hole_at_any_magnitude(shared, name):
    events = read_catalogs([shared / "catalogs" / name]).catalog
    for magnitude in (0, 4, 5):
        if len(times_us := events.at_least(magnitude).time_us):
            assert file_periods(times_us) == [(times_us[0], times_us[-1] + 1)]
