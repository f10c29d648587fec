"""Which of a station's two channels comes first."""

import re
from collections.abc import Iterable


def north_first(names: Iterable[str]) -> tuple[str, ...]:
    """The names with north (N, X or H) before east, and otherwise in alphabetical order.

    >>> north_first(["LQE", "LQN"]), north_first(["ey_mV", "ex_mV"]), north_first(["BOUE", "BOUH"])
    (('LQN', 'LQE'), ('ex_mV', 'ey_mV'), ('BOUH', 'BOUE'))
    """
    pair = tuple(sorted(names))
    if len(pair) != 2:
        return pair
    first, second = (name.lower() for name in pair)
    as_north = re.sub("east", "north", first).replace("ew", "ns").replace("e", "n")
    magnetic = first[:-1] == second[:-1] and first[-1:] + second[-1:] in ("eh", "dh")
    return pair[::-1] if magnetic or as_north == second.replace("e", "n") else pair


def channel_pair(names: Iterable[str]) -> list[str]:
    """Channel 1 and channel 2 of a station that has two. One that is not known yet is empty.

    >>> channel_pair(["LQE", "LQN"]), channel_pair(["BQ2"])
    (['LQN', 'LQE'], ['', 'BQ2'])
    """
    pair = list(north_first(names))
    if len(pair) == 1:
        return ["", *pair] if pair[0].upper().endswith(("E", "2", "Y")) else [*pair, ""]
    return pair
