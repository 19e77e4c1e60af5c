import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import pytest
from filelock import FileLock
from hypothesis import settings
from typer.testing import CliRunner

from tinkertrace.garbage import collect_garbage_seldom
from tinkertrace.workers import ONE_THREAD, InProcess, Workers

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")

ROOT = Path(__file__).resolve().parents[1]
# The commands that tests start would otherwise each compile the source again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
# Under xdist every core has its process already.
if "PYTEST_XDIST_WORKER" in os.environ:
    os.environ.update(ONE_THREAD)
collect_garbage_seldom()

SHARED = ROOT.parent / "shared"
# These cannot be imported on Windows, where neither Airflow nor X11 runs.
NOT_ON_WINDOWS = ["*/scheduling", "tests/manual/remake.py"]
NOT_ON_WINDOWS += [f"tests/recorder/{name}.py" for name in ("screen", "test_classroom", "test_command")]


def pytest_configure(config):
    if sys.platform == "win32":
        config.option.ignore_glob = [*(config.option.ignore_glob or ()), *(str(ROOT / glob) for glob in NOT_ON_WINDOWS)]


@pytest.fixture(scope="session")
def link():
    """`link(path, target)` makes a symbolic link, or skips the test where none can be made."""

    def make(path, target):
        with suppress(OSError if sys.platform == "win32" else ()):
            path.symlink_to(target)
        if not path.is_symlink():
            pytest.skip("Windows makes links only in developer mode, and Wine makes none")

    return make


@pytest.fixture(scope="session")
def shared():
    """The folder of real recordings, projects, screens and reference values beside the checkout."""
    if not SHARED.is_dir():
        reason = "needs the folder `shared` beside the checkout"
        if os.environ.get("CI") == "true":
            pytest.fail(reason)
        pytest.skip(reason)
    return SHARED


@pytest.fixture(scope="session")
def cli():
    """Runs `tinkertrace` in a process of its own and checks its exit status, unless that is None."""

    def run(*arguments, status=0, **options):
        command = [sys.executable, "-m", "tinkertrace", *map(str, arguments)]
        result = subprocess.run(command, capture_output=True, encoding="utf-8", check=False, **options)
        assert status in (None, result.returncode), result.stdout + result.stderr
        assert "Traceback" not in result.stderr
        return result

    return run


@pytest.fixture(scope="session")
def command():
    """What a command prints. It runs in this process, which saves the seconds that its imports take."""
    from tinkertrace.cli import app

    def run(*arguments):
        with pytest.MonkeyPatch.context() as patch:
            # Their worker would import Great Expectations anew.
            if arguments[0] in ("markov", "cluster"):
                patch.setattr(Workers, "submit", InProcess.submit)
            result = CliRunner().invoke(app, [*map(str, arguments)], catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    return run


@pytest.fixture
def quick(monkeypatch):
    """For tests of what is stored when: Great Expectations takes most of a tiny workshop's time."""
    from tinkertrace.quality import suites

    monkeypatch.setattr(suites, "find_unexpected", lambda *_: {})


@pytest.fixture(scope="session")
def demo(cli, tmp_path_factory):
    """One run of `tinkertrace demo` for all tests: `raw`, `truth`, `store` and its `output`. Copy what you change."""
    base = tmp_path_factory.getbasetemp()
    # Each xdist worker has a folder of its own inside the run's.
    base = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
    folder, output = base / "shared-demo", base / "shared-demo.txt"
    with FileLock(base / "shared-demo.lock"):
        if not output.exists():
            output.write_text(cli("demo", folder).stdout, encoding="utf-8")
    folders = {name: folder / name for name in ("raw", "truth", "store")}
    return SimpleNamespace(**folders, output=output.read_text(encoding="utf-8"))
