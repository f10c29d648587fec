import datetime

import numpy as np
import pandas as pd
import pytest

import telluria
from telluria.models.times import DAY_US
from tests.models.forecast.worlds import earthquakes

BOX = (22, 24, 120, 122)
AT = pd.Timestamp("1970-10-28")  # day 300


@pytest.fixture(scope="module")
def catalog():
    return telluria.read_catalog(earthquakes(330))


@pytest.fixture(scope="module")
def model(catalog):
    return telluria.fit(catalog, box=BOX, mc=3.0, until="1970-10-01")


@pytest.fixture(scope="module")
def forecast(model, catalog):
    return model.forecast(catalog, at=AT, horizon=datetime.timedelta(days=7))


def test_a_forecast_gives_a_map_counts_text_and_figures(model, forecast, tmp_path, capsys):
    cells = forecast.map(magnitude=4)
    assert list(cells)[:4] == ["latitude", "longitude", "rate", "probability"] and len(cells) == 400
    assert forecast.counts(magnitude=4).mean() == pytest.approx(cells.rate.sum(), rel=0.1)
    assert 0 < forecast.counts(4, centre=(23, 121), radius_km=50).mean() < cells.rate.sum() / 2
    assert "are expected in the 7 days from 1970-10-28" in str(forecast) and "Branching ratio" in str(model)
    assert [len(result.plot().axes) for result in (model, forecast)] == [4, 6]
    assert capsys.readouterr() == ("", "")


def test_a_forecast_reads_only_earlier_events(model, forecast, catalog):
    events = catalog.to_frame()
    earlier = model.forecast(events[events.time < AT.tz_localize("UTC")], at=AT)
    assert earlier.map().equals(forecast.map())


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda model, catalog, _: model.forecast(catalog, at="1970-06-01"), "earlier `until`"),
        (lambda model, catalog, _: model.forecast(catalog, horizon="20y"), "a horizon is from"),
        (lambda _, catalog, __: telluria.fit(catalog), "--box"),
        (lambda _, __, forecast: forecast.map(magnitude=12), "not a magnitude"),
        (lambda _, __, forecast: forecast.counts(centre=(23, 121)), "needs both"),
        (lambda _, __, forecast: forecast.counts(centre=(121, 23), radius_km=50), "not a place"),
        (lambda _, __, forecast: forecast.counts(runs=0), "runs must be"),
        (lambda _, __, forecast: forecast.futures(magnitude=-2), "too many earthquakes"),
    ],
)
def test_a_mistake_raises_the_one_error(model, catalog, forecast, call, cause):
    with pytest.raises(telluria.InputError, match=cause):
        call(model, catalog, forecast)


@pytest.mark.filterwarnings("ignore")
def test_pycseps_catalogue_tests_run_on_the_futures(forecast, catalog, tmp_path):
    import csep
    from csep.core import catalog_evaluations as tests
    from csep.core import regions
    from csep.core.catalogs import CSEPCatalog

    forecast.to_csep(tmp_path / "futures.csv", magnitude=4, runs=200)
    cells, futures = forecast.map(), forecast.futures(magnitude=4, runs=200)
    corners = np.column_stack([cells.longitude, cells.latitude]) - 0.05
    region = regions.CartesianGrid2D.from_origins(corners.round(6), 0.1, magnitudes=np.arange(40, 100) / 10)
    start = AT.tz_localize("UTC").to_pydatetime()
    loaded = csep.load_catalog_forecast(
        str(tmp_path / "futures.csv"), start_time=start, end_time=start + datetime.timedelta(7), region=region
    )
    came = catalog.events.between(300 * DAY_US, 307 * DAY_US).at_least(4).within(forecast.maps.grid.box)
    columns = came.time_us // 1000, came.latitude, came.longitude, came.depth_km, came.magnitude
    observed = CSEPCatalog(data=list(zip(map(str, range(len(came))), *columns, strict=True)), region=region)
    number = tests.number_test(loaded, observed, verbose=False)
    assert list(number.test_distribution) == np.bincount(futures.run, minlength=200).tolist()
    assert 0 in number.test_distribution and min(number.quantile) > 0.01
    for test in (tests.spatial_test, tests.magnitude_test, tests.pseudolikelihood_test):
        assert min(test(loaded, observed, verbose=False).quantile) > 0.005
