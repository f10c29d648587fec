"""Comparing the channels that are wanted with those that a SeedLink server holds."""

from collections.abc import Collection, Iterable
from difflib import get_close_matches

Stream = tuple[str, str, str]  # network, station, and channel as the config writes it

_MOST_NAMED = 10  # the search for near matches reads the whole list


def _absence(wanted: Stream, offered: Collection[Stream]) -> str:
    network, station, channel = wanted
    if own := sorted(name for *codes, name in offered if codes == [network, station]):
        code = channel.rpartition(".")[2]
        near = [name for name in own if name.endswith(code)] or get_close_matches(channel, own, 6, 0)
        return f"{station} has no channel {channel}, but it has {', '.join(near)}"
    if networks := sorted({other for other, code, _ in offered if code == station}):
        return f"{station} is not in network {network}, but in {', '.join(networks)}"
    near = get_close_matches(station.upper(), {code for other, code, _ in offered if other == network})
    return f"there is no station {station} in network {network}" + (
        f", but there is {', '.join(near)}" if near else ""
    )


def describe_absences(wanted: Iterable[Stream], offered: Collection[Stream]) -> str | None:
    """A fault that names the first few streams that are not offered, and their near matches; or None.

    >>> describe_absences([("XX", "HUAL", "LQ1")], {("XX", "HUAL", "00.LQ1"), ("XX", "HUAL", "00.LQ2")})
    'on the server, HUAL has no channel LQ1, but it has 00.LQ1'
    """
    absent = [stream for stream in wanted if stream not in offered]
    sentences = dict.fromkeys(_absence(stream, offered) for stream in absent[:_MOST_NAMED])
    more = f"; and {len(absent) - _MOST_NAMED:,} more channels are absent" if absent[_MOST_NAMED:] else ""
    return f"on the server, {'; '.join(sentences)}{more}" if absent else None
