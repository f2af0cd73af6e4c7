"""MediaMTX on loopback, and FFmpeg as a sender."""

import contextlib
import subprocess

import video
from program import write_yaml
from support import LOOPBACK, end, free_port, tool, wait_for

_PORTS = ["rtsp", "rtsps", "rtp", "srtp", "rtmp", "rtmps", "hls", "srt"]


@contextlib.contextmanager
def sending(clip, *output):
    """Sends a file at its own speed, over and over."""
    source = ["-re", "-stream_loop", "-1", "-i", clip, "-c", "copy"]
    sender = subprocess.Popen([*video.FFMPEG, *source, *output])
    try:
        yield sender
    finally:
        end(sender)


class MediaMtx:
    """With a certificate, it has RTSPS and RTMPS too. `settings` are MediaMTX's own."""

    def __init__(self, folder, certificate=None, **settings):
        self.ports = {name: free_port() for name in _PORTS}
        self.log = folder / "mediamtx.log"
        self._folder = folder
        ours = {
            **dict.fromkeys(["api", "metrics", "pprof", "playback", "webrtc"], False),
            **{f"{name}Address": f"{LOOPBACK}:{port}" for name, port in self.ports.items()},
            "rtcpAddress": f"{LOOPBACK}:{self.ports['rtp'] + 1}",
            "srtcpAddress": f"{LOOPBACK}:{self.ports['srtp'] + 1}",
            "rtspTransports": ["tcp", "udp"],
            "paths": {"all_others": {}},
        }
        for name in ("rtsp", "rtmp") if certificate else ():
            ours |= {f"{name}Encryption": "optional", f"{name}ServerCert": certificate.file}
            ours[f"{name}ServerKey"] = certificate.key
        self._command = [tool("mediamtx"), write_yaml(folder / "mediamtx.yml", ours | settings)]

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        with self.log.open("w") as log:
            self._process = subprocess.Popen(
                self._command, cwd=self._folder, stdout=log, stderr=log
            )
        # That listener is the last.
        wait_for(lambda: "[SRT] listener opened" in self.log.read_text(), "MediaMTX")

    def stop(self):
        end(self._process)

    def uri(self, scheme, path):
        return f"{scheme}://{LOOPBACK}:{self.ports['hls' if 'http' in scheme else scheme]}/{path}"

    @contextlib.contextmanager
    def publishing(self, clip, path, *options):
        with sending(
            clip, *options, "-f", "rtsp", "-rtsp_transport", "tcp", self.uri("rtsp", path)
        ):
            wait_for(
                lambda: f"is publishing to path '{path}'" in self.log.read_text(),
                "FFmpeg to publish",
            )
            yield
