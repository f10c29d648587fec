"""Grafana's dashboard and panel schemas, as Grafana Labs' SDK carries them: in its generated types."""

import enum
import importlib
import re
import sys
import typing
import warnings

with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
    from grafana_foundation_sdk.models import dashboard


def faults(value, kind, place):
    """Where `value` departs from the type `kind`: unknown and missing keys, wrong types and wrong choices."""
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin is typing.Union:
        return min(
            (
                faults(value, choice, place)
                for choice in arguments
                if (choice is type(None)) == (value is None) or value is None
            ),
            key=len,
        )
    if origin is typing.Literal or isinstance(kind, enum.EnumMeta):
        return (
            []
            if value in (arguments or [item.value for item in kind])
            else [f"{place}: {value!r} is no choice"]
        )
    if origin is list and isinstance(value, list):
        return [
            fault for i, item in enumerate(value) for fault in faults(item, arguments[0], f"{place}[{i}]")
        ]
    if origin is dict and isinstance(value, dict):
        return [
            fault for key, item in value.items() for fault in faults(item, arguments[1], f"{place}.{key}")
        ]
    if kind is object or kind.__name__ == "Dataquery":  # each data source has its own form of query
        return []
    if hasattr(kind, "from_json") and isinstance(value, dict):
        return _object_faults(value, kind, place)
    fits = type(value) is kind or (kind is float and type(value) is int)
    return [] if fits else [f"{place}: {value!r} is no {kind.__name__}"]


def _object_faults(value, kind, place):
    hints = typing.get_type_hints(kind, vars(sys.modules[kind.__module__]))
    keys = {
        re.sub(r"_(.)", lambda m: m[1].upper(), name.removesuffix("_val")): hint
        for name, hint in hints.items()
    }
    required = {key for key, hint in keys.items() if type(None) not in typing.get_args(hint)}
    found = [f"{place}.{key} is missing" for key in sorted(required - value.keys())]
    for key, item in value.items():
        found += faults(item, keys[key], f"{place}.{key}") if key in keys else [f"{place}.{key} is unknown"]
    return found


def dashboard_faults(board):
    found = faults(board, dashboard.Dashboard, board["uid"])
    for panel in board["panels"]:
        plugin = importlib.import_module(f"grafana_foundation_sdk.models.{panel['type'].replace('-', '')}")
        found += faults(panel["options"], plugin.Options, f"{panel['title']}.options")
        if custom := panel["fieldConfig"]["defaults"].get("custom"):
            found += faults(custom, plugin.FieldConfig, f"{panel['title']}.custom")
    return found
