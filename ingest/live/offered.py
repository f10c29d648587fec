"""Comparing the channels that are wanted with those that a SeedLink server holds."""

from collections.abc import Collection, Iterable
from difflib import get_close_matches

Stream = tuple[str, str, str]  # network, station, and channel as the config writes it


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


def absences(wanted: Iterable[Stream], offered: Collection[Stream]) -> dict[Stream, str]:
    """For each wanted stream that is not offered, a sentence that names the near matches.

    >>> absences([("XX", "HUAL", "LQ1")], {("XX", "HUAL", "00.LQ1"), ("XX", "HUAL", "00.LQ2")})
    {('XX', 'HUAL', 'LQ1'): 'HUAL has no channel LQ1, but it has 00.LQ1'}
    """
    return {stream: _absence(stream, offered) for stream in wanted if stream not in offered}


def describe_absences(sentences: Iterable[str]) -> str | None:
    """The first few of the sentences of `absences` as one fault, or None."""
    distinct = list(dict.fromkeys(sentences))
    more = f"; and {len(distinct) - 6} more" if len(distinct) > 6 else ""
    return f"on the server, {'; '.join(distinct[:6])}{more}" if distinct else None
