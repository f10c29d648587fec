"""A cluster's three roles, each in a process of its own or all in one."""

from collections.abc import Callable, Sequence
from functools import partial
from threading import Event

from telluria.ingest.kafka.broker import end_offsets
from telluria.ingest.kafka.layout import CURSORS
from telluria.ingest.live.intake import Intake
from telluria.models.times import SECOND_US
from telluria.monitor.cluster.connection import broker_of, kafka_settings, persist, show_life
from telluria.monitor.cluster.intake import KafkaIntake, hub_has_news, load_cursors
from telluria.monitor.cluster.lag import watch_lag
from telluria.monitor.cluster.results_process import run_results_process
from telluria.monitor.cluster.worker import run_worker
from telluria.monitor.config.file import Config
from telluria.monitor.hub.hub import Hub
from telluria.monitor.jobs.live import run_hub
from telluria.monitor.jobs.service import Service
from telluria.monitor.supervisor import SIGNALLED, Supervisor

_CURSORS_EVERY_S = 30

SourceTasks = Callable[[Config, Intake, Event], list[Callable[[], None]]]


def run_ingest(source_tasks: SourceTasks, clock: Callable[[], int], config: Config, stop: Event) -> None:
    """Run the sources into Kafka.

    They are all stopped, and start again from their saved cursors, if Kafka refuses a message or the hub has
    news for them.
    """
    broker = broker_of(config)
    every_s = min(_CURSORS_EVERY_S, kafka_settings(config).checkpoint / SECOND_US)

    def work() -> None:
        topics, sources = broker.topics(), Supervisor()
        with broker.sender(stop) as sender, broker.consumer() as news:
            (partition,) = topics[CURSORS].partitions
            news.assign([partition])
            news.seek(partition, end_offsets(news, [partition])[partition])
            cursors = load_cursors(broker, topics)
            intake = KafkaIntake(sender, topics, cursors, clock)

            def keep_saving() -> None:
                while not sources.stop.wait(every_s):
                    intake.save()
                    show_life()

            def follow_stop_and_news() -> None:
                while not (stop.is_set() or sources.stop.is_set() or hub_has_news(news, cursors)):
                    pass
                sources.stop.set()

            for task in (*source_tasks(config, intake, sources.stop), keep_saving, follow_stop_and_news):
                sources.start(task)
            sources.wait()
            intake.save()

    while not (stop.is_set() or SIGNALLED.is_set()):
        persist(work, stop)


def run_role(
    config: Config,
    role: str,
    services: Sequence[Service],
    source_tasks: SourceTasks,
    clock: Callable[[], int],
    stop: Event,
) -> None:
    """Run `ingest`, `worker`, `hub` or `all` until a signal comes or `stop` is set."""
    parts: dict[str, Callable[[Config, Event], None]] = {
        "ingest": partial(run_ingest, source_tasks, clock),
        "worker": run_worker,
    }
    others = [run for name, run in parts.items() if role in (name, "all")]
    if role in ("hub", "all"):
        roles = [lambda live, run=run: run(config, live.stop) for run in others]
        with Hub(config, clock) as hub:
            run_hub(hub, [*services, run_results_process, watch_lag, *roles], embedded=False, stop=stop)
    else:
        supervisor = Supervisor(stop)
        supervisor.start(partial(others[0], config, supervisor.stop))
        supervisor.wait()
