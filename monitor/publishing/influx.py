"""One InfluxDB bucket. Every call is synchronous: when it returns, the server has answered."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from typing import Any

import httpx
from influxdb_client import (
    Authorization,
    BucketRetentionRules,
    InfluxDBClient,
    Permission,
    PermissionResource,
)
from influxdb_client.client.write_api import SYNCHRONOUS
from influxdb_client.rest import ApiException
from urllib3.exceptions import HTTPError

from telluria.ingest.causes import plain_cause
from telluria.models.errors import InputError

log = logging.getLogger("telluria")

_TIMEOUT_S = 60
_SHARD_S = 364 * 86400  # with the default week, years of history leave thousands of files open


class Unavailable(InputError):
    """InfluxDB did not do what was asked. Asking again is harmless."""


class Bucket:
    """Writes points and runs queries. Any failure of the server or the network raises `Unavailable`."""

    def __init__(self, url: str, org: str, name: str, token: str) -> None:
        if not (token.isascii() and token.isprintable()):
            raise InputError("influxdb.token holds a line break or another character that no token has")
        self.url, self.name, self._org = url, name, org
        self.written = 0  # points
        self.refused = ""  # why the server last refused points for good
        self._client = InfluxDBClient(url, token, org=org, timeout=_TIMEOUT_S * 1000, retries=False)
        self._writer = self._client.write_api(write_options=SYNCHRONOUS)
        self._http = httpx.Client(
            base_url=url, headers={"Authorization": f"Token {token}"}, timeout=_TIMEOUT_S
        )

    def close(self) -> None:
        """Close the connections."""
        self._client.close()
        self._http.close()

    @contextmanager
    def _as_unavailable(self) -> Iterator[None]:
        try:
            yield
        except ApiException as error:
            raise Unavailable(f"InfluxDB answered {error.status}: {error.message or error.reason}") from None
        except httpx.HTTPStatusError as error:
            reply = error.response
            raise Unavailable(f"InfluxDB answered {reply.status_code}: {reply.text[:200]}") from None
        except (HTTPError, httpx.TransportError, OSError) as error:
            raise Unavailable(f"InfluxDB cannot be reached: {plain_cause(error)}") from None

    def ensure(self) -> None:
        """Make the bucket if there is none, to keep its points for ever."""
        self.query("SHOW DATABASES")  # the library fails obscurely on another kind of server
        with self._as_unavailable():
            buckets = self._client.buckets_api()
            if buckets.find_bucket_by_name(self.name) is None:
                rule = BucketRetentionRules("expire", every_seconds=0, shard_group_duration_seconds=_SHARD_S)
                buckets.create_bucket(bucket_name=self.name, retention_rules=rule, org=self._org)

    def reading_token(self, known: str = "") -> str:
        """A token that can only read this bucket, which must exist: `known` if it still can, or a new one."""
        if known:
            with closing(Bucket(self.url, self._org, self.name, known)) as reader, suppress(Unavailable):
                if [self.name] in reader.query("SHOW DATABASES")[0].get("values", []):
                    return known
        with self._as_unavailable():
            bucket = self._client.buckets_api().find_bucket_by_name(self.name)
            only = PermissionResource(type="buckets", id=bucket.id, org_id=bucket.org_id)
            wanted = Authorization(
                org_id=bucket.org_id,
                permissions=[Permission(action="read", resource=only)],
                description=f"Grafana reads {self.name}",
            )
            return str(self._client.authorizations_api().create_authorization(authorization=wanted).token)

    def write(self, lines: Sequence[str]) -> None:
        """Write points. One that the server refuses for good is left out, and `refused` says why."""
        if lines:
            with self._as_unavailable():
                self._write(lines)

    def _write(self, lines: Sequence[str]) -> None:
        """One bad line makes the server drop its whole batch (400), so halve the batch to find it.

        After a partial write (422) the good lines are stored, and the others never will be.
        """
        try:
            self._writer.write(self.name, record="\n".join(lines).encode(errors="replace"))
            self.written += len(lines)
        except ApiException as error:
            if error.status not in (400, 413, 422):
                raise
            if error.status != 422 and len(lines) > 1:
                self._write(lines[: len(lines) // 2])
                self._write(lines[len(lines) // 2 :])
            else:
                self.refused = str(error.message)[:300]
                log.error("InfluxDB refused points: %s", self.refused)

    def query(self, statement: str) -> list[dict[str, Any]]:
        """An InfluxQL statement's series: `columns`, `values` and perhaps `tags`. Times are in ns."""
        with self._as_unavailable():
            reply = self._http.post("/query", params={"db": self.name, "epoch": "ns"}, data={"q": statement})
            reply.raise_for_status()
        try:
            document = reply.json()
        except ValueError:
            raise Unavailable("the answer is not InfluxDB's; check influxdb.url") from None
        results = document.get("results", [])
        if errors := [part["error"] for part in (document, *results) if "error" in part]:
            raise Unavailable(f"InfluxDB refused a query: {errors[0]}")
        return [series for result in results for series in result.get("series", [])]
