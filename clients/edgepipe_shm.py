"""Reads the frames of edgepipe's shm:// output, as NumPy arrays.

for frame in edgepipe_shm.Reader("frames"):
    print(frame.sequence, frame.pixels.shape)
"""

from __future__ import annotations

import ctypes
import mmap
import os
import platform
import struct
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

__all__ = ["Frame", "Reader"]

_Pixels = NDArray[np.uint8 | np.uint16]

_VERSION = 1
_HEADER = struct.Struct("<8sII16x8sIIII2I2IQ48x")
_SOURCE = struct.Struct("<80x4d")
_CHANGES_AT = 16
_SLOT_WORDS = 8
_LOOK_AGAIN_SECONDS = 0.05  # A writer that is killed wakes nobody.
_FUTEX = {"x86_64": 202, "aarch64": 98}[platform.machine()]
_syscall = ctypes.CDLL(None).syscall


@dataclass(frozen=True, eq=False)
class Frame:
    sequence: int
    """Counts from 1, anew when edgepipe restarts."""
    index: int
    """The source's count of frames, which events give as `frame`."""
    time_ns: int
    """From the source's first frame."""
    captured_ns: int
    """When edgepipe got it, by `time.monotonic_ns()`."""
    finished_ns: int
    """When it could be read, likewise."""
    format: str
    """rgb, bgr, gray, gray16 or nv12."""
    matrix: int
    """By ITU-T H.273: 1 is BT.709, 6 BT.601, 9 BT.2020; 0 unless nv12."""
    full_range: bool
    planes: tuple[_Pixels, ...] = field(repr=False)
    """One of (height, width, 3) or (height, width). nv12 has a second, of (h/2, w/2, 2)."""
    is_intact: Callable[[], bool] = field(repr=False)
    """Whether its pixels have not been overwritten so far. A copy's never are."""
    source: tuple[float, float, float, float]
    """Where the source's picture lies in this one: x, y, width and height, in pixels."""

    def to_source(self, x: float, y: float) -> tuple[float, float]:
        """Maps a point back through any letterbox or crop, to fractions of the source's picture."""
        left, top, width, height = self.source
        return (x - left) / width, (y - top) / height

    @property
    def pixels(self) -> _Pixels:
        return self.planes[0]


def _fence() -> None:
    """Keeps an arm64 processor from moving reads across it: an unlock and a lock are ordered."""
    lock = threading.Lock()
    for _ in range(2):
        with lock:
            pass


class _Ring:
    """One file. It stays mapped for as long as any array refers to it."""

    def __init__(self, path: str, memory: mmap.mmap, inode: int) -> None:
        magic, version, slots, name, width, height, matrix, full_range, *layout, _ = (
            _HEADER.unpack_from(memory)
        )
        if (magic, version) != (b"EDGEPIPE", _VERSION):
            raise ValueError(f"{path} is no ring of version {_VERSION}")
        self.inode = inode
        self._format = name.rstrip(b"\0").decode()
        self._colors = (matrix, bool(full_range))
        self._source = _SOURCE.unpack_from(memory)
        sample = np.dtype("<u2" if self._format == "gray16" else "u1")
        self.changes = np.frombuffer(memory, np.uint32, 1, _CHANGES_AT)
        words = np.frombuffer(memory, np.int64, slots * _SLOT_WORDS, _HEADER.size)
        self._slots = words.reshape(slots, _SLOT_WORDS)

        shapes: list[tuple[int, ...]] = [(height, width, 3)]
        if self._format in ("gray", "gray16", "nv12"):
            shapes = [(height, width)]
        if self._format == "nv12":
            shapes.append(((height + 1) // 2, (width + 1) // 2, 2))
        self._planes: list[tuple[_Pixels, ...]] = [
            tuple(
                np.ndarray(
                    shape, sample, memory, start + offset, (stride, *shape[2:], sample.itemsize)
                )
                for shape, stride, offset in zip(shapes, layout[:2], layout[2:], strict=False)
            )
            for start in self._slots[:, 1].tolist()
        ]

    def find(self, after: int, newest: bool) -> tuple[int, int] | None:
        """Returns a sequence number and its slot."""
        # Twice: a frame may be finished in a slot just passed, and its successor in one ahead.
        numbers = [self._slots[:, 0].tolist() for _ in range(2)]
        later = [(n, slot) for scan in numbers for slot, n in enumerate(scan) if n > after]
        return (max if newest else min)(later, default=None)

    def take(self, sequence: int, slot: int, copy: bool) -> Frame | None:
        """Returns nothing if the slot has been given to another frame meanwhile."""

        def is_intact() -> bool:
            _fence()
            return bool(self._slots[slot, 0] == sequence)

        _fence()
        index, start, captured, finished = self._slots[slot, 2:6].tolist()
        planes = tuple(plane.copy() for plane in self._planes[slot]) if copy else self._planes[slot]
        if not is_intact():
            return None
        check = (lambda: True) if copy else is_intact
        times = (sequence, index, start, captured, finished)
        return Frame(*times, self._format, *self._colors, planes, check, self._source)

    def wait(self, changes: int, seconds: float) -> None:
        limit = (ctypes.c_long * 2)(0, int(seconds * 1e9))
        address = ctypes.c_void_p(self.changes.ctypes.data)
        _syscall(ctypes.c_long(_FUTEX), address, ctypes.c_long(0), ctypes.c_long(changes), limit)


class Reader:
    """Iterates over the frames of shm://NAME, for ever, on one thread.

    It waits for the ring to appear, and carries on when that is replaced. With `newest` it skips
    what came while the caller was busy, and otherwise only what has been overwritten.

    Without `copy`, the arrays are read-only views that edgepipe overwrites a few frames later.
    Trust what was computed from one only if `frame.is_intact()` afterwards.
    """

    def __init__(self, name: str, *, newest: bool = True, copy: bool = True) -> None:
        self._path = "/dev/shm/edgepipe-" + name.removeprefix("shm://")
        self._newest = newest
        self._copy = copy
        self._ring: _Ring | None = None
        self._last = 0
        self._attach()
        if self._ring and (found := self._ring.find(0, newest=True)):
            self._last = found[0]

    def __iter__(self) -> Iterator[Frame]:
        while frame := self.read():
            yield frame

    def read(self, timeout: float | None = None) -> Frame | None:
        """Waits for a frame that is later than the last one; None if the seconds run out."""
        deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
        while True:
            ring = self._ring
            changes = int(ring.changes[0]) if ring else 0
            if ring and (found := ring.find(self._last, self._newest)):
                if frame := ring.take(*found, self._copy):
                    self._last = frame.sequence
                    return frame
            elif not self._attach():
                seconds = min(deadline - time.monotonic(), _LOOK_AGAIN_SECONDS)
                if seconds <= 0:
                    return None
                if ring:
                    ring.wait(changes, seconds)
                else:
                    time.sleep(seconds)

    def _attach(self) -> bool:
        """Returns whether there is a ring that is new to it."""
        try:
            file = os.open(self._path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        except FileNotFoundError:
            return False
        try:
            facts = os.fstat(file)
            if facts.st_size < _HEADER.size or (self._ring and self._ring.inode == facts.st_ino):
                return False
            memory = mmap.mmap(file, 0, mmap.MAP_SHARED | mmap.MAP_POPULATE, mmap.PROT_READ)
        finally:
            os.close(file)
        if not any(memory[:8]):
            return False
        _fence()
        self._ring = _Ring(self._path, memory, facts.st_ino)
        self._last = 0
        return True
