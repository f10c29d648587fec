"""The log and the threads of a program that runs until it is stopped."""

import logging
import signal
import threading
import time
from collections.abc import Callable

_PATIENCE_S = 20  # for services to end, once told to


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
                signal.signal(number, lambda *_: threading.Thread(target=self.stop.set).start())

    def guarded(self, work: Callable[[], None]) -> None:
        try:
            work()
        except BaseException as error:
            if not self.stop.is_set():
                self._failures.append(error)
                self.stop.set()

    def start(self, work: Callable[[], None]) -> None:
        self._threads.append(threading.Thread(target=self.guarded, args=(work,), daemon=True))
        self._threads[-1].start()

    def wait(self) -> None:
        self.stop.wait()
        deadline = time.monotonic() + _PATIENCE_S
        for thread in self._threads:
            thread.join(max(deadline - time.monotonic(), 0))
        if self._failures:
            raise self._failures[0]
