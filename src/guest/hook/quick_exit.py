"""Spares a pool's interpreter most of its shutdown, where nothing could come of it.

At its exit CPython takes apart all that its start-up and the preloaded modules built, which for a short job
takes longer than the job. Frozen objects are passed over. But they may be all that holds one of the job's,
such as a file with unwritten data, so they are thawed if the job has anything that needs finalizing.
"""

import atexit
import gc
import os
import sys

MANY_BLOCKS = 200_000  # Listing more objects than this would cost time and memory.


def descriptors() -> int:
    return len(os.listdir("/proc/self/fd"))


def thaw_if_needed(blocks: int, open_at_start: int) -> None:
    try:
        if (
            sys.getallocatedblocks() < blocks + MANY_BLOCKS
            and descriptors() <= open_at_start
            and not any(
                "__del__" in vars(base) for kind in set(map(type, gc.get_objects())) for base in kind.__mro__
            )
        ):
            return
    except Exception:  # The job may have broken anything that this uses.
        pass
    gc.unfreeze()


def arrange() -> None:
    # Registered before any of the job's, so it runs after them. Three of the descriptors are husk's.
    atexit.register(thaw_if_needed, sys.getallocatedblocks(), descriptors() - 3)
    gc.freeze()
