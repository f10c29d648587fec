"""Which monitor is the primary, and making a standby the primary."""

import json
import shutil
import tempfile
from pathlib import Path

from telluria.models.errors import InputError
from telluria.monitor.config.file import Config
from telluria.monitor.config.folder import TERM_FILE
from telluria.monitor.config.replica import Replaced, folder_terms
from telluria.monitor.standby.replica import Replica
from telluria.monitor.store.database import STORE_FILE, Store, require_no_store
from telluria.monitor.store.integrity import find_damage
from telluria.monitor.store.lock import claim

_CHECK_S = 10.0  # of the restored store, before it goes to work; the weekly check reads all of it


def _begin_term(replica: Replica, directory: Path, term: int) -> int:
    """The term is noted in the folder, and not in the store, so that no copy of the store inherits it."""
    last_position = directory / f".{STORE_FILE}-litestream"
    shutil.rmtree(last_position, ignore_errors=True)
    replica.claim(term)
    (directory / TERM_FILE).write_text(json.dumps({replica.name: term}), encoding="utf-8")
    return term


def own_term(replica: Replica, directory: Path) -> int:
    """This folder's term, which begins now if the replica is new. Raises `Replaced` if it is over."""
    term = folder_terms(directory).get(replica.name, 0)
    if replica.has_begun(term + 1):
        raise Replaced(replica.name)
    if not term:
        return _begin_term(replica, directory, 1)
    if not replica.has_begun(term):
        raise InputError(
            f"{replica.name} has lost its contents; mount it again, or delete {directory / TERM_FILE}"
        )
    return term


def promote(config: Config, keep_store: bool = False) -> int:
    """Make this folder the primary, with the replica's newest store or else its own. Returns the new term."""
    if config.replica is None:
        raise InputError("the config has no [replica] section; give the standby the primary's config")
    replica, directory = Replica(config.replica), config.directory
    with claim(directory), tempfile.TemporaryDirectory(prefix=".promote-", dir=directory) as name:
        last, restored = replica.last_term(), Path(name) / STORE_FILE
        if keep_store:
            if not (directory / STORE_FILE).exists():
                raise InputError(f"{directory} holds no store to keep")
            return _begin_term(replica, directory, last + 1)
        require_no_store(directory)
        if not any(replica.restore(term, restored) for term in range(last, 0, -1)):
            raise InputError(f"{replica.name} holds no store")
        with Store(restored.parent) as store:
            if damage := find_damage(store, _CHECK_S):
                raise InputError(
                    f"the replica is damaged ({damage}); restore a backup, and give --keep-store"
                )
            store.changed("everything", "", 0, 0)  # InfluxDB may be ahead of this store
        term = _begin_term(replica, directory, last + 1)
        restored.rename(directory / STORE_FILE)
    return term
