"""Python's garbage collector and the C allocator."""

import atexit
import gc


def collect_garbage_seldom() -> None:
    """By default it keeps walking over the objects of large libraries and file listings, and once more at exit."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


def release_memory() -> None:
    """Hand back what malloc has kept of freed arrays. Polars and Python cannot reuse it, and would add to it."""
    import pyarrow as pa

    pa.system_memory_pool().release_unused()
