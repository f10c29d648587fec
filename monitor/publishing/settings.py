"""`[influxdb]`: where the monitor publishes."""

from typing import Annotated

from pydantic import AfterValidator, Field, SecretStr

from telluria.models.errors import InputError
from telluria.monitor.feeds.settings import Url
from telluria.monitor.settings import Section


def _bare(url: str) -> str:
    if set(url) & set("@?#"):
        raise InputError("give the address alone; the secret goes in `token`")
    return url.rstrip("/")


class InfluxSettings(Section):
    url: Annotated[Url, AfterValidator(_bare)] = "http://127.0.0.1:8086"
    org: Annotated[str, Field(min_length=1)] = "telluria"
    bucket: Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,99}$")] = "telluria"
    token: SecretStr = SecretStr("${TELLURIA_INFLUXDB_TOKEN}")
