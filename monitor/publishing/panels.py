"""Grafana's panels, variables and dashboards as JSON, over InfluxQL."""

from collections.abc import Mapping, Sequence
from typing import Any

Json = dict[str, Any]
Steps = Sequence[tuple[float | None, str]]  # each colour, and the value from which it applies

SOURCE = {"type": "influxdb", "uid": "telluria"}
_COLUMNS = 24
_LONGEST_WINDOW_MS = 7 * 3_600_000  # a line or a state is not drawn across a longer silence
_TOOLTIP = {"mode": "single", "sort": "none"}
_LEGEND = {"displayMode": "list", "placement": "bottom", "showLegend": True, "calcs": []}


def _target(query: str, reference: str, **more: str) -> Json:
    return {
        "refId": reference,
        "datasource": SOURCE,
        "rawQuery": True,
        "query": query,
        "resultFormat": "table",
        **more,
    }


def _panel(
    kind: str, title: str, size: tuple[int, int], targets: list[Json], options: Json, field: Json, about: str
) -> Json:
    return {
        "type": kind,
        "title": title,
        "description": about,
        "datasource": SOURCE,
        "gridPos": {"w": size[0], "h": size[1]},
        "targets": targets,
        "options": options,
        "fieldConfig": {"defaults": field, "overrides": []},
    }


def thresholds(steps: Steps) -> Json:
    """Colour a field by its value."""
    listed = [{"value": value, "color": colour} for value, colour in steps]
    return {"color": {"mode": "thresholds"}, "thresholds": {"mode": "absolute", "steps": listed}}


def value_names(values: Mapping[str, tuple[str, str]]) -> Json:
    """Show each value as a text, in a colour."""
    options = {value: {"text": text, "color": colour} for value, (text, colour) in values.items()}
    return {"mappings": [{"type": "value", "options": options}]}


def stat(title: str, query: str, column: str, width: int = 4, **field: Any) -> Json:
    """One large value. Sizes are in Grafana's grid of 24 columns, and `field` styles the value."""
    options = {
        "reduceOptions": {"calcs": ["lastNotNull"], "fields": f"/^{column}$/"},
        **{"graphMode": "none", "colorMode": "value", "justifyMode": "auto", "textMode": "value"},
        **{"orientation": "auto", "wideLayout": True},
        **{"showPercentChange": False, "percentChangeColorMode": "standard"},
    }
    field = thresholds([(None, "text")]) | field
    return _panel("stat", title, (width, 3), [_target(query, "A")], options, field, "")


def table(
    title: str, query: str, size: tuple[int, int], empty: str, about: str = "", percent: str | None = None
) -> Json:
    """A table of a width and a height. `empty` stands where there is no row; column `percent` is a share."""
    custom = {"align": "auto", "cellOptions": {"type": "auto"}, "inspect": True}
    options = {"frameIndex": 0, "showHeader": True}
    panel = _panel(
        "table", title, size, [_target(query, "A")], options, {"noValue": empty, "custom": custom}, about
    )
    if percent:
        unit = {"id": "unit", "value": "percentunit"}
        panel["fieldConfig"]["overrides"] = [
            {"matcher": {"id": "byName", "options": percent}, "properties": [unit]}
        ]
    return panel


def chart(
    title: str,
    query: str,
    alias: str = "$col",
    width: int = 12,
    log: bool = False,
    about: str = "",
    **field: Any,
) -> Json:
    """Lines over time. `alias` names each series."""
    scale = {"type": "log", "log": 10} if log else {"type": "linear"}
    custom = {"spanNulls": _LONGEST_WINDOW_MS, "scaleDistribution": scale}
    targets = [_target(query, "A", resultFormat="time_series", alias=alias)]
    options = {"legend": _LEGEND, "tooltip": _TOOLTIP}
    return _panel("timeseries", title, (width, 8), targets, options, {"custom": custom, **field}, about)


def timeline(title: str, query: str, height: int, about: str, **field: Any) -> Json:
    """Each station's state over time."""
    options = {
        "showValue": "never",
        "rowHeight": 0.9,
        "mergeValues": True,
        "legend": _LEGEND,
        "tooltip": _TOOLTIP,
        "perPage": 25,
    }
    targets = [_target(query, "A", resultFormat="time_series", alias="$tag_station")]
    field = {"color": {"mode": "fixed"}, "custom": {"spanNulls": _LONGEST_WINDOW_MS}, **field}
    return _panel("state-timeline", title, (_COLUMNS, height), targets, options, field, about)


