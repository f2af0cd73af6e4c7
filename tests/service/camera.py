"""An RTSP camera that can be made to misbehave, and that counts what it sees."""

import base64
import contextlib
import dataclasses
import itertools
import re
import socket
import ssl
import struct
import threading
import time
from collections.abc import Callable

import rtsp
import video
from login import challenge, is_authorized
from support import LOOPBACK, free_port, stream_uri, wait_for

_VIDEO, _AUDIO = 96, 0  # Payload types; the second is G.711's.
_SILENCE, _BEEP = b"\xff", b"\xa0" * 4 + b"\x20" * 4


@dataclasses.dataclass
class Camera:
    """Every field may be changed while it runs. Each session starts at frame 0."""

    clip: list = dataclasses.field(default_factory=video.h264_clip, repr=False)
    fps: float = video.FPS  # As sent. The stream and the SDP always say 30.
    answers: bool = True  # If not, it accepts connections and says nothing.
    busy: bool = False  # Answers every request with 503.
    sends_video: bool = True
    has_audio: bool = False
    beep_frames: int = 3  # It beeps during the first so many of every 30 frames.
    sends_audio: bool = True
    sound_frames: int = 1  # It gathers the sound of so many frames for one packet.
    sound_speed: float = 1  # Of the clock that takes and stamps its samples.
    backlog: float = 0  # The seconds of its stream that it sends at once, at the start.
    repeats_headers: bool = True  # If not, SPS and PPS are only in the SDP.
    credentials: tuple | None = None
    scheme: str = "Digest"
    base: str | None = "/stream/"  # The path in its Content-Base.
    codec: str = "h264"  # Of the clip.
    announces: str | None = None  # Another codec, for the SDP.
    marks_every_unit: bool = False  # Sets the RTP marker after each NAL unit.
    # Takes the Transport that was asked for, and gives the answer's, or None for a 461.
    transport: Callable = lambda asked: asked if "TCP" in asked else None
    tls: ssl.SSLContext | None = None
    # Takes a frame's index and true time, and gives its stamp in seconds, or None to leave it out.
    stamp: Callable = lambda index, seconds: seconds

    def __post_init__(self):
        self.port = free_port()
        self.uri = stream_uri("stream", self.port)
        if self.tls:
            self.uri = self.uri.replace("rtsp:", "rtsps:")
        self.paths = []
        self.transports = []
        self.connection_times = []
        self.plays = 0
        self.setups = []
        self.frames_sent = 0
        self.refusals = 0
        self.sessions = set()
        self._listener = None

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        self._listener = socket.create_server((LOOPBACK, self.port))
        self._acceptor = threading.Thread(target=self._accept, args=[self._listener], daemon=True)
        self._acceptor.start()

    def stop(self):
        if self._listener:
            self._listener.shutdown(socket.SHUT_RDWR)
            self._acceptor.join()
            self._listener.close()
            self._listener = None
        self.hang_up()

    def hang_up(self):
        for session in list(self.sessions):
            session.hang_up()

    def end_stream(self):
        """Says goodbye over RTCP, and leaves the connections open."""
        for session in list(self.sessions):
            session.ending = True

    def send_frames(self, count):
        """Waits until `count` more frames have gone out."""
        goal = self.frames_sent + count
        wait_for(lambda: self.frames_sent >= goal, f"the camera to send {count} frames")

    def _accept(self, listener):
        with contextlib.suppress(OSError):
            while True:
                session = _Session(self, listener.accept()[0])
                self.connection_times.append(time.monotonic())
                self.sessions.add(session)
                threading.Thread(target=session.serve, daemon=True).start()


