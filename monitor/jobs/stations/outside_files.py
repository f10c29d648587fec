"""Reading the file or watched folder that a station's `states` key names."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from telluria.models.errors import InputError
from telluria.models.geoelectric.outside import Claims
from telluria.models.phrase import Phrase
from telluria.monitor.config.file import Config
from telluria.monitor.jobs.job import Job, Task
from telluria.monitor.jobs.stations.outside import put_states
from telluria.monitor.store.database import Store
from telluria.monitor.store.health import Problem
from telluria.monitor.store.outside import file_stamps, save_file_stamp, unread_files

if TYPE_CHECKING:
    from telluria.monitor.hub.hub import Hub

_HIDDEN, _UNFINISHED = (".", "~$"), (".part", ".partial", ".tmp", "~")


def problems(store: Store, config: Config) -> Iterator[Problem]:
    """The stations whose table is absent or cannot be read."""
    places = {code: settings.states for code, settings in config.stations.items() if settings.states}
    for code, place in places.items():
        if not place.exists():
            text = Phrase(
                "The states of {code} should be in {path}. Create it, or mend the config.",
                code=code,
                path=str(place),
            )
            yield Problem(f"states:{code}", "warning", text)
    for code, path, error in unread_files(store):
        if code in places and Path(path).exists():
            text = Phrase(
                "A table of {code} is not used. Mend or remove the file. {error}", code=code, error=error
            )
            yield Problem(f"states:{code}:{Path(path).name}", "warning", text)


def _changed_files(store: Store, config: Config, now_us: int) -> Iterator[Task]:
    for code, settings in config.stations.items():
        if (place := settings.states) is None:
            continue
        stamps, changed = file_stamps(store, code), {}
        for path in sorted(place.iterdir()) if place.is_dir() else [place]:
            if path.is_file() and not path.name.startswith(_HIDDEN) and not path.name.endswith(_UNFINISHED):
                stamp = f"{path.stat().st_size} {path.stat().st_mtime_ns}"
                if stamps.get(str(path)) != stamp:
                    changed[path] = stamp
        if changed:
            yield Task(code, now_us, changed)


def _read_file(path: Path, code: str) -> Claims | str:
    """The station's rows, or why they cannot be read. A table of one station may call it anything."""
    from telluria.ingest.files.probabilities import HEADER_NAMES, read_claims
    from telluria.ingest.files.tables import read_table

    try:
        found = read_claims(read_table(path, expected=HEADER_NAMES), code)
    except (InputError, OSError) as error:
        return str(error).removesuffix(". Mend the file, or give --skip-damaged")
    if code not in found and len(found) > 1:
        return f"{path} has rows of several stations, but none of {code}"
    return found.get(code) or next(iter(found.values()))


def _read(store: Store, config: Config, task: Task) -> dict[Path, Claims | str]:
    return {path: _read_file(path, task.key) for path in task.detail}


def _take(hub: "Hub", task: Task, found: dict[Path, Claims | str]) -> None:
    """Whatever a file says, its rows did not arrive before the monitor saw them."""
    for path, rows in found.items():
        if isinstance(rows, Claims):
            put_states(hub, task.key, rows.time_us, rows.probability, np.maximum(rows.known_us, hub.now_us))
        save_file_stamp(
            hub.store, task.key, str(path), task.detail[path], rows if isinstance(rows, str) else None
        )


JOB = Job("outside files", _changed_files, _read, _take, heavy=False)
