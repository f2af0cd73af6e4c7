"""Fixtures that start things, and end them when the test is over."""

import contextlib
import functools
import os
import subprocess

import pytest

pytest.register_assert_rewrite("archives", "metrics", "program", "sound", "video")

from camera import Camera  # noqa: E402
from program import Process, Service, ServiceFiles, write_yaml  # noqa: E402
from video import Player  # noqa: E402
from viewer import Viewer  # noqa: E402

ALL_SKIPPED = 77  # SKIP_RETURN_CODE in CMakeLists.txt


def pytest_sessionfinish(session, exitstatus):
    outcomes = session.config.pluginmanager.get_plugin("terminalreporter").stats
    none_failed = exitstatus in (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED)
    if none_failed and "skipped" in outcomes and "passed" not in outcomes:
        session.exitstatus = ALL_SKIPPED


@pytest.fixture
def keep(tmp_path):
    """Enters a context until the test is over. The last one entered is the first one left."""

    def show_logs():
        for log in sorted(tmp_path.rglob("*.log")):
            print(f"{log} ends:\n{log.read_text(errors='replace')[-8000:]}")

    with contextlib.ExitStack() as stack:
        stack.callback(show_logs)
        yield stack.enter_context


@functools.cache
def has_gpu():
    command = [os.environ["EDGEPIPE_PROGRAM"], "check", "edges", "--device", "cuda"]
    return subprocess.run(command, capture_output=True, check=False).returncode == 0


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    return request.param if request.param == "cpu" or has_gpu() else pytest.skip("needs a GPU")


@pytest.fixture
def camera(keep):
    return keep(Camera())


@pytest.fixture
def edgepipe(keep, tmp_path):
    return lambda *arguments, **options: keep(Process(tmp_path, *arguments, **options))


@pytest.fixture
def run(edgepipe, tmp_path):
    """Starts `edgepipe run` on a pipeline."""

    def start(pipeline, *arguments, device="cpu", **options):
        path = write_yaml(tmp_path / "pipeline.yaml", pipeline)
        return edgepipe("run", path, "--device", device, *arguments, **options)

    return start


@pytest.fixture
def serve(keep, tmp_path):
    """Starts a service with the pipeline `main` and any `others`, and waits for its HTTP port."""

    def start(main, others=None, *, http=(), device="cpu", **options):
        files = ServiceFiles(tmp_path, {"main": main, **(others or {})}, http, device)
        service = keep(Service(files, **options))
        if http is not None:
            service.wait_until_ready()
        return service

    return start


@pytest.fixture
def play(keep):
    """Starts FFmpeg on a stream, and waits for its first picture."""

    def start(*arguments, **options):
        player = keep(Player(*arguments, **options))
        player.watch(1)
        return player

    return start


@pytest.fixture
def view(keep):
    """Joins a stream, and waits for its first frame."""

    def start(*arguments, **options):
        viewer = keep(Viewer(*arguments, **options))
        viewer.wait_for_frames(1)
        return viewer

    return start
