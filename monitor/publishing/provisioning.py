"""The files that give Grafana its data source and the dashboards. JSON is also YAML."""

import json
from pathlib import Path

from telluria.monitor.publishing.dashboards import dashboards
from telluria.monitor.publishing.influx import Bucket
from telluria.monitor.publishing.panels import SOURCE, Json


def _data_source(url: str, bucket: str, token: str) -> Json:
    source = {
        **{"name": "Telluria", **SOURCE, "access": "proxy", "url": url, "database": bucket},
        "jsonData": {"dbName": bucket, "httpHeaderName1": "Authorization", "timeInterval": "1m"},
        "secureJsonData": {"httpHeaderValue1": f"Token {token}"},
    }
    return {"apiVersion": 1, "datasources": [source]}


def _token_in(path: Path) -> str:
    """The token that was written last time, which a running Grafana still uses."""
    try:
        [source] = json.loads(path.read_bytes())["datasources"]
        return str(source["secureJsonData"]["httpHeaderValue1"]).removeprefix("Token ")
    except (OSError, ValueError, KeyError):
        return ""


def provision(folder: Path, bucket: Bucket | None = None) -> list[Path]:
    """Write Grafana's provisioning folder.

    With `bucket`, the data source holds a token that can only read it, and only the file's owner and group
    may read that. Otherwise Grafana takes the address and the token from its environment.
    """
    source_path, boards = folder / "datasources/telluria.yaml", folder.resolve() / "dashboards/telluria"
    if bucket:
        bucket.ensure()
        source = _data_source(bucket.url, bucket.name, bucket.reading_token(_token_in(source_path)))
    else:
        source = _data_source(*(f"$TELLURIA_INFLUXDB_{name}" for name in ("URL", "BUCKET", "TOKEN")))
    provider = {"name": "Telluria", "folder": "Telluria", "type": "file", "options": {"path": str(boards)}}
    documents = {
        source_path: source,
        folder / "dashboards/telluria.yaml": {"apiVersion": 1, "providers": [provider]},
        **{boards / f"{board['uid']}.json": board for board in dashboards()},
    }
    for path, document in documents.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        if bucket and path == source_path:
            path.touch(0o640)
            path.chmod(0o640)
        path.write_text(json.dumps(document, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")
    return list(documents)
