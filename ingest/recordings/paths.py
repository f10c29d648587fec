"""What a file's path says of its station and channel."""

import re
from collections.abc import Collection
from pathlib import PurePath

# The folders in which the CGRG laboratory keeps its stations' records: em3 is KUOL.
_GEMS_FOLDERS = (
    "KUOL HUAL TOCH ENAN SIHU HERM CHCH DAHU KAOH PULI SHRL SHCH FENL YULI RUEY LIOQ LISH DABA WANL FENG"
)
_CODE_OF_FOLDER = {f"em{number}": code for number, code in enumerate(_GEMS_FOLDERS.split(), 3)}
_ENDINGS = re.compile(r"(\.(gz|bz2|xz|csv|tsv|txt|dat|asc|min|sec|neu|xlsx?))+$", re.IGNORECASE)
_CHANNEL = re.compile(
    r"(?i:(?<![a-z0-9])(e[xyne1-4]|ch\d|ns|ew|north|east|[a-z]q[ne\d])(?![a-z0-9]))|(E[xy])$"
)
_GENERIC = re.compile(
    r"\d.*|(day|part|file|chunk|copy|hour|week|month|data|raw|waves?|waveforms?|record(ing)?s?|export|log|samples?"
    r"|first|second|half|stdin|[ymd](?=\d\d))\d*",
    re.IGNORECASE,
)


def known_station(name: str, known: Collection[str]) -> str:
    """The known code, or GEMS folder, that is nearest the end of a path; otherwise nothing.

    >>> known_station("gems/em10/REC/Y2012/a.dat", ()), known_station("huzs/2020.grf", {"HUZS"})
    ('DAHU', 'HUZS')
    """
    codes = {code.lower(): code for code in known} | _CODE_OF_FOLDER
    for part in reversed(PurePath(name).parts):
        for word in (part.lower(), *re.findall(r"[^\W_]+", part.lower())):
            if word in codes:
                return codes[word]
        if re.fullmatch(r"em\d+[A-Z]*", part):
            return part
    return ""


def channel_in(name: str) -> str:
    """The electric channel that a file's name states, if any.

    >>> channel_in("2017/ESKEx.txt"), channel_in("HUZS_ch2_2020.csv"), channel_in("next.csv")
    ('Ex', 'ch2', '')
    """
    match = _CHANNEL.search(_ENDINGS.sub("", PurePath(name).name))
    return match[0] if match else ""


def name_words(name: str) -> list[str]:
    """The words of a file's name, without its channel, its dates and words such as `day2`."""
    words = re.findall(r"[^\W_]+", _CHANNEL.sub("", _ENDINGS.sub("", PurePath(name).name)))
    return [word for word in words if not _GENERIC.fullmatch(word)]


def table_station(name: str, known: Collection[str]) -> str:
    """A table's station: a known one in its file's name, a code that begins it, a known folder, or the name.

    >>> [table_station(name, ()) for name in ("ST61_1Hz.csv.gz", "ESKEx.txt", "site_a_2020.csv", "day2.csv")]
    ['ST61', 'ESK', 'site_a', '']
    """
    file = PurePath(name).name
    if site := re.match(r"([^\W_]{4}).*\.neu\b", file):  # GNSS positions begin with a code of four characters
        return known_station(site[1], known) or site[1]
    words = name_words(name)
    code = words[0] if words and re.fullmatch(r"[A-Z][A-Z\d]{1,7}", words[0]) else ""
    return known_station(file, known) or code or known_station(name, known) or "_".join(words)[:32]
