"""`[influxdb]`: where the monitor publishes."""

from typing import Annotated

from pydantic import Field, SecretStr

from monitor.settings import Section


class InfluxSettings(Section):
    url: Annotated[str, Field(pattern=r"^https?://[^\s@?#]+$")] = "http://127.0.0.1:8086"
    org: Annotated[str, Field(min_length=1)] = "telluria"
    bucket: Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,99}$")] = "telluria"
    token: SecretStr = SecretStr("${TELLURIA_INFLUXDB_TOKEN}")
