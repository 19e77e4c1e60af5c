import time


def wait_for(find, what=None, seconds=120, pause=0.1):
    """The first true result of `find`."""
    deadline = time.monotonic() + seconds
    while not (found := find()):
        assert time.monotonic() < deadline, f"waited {seconds} s in vain for {what or find.__qualname__}"
        time.sleep(pause)
    return found
