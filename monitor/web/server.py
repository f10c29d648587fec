"""Serving the pages until told to stop."""

import logging
import socket
import threading
from contextlib import suppress

import uvicorn
from fastapi import HTTPException

from telluria.alerts.text import MESSAGES
from telluria.monitor.config.file import Config
from telluria.monitor.jobs.service import Live
from telluria.monitor.reports.alert_reader import AlertReader
from telluria.monitor.reports.notifications import bulletin_map
from telluria.monitor.reports.traces import station_traces
from telluria.monitor.store.blocks import load_windows
from telluria.monitor.store.database import Store
from telluria.monitor.store.stations import all_stations
from telluria.monitor.store.studies import runs
from telluria.monitor.web.app import new_app
from telluria.monitor.web.checks import sign_in_faults
from telluria.monitor.web.geography import base_map
from telluria.monitor.web.listening import address_of, listen
from telluria.monitor.web.rendering import compile_templates
from telluria.monitor.web.studies_page import picture
from telluria.monitor.web.towns import find_towns

_LINK = "The web server"
_RETRY_S = 10
_FIRST_LOOK_S, _LOOK_EVERY_S = 3, 30  # whether the server still runs, and for new pictures
log = logging.getLogger("telluria")


def _prepare(config: Config) -> None:
    """Do at the start what the first reader would otherwise wait for."""
    compile_templates()
    for language in MESSAGES.languages():
        MESSAGES.translator(language)
        base_map(config.region.box, language)
    find_towns(config.region.box, "a")
    with Store(config.directory) as store, store.snapshot():
        for station in [one for one in all_stations(store) if one.first_block is not None][:1]:
            # Their compiled code and SciPy's spectra take over a second to load.
            length_us, end_us = station.sampling.window_us, station.newest_us or 0
            load_windows(store, station.code, length_us, end_us - 2 * length_us, end_us)
            station_traces(store, station.code, end_us - 8 * length_us, end_us, neighbours=0)[0].spectrum(0)
    for fault in sign_in_faults(config):
        log.error("%s", fault)


def draw_ahead(config: Config, tried: set[object]) -> None:
    """Draw the newest pictures, which take up to a second each, before a reader asks for them.

    `tried` remembers those of earlier calls, so that one that fails is logged once.
    """
    with Store(config.directory) as store:
        bulletin = AlertReader(store, config).bulletin()
        newest = [
            (name, run.id) for name in config.studies.run for run in runs(store, name, 1) if run.reported
        ]
    if bulletin and bulletin.identifier not in tried:
        tried.add(bulletin.identifier)
        bulletin_map(config, bulletin)
    for study in newest:
        if study not in tried:
            tried.add(study)
            with suppress(HTTPException):  # a newer run has replaced it
                picture(config.directory, *study)


def serve(config: Config, listener: socket.socket, stop: threading.Event) -> None:
    """Answer on `listener` until `stop` is set."""
    app = new_app(config)
    _prepare(config)
    server = uvicorn.Server(
        uvicorn.Config(
            app, log_config=None, access_log=False, lifespan="off", ws="none", timeout_graceful_shutdown=3
        )
    )
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    with listener:
        thread.start()
        log.info("the pages are at %s", address_of(listener))
        tried: set[object] = set()
        pause_s = _FIRST_LOOK_S
        while not stop.wait(pause_s):
            pause_s = _LOOK_EVERY_S
            if not thread.is_alive():
                raise OSError("the web server has stopped")
            try:
                draw_ahead(config, tried)
            except Exception:
                log.exception("the pages' pictures could not be drawn ahead")
        server.should_exit = True
        thread.join()


def serve_for_hub(live: Live) -> None:
    """A port that is taken is a health problem, and no reason to stop recording."""
    told = False
    while not live.stop.is_set():
        try:
            listener = listen(live.config.web)
        except OSError as error:
            if not told:
                log.error("%s; set another under [web]", error)
            told = True
            live.hub.link(_LINK, str(error))
            live.stop.wait(_RETRY_S)
        else:
            live.hub.link(_LINK, None)
            serve(live.config, listener, live.stop)
