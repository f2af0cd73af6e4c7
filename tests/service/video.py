"""Makes and reads, with FFmpeg, video whose frames can be told apart.

The top half of a frame shows its number as ten bars. The bottom half is one gray, by which a
stage's work can be seen.
"""

import functools
import itertools
import json
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

from support import PATIENCE, end, wait_for

FPS = 30
GRAY = 100
CLIP_FRAMES = 600
KEYFRAME_EVERY = 15
FFMPEG = ["ffmpeg", "-nostdin", "-v", "error"]

BRIGHTEN = {"type": "levels", "gamma": 2}
BRIGHTENED = 255 * (GRAY / 255) ** (1 / 2)

_BARS = 10
# Each bar and each half is three pixels across; the middle one is clear of its neighbours.
_WIDTH, _HEIGHT = 3 * _BARS, 6
_THUMBNAILS = [
    *("-an", "-vf", f"scale={_WIDTH}:{_HEIGHT}:flags=area,format=gray", "-vsync", "passthrough"),
    # A coarser time base would give close frames one time, and FFmpeg would complain of its own.
    *("-enc_time_base", "1/90000", "-flush_packets", "1", "-f", "rawvideo"),
]


class Picture(NamedTuple):
    number: int
    gray: int

    def shows(self, gray):
        return abs(self.gray - gray) <= 5


def make(target, *options, size=(320, 240), frames=CLIP_FRAMES):
    """Encodes numbered frames into `target`, and returns what FFmpeg printed to standard output."""
    pixels = b"".join(
        bytes([255 * (number >> bar & 1) for bar in range(_BARS)] + [GRAY] * _BARS)
        for number in range(frames)
    )
    source = ["-f", "rawvideo", "-pix_fmt", "gray", "-s", f"{_BARS}x2", "-r", str(FPS), "-i", "-"]
    scale = ["-vf", "scale={}:{}:flags=neighbor".format(*size)]
    command = [*FFMPEG, *source, *scale, *options, str(target)]
    return subprocess.run(command, input=pixels, stdout=subprocess.PIPE, check=True).stdout


def encoder_options(codec="h264"):
    library = ["libx264"] if codec == "h264" else ["libx265", "-x265-params", "log-level=error"]
    speed = ["-preset", "ultrafast", "-tune", "zerolatency", "-threads", "1"]
    return ["-c:v", *library, *speed, "-g", str(KEYFRAME_EVERY), "-pix_fmt", "yuv420p"]


@functools.cache
def h264_clip(size=(320, 240), frames=CLIP_FRAMES):
    """Returns the NAL units of each frame."""
    delimit = ["-bsf:v", "h264_metadata=aud=insert", "-f", "h264"]
    return units_by_frame(make("-", *encoder_options(), *delimit, size=size, frames=frames))


def units_by_frame(stream, codec="h264"):
    """Splits a stream that has a delimiter before each frame."""
    clip = []
    for unit in stream.split(b"\0\0\1")[1:]:
        if unit[0] & 31 == 9 if codec == "h264" else unit[0] >> 1 == 35:
            clip.append([])
        else:
            clip[-1].append(unit.rstrip(b"\0"))
    return clip


@functools.cache
def numbered_clip(codec, size=(320, 240)):
    """Returns the NAL units of each frame."""
    if codec == "h264":
        return h264_clip(size)
    delimit = ["-bsf:v", "hevc_metadata=aud=insert", "-f", "hevc"]
    return units_by_frame(make("-", *encoder_options(codec), *delimit, size=size), codec)


def slices_in(units, codec):
    return [u for u in units if (u[0] & 31 in (1, 5) if codec == "h264" else u[0] >> 1 < 32)]


def slices_of(path, codec="h264"):
    """Returns the compressed pictures of a file, without headers and delimiters."""
    form = "h264" if codec == "h264" else "hevc"
    command = [*FFMPEG, "-i", path, "-an", "-c", "copy", "-f", form, "-"]
    stream = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
    return slices_in([unit.rstrip(b"\0") for unit in stream.split(b"\0\0\1")[1:]], codec)


def checksums(path):
    """Returns one for all the samples of each frame, as FFmpeg decodes them."""
    command = [*FFMPEG, "-i", path, "-an", "-vsync", "passthrough", "-f", "framemd5", "-"]
    lines = subprocess.run(command, stdout=subprocess.PIPE, check=True, text=True).stdout
    return [line.split()[-1] for line in lines.splitlines() if not line.startswith("#")]


