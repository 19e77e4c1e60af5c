"""The script that draws the page's charts."""

import zlib
from contextlib import ExitStack, suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path

from platformdirs import user_cache_path

from tinkertrace.store.files import lock, make_private, make_private_folder, replacing


def cached_script() -> Path:
    return user_cache_path("tinkertrace", appauthor=False) / f"vega-embed-{version('vl-convert-python')}.js.zlib"


@cache
def vega_script() -> str:
    """Bundling it takes longer than all the rest of a report, so it is kept in the user's cache, with a checksum.

    If another process is at it already, this waits for that one.
    """
    kept = cached_script()
    with ExitStack() as held:
        with suppress(OSError, NotImplementedError):  # A home may be read-only, or on a drive that has no locks.
            make_private_folder(kept.parent)
            held.enter_context(lock(kept.with_suffix(".lock")))
        with suppress(OSError, zlib.error):
            return zlib.decompress(kept.read_bytes()).decode()
        import vl_convert

        script = vl_convert.javascript_bundle("window.vegaEmbed = vegaEmbed;")
        with suppress(OSError), replacing(kept, guard=make_private) as temporary:
            temporary.write_bytes(zlib.compress(script.encode(), 1))
        return script
