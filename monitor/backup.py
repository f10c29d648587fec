"""A monitor as one zip file: its store, its config, and the StationXML files in its folder.

Neither direction leaves a partial result: work is done in a temporary folder, and ends with a rename.
"""

import os
import shutil
import tempfile
import zipfile
import zlib
from pathlib import Path

from telluria.models.errors import InputError
from telluria.monitor.config.file import Config, load_config
from telluria.monitor.config.folder import CONFIG_FILE, TERM_FILE
from telluria.monitor.jobs.health.soundness import store_damage
from telluria.monitor.store.database import STORE_FILE, STORE_ID, Store, require_no_store
from telluria.monitor.store.lock import claim

_MARK = b"Telluria backup"


def _is_backup(file: Path) -> bool:
    try:
        with zipfile.ZipFile(file) as archive:
            return archive.comment == _MARK and {STORE_FILE, CONFIG_FILE} <= set(archive.namelist())
    except (zipfile.BadZipFile, IsADirectoryError):
        return False


def _identity_in(file: Path) -> bytes:
    with zipfile.ZipFile(file) as archive:
        return archive.getinfo(STORE_FILE).comment


def _move(source: Path, target: Path) -> None:
    """Rename so that a power cut leaves either the whole file or none."""
    with source.open("rb") as file:
        os.fsync(file.fileno())
    target.parent.mkdir(parents=True, exist_ok=True)
    source.replace(target)


def back_up(config: Config, file: Path) -> None:
    """The monitor may be running. A sound copy replaces an earlier backup of this store, and nothing else."""
    directory = config.directory
    if file.exists() and not _is_backup(file):
        raise InputError(f"{file} exists and is not a backup; name another file")
    if not file.parent.is_dir():
        raise InputError(f"there is no folder {file.parent}")
    inventories = {station.stationxml for station in config.stations.values() if station.stationxml}
    inside = {path for path in inventories if path.resolve().is_relative_to(directory)}
    with tempfile.TemporaryDirectory(prefix=".backup-", dir=file.parent) as name:
        work = Path(name)
        with Store(directory) as store:
            identity = store.get(STORE_ID, "").encode()
            if file.exists() and _identity_in(file) != identity:
                raise InputError(f"{file} is the backup of another store, and is kept; name another file")
            store.copy_to(work / STORE_FILE)
        with Store(work) as copy:
            if damage := store_damage(copy):
                raise InputError(f"the store is damaged ({damage}), so no backup is written or replaced")
        if config.kafka is not None:
            from telluria.monitor.cluster.transfer import gather

            gather(config.model_copy(update={"directory": work}))
        packed = work / "backup.zip"
        packed.touch(0o600)  # the config may hold secrets
        with zipfile.ZipFile(
            packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False
        ) as archive:
            archive.comment = _MARK
            archive.write(work / STORE_FILE, STORE_FILE)
            archive.getinfo(STORE_FILE).comment = identity
            archive.write(directory / CONFIG_FILE, CONFIG_FILE)
            for path in sorted(inside):
                archive.write(path, path.resolve().relative_to(directory))
        _move(packed, file)


def _unpack(file: Path, work: Path) -> list[Path]:
    try:
        with zipfile.ZipFile(file) as archive:
            needed, free = (
                sum(member.file_size for member in archive.infolist()),
                shutil.disk_usage(work).free,
            )
            if needed > free:
                raise InputError(
                    f"the backup needs {needed / 1e6:,.0f} MB, and {free / 1e6:,.0f} MB are free"
                )
            return [Path(archive.extract(member, work)) for member in archive.infolist()]
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise InputError(f"{file} is damaged: {error}") from None


def restore(file: Path, directory: Path) -> list[str]:
    """`directory` must hold no store. Files that are there already stay; their names are returned."""
    if not _is_backup(file):
        raise InputError(f"{file} is not a Telluria backup, or it is cut short")
    directory.mkdir(parents=True, exist_ok=True)
    with claim(directory), tempfile.TemporaryDirectory(prefix=".restore-", dir=directory) as name:
        require_no_store(directory)
        (directory / TERM_FILE).unlink(missing_ok=True)  # the replica is ahead of this store
        work, kept = Path(name), []
        for path in _unpack(file, work):
            target = directory / path.relative_to(work)
            if target.exists():
                kept.append(str(path.relative_to(work)))
            elif path != work / STORE_FILE:
                path.chmod(0o600)
                _move(path, target)
        config = load_config(directory)
        with Store(work) as store:
            store.changed("everything", "", 0, 0)  # InfluxDB may be ahead of this store
            if config.kafka is not None:
                from telluria.monitor.cluster.transfer import seed

                seed(config, store)
        _move(work / STORE_FILE, directory / STORE_FILE)
    return kept
