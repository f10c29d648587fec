"""Real records of many years: strain, tilt, water level, air pressure and GNSS, from samples to states."""

import pandas as pd

import telluria
from telluria.ingest.files.options import DEFAULT
from telluria.models.geoelectric.states import States
from telluria.models.geoelectric.training import train
from telluria.models.times import DAY_US
from telluria.monitor.library.station_tables import read_indexes
from validation.state_series import SHARED

WELLS = {
    "channels": ["Depth_to_Groundwater_P24", "Depth_to_Groundwater_P25"],
    "covariates": ["Rainfall_Bastia_Umbra", "Volume_C10_Petrignano"],
}


def windows_of(*paths, **options):
    (series,) = read_indexes(telluria.indexes(*paths, **options), DEFAULT)
    return series.windows()


def records(shared=SHARED):
    """Each file's windows, with the default settings."""
    paths = [*sorted((shared / "signals").glob("*.gz")), *sorted((shared / "signals/gnss").glob("*.gz"))]
    return {
        path.name.split(".")[0].removesuffix("CleanResid"): windows_of(
            path, **WELLS if "Aquifer" in path.name else {}
        )
        for path in paths
    }


def share_by_month(windows, probability):
    """The share of the variance of the state that the month of the year explains."""
    state = pd.Series(probability, pd.to_datetime(windows.start_us, unit="us")).dropna()
    return state.groupby(state.index.month).transform("mean").var() / state.var()


if __name__ == "__main__":
    print(
        "record, window (days), valid windows, steps, the month's share of the state (target for Guza: 15%)"
    )
    for name, windows in records().items():
        model = train(windows)
        share = share_by_month(windows, States.on(model, windows).filtered)
        figures = f"{windows.length_us // DAY_US:3}{windows.valid.sum():6}{len(model.steps_us):3}{share:6.0%}"
        print(f"  {name:<23}{figures}  {model.describe()}")
