"""Chances, times and places in a reader's language and the monitor's time zone."""

import math
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, tzinfo
from functools import lru_cache
from typing import Any

from markupsafe import Markup, escape

from telluria.alerts.translation import Translator, translatable
from telluria.ingest.towns import towns_around
from telluria.models.errors import InputError
from telluria.models.geography import Box
from telluria.models.phrase import translated
from telluria.models.text import format_intensity
from telluria.models.times import describe_duration, parse_time, to_datetime
from telluria.models.towns import Town

MISSING = "–"
_UTC_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d(:\d\d(\.\d+)?)?Z")
_IN_TOWN_KM = 2.0
_DIRECTIONS = (
    translatable("{km} km N of {town}"),
    translatable("{km} km NE of {town}"),
    translatable("{km} km E of {town}"),
    translatable("{km} km SE of {town}"),
    translatable("{km} km S of {town}"),
    translatable("{km} km SW of {town}"),
    translatable("{km} km W of {town}"),
    translatable("{km} km NW of {town}"),
)


def figure(value: float | None, style: str = ",.0f") -> str:
    """A number in a `format` style, or a dash for none."""
    return MISSING if value is None or not math.isfinite(value) else format(value, style)


def two_digits(value: float) -> str:
    """A number rounded to two significant digits.

    >>> two_digits(1234), two_digits(0.456)
    ('1,200', '0.46')
    """
    return f"{float(f'{value:.2g}'):,.10g}"


@lru_cache(maxsize=8192)
def landmark(box: Box, latitude: float, longitude: float) -> Town:
    """The town to name a point by. One that was chosen on a town keeps that name, even beside a city."""
    towns = towns_around(box)
    nearest = towns.nearest(latitude, longitude)
    return nearest if nearest.distance_km(latitude, longitude) < 0.05 else towns.landmark(latitude, longitude)


@dataclass(frozen=True)
class Words:
    """How the pages say things. Times are microseconds since 1970, or ISO 8601 text."""

    _: Translator
    zone: tzinfo
    box: Box
    scale: str

    @property
    def language(self) -> str:
        """The tag of the reader's language."""
        return self._.language

    def phrase(self, text: Any) -> str:
        """A `Phrase`, or its stored form, in the reader's language. Other text stays as it is."""
        return translated(text, self._.catalog.gettext)

    def advice(self, text: Any) -> Markup:
        """A phrase for the operator, as HTML: its times in the pages' zone, and its `commands` as code."""
        local = self.phrase(text)
        with suppress(InputError, OverflowError):  # another program's error may quote a time that is none
            local = _UTC_TIME.sub(lambda time: self.minute(time[0]), local)
        return Markup(re.sub("`(.+?)`", r"<code>\1</code>", str(escape(local))))

    def chance(self, chance: float | None) -> str:
        """Percent from 1% up, and odds below that. Nothing is called certain or impossible."""
        _ = self._
        if chance is None or not math.isfinite(chance):
            return MISSING
        if chance >= 0.0095:
            return ">99%" if chance > 0.99 else f"{chance:.0%}"
        if chance < 1 / 1_050_000:
            return _("under 1 in {count}", count="1,000,000")
        return _("1 in {count}", count=two_digits(1 / chance))

    def magnitude(self, magnitude: float) -> str:
        """Like "ML 7.2"."""
        return f"{self.scale} {magnitude:.1f}"

    def intensity(self, mmi: float) -> str:
        """An intensity in Roman numerals."""
        return format_intensity(mmi) if math.isfinite(mmi) else MISSING

    def at_least(self, magnitude: float) -> str:
        """Like "ML 5+"."""
        return f"{self.scale} {magnitude:g}+"

    def days(self, days: float) -> str:
        """Like "7 days"."""
        return self._.ngettext("{days} day", "{days} days", 1 if days == 1 else 2, days=figure(days, ",.10g"))

    def duration(self, span_us: float | None) -> str:
        """A rounded length of time."""
        return MISSING if span_us is None else self.phrase(describe_duration(max(round(span_us), 0)))

    def local(self, moment: int | str) -> datetime:
        """A time in the monitor's time zone."""
        return to_datetime(parse_time(moment) if isinstance(moment, str) else moment).astimezone(self.zone)

    def day(self, moment: int | str | None) -> str:
        """Like "2024-04-03"."""
        return f"{self.local(moment):%Y-%m-%d}" if moment else MISSING

    def minute(self, moment: int | str | None) -> str:
        """Like "2024-04-03 07:58"."""
        return f"{self.local(moment):%Y-%m-%d %H:%M}" if moment else MISSING

    def zone_name(self, moment: int) -> str:
        """Like "UTC+8"."""
        offset = f"{self.local(moment):%z}"
        hours, minutes = int(offset[1:3]), offset[3:5]
        return (
            "UTC" if offset == "+0000" else f"UTC{offset[0]}{hours}{'' if minutes == '00' else ':' + minutes}"
        )

    def town(self, town: Town) -> str:
        """The town's name in the reader's language, if it has one."""
        return town.name_in(self.language)

    def near(self, latitude: float, longitude: float) -> str:
        """Like "12 km SE of Hualien City"."""
        town = landmark(self.box, float(latitude), float(longitude))
        if (km := town.distance_km(latitude, longitude)) < _IN_TOWN_KM:
            return self.town(town)
        direction = _DIRECTIONS[round(town.azimuth(latitude, longitude) / 45) % 8]
        return self._(direction, km=figure(km), town=self.town(town))