class _Session:
    def __init__(self, camera, connection):
        self.ending = False
        self._camera = camera
        self._connection = connection
        self._connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._channels = {}
        self._udp_port = None
        self._sequences = {_VIDEO: itertools.count(), _AUDIO: itertools.count()}
        self._sending = threading.Lock()
        self._over = threading.Event()

    def hang_up(self):
        self._over.set()
        with contextlib.suppress(OSError):
            self._connection.shutdown(socket.SHUT_RDWR)

    def serve(self):
        with contextlib.suppress(OSError):
            if self._camera.tls:
                self._connection = self._camera.tls.wrap_socket(self._connection, server_side=True)
            with self._connection, self._connection.makefile("rb") as f:
                while True:
                    match rtsp.read(f):
                        case line, headers, _ if self._camera.answers:
                            self._answer(*line.split()[:2], headers)
        self._over.set()
        self._camera.sessions.discard(self)

    def _send(self, data):
        with self._sending:
            self._connection.sendall(data)

    def _answer(self, method, uri, request):
        camera = self._camera
        status, headers, body = "200 OK", {"CSeq": request["cseq"]}, ""
        camera.paths.append(uri)
        if camera.busy:
            status = "503 Service Unavailable"
        elif not is_authorized(camera, method, request.get("authorization", "")):
            camera.refusals += "authorization" in request
            status = "401 Unauthorized"
            headers["WWW-Authenticate"] = challenge(camera.scheme)
        elif method == "OPTIONS":
            headers["Public"] = "OPTIONS, DESCRIBE, SETUP, PLAY, TEARDOWN, GET_PARAMETER"
        elif method == "DESCRIBE":
            headers["Content-Type"] = "application/sdp"
            if camera.base:
                headers["Content-Base"] = camera.uri.replace("/stream", camera.base)
            body = self._description()
        elif method == "SETUP" and (transport := camera.transport(request["transport"])):
            camera.setups.append(uri)
            camera.transports.append(transport)
            channel = re.search(r"interleaved=(\d+)", transport)
            self._channels[_AUDIO if uri.endswith("audio") else _VIDEO] = int(
                channel[1] if channel else 0
            )
            if port := re.search(r"client_port=(\d+)", transport):
                self._udp_port = int(port[1])
            headers |= {"Transport": transport, "Session": "1"}
        elif method == "SETUP":
            status = "461 Unsupported Transport"
        self._send(rtsp.message(f"RTSP/1.0 {status}", headers, body))
        if method == "PLAY" and status == "200 OK":
            camera.plays += 1
            threading.Thread(target=self._stream, daemon=True).start()

    def _description(self):
        headers = [u for u in self._camera.clip[0] if rtsp.unit_type(u) in (rtsp.SPS, rtsp.PPS)]
        sets = ",".join(base64.b64encode(unit).decode() for unit in headers)
        lines = ["v=0", f"o=- 0 0 IN IP4 {LOOPBACK}", "s=camera", f"c=IN IP4 {LOOPBACK}", "t=0 0"]
        # Audio comes first, to catch a client that takes the first track.
        if self._camera.has_audio:
            lines += [f"m=audio 0 RTP/AVP {_AUDIO}", "a=rtpmap:0 PCMU/8000", "a=control:audio"]
        codec = self._camera.announces or self._camera.codec
        has_sets = codec == self._camera.codec == "h264"
        lines += [
            f"m=video 0 RTP/AVP {_VIDEO}",
            f"a=rtpmap:{_VIDEO} {codec.upper()}/90000",
            *[f"a=fmtp:{_VIDEO} packetization-mode=1;sprop-parameter-sets={sets}"] * has_sets,
            f"a=framerate:{video.FPS}",
            "a=control:video",
        ]
        return "\r\n".join([*lines, ""])

    def _packet(self, track, ticks, payload, marker=False):
        sequence = next(self._sequences[track]) % 2**16
        header = struct.pack(
            "!BBHII", 0x80, marker << 7 | track, sequence, ticks % 2**32, 1 + track
        )
        return rtsp.interleave(self._channels[track], header + payload)

    def _frame(self, units, seconds):
        if not self._camera.repeats_headers:
            units = [unit for unit in units if rtsp.unit_type(unit) not in (rtsp.SPS, rtsp.PPS)]
        split = rtsp.split if self._camera.codec == "h264" else rtsp.split_h265
        ticks, packets = round(seconds * 90000), []
        for number, unit in enumerate(units, 1):
            *payloads, last = split(unit)
            marker = number == len(units) or self._camera.marks_every_unit
            packets += [self._packet(_VIDEO, ticks, payload) for payload in payloads]
            packets.append(self._packet(_VIDEO, ticks, last, marker))
        return packets

    def _send_video(self, packets):
        if not self._udp_port:
            self._send(b"".join(packets))
            return
        for packet in packets:
            self._udp.sendto(packet[4:], (LOOPBACK, self._udp_port))  # Without its channel.

    def _send_sound(self, index, seconds):
        rate = 8000 * self._camera.sound_speed
        first, end = (round(time * rate) for time in (seconds, seconds + 1 / self._camera.fps))
        wave = _BEEP if index % video.FPS < self._camera.beep_frames else _SILENCE
        self._samples += bytes(wave[sample % len(wave)] for sample in range(first, end))
        if (index + 1) % self._camera.sound_frames == 0:
            self._send(self._packet(_AUDIO, end - len(self._samples), self._samples))
            self._samples = b""

    def _stream(self):
        camera, clip = self._camera, self._camera.clip
        start, seconds, self._samples = time.monotonic() - camera.backlog, 0, b""
        with contextlib.suppress(OSError), socket.socket(type=socket.SOCK_DGRAM) as self._udp:
            for index in itertools.count():
                if self._over.wait(start + seconds - time.monotonic()):
                    return
                if self.ending:
                    source = 1 + _VIDEO
                    goodbye = struct.pack("!BBHIBBHI", 0x80, 201, 1, source, 0x81, 203, 1, source)
                    self._send(rtsp.interleave(self._channels[_VIDEO] + 1, goodbye))
                    return
                if index % video.KEYFRAME_EVERY == 0:
                    clip = camera.clip
                if _AUDIO in self._channels and camera.sends_audio:
                    self._send_sound(index, seconds)
                if camera.sends_video and (stamp := camera.stamp(index, seconds)) is not None:
                    self._send_video(self._frame(clip[index % len(clip)], stamp))
                    camera.frames_sent += 1
                seconds += 1 / camera.fps
