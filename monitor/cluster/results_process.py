"""The hub's reader of results, in a process of its own.

At the end of a window, the results of all stations come within seconds. In a thread they would share Python's
lock with forecasts, maps and pages, and would wait whenever one of those is computed.
"""

import multiprocessing
import os
import signal
import threading
import traceback
from contextlib import suppress
from ctypes import c_int64
from multiprocessing.connection import Connection

from telluria.monitor.clock import uptime_us
from telluria.monitor.cluster.results import consume_results
from telluria.monitor.config.file import Config
from telluria.monitor.hub.hub import Hub
from telluria.monitor.jobs.service import Live
from telluria.monitor.supervisor import start_log

_LOOK_S = 0.2


def _consume(config: Config, clock_offset_us: c_int64, parent: Connection) -> None:
    """Runs until it fails, and then sends its error to the parent. It may be ended at any moment."""

    def end_with_parent() -> None:
        with suppress(EOFError, OSError):
            parent.recv()
        os._exit(0)

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()
    start_log()
    try:
        with Hub(config, lambda: uptime_us() + clock_offset_us.value, assisting=True) as hub:
            consume_results(hub, threading.Event())
    except Exception as error:
        error.add_note("".join(traceback.format_tb(error.__traceback__)))
        parent.send(error)


def run_results_process(live: Live) -> None:
    """Store results until the monitor stops. An error in the process is raised here."""
    context = multiprocessing.get_context("spawn")
    clock_offset_us = context.RawValue(c_int64, live.hub.now_us - uptime_us())  # so both have one clock
    child, parent = context.Pipe()
    process = context.Process(target=_consume, args=(live.config, clock_offset_us, parent))
    process.start()
    parent.close()
    try:
        while not live.stop.wait(_LOOK_S):
            clock_offset_us.value = live.hub.now_us - uptime_us()
            if child.poll():
                raise child.recv()
    except EOFError:
        raise ChildProcessError("the process that stores Kafka's results was killed") from None
    finally:
        process.kill()
        process.join()
        child.close()
