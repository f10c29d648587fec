"""The jobs that keep the archive in order: computing stale blocks again, and pruning old means."""

from telluria.models.geoelectric.sampling import BLOCK_US
from telluria.models.times import DAY_US
from telluria.monitor.config.file import Config
from telluria.monitor.hub import reprocessing
from telluria.monitor.jobs.job import Job, Task
from telluria.monitor.store.archive import prune_means, stale_spans
from telluria.monitor.store.database import Store
from telluria.monitor.store.job_runs import is_due


def _pruning_due(store: Store, config: Config, now_us: int) -> list[Task]:
    keep_us = config.monitor.keep_means
    return (
        [Task("", now_us, (now_us - keep_us) // BLOCK_US)]
        if keep_us and is_due(store, "prune", "", DAY_US, now_us)
        else []
    )


def _stale(store: Store, config: Config, now_us: int) -> list[Task]:
    return [Task(span.station, now_us, span) for span in stale_spans(store)]


REPROCESS = Job(
    "reprocess",
    _stale,
    lambda store, config, task: reprocessing.recomputed(store, config, task.detail),
    lambda hub, task, blocks: reprocessing.replace_blocks(hub, task.detail, blocks),
    heavy=False,
)
PRUNE = Job(
    "prune",
    _pruning_due,
    lambda *_: None,
    lambda hub, task, _: prune_means(hub.store, task.detail),
    heavy=False,
    poll_s=600,
)
JOBS = (REPROCESS, PRUNE)
