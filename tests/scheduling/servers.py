"""What the tests and the benchmark need to start servers on loopback and to talk to Airflow."""

import os
import re
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace

import httpx
import psutil
import pytest

from tests import waiting

ROOT = Path(__file__).parents[2]
INGEST, MODELS = "tinkertrace_ingest", "tinkertrace_models"
ENDED = ("success", "failed")


def lacking(what):
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"needs {what}")


def program(*names):
    folders = [os.environ["PATH"], *map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True))]
    found = (shutil.which(name, path=os.pathsep.join(folders)) for name in names)
    return next(filter(None, found), None) or lacking(f"the program {names[0]}")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def wait_for(find, seconds=600):
    """Airflow is slow, and each look at it costs a request."""
    return waiting.wait_for(find, seconds=seconds, pause=1)


def family(process):
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(process.pid)
        return [parent, *parent.children(recursive=True)]
    return []


def kill_family(process):
    members = family(process) if process.poll() is None else []
    for member in members:
        with suppress(psutil.NoSuchProcess):
            member.kill()
    process.wait()


def listening_addresses(processes):
    addresses = set()
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            addresses |= {tuple(it.laddr) for it in process.net_connections() if it.status == psutil.CONN_LISTEN}
    return addresses


class Api:
    """Airflow's REST API, as one user."""

    def __init__(self, url, password, user="admin"):
        # A connection that is kept may be closed by the server just as it is used again.
        limits = httpx.Limits(max_keepalive_connections=0)
        self.client = httpx.Client(base_url=url, trust_env=False, timeout=120, limits=limits)
        login = self.client.post("/auth/token", json={"username": user, "password": password})
        self.client.headers["Authorization"] = f"Bearer {login.raise_for_status().json()['access_token']}"

    def get(self, path, **query):
        return self.client.get(f"/api/v2/{path}", params={"limit": 100, **query}).raise_for_status().json()

    def post(self, path, **body):
        response = self.client.post(f"/api/v2/{path}", json=body)
        assert response.is_success, response.text
        return response.json()

    def pause(self, dag, is_paused=True):
        self.client.patch(f"/api/v2/dags/{dag}", json={"is_paused": is_paused}).raise_for_status()

    def log(self, run, task, dag=INGEST):
        """What the UI shows for the task's first try."""
        return str(self.get(f"dags/{dag}/dagRuns/{run}/taskInstances/{task}/logs/1")["content"])

    def states(self, run, task):
        return [it["state"] for it in self.tasks(run, task)]

    def runs(self, dag):
        return self.get(f"dags/{dag}/dagRuns", order_by="id")["dag_runs"]

    def tasks(self, run, name=None, dag=INGEST):
        tasks = self.get(f"dags/{dag}/dagRuns/{run}/taskInstances")["task_instances"]
        return [task for task in tasks if name in (None, task["task_id"])]

    def trigger(self, dag=INGEST, **params):
        return self.post(f"dags/{dag}/dagRuns", logical_date=None, conf=params)["dag_run_id"]

    def finished(self, run, dag=INGEST, seconds=600):
        """The run's final state."""

        def final_state():
            state = self.get(f"dags/{dag}/dagRuns/{run}")["state"]
            return state if state in ENDED else None

        return wait_for(final_state, seconds)

    def wait_until_idle(self, seconds=600):
        def is_idle():
            # In the order in which work flows, so that none slips by between two looks.
            return (
                all(run["state"] in ENDED for run in self.runs(INGEST))
                and not self.client.get(f"/api/v2/dags/{MODELS}/assets/queuedEvents").json().get("queued_events")
                and all(run["state"] in ENDED for run in self.runs(MODELS))
            )

        wait_for(is_idle, seconds)


@contextmanager
def modelling(api):
    """The models take most of a run's time, so they are paused for the tests that do not look at them."""
    api.pause(MODELS, False)
    try:
        yield
    finally:
        api.wait_until_idle()
        api.pause(MODELS)


@contextmanager
def launched(raw, store, home, python=sys.executable, **environment):
    """`tinkertrace airflow`, once it says where to log in."""
    output = home.with_suffix(".txt")
    command = [python, "-m", "tinkertrace", "airflow", raw, "--out", store, "--home", home]
    with output.open("w") as file:
        process = subprocess.Popen(
            [*command, "--port", str(free_port())],
            stdout=file,
            stderr=subprocess.STDOUT,
            cwd=home.parent,
            env={**os.environ, **environment},
            start_new_session=True,
        )

    def welcome():
        assert process.poll() is None, output.read_text()
        return re.search(r"ready at (\S+).*Password: (\S+)\n", output.read_text(), re.DOTALL)

    def press_ctrl_c():
        """A terminal sends it to the whole foreground group."""
        os.killpg(process.pid, signal.SIGINT)
        return process.wait(120)

    try:
        url, password = wait_for(welcome).groups()
        api = Api(url, password)
        yield SimpleNamespace(
            process=process, url=url, password=password, api=api, output=output, press_ctrl_c=press_ctrl_c
        )
    finally:
        kill_family(process)
