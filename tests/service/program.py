"""Runs edgepipe, and holds every run to a clean log and a clean exit."""

import base64
import http.client
import itertools
import json
import os
import re
import signal
import subprocess
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

import video
from support import LOOPBACK, PATIENCE, SANITIZED, end, free_port, is_listening, wait_for

# A sanitizer's own work at exit is no part of the promise.
EXIT_SECONDS = 30 if SANITIZED else 5
_DEFECT = re.compile(r"^.*(\w+Sanitizer|: runtime error: |CRITICAL \*\*).*$", re.MULTILINE)
_DESKTOP_AND_SYSTEMD = re.compile(r"(WAYLAND_)?DISPLAY|NOTIFY_SOCKET|WATCHDOG_.*|JOURNAL_STREAM")
_log_numbers = itertools.count()


def pipeline(source, *stages, **outputs):
    """Returns a pipeline whose source is `cam`. A source or output may be just its URI."""

    def keys(endpoint):
        return endpoint if isinstance(endpoint, dict) else {"uri": endpoint}

    outputs = {name: keys(output) for name, output in (outputs or {"none": "null://"}).items()}
    return {"sources": {"cam": keys(source)}, "stages": list(stages), "outputs": outputs}


def pattern(**keys):
    return {"uri": "test://", "width": 320, "height": 240, **keys}


def write_yaml(path, content):
    """Writes text as it is, and anything else as JSON, which is YAML too."""
    if not isinstance(content, str):
        content = json.dumps(content, indent=2, ensure_ascii=False, default=str)
    path.write_text(content)
    return path


def segments(path):
    """Returns the files of the recording `path`, in the order of their names' times."""
    name = re.compile(rf"{path.stem}_(\d{{4}}-\d\d-\d\d_\d\d-\d\d-\d\d)Z(?:_(\d+))?\{path.suffix}")
    matches = filter(None, (name.fullmatch(file.name) for file in path.parent.glob("*")))
    return [path.parent / m[0] for m in sorted(matches, key=lambda m: (m[1], int(m[2] or 1)))]


