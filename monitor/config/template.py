"""The commented config that `init` writes."""

from telluria.monitor.config import (
    alerts,
    forecast,
    influxdb,
    kafka,
    replica,
    sources_template,
    studies,
    training,
    web,
)
from telluria.monitor.config.regions import PRESETS, Region

_HEAD = """\
# Telluria's config. A setting behind a # shows its default, or an example.
# Times are ISO 8601, in UTC unless they say otherwise. Durations are like "90s", "30min", "6h", "14d", "1y".
# Keep secrets out of this file: write "${{NAME}}", and set NAME in the environment.

[region]
{where}
mc = {region.mc}  # the catalogue is complete from this magnitude
scale = "{region.scale}"  # the magnitude scale of every product

[monitor]
# grace = "60s"  # packets may come this much out of order; later ones are merged in afterwards
# persistence = "14d"  # a state must hold this long to raise a flag
# silent_after = "1h"  # a station with no newer sample is reported as silent
# keep_means = "5y"  # how long unfiltered means are kept for reprocessing; for ever if not set

# Each station has a table like this one. Every line is optional.{known}
# [stations.{code}]
# latitude = {latitude:g}
# longitude = {longitude:g}
# channels = ["LQN", "LQE"]  # channel 1 and channel 2
# gains = [1.0, 1.0]  # multiply the samples, for example to give mV/km
# azimuths = [0.0, 90.0]  # degrees east of north; the channels are then rotated to north and east
# stationxml = "stations.xml"  # or take gains, azimuths and their epochs from StationXML
# full_scale = 8388607  # samples this large are clipped
# maintenance = [["2026-03-01T08:00", "2026-03-01T14:00"]]  # counts as missing
#
# [[stations.{code}.epochs]]  # a new electrode, gain or site: the station learns again from here
# start = "2026-03-01T14:00"
# gains = [1.1, 1.0]
"""


def config_template(region: Region, with_box: bool) -> str:
    """A config for a region, with the usual settings as comments."""
    box = region.box
    where = [f'preset = "{region.name}"'] if region.name in PRESETS else ['name = "My region"']
    if with_box:
        where.append(f"box = [{box.south}, {box.north}, {box.west}, {box.east}]  # south, north, west, east")
    centre = ((box.south + box.north) / 2, (box.west + box.east) / 2)
    code, (latitude, longitude) = next(iter(region.stations.items()), ("ABCD", centre))
    known = (
        f"\n# The preset knows the positions of:\n#   {' '.join(region.stations)}" if region.stations else ""
    )
    head = _HEAD.format(
        where="\n".join(where), region=region, known=known, code=code, latitude=latitude, longitude=longitude
    )
    parts = [
        sources_template.feeds_template(region),
        training.TEMPLATE,
        forecast.TEMPLATE,
        studies.TEMPLATE,
        alerts.alerts_template(region),
        influxdb.TEMPLATE,
        kafka.TEMPLATE,
        replica.TEMPLATE,
        web.TEMPLATE,
    ]
    return "\n\n".join(part.strip() for part in [head, *parts]) + "\n"
