"""`telluria etas`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from telluria.ingest.files.options import DEFAULT, ReadOptions
from telluria.models.errors import InputError
from telluria.models.times import DAY_US, format_time
from telluria.monitor.cli.inputs import reads_tables
from telluria.monitor.cli.options import BoxText, Json, Plot, RegionName, chosen_region, new_app, parse_period
from telluria.monitor.library.catalogs import load_catalog
from telluria.monitor.notes import note
from telluria.monitor.reports.output import iso_times, print_json, write_csv

app = new_app()


@app.command()
@reads_tables
def etas(
    files: Annotated[list[Path], typer.Argument(metavar="CATALOG...", help="Earthquake catalogues.")],
    train: Annotated[
        str, typer.Option(metavar="A/B", help="The period to fit. Earlier events count as triggers.")
    ],
    test: Annotated[str | None, typer.Option(metavar="B/C", help="A later period to score.")] = None,
    region: RegionName = None,
    box: BoxText = None,
    mc: Annotated[
        float | None,
        typer.Option(
            min=-3, max=9, help="Use events from this magnitude. Default: the preset's, or an estimate."
        ),
    ] = None,
    background: Annotated[
        Literal["smoothed", "uniform"], typer.Option(help="Where untriggered events happen.")
    ] = "smoothed",
    omori: Annotated[
        Literal["tapered", "plain"], typer.Option(help="The decay in time. The plain law needs p > 1.")
    ] = "tapered",
    blind: Annotated[
        bool | None,
        typer.Option(
            "--blind/--no-blind",
            help="Leave out of the fit the time after large shocks in which small events are missed. "
            "Default: yes, with the smoothed background.",
        ),
    ] = None,
    declustered: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write the events, each with its probability of being background."),
    ] = None,
    json: Json = False,
    plot: Plot = None,
    reading: ReadOptions = DEFAULT,
) -> None:
    """Fit the space-time ETAS model, and score it on a test period. Units are days and km²."""
    import math
    from dataclasses import asdict

    from telluria.models.seismicity.completeness import b_stability, usable_mc
    from telluria.models.seismicity.etas.declustering import decluster
    from telluria.models.seismicity.etas.fitting import Options, fit_etas
    from telluria.models.seismicity.etas.likelihood import score
    from telluria.models.seismicity.etas.plane import area_km2
    from telluria.monitor.library.catalog_sources import covered
    from telluria.monitor.reports.etas import etas_text

    area, trained = chosen_region(region, box), parse_period(train)
    tested = parse_period(test) if test else None
    if tested and tested[0] < trained[1]:
        raise InputError("the test period must not start before the training period ends")
    catalog = load_catalog(files, reading)
    start_us, end_us = covered(catalog, trained, "training period")
    magnitudes = catalog.between(start_us, end_us).within(area.box).magnitude
    if mc is None:
        mc = usable_mc(magnitudes, area.mc) if region else b_stability(magnitudes)
    elif (likely := usable_mc(magnitudes, mc)) > mc:
        note(f"the catalogue looks complete only from magnitude {likely:g}, so this fit is biased")
    smoothed = background == "smoothed"
    options = Options(smoothed, omori == "tapered", smoothed if blind is None else blind)
    fit = fit_etas(catalog, area.box, mc, start_us, end_us, options)
    model = fit.model
    if not fit.converged:
        note("the fit did not converge, so its parameters and errors are rough")
    report = {
        "parameters": asdict(model.parameters),
        "standard_errors": fit.errors,
        "branching_ratio": model.branching_ratio,
        "b_value": model.magnitudes.b_value,
        "b_value_error": model.magnitudes.b_error,
        "mc": mc,
        "options": asdict(options),
        "converged": fit.converged,
        "train": {
            "start": format_time(start_us),
            "end": format_time(end_us),
            "events": fit.events,
            "log_likelihood_per_event": fit.log_likelihood / fit.events,
        },
        "test": None,
    }
    if tested:
        tested = covered(catalog, tested, "test period")
        scored = score(model, catalog, *tested)
        if not scored.events:
            raise InputError(f"the test period has no event of magnitude {mc:g} or more in the box")
        daily = (magnitudes >= mc - 1e-6).sum() / ((end_us - start_us) / DAY_US)
        poisson = (
            math.log(daily / area_km2(area.box)) - daily * (tested[1] - tested[0]) / DAY_US / scored.events
        )
        report["test"] = {
            "events": scored.events,
            "expected": scored.expected,
            "log_likelihood_per_event": scored.log_likelihood / scored.events,
            "poisson_log_likelihood_per_event": poisson,
        }
    if declustered or plot:
        sources = model.triggers(catalog).between(None, end_us)
        fitted = (sources.time_us >= start_us) & area.box.contains(sources.latitude, sources.longitude)
        events, chance = sources[fitted], decluster(model, sources).background[fitted]
        if declustered:
            columns = {
                name: getattr(events, name) for name in ("latitude", "longitude", "depth_km", "magnitude")
            }
            table = {"id": events.id, "time": iso_times(events.time_us), **columns, "background": chance}
            with declustered.open("wb") as out:
                write_csv(table, [table], out)
        if plot:
            from telluria.monitor.reports.plots.forecasts import draw_etas

            draw_etas(model, events, chance, plot)
    if json:
        print_json(report)
    else:
        print(etas_text(report))
