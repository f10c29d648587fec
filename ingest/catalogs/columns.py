"""What agencies call their columns, and how they spell what is in them."""

import re

from telluria.ingest.files.headers import key_of
from telluria.ingest.files.numbers import NUMBER
from telluria.ingest.files.tables import CellTable
from telluria.ingest.files.time_columns import is_time_header

_UNIT = "(deg|degrees?|dd|km|m|met(er|re)s|mi|miles|ft|feet|def|wgs84)?"
_PREFIX = "(source|properties|origin|event|ev|(epi|hypo)(cent(er|re))?|focal|preferred|pref|decimal)?"
# Within a role, an earlier pattern wins over a later one.
ROLES = {
    "latitude": [
        f"{_PREFIX}(lat|evla|latitud[eo]?|latitudine|lintang|enlem|breite|緯度|纬度|北緯|위도)[ns]?{_UNIT}"
    ],
    "longitude": [
        f"{_PREFIX}(lon|evlo|long|lng|longitud[eo]?|longitudine|bujur|boylam|lange|經度|经度|経度|東經|경도)[ew]?{_UNIT}"
    ],
    "depth": [
        f"{_PREFIX}(depth|dep|evdp|prof|profundidade?|profondita|profondeur|kedalaman|derinlik|der|tiefe"
        f"|(震源)?深度|深さ|깊이)(in)?{_UNIT}"
    ],
    "magnitude": [
        f"{_PREFIX}(mag|magnitud[eo]?|magnitudo|buyukluk|规模|震级m?|震級|マグニチュード|규모)(value)?",
        "m|xm|mag1",
    ],
    "magnitude_type": [
        "(preferred)?(mag|magnitude|magnitudo|m)(type|t|scale|unit)1?|tipomag(nitud[o]?)?|typemag"
    ],
    "id": ["eventid|evid|unid|publicid|depremkodu|evento|eqid", "id"],
    "type": ["eventtype|evtype|etype|et", "type|tip|tipo"],
    "status": ["status|quality", "evaluationstatus"],
    "updated": ["updated|lastupdate(date)?|modificationtime|updatetime"],
    "aliases": ["ids"],
}
# Columns named for a scale, in the order in which they are preferred.
SCALES = {
    "Mw": "(mag(nitud[eo]?)?)?mw(def|mag)?|momentmagnitude",
    "ML": "(mag(nitud[eo]?)?)?ml(mag)?|localmagnitude|richter|(芮氏|地震)?規模",
    **{
        scale: f"(mag(nitud[eo]?)?)?{scale.lower()}"
        for scale in ("Mww", "Mwc", "Mwb", "Mwr", "Mwp", "MLv", "MLh")
    },
    "Mj": "mj(ma)?",
    "Ms": "(mag(nitud[eo]?)?)?ms(mag)?",
    "mb": "(mag(nitud[eo]?)?)?mb(mag)?",
    "mbLg": "(mag(nitud[eo]?)?)?(mblg|mlg)",
    "Md": "(mag(nitud[eo]?)?)?md(mag)?",
}
SCALE_NAME = re.compile(r"m[a-z_()]{0,7}", re.IGNORECASE)

# From QuakeML's types and the codes of ISC, EMSC, SCEDC, NCEDC and KOERI. Any other type is an earthquake.
_NOT_EARTHQUAKE = re.compile(
    r"blast|explo[sd]|esplos|nuclear|quarry|burst|collapse|slide|avalanche|boom|sonic|acoustic|noise|thunder"
    r"|meteor|crash|road cut|ice ?quake|eruption|debris|not existing|not locatable|duplicate|fake|deleted"
    r"|other event|^others?$|anthropogenic|outside of network|tremor|lahar|pyroclastic|rock ?fall|calving"
    r"|frost ?quake|atmospheric|traffic|^(train|boat)|no[nt]?[- ](an )?earthquake|false"
    r"|^([ks][mhxnr]|ls|qb|ex|nt|sn|th|bc)$"
)
_ANGLE = re.compile(
    r"([NSEW])? ?([-+]?[\d.]+) ?(?:[°:] ?| )?"
    r"(?:([\d.]+) ?['′:]? ?(?:([\d.]+) ?(?:\"|′′|'')?)?)? ?([NSEW]|L[US]|B[TB])?"
)


def is_catalog_header(header: str) -> bool:
    """Whether a header is one that catalogues have."""
    patterns = (*(p for role in ROLES.values() for p in role), *SCALES.values())
    return is_time_header(header) or any(re.fullmatch(pattern, key_of(header)) for pattern in patterns)


def columns_like(table: CellTable, patterns: list[str]) -> list[int]:
    """The columns whose headers match, in the order of the patterns."""
    keys = [key_of(header) for header in table.header]
    return [i for pattern in patterns for i, key in enumerate(keys) if re.fullmatch(pattern, key)]


def columns_for(table: CellTable, role: str) -> list[int]:
    """The columns that may hold `role`, the likeliest first."""
    return [table.position(role)] if role in table.options.columns else columns_like(table, ROLES[role])


def is_earthquake(event_type: str) -> bool:
    """Whether an event of this type counts. One of a type that is not known does.

    >>> [is_earthquake(kind) for kind in ("quarry_blast", "induced or triggered event", "")]
    [False, True, True]
    """
    kind = event_type.lower().replace("_", " ").strip(" .")
    says_so = re.search(r"(?<!non.)(?<!not.)(?<!not an )earthquake", kind)
    return bool(says_so) or not _NOT_EARTHQUAKE.search(kind)


def _number(text: str) -> float | None:
    return float(text) if re.match(NUMBER, text) else None


def spelled_angle(cell: str) -> float | None:
    """Degrees from a cell with a hemisphere or minutes; None if it is no angle.

    >>> spelled_angle("23.5 S"), spelled_angle("137°15.0'E")
    (-23.5, 137.25)
    """
    match = _ANGLE.fullmatch(cell.upper().replace("O", "°"))
    if not match or (match[3] and "." in match[2]):
        return None
    degrees, minutes, seconds = (_number(match[i] or "0") for i in (2, 3, 4))
    if degrees is None or minutes is None or seconds is None or max(minutes, seconds) > 60:
        return None
    negative = match[2].startswith("-") or (match[1] or match[5]) in ("S", "W", "LS", "BB")
    return round(abs(degrees) + minutes / 60 + seconds / 3600, 6) * (-1 if negative else 1)


def spelled_depth(cell: str) -> float | None:
    """`10 km`, or a depth with a letter or star to say that it was fixed."""
    match = re.fullmatch(r"([-+\d.]+) ?(km|公里|[fg*]?)", cell.lower())
    return _number(match[1]) if match else None


def spelled_magnitude(cell: str) -> float | None:
    """A magnitude from a cell that also names its scale; None if it is no magnitude.

    >>> spelled_magnitude("ML 4.5"), spelled_magnitude("4.5[Mw]"), spelled_magnitude("no calculable")
    (4.5, 4.5, nan)
    """
    if cell.lower() in ("不明", "unknown", "no calculable"):
        return float("nan")
    match = re.fullmatch(r"(?:m[a-z]{0,3} ?=? ?)?([-+\d.]+) ?(?:[\[(]?m[a-z]{0,3}[\])]?|sr)?", cell.lower())
    return _number(match[1]) if match else None
