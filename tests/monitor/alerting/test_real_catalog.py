from telluria.alerts.probability import ProbabilityPolicy
from telluria.models.times import parse_time
from validation.alert_policy import forecasts, taiwan_catalog, tried


def test_the_chengkung_earthquake_of_2003_is_missed_and_its_aftershocks_are_not(shared):
    catalog, start_us, end_us = taiwan_catalog(shared), parse_time("2003-12"), parse_time("2004")
    (trial,) = tried(forecasts(catalog, start_us, end_us), [ProbabilityPolicy()])
    first = trial.messages[0]
    assert parse_time("2003-12-10T04:38") < first.sent_us < parse_time("2003-12-10T04:41")
    assert "Chenggong" in first.finding.place.en and first.finding.level == "high"
    assert trial.report(catalog, end_us)["policy"]["hits"] == 0
    assert trial.report(catalog, end_us, 5.0)["policy"]["hits"] >= 3
