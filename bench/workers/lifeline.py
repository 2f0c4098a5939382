"""Ties a worker process to the one that started it. Light, so that it takes effect early."""

import os
import signal
import threading
import time
from contextlib import suppress

import psutil


def follow(parent: int) -> None:
    """Leaves Ctrl-C and standard output to the parent, and exits when the parent is gone."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.dup2(2, 1)
    threading.Thread(target=_exit_after, args=(parent,), daemon=True).start()


def _exit_after(parent: int) -> None:
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(parent)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.2)
    os._exit(1)
