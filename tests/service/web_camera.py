"""An HTTP server that is an MJPEG camera, and that serves whatever else it is given."""

import contextlib
import dataclasses
import functools
import http.server
import itertools
import re
import ssl
import threading
import time

import video
from login import challenge, is_authorized
from support import LOOPBACK, free_port

PART = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: LENGTH\r\n\r\nJPEG\r\n"


@functools.cache
def jpegs():
    stream = video.make("-", "-pix_fmt", "yuvj422p", "-q:v", "2", "-f", "mjpeg", frames=100)
    return [picture + b"\xff\xd9" for picture in stream.split(b"\xff\xd9")[:-1]]


@dataclasses.dataclass
class WebCamera:
    """`/stream` is its MJPEG. Every field but `tls` may be changed while it runs."""

    pictures: list = dataclasses.field(default_factory=jpegs, repr=False)
    fps: float = video.FPS
    content_type: str = "multipart/x-mixed-replace; boundary=frame"
    part: bytes = PART
    # By path: bytes, a function that gives them, or the URL of a redirection.
    files: dict = dataclasses.field(default_factory=dict, repr=False)
    credentials: tuple | None = None
    scheme: str = "Digest"
    tls: ssl.SSLContext | None = None

    def __post_init__(self):
        self.port = free_port()
        self.root = f"http{'s' * bool(self.tls)}://{LOOPBACK}:{self.port}"
        self.uri = f"{self.root}/stream"
        self.logins = []
        self.paths = []
        self.hang_ups = 0

    def __enter__(self):
        self._server = http.server.ThreadingHTTPServer((LOOPBACK, self.port), _Handler)
        self._server.camera = self
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.hang_up()
        self._server.shutdown()
        self._server.server_close()

    def hang_up(self):
        self.hang_ups += 1


class _Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        self.camera = self.server.camera
        with contextlib.suppress(OSError):
            if not self.camera.tls:
                return super().handle()
            with self.camera.tls.wrap_socket(self.request, server_side=True) as self.request:
                self.setup()
                return super().handle()

    def log_message(self, *_):
        pass

    def do_GET(self):
        camera, path = self.camera, self.path.partition("?")[0]
        camera.paths.append(self.path)
        if login := self.headers["Authorization"]:
            camera.logins.append(login)
        content = camera.files.get(path)
        content = content() if callable(content) else content
        if not is_authorized(camera, "GET", login or ""):
            self._answer(401, **{"WWW-Authenticate": challenge(camera.scheme)})
        elif isinstance(content, str):
            self._answer(302, Location=content)
        elif content and (part := re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers["Range"] or "")):
            self._answer(206, content[int(part[1]) : int(part[2]) + 1])
        elif content:
            self._answer(200, content, **{"Content-Type": self._type_of(path)})
        elif path == "/stream":
            self._stream()
        else:
            self._answer(404)

    @staticmethod
    def _type_of(path):
        return {"html": "text/html", "jpg": "image/jpeg"}.get(path.rpartition(".")[2], "any/thing")

    def _answer(self, status, body=b"", **headers):
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(body)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def _stream(self):
        camera, start, hang_ups = self.camera, time.monotonic(), self.camera.hang_ups
        self.send_response(200)
        self.send_header("Content-Type", camera.content_type)
        self.send_header("Connection", "close")
        self.end_headers()
        for index, picture in enumerate(itertools.cycle(camera.pictures)):
            time.sleep(max(0, start + index / camera.fps - time.monotonic()))
            if camera.hang_ups != hang_ups:
                return
            self.wfile.write(
                camera.part.replace(b"LENGTH", b"%d" % len(picture)).replace(b"JPEG", picture)
            )
