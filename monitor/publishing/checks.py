"""Trying InfluxDB, for `telluria check`."""

from collections.abc import Iterator

from telluria.models.errors import InputError
from telluria.monitor.checks import Check
from telluria.monitor.config.file import Config
from telluria.monitor.store.database import Store

LINK = "InfluxDB"


def check_influxdb(config: Config) -> Iterator[Check]:
    """Whether the bucket can be written and read, and is this monitor's own."""
    if config.influxdb is None:
        return
    from telluria.monitor.publishing.publisher import last_build, open_bucket

    try:
        with open_bucket(config) as bucket, Store(config.directory) as store:
            bucket.ensure()
            bucket.write(["# a comment, which needs the right to write and stores nothing"])
            last_build(bucket, store)
        yield Check(LINK, True, f"the bucket {bucket.name} can be written and read")
    except InputError as error:
        yield Check(LINK, False, f"{config.influxdb.url}: {error}")
