"""An RTSP viewer of H.264 that keeps frames as they came. Unlike FFmpeg it is cheap, and can stop
reading or vanish."""

import contextlib
import itertools
import re
import socket
import threading
from urllib.parse import urlsplit

import rtsp
from support import LOOPBACK, PATIENCE, wait_for


class RefusedError(Exception):
    """Carries the server's status line."""


def is_keyframe(frame):
    return any(rtsp.unit_type(unit) == rtsp.IDR for unit in frame)


def _udp_pair():
    while True:
        pair = [socket.socket(type=socket.SOCK_DGRAM) for _ in range(2)]
        pair[0].bind((LOOPBACK, 0))
        port = pair[0].getsockname()[1]
        with contextlib.suppress(OSError):
            if port % 2 == 0:
                pair[1].bind((LOOPBACK, port + 1))
                return pair
        for member in pair:
            member.close()


class Viewer:
    def __init__(self, uri, transport="tcp", *, says_goodbye=True, receive_buffer=None):
        self.frames = []  # Each is a list of NAL units.
        self.connected = True
        self.reading = threading.Event()
        self.reading.set()
        self._uri = uri
        self._says_goodbye = says_goodbye
        self._numbers = itertools.count(1)
        self._session = {}
        self._payloads = []
        self._reader = None
        self._udp = _udp_pair() if transport == "udp" else []
        self._control = socket.socket()
        self._stream = self._control.makefile("rb")
        if receive_buffer:
            self._control.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, receive_buffer)
        try:
            self._play()
        except BaseException:
            self.close()
            raise

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        if self._session and self._says_goodbye:
            with contextlib.suppress(OSError):
                self._send("TEARDOWN", self._uri)
        self.connected = False
        self.reading.set()
        for member in (self._control, *self._udp):
            # This wakes the reader, even where it fails on a socket that has no peer.
            with contextlib.suppress(OSError):
                member.shutdown(socket.SHUT_RDWR)
        if self._reader:
            self._reader.join()
        for member in (self._stream, self._control, *self._udp):
            member.close()

    def watch(self, count=10):
        """Waits for `count` more frames."""
        self.wait_for_frames(len(self.frames) + count)

    def wait_for_frames(self, total):
        wait_for(lambda: len(self.frames) >= total or not self.connected, f"frame {total}")
        assert self.connected, "the server hung up"

    def keep_alive(self):
        self._send("GET_PARAMETER", self._uri)

    def save(self, path):
        units = [unit for frame in list(self.frames) for unit in frame]
        path.write_bytes(b"".join(b"\0\0\0\1" + unit for unit in units))
        return path

    def _play(self):
        address = urlsplit(self._uri)
        self._control.settimeout(PATIENCE)
        self._control.connect((address.hostname, address.port))
        headers, description = self._ask("DESCRIBE", self._uri, Accept="application/sdp")
        track = re.findall(r"a=control:(\S+)", description)[-1]
        if "://" not in track:
            track = f"{headers.get('content-base', self._uri).rstrip('/')}/{track}"
        transport = "RTP/AVP/TCP;unicast;interleaved=0-1"
        if self._udp:
            port = self._udp[0].getsockname()[1]
            transport = f"RTP/AVP;unicast;client_port={port}-{port + 1}"
        headers, _ = self._ask("SETUP", track, Transport=transport)
        self._session = {"Session": headers["session"].split(";")[0]}
        self._ask("PLAY", self._uri)
        self._control.settimeout(None)
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _send(self, method, uri, **headers):
        headers = {"CSeq": next(self._numbers), **self._session, **headers}
        self._control.sendall(rtsp.message(f"{method} {uri} RTSP/1.0", headers))

    def _ask(self, method, uri, **headers):
        self._send(method, uri, **headers)
        while not (answer := self._read_control()):
            pass
        line, headers, body = answer
        if line.split()[1] != "200":
            raise RefusedError(line)
        return headers, body

    def _read_control(self):
        """Takes a packet, or returns an answer."""
        match rtsp.read(self._stream):
            case 0, packet:
                self._take(packet)
            case line, headers, body:
                return line, headers, body
        return None

    def _read(self):
        with contextlib.suppress(OSError):
            while self.reading.wait() and self.connected:
                if not self._udp:
                    self._read_control()
                elif packet := self._udp[0].recv(65536):
                    self._take(packet)
        self.connected = False

    def _take(self, packet):
        self._payloads.append(packet[12:])
        if packet[1] & 0x80:
            self.frames.append(rtsp.join(self._payloads))
            self._payloads = []
