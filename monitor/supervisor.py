"""The log and the threads of a program that runs until it is stopped."""

import logging
import signal
import threading
import time
from collections.abc import Callable

_PATIENCE_S = 20  # for services to end, once told to
SIGNALLED = threading.Event()  # SIGINT or SIGTERM has come, so nothing is to be started again


def start_log() -> None:
    """Only Telluria's own log is shown, since libraries write addresses with keys in them to theirs."""
    formatter = logging.Formatter("%(asctime)s %(levelname)s %(message)s", "%Y-%m-%dT%H:%M:%SZ")
    formatter.converter = time.gmtime
    handler = logging.StreamHandler()
    handler.setFormatter(formatter)
    log = logging.getLogger("telluria")
    log.handlers, log.propagate = [handler], False
    log.setLevel(logging.INFO)
    logging.getLogger().addHandler(logging.NullHandler())


class Supervisor:
    """Runs work in threads until a signal comes or one of them fails. `wait` then raises that failure."""

    def __init__(self, stop: threading.Event | None = None) -> None:
        self.stop = stop or threading.Event()
        self._failures: list[BaseException] = []
        self._threads: list[threading.Thread] = []
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                signal.signal(number, lambda *_: threading.Thread(target=self._end).start())
        if SIGNALLED.is_set():
            self.stop.set()

    def _end(self) -> None:
        SIGNALLED.set()
        self.stop.set()

    def guarded(self, work: Callable[[], None]) -> None:
        """Do `work` in this thread. If it raises, everything stops."""
        try:
            work()
        except BaseException as error:
            if not self.stop.is_set():
                self._failures.append(error)
                self.stop.set()

    def start(self, work: Callable[[], None]) -> None:
        """Do `work` in a thread of its own."""
        self._threads.append(threading.Thread(target=self.guarded, args=(work,), daemon=True))
        self._threads[-1].start()

    def wait(self) -> None:
        """Wait until everything has been told to stop, and has done so."""
        self.stop.wait()
        deadline = time.monotonic() + _PATIENCE_S
        for thread in self._threads:
            thread.join(max(deadline - time.monotonic(), 0))
        if self._failures:
            raise self._failures[0]
