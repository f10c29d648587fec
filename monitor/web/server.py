"""Serving the pages until told to stop."""

import logging
import socket
import threading

import uvicorn

from telluria.alerts.text import MESSAGES
from telluria.monitor.config.file import Config
from telluria.monitor.jobs.service import Live
from telluria.monitor.reports.traces import station_traces
from telluria.monitor.store.blocks import load_windows
from telluria.monitor.store.database import Store
from telluria.monitor.store.stations import all_stations
from telluria.monitor.web.app import new_app
from telluria.monitor.web.checks import sign_in_faults
from telluria.monitor.web.geography import base_map
from telluria.monitor.web.listening import address_of, listen
from telluria.monitor.web.rendering import compile_templates
from telluria.monitor.web.towns import find_towns

_LINK = "The web server"
_RETRY_S = 10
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
        while not stop.wait(2):
            if not thread.is_alive():
                raise OSError("the web server has stopped")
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
