"""The progress bar."""

import threading

from tqdm import tqdm


class Progress(tqdm):
    """tqdm without its lock between processes, which an embedded Python never gets to release."""


Progress.set_lock(threading.RLock())
