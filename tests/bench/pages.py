"""Makes the memory that a write will get equally quick to touch, whoever writes."""

import contextlib
import mmap
from concurrent.futures import ThreadPoolExecutor

import numpy as np

THREADS = 2


def warm(size):
    """Touches and frees `size` bytes, which the kernel then hands out first.

    A virtual machine may give its free pages back to its host within seconds. Writing to one of those takes five times
    as long, so a write's time would tell more about what ran before it than about the writer.
    """
    with ThreadPoolExecutor(THREADS) as pool:
        for memory in list(pool.map(touched, [size // THREADS] * THREADS)):
            memory.close()


def touched(size):
    memory = mmap.mmap(-1, size, mmap.MAP_PRIVATE)
    # The page cache takes huge pages where it can, and scattered small ones make none. Not every system has them.
    with contextlib.suppress(AttributeError, OSError):
        memory.madvise(mmap.MADV_HUGEPAGE)
    np.frombuffer(memory, np.uint8)[:: mmap.PAGESIZE].fill(1)
    return memory
