"""The plain ETAS model, fitted to a period and scored on a later one."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from telluria.ingest.notes import note
from telluria.models.arrays import Floats
from telluria.models.errors import InputError
from telluria.models.seismicity.catalog import Catalog
from telluria.models.seismicity.completeness import b_stability, usable_mc
from telluria.models.seismicity.etas.declustering import decluster
from telluria.models.seismicity.etas.fitting import FitOptions, fit_etas
from telluria.models.seismicity.etas.kernels import SYMBOLS
from telluria.models.seismicity.etas.likelihood import score
from telluria.models.seismicity.etas.model import EtasModel
from telluria.models.seismicity.etas.plane import area_km2
from telluria.models.seismicity.resolution import date_only, with_times_of_day
from telluria.models.times import DAY_US, format_time
from telluria.monitor.library.arguments import BoxLike, PeriodLike, as_period_us, as_region, public
from telluria.monitor.library.catalog_sources import covered
from telluria.monitor.library.catalogs import CatalogLike, load_catalog
from telluria.monitor.library.reading import as_reading
from telluria.monitor.library.results import Report
from telluria.monitor.reports.etas import etas_text

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


class EtasFit(Report):
    """The report of `etas`. `model` is the fitted model."""

    def __init__(
        self, document: dict[str, Any], model: EtasModel, fitted: Callable[[], tuple[Catalog, Floats]]
    ) -> None:
        def draw() -> "Figure":
            from telluria.monitor.reports.plots.forecasts import draw_etas

            return draw_etas(model, *fitted())

        super().__init__(document, etas_text(document), draw)
        self.model, self._fitted = model, fitted

    def declustered(self) -> "pd.DataFrame":
        """The training period's events, each with its probability of being `background`."""
        import pandas as pd

        from telluria.monitor.library.tables import utc_times

        events, chance = self._fitted()
        columns = {name: getattr(events, name) for name in ("latitude", "longitude", "depth_km", "magnitude")}
        return pd.DataFrame(
            {"id": events.id, "time": utc_times(events.time_us), **columns, "background": chance}
        )


@public
def etas(
    catalog: CatalogLike,
    *,
    train: PeriodLike,
    test: PeriodLike | None = None,
    region: str | None = None,
    box: BoxLike | None = None,
    mc: float | None = None,
    background: str = "smoothed",
    omori: str = "tapered",
    blind: bool | None = None,
    **reading: Any,
) -> EtasFit:
    """Fit the space-time ETAS model to the `train` period, and score it on `test`. Units are days and km².

    `background` is "smoothed" or "uniform", and `omori` is "tapered" or "plain". `blind` leaves out the time
    after large shocks in which small events are missed; it is the default with the smoothed background.
    """
    if background not in ("smoothed", "uniform") or omori not in ("tapered", "plain"):
        raise InputError('background is "smoothed" or "uniform", and omori is "tapered" or "plain"')
    area, trained, tested = as_region(region, box), as_period_us(train), as_period_us(test) if test else None
    if tested and tested[0] < trained[1]:
        raise InputError("the test period must not start before the training period ends")
    events = load_catalog(catalog, as_reading(**reading))
    start_us, end_us = covered(events, trained, "training period")
    inside = events.between(start_us, end_us).within(area.box)
    if mc is None:
        mc = usable_mc(inside.magnitude, area.mc) if region else b_stability(inside.magnitude)
    elif (likely := usable_mc(inside.magnitude, mc)) > mc:
        note(f"the catalogue looks complete only from magnitude {likely:g}, so this fit is biased")
    if vague := int(date_only(inside).sum()):
        note(
            f"{vague:,} events have a date but no time; they are spread over their days, so c and p are rough"
        )
    smoothed = background == "smoothed"
    options = {
        "smoothed": smoothed,
        "tapered": omori == "tapered",
        "blind": smoothed if blind is None else blind,
    }
    fit = fit_etas(events, area.box, mc, start_us, end_us, FitOptions(**options))
    model, daily = fit.model, len(inside.at_least(mc)) / ((end_us - start_us) / DAY_US)
    if not fit.converged:
        note("the fit did not converge, so its parameters and errors are rough")
    document = {
        "parameters": {name: getattr(model.parameters, name) for name in SYMBOLS},
        "standard_errors": fit.errors,
        "branching_ratio": model.branching_ratio,
        "growing": model.branching_ratio > 1,
        "b_value": model.magnitudes.b_value,
        "b_value_error": model.magnitudes.b_error,
        "mc": mc,
        "options": options,
        "converged": fit.converged,
        "train": {
            "start": format_time(start_us),
            "end": format_time(end_us),
            "events": fit.events,
            "log_likelihood_per_event": fit.log_likelihood / fit.events,
        },
        "test": tested and _tested(model, events, *covered(events, tested, "test period"), daily),
    }

    @cache
    def fitted() -> tuple[Catalog, Floats]:
        sources = model.triggers(events).between(None, end_us)
        chosen = (sources.time_us >= start_us) & area.box.contains(sources.latitude, sources.longitude)
        timed, chance = (
            with_times_of_day(replace(sources, id=np.arange(len(sources))), end_us),
            np.empty(len(sources)),
        )
        chance[timed.id] = decluster(model, timed).background
        return sources[chosen], chance[chosen]

    return EtasFit(document, model, fitted)


def _tested(model: EtasModel, events: Catalog, start_us: int, end_us: int, daily: float) -> dict[str, float]:
    """The model's score on a period, beside that of a uniform Poisson process with `daily` events."""
    scored = score(model, events, start_us, end_us)
    if not scored.events:
        raise InputError(
            f"the test period has no event of magnitude {model.magnitudes.mc:g} or more in the box"
        )
    expected = daily * (end_us - start_us) / DAY_US
    return {
        "events": scored.events,
        "expected": scored.expected,
        "log_likelihood_per_event": scored.log_likelihood / scored.events,
        "poisson_log_likelihood_per_event": math.log(daily / area_km2(model.background.box))
        - expected / scored.events,
    }
