"""`[influxdb]`: where the monitor publishes."""

from typing import Annotated

from pydantic import AfterValidator, Field, SecretStr

from telluria.models.errors import InputError
from telluria.monitor.config.section import Section
from telluria.monitor.config.sources import Url


def _bare(url: str) -> str:
    if set(url) & set("@?#"):
        raise InputError("give the address alone; the secret goes in `token`")
    return url.rstrip("/")


class InfluxSettings(Section):
    """The server and bucket to publish to."""

    url: Annotated[Url, AfterValidator(_bare)] = "http://127.0.0.1:8086"
    org: Annotated[str, Field(min_length=1)] = "telluria"
    bucket: Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,99}$")] = "telluria"
    token: SecretStr = SecretStr("${TELLURIA_INFLUXDB_TOKEN}")


TEMPLATE = """\
# With this section the monitor publishes to InfluxDB 2, for Grafana.
# [influxdb]
# url = "http://127.0.0.1:8086"
# org = "telluria"
# bucket = "telluria"            # one for each monitor; it is made if there is none
# token = "${TELLURIA_INFLUXDB_TOKEN}"
"""
