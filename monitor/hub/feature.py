"""The hub's own jobs, exports and problems."""

from typing import TYPE_CHECKING

from telluria.models.geoelectric.blocks import BLOCK_US
from telluria.models.times import DAY_US
from telluria.monitor.config import Config
from telluria.monitor.features import Feature, Job, Task
from telluria.monitor.hub import exports, health, reprocessing
from telluria.monitor.hub.jobs import is_due
from telluria.monitor.store.database import Store

if TYPE_CHECKING:
    from telluria.monitor.hub.hub import Hub


def _pruning_due(store: Store, config: Config, now_us: int) -> list[Task]:
    keep_us = config.monitor.keep_means
    return (
        [Task("", now_us, (now_us - keep_us) // BLOCK_US)]
        if keep_us and is_due(store, "prune", "", DAY_US, now_us)
        else []
    )


def _prune(hub: "Hub", task: Task, _: None) -> None:
    for (code,) in hub.store.rows("SELECT code FROM stations"):
        if hub.store.run("DELETE FROM means WHERE station = ? AND block < ?", code, task.detail):
            hub.store.run(
                "UPDATE stations SET archived_block = max(archived_block, ?) WHERE code = ?",
                task.detail,
                code,
            )


FEATURE = Feature(
    jobs=(reprocessing.JOB, Job("prune", _pruning_due, lambda *_: None, _prune, heavy=False, poll_s=600)),
    exports={
        "indexes": exports.export_indexes,
        "states": exports.export_states,
        "health": exports.export_health,
    },
    problems=health.hub_problems,
)
