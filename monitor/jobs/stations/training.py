"""The training job: a first model, monthly warm refits, and a yearly search or training from scratch.

Its calendar is each station's own data time, so a silent station is left alone and a backlog is caught up.
A station whose gain may have stepped is refitted at once, and that refit is kept only if its steps differ.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from telluria.models.geoelectric.baseline import bin_for
from telluria.models.geoelectric.grid_search import Correction, grid_search, lengths_for
from telluria.models.geoelectric.states import States
from telluria.models.geoelectric.station_model import StationModel
from telluria.models.geoelectric.takeover import judge
from telluria.models.geoelectric.training import default_clusters, refit, train
from telluria.models.phrase import Phrase
from telluria.models.times import DAY_US, YEAR_US
from telluria.monitor.config.file import Config
from telluria.monitor.jobs.job import Job, Task
from telluria.monitor.jobs.stations import steps
from telluria.monitor.jobs.stations.history import past_states, past_windows
from telluria.monitor.jobs.stations.nearby import nearby_events
from telluria.monitor.store.archive import stale_stations
from telluria.monitor.store.database import Store
from telluria.monitor.store.outside import given_stations
from telluria.monitor.store.posteriors import add_step, latest_number, load_model, reported_steps_us
from telluria.monitor.store.reliability import add_retraining, last_retraining_us, search_correction
from telluria.monitor.store.stations import Station, history_needed_us, training_candidates

if TYPE_CHECKING:
    from telluria.monitor.hub.hub import Hub

_RECENT_US, _RECENT_BINS = 120 * DAY_US, 20  # an older step no longer bears on the flag
_ANOTHER_LOOK = 15.0  # nats, charged to a station without regimes, or monthly tries would find some by luck
_SAME_STEP_US = 16 * DAY_US


@dataclass(frozen=True, eq=False)
class Trained:
    """A new model, and what is to become of it."""

    model: StationModel
    outcome: str  # as in ModelRecord
    detail: str
    from_scratch: bool
    search: tuple[dict[str, Any], Correction] | None = None  # its summary and its correction
    new_steps_us: tuple[int, ...] = ()


def due(store: Store, config: Config, now_us: int) -> Iterator[Task]:
    """The stations with enough history for a first model, a new month of data, or a suspected step."""
    settings, given = config.training, given_stations(store)
    stale, suspected = stale_stations(store), steps.suspected(store)
    for station in training_candidates(store, settings.minimum_history, settings.refit_every, suspected):
        code = station.code
        if station.model is not None:
            ready = True
        elif code in given:
            valid = past_windows(store, station, given[code].length_us).valid.sum()
            ready = 2 * valid * given[code].length_us >= settings.minimum_history
        else:
            ready = not history_needed_us(store, station, settings.minimum_history)
        if ready and code not in stale:
            yield Task(code, now_us, station)


def _configured(store: Store, config: Config, station: Station) -> tuple[int, int]:
    """The station's window and number of clusters, until a search chooses others."""
    given = given_stations(store).get(station.code)
    length_us = given.length_us if given else station.sampling.window_for(config.training.window)
    return length_us, config.training.clusters or default_clusters(length_us, config.training.method)


def _from_scratch(store: Store, config: Config, station: Station, length_us: int, clusters: int) -> Trained:
    model = train(
        past_windows(store, station, length_us), clusters, config.training.method, config.training.seed
    )
    return Trained(model, "", "Retraining", True)


def _monthly(store: Store, config: Config, task: Task, current: StationModel) -> Trained | None:
    """The search or the training from scratch that this month needs. None if a warm refit will do."""
    station, settings = task.detail, config.training
    elapsed_us = station.history_us[1] - last_retraining_us(store, station, settings.search)
    yearly = elapsed_us >= settings.retrain_every - settings.refit_every // 2
    if yearly and settings.search and (nearby := nearby_events(store, config, task.at_us, [station])):
        given = given_stations(store).get(station.code)
        search = grid_search(
            lambda length_us: past_windows(store, station, length_us),
            nearby[station.code],
            settings.method,
            lengths_us=[given.length_us] if given else lengths_for(station.sampling),
        )
        return Trained(search.chosen.model, "", "Grid search", True, (search.summary(), search.correction))
    own = current.length_us, current.clusters
    searched = settings.search and search_correction(store, station, current)
    wanted = own if searched else _configured(store, config, station)
    outdated = current.method == "default" and current.scaling.baseline is None
    if yearly or outdated or not current.persistent or (wanted, settings.method) != (own, current.method):
        return _from_scratch(store, config, station, *wanted)
    return None


