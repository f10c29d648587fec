import json

import pandas as pd
import pytest

from telluria import InputError, aftershocks, fit

SHOCK = pd.DataFrame(
    {
        "time": ["2020-06-01T07:00", "2020-06-01T07:05", "2020-06-01T07:20"],
        "latitude": [42.7, 42.72, 38.2],
        "longitude": [13.2, 13.21, 15.6],
        "depth": [8, 9, 10],
        "magnitude": [6.0, 4.6, 5.1],
    }
)


def shape(value):
    if isinstance(value, dict):
        return {key: shape(item) for key, item in value.items() if key not in ("parameters", "telluria")}
    return [len(value), shape(value[0])] if isinstance(value, list) else type(value)


def test_the_json_has_the_shape_of_usgs_and_the_text_names_the_place(shared, telluria, tmp_path):
    SHOCK.to_csv(tmp_path / "events.csv", index=False)
    options = "--at", "2020-06-01T08:00", "--runs", 500, "--level", "4/7d", "--plot", tmp_path / "a.png"
    ours = json.loads(telluria("aftershocks", tmp_path / "events.csv", *options, "--json").stdout)
    theirs = json.loads((shared / "aftershocks/usgs_runs/fcrj104_us20002926.bayesian.json").read_text())
    for window in ours["forecast"]:
        del window["aboveMainshockMag"]["median"]
        del window["aboveMainshockMag"]["p95minimum"], window["aboveMainshockMag"]["p95maximum"]
    assert shape(ours) == shape(theirs)
    assert all(ours[key] == theirs[key] for key in ("fractileProbabilities", "barLabels"))
    assert [window["label"] for window in ours["forecast"]] == [w["label"] for w in theirs["forecast"]]
    assert (tmp_path / "a.png").stat().st_size > 10_000
    result = aftershocks(SHOCK, at="2020-06-01T08:00", runs=500, levels=[(4, "7d")])
    assert result["telluria"]["towns"] == ours["telluria"]["towns"]
    assert "Amatrice" in str(result) or "Accumoli" in str(result)
    assert "two to four times too high" in ours["telluria"]["larger_shock_note"] in str(result)
    assert len(result.to_frame()) == 48 and "shaking_week" in result.towns()


def test_near_chooses_the_sequence_and_model_the_forecast():
    result = aftershocks(SHOCK, near=(38.0, 15.5), model="reasenberg-jones", runs=100)
    assert (result.forecast.sequence.main.magnitude, result.forecast.model) == (5.1, "reasenberg-jones")


def test_a_fit_can_be_given_unless_it_has_seen_the_future():
    model = fit(SHOCK, box=(41, 44, 12, 15), mc=4.0, until="2020-06-01T07:10")
    assert aftershocks(SHOCK, at="2020-06-01T08:00", fit=model, runs=100).forecast.mc == 4.0
    with pytest.raises(InputError, match="after `at`"):
        aftershocks(SHOCK, at="2020-06-01T07:02", fit=model)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"at": "2019"}, "no earthquake before 2019"),
        ({"at": "2021"}, "no earthquake in the ten days before"),
        ({"min_magnitude": 6.5}, "give --min-magnitude 6"),
        ({"near": "10,10"}, "the nearest is 3,"),
        ({"near": "Rome"}, "not a place"),
        ({"levels": "4 a week"}, "not a level"),
        ({"levels": ["4/0d"]}, "not a level"),
        ({"model": "usgs"}, "choose etas or reasenberg-jones"),
        ({"runs": 10**9}, "--runs must be"),
        ({"region": "taiwan"}, "no earthquake in the region"),
    ],
)
def test_a_mistake_is_named(options, cause):
    with pytest.raises(InputError, match=cause):
        aftershocks(SHOCK, **options)


def test_sumatra_has_a_long_zone_and_severe_shaking_far_from_the_epicentre(shared):
    catalog = shared / "catalogs/global/neic_significant_1965-2016_M5.5.csv.gz"
    result = aftershocks(catalog, at="2004-12-26T07:00", box=(-6, 16, 88, 104), mc=5.5, runs=200)
    zone, towns = result.forecast.sequence.zone, result.towns().set_index("name")
    assert zone.length_km > 1000 and zone.contains(13.0, 93.0) and not zone.contains(3.1, 101.7)
    assert towns.main_mmi["Banda Aceh"] >= 7 and towns.main_mmi["Port Blair"] >= 6.5


def test_a_deep_shock_is_told_apart(shared):
    catalog = shared / "catalogs/sumatra/comcat_indonesia_2016-2022_M3.csv.gz"
    result = aftershocks(catalog, at="2017-01-10T07:14", near="4.5,122.6", runs=500)
    assert result.forecast.sequence.deep and "The shock was deep" in str(result)
    assert result.forecast.window("week").count(5.0).median == 0
    assert all(town.chances["week"] < 0.005 for town in result.forecast.towns)
