"""`telluria evaluate`."""

from pathlib import Path
from typing import Annotated

import typer

from telluria.ingest.files.options import DEFAULT, ReadOptions
from telluria.models.errors import InputError
from telluria.models.times import DAY_US, YEAR_US, parse_duration
from telluria.monitor.cli.inputs import reads_tables
from telluria.monitor.cli.options import BoxText, Json, Plot, RegionName, chosen_region, new_app, parse_period
from telluria.monitor.cli.station_options import Completeness, Positions
from telluria.monitor.reports.output import print_json, progress

app = new_app()


@app.command()
@reads_tables
def evaluate(
    files: Annotated[list[Path], typer.Argument(metavar="CATALOG...", help="Earthquake catalogues.")],
    region: RegionName = None,
    box: BoxText = None,
    test: Annotated[
        str | None,
        typer.Option(
            "--test",
            "--period",
            metavar="A/B",
            help="The period to score. Default: the catalogue's later half, up to ten years.",
        ),
    ] = None,
    magnitude: Annotated[
        float | None, typer.Option(help="The least magnitude to score. Default: 4, or the completeness.")
    ] = None,
    horizon: Annotated[str, typer.Option(help="The length of each scored forecast, in whole days.")] = "1d",
    refit: Annotated[str, typer.Option(help="How often the model is fitted again.")] = "1y",
    mc: Completeness = None,
    states: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Try stations too: a table as `telluria states` writes."),
    ] = None,
    position: Positions = None,
    json: Json = False,
    plot: Plot = None,
    reading: ReadOptions = DEFAULT,
) -> None:
    """Walk forward through a catalogue: forecast each day from its past, and score forecasts and alerts."""
    from itertools import chain

    from telluria.alerts.backtest import describe_report
    from telluria.models.forecast.maps import MAGNITUDES
    from telluria.models.forecast.scoring import TEST_DAYS, Scoreboard
    from telluria.models.forecast.walk_forward import walk_forward
    from telluria.models.seismicity.catalog import Catalog
    from telluria.monitor.config.forecast import ForecastSettings
    from telluria.monitor.library.backtest import back_test
    from telluria.monitor.library.catalog_sources import covered, known_from_files
    from telluria.monitor.library.station_inputs import positions_of
    from telluria.monitor.library.station_tables import read_states
    from telluria.monitor.reports.forecast_formats import parse_horizon
    from telluria.monitor.reports.skill import skill_text

    area, horizon_days, refit_us = chosen_region(region, box), parse_horizon(horizon), parse_duration(refit)
    if horizon_days % 1 or refit_us < DAY_US:
        raise InputError(
            "forecasts come daily, so --horizon is a whole number of days and --refit a day or more"
        )
    asked = parse_period(test) if test else None
    series = read_states(states, reading) if states else {}
    stations = {
        code: (place, series[code]) for code, place in positions_of(series, area, position or ()).items()
    }

    def test_start(events: Catalog) -> int:
        """By default the later half is tested, up to ten years."""
        first_us, last_us = int(events.time_us[0]), int(events.time_us[-1]) + 1
        return (
            asked[0] if asked else max((first_us + last_us) // 2, last_us - 10 * YEAR_US) // DAY_US * DAY_US
        )

    catalog, coverage, area = known_from_files(files, reading, area, mc, None, test_start)
    catalog = catalog.between(*max(coverage.complete, key=lambda span: span[1] - span[0]))
    first_us, last_us = int(catalog.time_us[0]), int(catalog.time_us[-1]) + 1
    period = covered(catalog, asked or (test_start(catalog), last_us), "test period")
    if period[1] - period[0] < horizon_days * DAY_US:
        raise InputError("the test period is shorter than the horizon")
    if period[0] <= first_us:
        raise InputError(
            "the test period must start after the catalogue does, to leave something to learn from"
        )
    horizons_days, significant = tuple({horizon_days, TEST_DAYS}), ForecastSettings().significant_magnitude
    forecasts = walk_forward(
        catalog, area.forecast_grid, area.mc, *period, horizons_days, significant, refit_us
    )
    first = next(forecasts)
    law = first.model.magnitudes
    magnitude = max(MAGNITUDES[0], law.mc) if magnitude is None else magnitude
    if not law.mc <= magnitude < law.maximum:
        raise InputError(
            f"only magnitudes from the completeness, {law.mc:g}, to below {law.maximum:g} can be scored"
        )
    with progress("Walking forward") as show:
        board = Scoreboard(magnitude, horizon_days)
        report = back_test(chain([first], forecasts), catalog, area, period, board, stations, show)
    if plot:
        from telluria.monitor.reports.plots.skill import draw_skill

        draw_skill(report, plot)
    if json:
        print_json(report)
    else:
        print(skill_text(report), "", *describe_report(report["alerts"]), sep="\n")