def compute(store: Store, config: Config, task: Task) -> Trained | None:
    """The station's next model. None if a suspected step was none."""
    station: Station = task.detail
    if station.model is None:
        first = _from_scratch(store, config, station, *_configured(store, config, station))
        detail = f"First model: {first.model.describe()}."
        steps_us = _unreported_steps(store, first.model, station)
        return replace(first, outcome="first", detail=detail, new_steps_us=tuple(steps_us))
    current = load_model(store, station.code, station.model).model
    last, every_us = (
        load_model(store, station.code, latest_number(store, station.code)),
        config.training.refit_every,
    )
    monthly = station.history_us[1] // every_us > last.cutoff_us // every_us
    windows = past_windows(store, station, current.length_us)
    before = States.on(current, windows)
    trained = _monthly(store, config, task, current) if monthly else None
    if trained is None:
        model, states = refit(current, windows, before)
        trained = Trained(model, "", "Warm refit", False)
        if not monthly and _recent_steps(model, station) == _recent_steps(current, station):
            return None
        if model.method == "default" and (
            model.knows_seasons != current.knows_seasons or not model.persistent
        ):
            trained = _from_scratch(store, config, station, current.length_us, current.clusters)
    model, same_length = trained.model, trained.model.length_us == current.length_us
    if model.method == "default" and not current.persistent:
        model = replace(model, evidence=model.evidence - _ANOTHER_LOOK)
    if trained.from_scratch:
        states = States.on(model, windows) if same_length else past_states(store, station, model)
    verdict = judge(model, states, current, before, config.training.max_ead)
    new_us = _unreported_steps(store, model, station)
    return replace(
        trained,
        model=model.swapped() if verdict.swap else model,
        outcome="step" if new_us and verdict.outcome == "continues" else verdict.outcome,
        detail=f"{trained.detail}: {verdict.reason}.",
        new_steps_us=() if verdict.outcome == "rejected" else tuple(new_us),
    )


def _recent_steps(model: StationModel, station: Station) -> list[int]:
    since_us = station.history_us[1] - max(_RECENT_US, _RECENT_BINS * bin_for(model.length_us))
    return [step_us for step_us in model.steps_us if step_us >= since_us]


def _unreported_steps(store: Store, model: StationModel, station: Station) -> list[int]:
    """Until the seasons are known, a step that came a year before too is taken for one of them."""
    known_us = reported_steps_us(store, station.code)
    known_us += [] if model.knows_seasons else [step_us + YEAR_US for step_us in model.steps_us]
    apart_us = max(_SAME_STEP_US, 5 * bin_for(model.length_us))
    return [t for t in _recent_steps(model, station) if all(abs(t - old) > apart_us for old in known_us)]


def commit(hub: "Hub", task: Task, trained: Trained | None) -> None:
    """Keep the model, and tell the operator if the flags start again."""
    station: Station = task.detail
    store, code, now = hub.store, station.code, hub.station(station.code)
    steps.mark_examined(store, code)
    if trained is None or (now.model, now.epoch_block) != (station.model, station.epoch_block):
        return  # or it was sent back to learning meanwhile
    model = trained.model
    number = hub.adopt(code, model, *station.history_us, trained.outcome, trained.detail)
    if number is None:
        return
    if trained.from_scratch:
        add_retraining(store, station, number, model, trained.search)
    for step_us in trained.new_steps_us:
        add_step(store, code, step_us, hub.station(code).next_window_us or task.at_us)
        hub.notice(code, steps.step_notice(code, model, step_us))
    if trained.outcome == "rejected" and now.model and load_model(store, code, now.model).persistent:
        text = Phrase(
            "Model {number} does not take over from the one before. {detail}",
            number=number,
            detail=trained.detail,
        )
        hub.notice(code, text)


JOB = Job("training", due, compute, commit, poll_s=30)
