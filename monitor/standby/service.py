"""The primary's side: copying the store, measuring the lag, and stopping once it is replaced."""

from collections.abc import Iterator

from telluria.models.errors import InputError
from telluria.monitor.checks import Check
from telluria.monitor.config.file import Config
from telluria.monitor.config.replica import Replaced
from telluria.monitor.jobs.health.machinery import REPLICATED
from telluria.monitor.jobs.service import Live
from telluria.monitor.standby.replica import Replica
from telluria.monitor.standby.terms import own_term
from telluria.monitor.store.database import STORE_FILE

LINK = "The replica"
_LOOK_S = 5.0


def require_primary(config: Config) -> None:
    """Raise `Replaced` before anything starts. A replica out of reach must not silence the monitor."""
    if config.replica is not None:
        replica = Replica(config.replica)
        try:
            own_term(replica, config.directory)
        except Replaced:
            raise
        except InputError:
            pass


def _follow(live: Live, replica: Replica) -> None:
    directory, store = live.config.directory, live.hub.store
    term = own_term(replica, directory)
    with replica.replicating(term, directory / STORE_FILE) as process:
        while not live.stop.wait(_LOOK_S):
            if process.poll() is not None:
                raise InputError("Litestream has stopped")
            own_term(replica, directory)
            if newest_us := replica.newest_us(term):
                with store.transaction():
                    store.put(REPLICATED, newest_us)
            live.hub.link(LINK, None)


def replicate(live: Live) -> None:
    """The service. It raises `Replaced`, which stops the monitor, once a standby has taken over."""
    while live.config.replica is not None and not live.stop.is_set():
        try:
            _follow(live, Replica(live.config.replica))
        except Replaced:
            raise
        except InputError as error:
            live.hub.link(LINK, str(error))
            live.stop.wait(_LOOK_S)


def check_replica(config: Config) -> Iterator[Check]:
    """Whether the replica can be read."""
    if config.replica is not None:
        try:
            replica = Replica(config.replica)
            term = replica.last_term()
            yield Check(LINK, True, f"{replica.name} " + (f"is in term {term}" if term else "is new"))
        except InputError as error:
            yield Check(LINK, False, str(error))