class Process:
    """One run of edgepipe, with both of its output streams in one log."""

    def __init__(self, folder, *arguments, environment=None, launcher=(), program=None):
        self.folder = folder
        self._log = folder / f"edgepipe-{next(_log_numbers)}.log"
        program = program or Path(os.environ["EDGEPIPE_PROGRAM"]).resolve()
        inherited = {k: v for k, v in os.environ.items() if not _DESKTOP_AND_SYSTEMD.fullmatch(k)}
        with self._log.open("w") as log:
            self._process = subprocess.Popen(
                [*launcher, program, *arguments],
                cwd=folder,
                env=inherited | {"XDG_RUNTIME_DIR": str(folder)} | (environment or {}),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        self.pid = self._process.pid
        self._awaited = False

    def __enter__(self):
        return self

    def __exit__(self, error, *_):
        try:
            if not self._awaited and not error:
                self.stop()
        finally:
            end(self._process)

    def log(self):
        return self._log.read_text(errors="replace")

    def send(self, number):
        self.assert_running()
        self._process.send_signal(number)

    def assert_running(self):
        assert self._process.poll() is None, f"edgepipe exited with {self._process.returncode}"

    def wait_until(self, condition, what, seconds=PATIENCE):
        return wait_for(lambda: self.assert_running() or condition(), what, seconds)

    def wait(self, seconds=PATIENCE):
        """Returns the exit status."""
        self._awaited = True
        status = self._process.wait(seconds)
        log = self.log()
        defect = _DEFECT.search(log)
        assert not defect, log[defect.start() :][:8000]
        return status

    def failure(self):
        """Waits for it to fail, and returns the one line that it has written."""
        assert self.wait() == 1
        (line,) = self.log().splitlines()
        return line

    def stop(self, number=signal.SIGTERM):
        self.send(number)
        expected = -signal.SIGKILL if number == signal.SIGKILL else 0
        assert self.wait(EXIT_SECONDS) == expected


class Answer(NamedTuple):
    code: int
    headers: http.client.HTTPMessage
    body: bytes


class Tally(NamedTuple):
    """What the service says has reached an output, and has been dropped on the way.

    A busy machine may drop frames, so tests forbid only those that go missing uncounted.
    """

    written: int
    dropped: int

    def assert_explains(self, pictures, never_sent=0):
        video.missing(pictures)  # All of them must be in order.
        assert video.missing(pictures[: self.written]) <= self.dropped + never_sent


class ServiceFiles:
    """A service file and its pipelines, with HTTP on a free port."""

    def __init__(self, folder, pipelines, http=(), device="cpu"):
        self._device = device
        self.path = folder / "service.yaml"
        self.port = free_port()
        self.http = None if http is None else {"listen": f"{LOOPBACK}:{self.port}", **dict(http)}
        self.write(pipelines)

    def write(self, pipelines):
        files = {name: re.sub(r"\W", "_", name) + ".yaml" for name in pipelines}
        for name, content in pipelines.items():
            write_yaml(self.path.parent / files[name], content)
        http = {"http": self.http} if self.http else {}
        write_yaml(self.path, {"device": self._device, "pipelines": files, **http})


class Service(Process):
    """`edgepipe serve`. Where no name is given, the pipeline is `main` and the source `cam`."""

    def __init__(self, files, **options):
        super().__init__(files.path.parent, "serve", files.path, **options)
        self.files = files
        self._http = dict(files.http or {})

    def wait_until_ready(self):
        self.wait_until(lambda: is_listening(self.files.port), "the HTTP port")
        self.wait_until(lambda: self.status()["pipelines"], "the pipelines")

    def get(self, route, *, credentials=None, method="GET", body=None, **headers):
        if credentials:
            headers["Authorization"] = "Basic " + base64.b64encode(credentials.encode()).decode()
        connection = http.client.HTTPConnection(LOOPBACK, self.files.port, timeout=PATIENCE)
        try:
            connection.request(method, route, body, headers)
            response = connection.getresponse()
            return Answer(response.status, response.headers, response.read())
        finally:
            connection.close()

    def ask(self, route, **options):
        """The same with the service's own credentials."""
        http = self.files.http
        credentials = f"{http['user']}:{http['password']}" if "user" in http else None
        return self.get(route, credentials=credentials, **options)

    def _read(self, route):
        answer = self.ask(route)
        assert answer.code == 200
        return answer.body.decode()

    def status(self):
        return json.loads(self._read("/api/status"))

    def outline(self):
        return json.loads(self._read("/api/pipelines/main"))

    def yaml(self):
        return self._read("/api/pipelines/main/pipeline.yaml")

    def values(self, name):
        """Returns the running keys of a source or stage."""
        outline = self.outline()
        (part,) = (p for p in outline["sources"] + outline["stages"] if p["name"] == name)
        return {key["name"]: key["value"] for key in part["keys"]}

    def change(self, changes, **headers):
        headers["Content-Type"] = "application/json"
        return self.ask("/api/pipelines/main", method="PATCH", body=json.dumps(changes), **headers)

    def pipeline(self, name="main"):
        return self.status()["pipelines"][name]

    def source(self, name="cam", pipeline="main"):
        return self.pipeline(pipeline)["sources"][name]

    def output(self, name, pipeline="main"):
        return self.pipeline(pipeline)["outputs"][name]

    def tally(self, output):
        status = self.pipeline()
        parts = [status["sources"]["cam"], status["outputs"][output]]
        return Tally(parts[1]["frames"], sum(part["frames_dropped"] for part in parts))

    def pass_frames(self, count=10, source="cam", pipeline="main"):
        """Waits until `count` more frames have gone through."""
        goal = self.source(source, pipeline)["frames_out"] + count
        self.wait_until(
            lambda: self.source(source, pipeline)["frames_out"] >= goal, f"{count} more frames"
        )

    def wait_for_source(self, name="cam", pipeline="main", **fields):
        return self._wait_for_fields(lambda: self.source(name, pipeline), fields)

    def wait_for_output(self, name, pipeline="main", **fields):
        return self._wait_for_fields(lambda: self.output(name, pipeline), fields)

    def _wait_for_fields(self, part, fields):
        def matching():
            status = part()
            return fields.items() <= status.items() and status

        try:
            return self.wait_until(matching, str(fields))
        except AssertionError as error:
            self.assert_running()
            raise AssertionError(f"{error} in {part()}") from None

    def snapshot(self, pipeline="main", query=""):
        """Saves a snapshot, and returns its path."""
        answer = self.ask(f"/api/pipelines/{quote(pipeline, safe='')}/snapshot.jpg{query}")
        assert (answer.code, answer.headers["Content-Type"]) == (200, "image/jpeg"), answer.body
        path = self.folder / "snapshot.jpg"
        path.write_bytes(answer.body)
        return path

    def picture(self, pipeline="main", query=""):
        (picture,) = video.decode(self.snapshot(pipeline, query))
        return picture

    def try_reload(self):
        """Sends SIGHUP, and returns the error, if any."""

        def attempts(reloads):
            return reloads["applied"] + reloads["refused"]

        def is_over():
            try:
                return attempts(self.status()["reloads"]) > attempts(before)
            except (ConnectionError, http.client.IncompleteRead):
                # New HTTP settings end the requests that the old ones let in.
                if self.files.http == self._http:
                    raise
                return False

        before = self.status()["reloads"]
        self.send(signal.SIGHUP)
        self.wait_until(is_over, "a reload")
        self._http = dict(self.files.http)
        after = self.status()["reloads"]
        assert attempts(after) == attempts(before) + 1
        assert (after["refused"] > before["refused"]) == bool(after["error"])
        return after["error"]

    def reload(self, **pipelines):
        self.files.write(pipelines)
        error = self.try_reload()
        assert error is None, error
