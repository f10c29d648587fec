"""The sources' part of the config that `init` writes."""

from telluria.monitor.config.regions import USGS_OFFSETS, Region

USGS_MC = 4.5

_SOURCES = """
# Waveforms. Add a [[sources]] table for each server or folder, and a [stations.CODE] table for each station.
# [[sources]]
# name = "network"
# kind = "seedlink"  # version 3 or 4
# address = "seedlink.example.org:18000"
# network = "XX"
# channels = ["LQN", "LQE"]  # for stations that name none; write "00.LQN" with a location code
# stations = ["{code}"]  # if not all of those above
# refill_url = "https://fdsn.example.org"  # a dataselect service, to fill gaps from
#
# [[sources]]
# name = "recorders"
# kind = "folder"  # any format that `telluria indexes` reads; keep each station's files under its code
# path = "incoming"
#
# "dataselect" (url, network) polls an FDSN service, and "geomagnetism" (stations = ["BOU"]) the USGS.

# Earthquakes. One that several catalogues report is counted once, by the most complete of them.
[[catalogs]]
name = "usgs"
kind = "fdsn"
url = "https://earthquake.usgs.gov"
format = "geojson"  # other agencies: "xml" or "text"
start = "2000-01-01"
scale = "Mw"  # mostly mb below magnitude 5
mc = {mc}  # complete from this magnitude, on its own scale
offset = {offset}  # added to its magnitudes, this gives the region's scale
# poll = "1min"
# delay = "30min"  # how long the agency may take to list an earthquake
# stale_after = "6h"
"""

_TAIWAN = """
# The USGS has only Taiwan's larger earthquakes. For the full catalogue, save GDMS exports in a folder.
# [[catalogs]]
# name = "gdms"
# kind = "folder"
# path = "gdms"
#
# [[catalogs]]
# name = "cwa"
# kind = "cwa"  # felt earthquakes, within minutes
# key = "${CWA_KEY}"  # free, from opendata.cwa.gov.tw
"""


def feeds_template(region: Region) -> str:
    """The commented `[[sources]]`, and the catalogues that suit a region."""
    text = _SOURCES.format(
        code=next(iter(region.stations), "ABCD"), mc=USGS_MC, offset=USGS_OFFSETS.get(region.name, 0.0)
    )
    return text + _TAIWAN if region.name == "taiwan" else text
