"""Real earthquakes, as their recipients would have heard of them."""

from telluria.alerts.wording import compose
from telluria.models.times import HOUR_US, YEAR_US, parse_time
from telluria.monitor.library.catalogs import load_catalog
from telluria.monitor.reports.notifications import map_of
from tests.monitor.alerting.desk import Desk, numbered

HUALIEN_US = parse_time("2024-04-02T23:59")


def test_hualien_is_named_first_and_twelve_days_on_the_area_is_still_around_it(tmp_path, shared):
    catalog = numbered(load_catalog(shared / "catalogs/taiwan/GDMScatalog_2000-2025_ML3.csv.gz"))
    with Desk(tmp_path, now_us=HUALIEN_US) as desk:
        desk.report(catalog.between(HUALIEN_US - 2 * YEAR_US, HUALIEN_US))
        first = max(desk.respond(), key=lambda message: message.finding.cause.main.shock.magnitude)
        for hours in (5 * 24 + 6, 12 * 24):
            desk.now_us = HUALIEN_US + hours * HOUR_US
            desk.report(catalog.between(HUALIEN_US, desk.now_us))
            (last,) = (message for message in desk.respond() if message.alert == first.alert)
    text = compose(first, "en")
    assert text.headline == "[TEST] ML 7.2 earthquake near Hualien City: more may follow"
    assert "12 km south of Hualien City" in text.lead[1]
    assert first.finding.cause.towns[0].town.name == "Hualien City"
    area = last.finding.area
    assert last.type == "Update" and area.contains(23.98, 121.6) and area.km2 < 8_000
    assert area.grid.centres()[1][area.mask].min() > 121, "nothing west of the Central Range"
    assert map_of(last, "zh-TW").startswith(b"\x89PNG")
