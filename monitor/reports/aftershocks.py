"""A sequence forecast as text."""

from collections.abc import Iterator, Sequence

from telluria.models.aftershocks.forecast import LARGER_SHOCK_NOTE, Calm, Count, SequenceForecast
from telluria.models.aftershocks.sequences import Shock
from telluria.models.aftershocks.zones import Zone
from telluria.models.text import aligned, format_intensity, format_position
from telluria.models.times import DAY_US, describe_duration, format_minute, format_second
from telluria.models.towns import Towns

MODEL_LABELS = {"etas": "ETAS", "reasenberg-jones": "Reasenberg-Jones"}
_TOWNS_SHOWN = 15
_NEGLIGIBLE = 0.001


def percent(chance: float) -> str:
    """A chance, with no more digits than it deserves.

    >>> [percent(chance) for chance in (0.9991, 0.456, 0.0123, 0.00234, 0.00004)]
    ['>99%', '46%', '1%', '0.2%', '<0.1%']
    """
    if chance > 0.99:
        return ">99%"
    return f"{chance:.0%}" if chance >= 0.0095 else f"{chance:.1%}" if chance >= _NEGLIGIBLE else "<0.1%"


def _range(count: Count) -> str:
    return f"{count.median:,} ({count.low:,} to {count.high:,})" if count.high else "0"


def _table(rows: Sequence[Sequence[str]]) -> list[str]:
    return [f"  {line}" for line in aligned(rows, right_from=1)]


def describe_shock(shock: Shock, scale: str, towns: Towns) -> str:
    """A shock's magnitude, time, place and depth."""
    town = towns.landmark(shock.latitude, shock.longitude)
    place = f"{town.distance_km(shock.latitude, shock.longitude):,.0f} km from {town.name}"
    depth = "" if shock.depth_km is None else f", {shock.depth_km:.0f} km deep"
    return (
        f"{scale} {shock.magnitude:.1f} at {format_second(shock.time_us)}, {place} "
        f"({format_position(shock.latitude, shock.longitude)}){depth}"
    )


def _zone(zone: Zone) -> str:
    around = format_position(zone.latitude, zone.longitude)
    if zone.length_km >= 1:
        around = f"a line {zone.length_km:,.0f} km long, of strike {zone.strike:.0f}°, through {around}"
    return (
        f"within {zone.radius_km:,.0f} km of {around}, at {zone.top_km:.0f} to {zone.bottom_km:.0f} km deep"
    )


def _interval(days: float) -> str:
    named = {1.0: "one a day", 7.0: "one a week", 30.0: "one a month"}
    return named.get(days, f"one in {describe_duration(round(days * DAY_US))}")


def _calm(calm: Calm, scale: str) -> tuple[str, str]:
    level = f"{scale} {calm.magnitude:g} or more, {_interval(calm.every_days)}"
    level += " (twice the usual rate)" if calm.twice_usual else ""
    if not calm.after_days:
        return level, "not within a year" if calm.after_days is None else "already"
    return level, f"in about {describe_duration(round(calm.after_days * DAY_US))}"


def _counts(forecast: SequenceForecast, others: Sequence[SequenceForecast], scale: str) -> Iterator[str]:
    columns = [(f"a {window.name}", window) for window in forecast.windows]
    columns += [(f"{MODEL_LABELS.get(one.model, one.model)}, a week", one.window("week")) for one in others]
    names = [f"{scale} {count.magnitude:g} or more" for count in forecast.windows[0].counts]
    for title, cell in (
        (
            "The chance of at least one in the zone, the usual earthquakes included, within",
            lambda count: percent(count.probability),
        ),
        ("How many: the median (95% range), within", _range),
    ):
        rows = [
            [name, *(cell(window.counts[row]) for _, window in columns)] for row, name in enumerate(names)
        ]
        rows.append(["as large or larger", *(cell(window.larger) for _, window in columns)])
        yield from ("", title, *_table([["", *(name for name, _ in columns)], *rows]))


def _towns(forecast: SequenceForecast) -> Iterator[str]:
    header = ["", "people", "km away", "main shock's MMI", *(f"a {w.name}" for w in forecast.windows)]
    populous = sorted(forecast.towns, key=lambda town: -town.population * town.chances["week"])
    shown = {id(town) for town in (*forecast.towns[: _TOWNS_SHOWN // 3], *populous[: 2 * _TOWNS_SHOWN // 3])}
    rows = [
        [
            town.name,
            f"{town.population:,}" if town.population else "-",
            f"{town.distance_km:,.0f}",
            format_intensity(town.main_mmi),
            *map(percent, town.chances.values()),
        ]
        for town in forecast.towns
        if id(town) in shown
    ]
    if max(town.chances["year"] for town in forecast.towns) < _NEGLIGIBLE:
        yield from ("", "No town has even a 0.1% chance of MMI VI (light damage) from it within a year.")
        return
    yield from ("", "The chance of more shaking at MMI VI (light damage) or above", *_table([header, *rows]))
    yield "  The main shock's MMI is estimated from its magnitude and distance, to about one unit."


def describe(
    forecast: SequenceForecast, others: Sequence[SequenceForecast], scale: str, towns: Towns
) -> list[str]:
    """The lines of the report. `others` are the other models' forecasts, whose week is shown beside it."""
    sequence, week = forecast.sequence, forecast.window("week")
    main, age = sequence.main, describe_duration(forecast.time_us - sequence.main.time_us)
    distinct = {n: magnitude for magnitude, n in forecast.observed if n}  # of equal counts, the largest size
    since = ", ".join(f"{n:,} of {scale} {magnitude:g} or more" for n, magnitude in distinct.items())
    lines = [
        f"Aftershock forecast from {format_minute(forecast.time_us)}, {age} after the main shock "
        f"({MODEL_LABELS.get(forecast.model, forecast.model)})",
        f"Main shock: {describe_shock(main, scale, towns)}.",
    ]
    if sequence.latest != main:
        lines.append(f"Latest major shock: {describe_shock(sequence.latest, scale, towns)}.")
    lines += [
        f"Zone: {_zone(sequence.zone)}.",
        f"Listed in it since the main shock: {since or 'none'}.",
        "",
        f"The chance of another {scale} {main.magnitude:.1f} or more within a week is "
        f"{percent(week.larger.probability)}.",
        str(LARGER_SHOCK_NOTE),
    ]
    if sequence.deep:
        lines.append("The shock was deep. Deep shocks have few aftershocks, and these seldom do damage.")
    lines += _counts(forecast, others, scale)
    if week.counts[0].magnitude < forecast.mc - 1e-6:
        lines.append(f"  Below {scale} {forecast.mc:g} the catalogue is not complete, and will list fewer.")
    lines += ["", "If no larger shock comes, the rate should fall under"]
    lines += _table([_calm(calm, scale) for calm in forecast.calm])
    if forecast.towns:
        lines += _towns(forecast)
    return lines
