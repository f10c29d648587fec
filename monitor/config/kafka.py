"""`[kafka]`: its presence makes the monitor a cluster."""

from typing import Annotated, Literal, Self

from pydantic import Field, SecretStr, model_validator

from telluria.models.errors import InputError
from telluria.models.times import HOUR_US, SECOND_US
from telluria.monitor.config.section import Interval, LocalPath, Section, default


class KafkaSettings(Section):
    """How to reach the brokers, and how the topics are laid out."""

    servers: Annotated[tuple[str, ...], Field(min_length=1)] = ("127.0.0.1:9092",)
    prefix: Annotated[str, Field(pattern=r"^[A-Za-z0-9_.-]{1,200}$")] = "telluria"
    partitions: Annotated[int, Field(ge=1, le=1000)] = 12
    replicas: Annotated[int, Field(ge=1, le=100)] | None = None
    retention: Interval = default("14d")
    checkpoint: Interval = default("5min")
    session: Interval = default("45s")
    tls: bool = False
    ca_file: LocalPath | None = None
    certificate: LocalPath | None = None
    key_file: LocalPath | None = None
    key_password: SecretStr | None = None
    sasl: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"] | None = None
    username: str | None = None
    password: SecretStr | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for server in self.servers:
            host, _, port = server.rpartition(":")
            if not (host and "/" not in host and port.isdecimal() and 0 < int(port) < 65536):
                raise InputError("write each of the servers as HOST:PORT")
        if len({self.sasl is None, self.username is None, self.password is None}) > 1:
            raise InputError("sasl, username and password go together")
        if not self.tls and (self.ca_file or self.certificate or self.key_file):
            raise InputError("certificates need tls = true")
        if self.sasl == "PLAIN" and not self.tls:
            raise InputError("PLAIN without tls = true would send the password unencrypted")
        if not SECOND_US <= self.session <= HOUR_US // 2:
            raise InputError("session must be from 1s to 30min")
        if self.retention < 2 * self.checkpoint:
            raise InputError("retention must be at least twice checkpoint, or a restart would lose packets")
        return self


TEMPLATE = """\
# With this section the monitor is a cluster, and `run --role` runs one of its parts.
# [kafka]
# servers = ["127.0.0.1:9092"]
# prefix = "telluria"            # of the topics' names; one for each monitor
# partitions = 12                # the most workers that can share the stations; fixed once the topics exist
# retention = "14d"              # after a longer stop of the hub or a worker, the sources are asked again
# tls = true
# sasl = "SCRAM-SHA-512"
# username = "telluria"
# password = "${TELLURIA_KAFKA_PASSWORD}"
"""
