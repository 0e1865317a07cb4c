#!/usr/bin/env python3
"""For each solver alone: the worst overrun of a deadline and of a cancel, and the peak memory, through the C API.

  stopping.py LIBCYANEA.so SECONDS MEGABYTES SOLVER,SOLVER... FILE...

Each solver is stopped at SECONDS and at two earlier moments, on the first few files that it does not finish by then.
"""

import ctypes
import os
import resource
import sys
import threading
import time
from pathlib import Path

OUT_OF_TIME, CANCELLED = 3, 6
FILES_PER_SOLVER = 3


def timed(library: ctypes.CDLL, selector: ctypes.c_void_p, text: bytes, seconds: float, by_cancel: bool) -> float | None:
    """How late the call returned, or None if it ended for another reason."""
    query, result = ctypes.c_void_p(), ctypes.c_void_p()
    cancel = ctypes.c_void_p(library.cyanea_cancel_new())
    library.cyanea_query_parse(text, ctypes.c_size_t(len(text)), ctypes.byref(query), None)
    due = [time.monotonic() + seconds]

    def request() -> None:
        due[0] = time.monotonic()
        library.cyanea_cancel_request(cancel)

    timer = threading.Timer(seconds if by_cancel else 1e6, request)
    timer.start()
    limit = ctypes.c_double(1000 if by_cancel else seconds)
    failed = library.cyanea_solve(selector, query, limit, ctypes.c_double(-1), cancel, ctypes.byref(result), None)
    late = time.monotonic() - due[0]
    timer.cancel()
    timer.join()
    is_stopped = not failed and library.cyanea_result_outcome(result) == (CANCELLED if by_cancel else OUT_OF_TIME)
    library.cyanea_result_free(result), library.cyanea_query_free(query), library.cyanea_cancel_free(cancel)
    return late if is_stopped else None


def measure(solver: str) -> None:
    library = ctypes.CDLL(sys.argv[1])
    library.cyanea_config_new.restype = library.cyanea_cancel_new.restype = ctypes.c_void_p
    config, selector = ctypes.c_void_p(library.cyanea_config_new()), ctypes.c_void_p()
    for key, value in [("solvers", solver), ("memory", sys.argv[3])]:
        library.cyanea_config_set(config, key.encode(), value.encode(), None)
    library.cyanea_selector_new(config, ctypes.byref(selector), None)
    worst, files, seconds = [0.0, 0.0], 0, float(sys.argv[2])
    for text in (Path(name).read_bytes() for name in sys.argv[5:]):
        if files < FILES_PER_SOLVER and timed(library, selector, text, seconds / 40, False) is not None:
            runs = [(by_cancel, seconds * share) for by_cancel in (False, True) for share in (0.02, 0.2, 1)]
            overruns = [(by_cancel, timed(library, selector, text, moment, by_cancel)) for by_cancel, moment in runs]
            for by_cancel, late in overruns:
                worst[by_cancel] = max(worst[by_cancel], late or 0)
            files += overruns[1][1] is not None
    library.cyanea_selector_free(selector)
    own, children = (resource.getrusage(who).ru_maxrss >> 10 for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    print(f"{solver:14}{files:6}{1000 * worst[0]:13.1f}{1000 * worst[1]:11.1f}{own:9}{children:10}", flush=True)


def main() -> None:
    print(f"{'solver':14}{'files':>6}{'deadline ms':>13}{'cancel ms':>11}{'peak MB':>9}{'child MB':>10}", flush=True)
    for solver in sys.argv[4].split(","):
        # A process of its own gives each solver its own peak.
        if os.fork() == 0:
            measure(solver)
            os._exit(0)
        os.wait()


main()
