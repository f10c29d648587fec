"""What a job is: what is due, its computation, and its commit."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from telluria.monitor.config.file import Config
    from telluria.monitor.hub.hub import Hub
    from telluria.monitor.store.database import Store


@dataclass(frozen=True)
class Task:
    """One piece of a job's work. It may go to another process, so `detail` must pickle."""

    key: str  # such as a station's code
    at_us: int  # use only what was known by then
    detail: Any = None


@dataclass(frozen=True)
class Job:
    """Work that is found from the store, never from a tick, so that a missed run is caught up.

    `due` and `compute` only read. `commit` writes, in one transaction with the record of the run.
    """

    name: str
    due: Callable[["Store", "Config", int], Iterable[Task]]
    compute: Callable[["Store", "Config", Task], Any]
    commit: Callable[["Hub", Task, Any], None]
    heavy: bool = True  # computed in other processes, so `compute` is a module's function
    only_at_end: bool = False  # a replay runs it once, after its last step
    poll_s: float = 10.0  # how often a live monitor asks what is due
    wakes: Callable[["Store", "Config", int, int], Iterable[int]] | None = None  # more stops for a replay

    @property
    def urgent(self) -> bool:
        """Whether the job stands between an earthquake and its message, as its short interval shows."""
        return self.poll_s <= 2