def _pictures(pixels):
    size = _WIDTH * _HEIGHT
    return [
        Picture(
            sum((pixels[start + _WIDTH + 3 * bar + 1] > 127) << bar for bar in range(_BARS)),
            pixels[start + 4 * _WIDTH + _WIDTH // 2],
        )
        for start in range(0, len(pixels) - size + 1, size)
    ]


def decode(path, *, cut_off=False):
    """Returns a file's pictures. FFmpeg may complain only about a file that was `cut_off`."""
    # These flat pictures can make a file of under 2 KB, too little for FFmpeg to recognise MPEG-TS.
    container = ["-f", "mpegts"] if path.suffix == ".ts" else []
    command = [*FFMPEG, *container, "-i", str(path), *_THUMBNAILS, "-"]
    result = subprocess.run(command, capture_output=True, timeout=PATIENCE)
    pictures = _pictures(result.stdout)
    assert result.returncode == 0, f"{path} does not play: {result.stderr.decode()}"
    assert cut_off or not result.stderr, f"{path} is damaged: {result.stderr.decode()}"
    assert pictures, f"{path} has no picture"
    return pictures


def count_with_gstreamer(path):
    """Counts the frames that GStreamer decodes before the file ends, or fails."""
    size = _WIDTH * _HEIGHT * 4
    caps = f"video/x-raw,format=RGBA,width={_WIDTH},height={_HEIGHT}"
    # Nothing prerolls: if decodebin's thread for sound finishes that late, GstBin swallows the end.
    chain = f"decodebin async-handling=true ! videoconvert ! videoscale ! {caps}"
    with tempfile.NamedTemporaryFile() as pixels:
        source = ["filesrc", f"location={path}"]
        sink = ["filesink", f"location={pixels.name}", "buffer-mode=unbuffered", "async=false"]
        command = ["gst-launch-1.0", "-q", *source, "!", *chain.split(), "!", *sink]
        subprocess.run(command, timeout=PATIENCE, check=False)
        return Path(pixels.name).stat().st_size // size


def decode_all(paths, *, cut_off=False):
    """Returns the pictures of a recording's files, of which the last may be `cut_off`."""
    assert paths, "nothing was recorded"
    return [p for path in paths for p in decode(path, cut_off=cut_off and path == paths[-1])]


def missing(pictures):
    """Counts the frames left out between the first and the last."""
    steps = [(b.number - a.number) % CLIP_FRAMES for a, b in itertools.pairwise(pictures)]
    assert all(0 < step < CLIP_FRAMES / 2 for step in steps), f"frames out of order: {steps}"
    return sum(steps) - len(steps)


def probe(path, entries):
    command = ["ffprobe", "-v", "error", "-show_entries", entries, "-of", "json", str(path)]
    result = subprocess.run(command, stdout=subprocess.PIPE, check=True, timeout=PATIENCE)
    return json.loads(result.stdout)


def frame_sizes(path):
    """Returns the sizes that a file's frames have, once for each change."""
    frames = probe(path, "frame=width,height")["frames"]
    return [size for size, _ in itertools.groupby((f["width"], f["height"]) for f in frames)]


def frame_times(path):
    frames = probe(path, "frame=best_effort_timestamp_time")["frames"]
    return [float(frame["best_effort_timestamp_time"]) for frame in frames]


def codec_of(path):
    (stream,) = probe(path, "stream=codec_name")["streams"]
    return stream["codec_name"]


class Player:
    """FFmpeg watching a live stream. It never reconnects, so it shows whether viewers stay."""

    def __init__(self, uri, *options, transport="tcp"):
        self._folder = tempfile.TemporaryDirectory()
        self._pixels = Path(self._folder.name, "pixels")
        self._log = Path(self._folder.name, "log")
        self._pixels.touch()
        if str(uri).startswith("rtsp:"):
            options = ("-rtsp_transport", transport, *options)
        at_once = ["-probesize", "32", "-analyzeduration", "0", "-threads", "1"]
        command = [*FFMPEG, *at_once, *options, "-i", uri, *_THUMBNAILS, "-y", self._pixels]
        with self._log.open("w") as log:
            self.process = subprocess.Popen(command, stderr=log)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        end(self.process)
        self._folder.cleanup()

    def pictures(self):
        return _pictures(self._pixels.read_bytes())

    def complaints(self):
        return self._log.read_text()

    def wait_until(self, condition, what):
        def holds():
            assert self.process.poll() is None, f"the player ended: {self.complaints()}"
            return condition(self.pictures())

        wait_for(holds, what)

    def watch(self, count=10):
        """Waits for `count` more pictures, and returns them."""
        seen = len(self.pictures())
        self.wait_until(lambda pictures: len(pictures) >= seen + count, f"{count} more pictures")
        return self.pictures()[seen:]