def markers(name: str, query: str, symbol: str, colour: Json, size: Json) -> tuple[str, Json]:
    """A map's layer, with the query that feeds it."""
    style = {
        "symbol": {"mode": "fixed", "fixed": f"img/icons/marker/{symbol}.svg"},
        "color": colour,
        "size": size,
        "opacity": 0.8,
    }
    return query, {
        "type": "markers",
        "name": name,
        "location": {"mode": "coords", "latitude": "latitude", "longitude": "longitude"},
        "config": {"style": style, "showLegend": "field" in colour},
        "tooltip": True,
    }


def geomap(title: str, layers: Sequence[tuple[str, Json]], width: int, about: str, **field: Any) -> Json:
    """A map of layers from `markers`."""
    references = "ABCDEF"[: len(layers)]
    options = {
        "view": {"id": "fit", "allLayers": True, "padding": 5},
        "controls": {"showZoom": True, "showAttribution": True},
        "basemap": {"type": "default", "name": "Base map"},
        "layers": [
            layer | {"filterData": {"id": "byRefId", "options": reference}}
            for reference, (_, layer) in zip(references, layers, strict=True)
        ],
        "tooltip": {"mode": "details"},
    }
    targets = [_target(query, reference) for reference, (query, _) in zip(references, layers, strict=True)]
    return _panel("geomap", title, (width, 16), targets, options, field, about)


def query_variable(name: str, query: str, label: str = "") -> Json:
    """A variable from a query, asked again at each refresh. One with no label is hidden."""
    shown = {"label": label} if label else {"hide": 2, "skipUrlSync": True}
    return {"type": "query", "name": name, "datasource": SOURCE, "query": query, "refresh": 2, **shown}


def choice_variable(name: str, label: str, values: Sequence[str], chosen: str) -> Json:
    """A variable with fixed values."""
    options = [{"text": value, "value": value, "selected": value == chosen} for value in values]
    return {
        **{"type": "custom", "name": name, "label": label, "query": ",".join(values), "options": options},
        **{"current": options[values.index(chosen)], "allowCustomValue": False},
    }


def annotation(name: str, query: str, colour: str, enable: bool) -> Json:
    """The query gives the columns `text` and `tags`."""
    target = _target(query, "Anno") | {"fromAnnotations": True, "textColumn": "text", "tagsColumn": "tags"}
    del target["resultFormat"]
    return {
        "name": name,
        "datasource": SOURCE,
        "enable": enable,
        "iconColor": colour,
        "placement": "inControlsMenu",
        "target": target,
    }


def _placed(panels: Sequence[Json]) -> list[Json]:
    """Left to right, in rows."""
    placed, x, y, bottom = [], 0, 0, 0
    for number, panel in enumerate(panels, 1):
        size = panel["gridPos"]
        if x + size["w"] > _COLUMNS:
            x, y = 0, bottom
        placed.append(panel | {"id": number, "gridPos": size | {"x": x, "y": y}})
        x, bottom = x + size["w"], max(bottom, y + size["h"])
    return placed


def dashboard(
    name: str,
    title: str,
    span: str,
    variables: Sequence[Json],
    annotations: Sequence[Json],
    panels: Sequence[Json],
) -> Json:
    """A dashboard that opens on the last `span`, and links to the others."""
    siblings = {
        **{"type": "dashboards", "title": "Telluria", "tags": ["telluria"], "placement": "inControlsMenu"},
        **{"icon": "external link", "tooltip": ""},
        **dict.fromkeys(("asDropdown", "targetBlank", "includeVars", "keepTime"), False),
    }
    return {
        "uid": f"telluria-{name}",
        "title": title,
        "tags": ["telluria"],
        "schemaVersion": 42,
        "timezone": "utc",
        "time": {"from": f"now-{span}", "to": "now"},
        "refresh": "1m",
        "graphTooltip": 1,
        "links": [siblings],
        "templating": {"list": list(variables)},
        "annotations": {"list": list(annotations)},
        "panels": _placed(panels),
    }
