"""Station and channel from a miniSEED record's source identifier."""


def station_and_channel(source_id: str) -> tuple[str, str]:
    """
    >>> station_and_channel("FDSN:XX_HUZS__B_Q_1"), station_and_channel("FDSN:BP_BP02_AU_E_X_")
    (('HUZS', 'BQ1'), ('BP02', 'AU.EX'))
    """
    codes = source_id.removeprefix("FDSN:").split("_")
    if len(codes) < 4:
        return "", source_id
    _, station, location, *channel = codes
    return station, f"{location}.{''.join(channel)}" if location.strip("-") else "".join(channel)
