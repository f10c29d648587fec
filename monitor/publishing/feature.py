"""Publishing's service, check and part of the config."""

from collections.abc import Iterator

from telluria.models.errors import InputError
from telluria.monitor.config import Config
from telluria.monitor.features import Check, Feature, Live
from telluria.monitor.store.database import Store

LINK = "InfluxDB"

_TEMPLATE = """\
# With this section the monitor publishes to InfluxDB 2, for Grafana.
# [influxdb]
# url = "http://127.0.0.1:8086"
# org = "telluria"
# bucket = "telluria"            # one for each monitor; it is made if there is none
# token = "${TELLURIA_INFLUXDB_TOKEN}"
"""


def _publish(live: Live) -> None:
    if live.config.influxdb is not None:
        from telluria.monitor.publishing.service import publish

        publish(live)


def _checks(config: Config) -> Iterator[Check]:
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


FEATURE = Feature(services=(_publish,), checks=_checks, config_template=lambda region: _TEMPLATE)
