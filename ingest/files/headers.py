"""What a column's header says: its name, its unit and its time zone."""

import re
import unicodedata

from telluria.ingest.files.dates import OFFSET, ZONE_HOURS, offset_us
from telluria.models.times import HOUR_US

_REMARK = r"\(.*?\)|\[.*?\]|/ ?(?:km|m|deg)\b"
_PLACE_HOURS = {"taiwan|taipei|philippine|beijing|臺灣|台灣|台北|臺北|北京": 8, "japan|日本": 9}
_LAST_TEXT = "place|locat|local|region|remark|comment|note|descr|name|area|yer|位置|地點|地点"


def _folded(header: str) -> str:
    """Lower case, without accents."""
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", header[:200]).lower())


def key_of(header: str) -> str:
    """A header without its case, accents, punctuation and what it has in brackets.

    >>> key_of("# Profondità (km)"), key_of("mag_Type")
    ('profondita', 'magtype')
    """
    return unicodedata.normalize("NFC", re.sub(r"[\W_]", "", re.sub(_REMARK, "", _folded(header))))


def words_of(header: str) -> list[str]:
    """A header's words in lower case, with those in brackets.

    >>> words_of("Depth/m"), words_of("TimeUTC")
    (['depth', 'm'], ['time', 'utc'])
    """
    return re.findall(r"[^\W_]+", _folded(re.sub("(?<=[a-z])(?=[A-Z])", " ", header)))


def zone_of(header: str) -> int | None:
    """The offset from UTC, in microseconds, that a header states.

    >>> zone_of("Time (UTC+8)") // HOUR_US, zone_of("time_utc"), zone_of("time")
    (8, 0, None)
    """
    folded = _folded(header)
    if match := re.search(rf"(?:utc|gmt|ut|\()[ _]?{OFFSET}", folded):
        return offset_us(match)
    hours = [ZONE_HOURS[word] for word in words_of(header) if word in ZONE_HOURS]
    hours += [hour for places, hour in _PLACE_HOURS.items() if re.search(places, folded)]
    return hours[0] * HOUR_US if hours else 0 if "utc" in folded else None


def is_free_text(header: str) -> bool:
    """Whether the column is prose, which may hold the delimiter unquoted."""
    return bool(re.search(_LAST_TEXT, key_of(header))) and not re.search("source|time|date", key_of(header))
